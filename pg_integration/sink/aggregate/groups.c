/*
 * groups.c
 *		The groups of one hashed grouping set.
 *
 * An entry is its key, in an aliased table a pointer, the states, and the
 * carried columns: their datums, and then their NULL flags.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "server/compat.h"
#include "sink/aggregate/groups.h"
#include "sink/aggregate/proof.h"

/* Groups that are hashed at once, and fetched ahead of their turn. */
#define ORDER_BATCH 32
#define READ_AHEAD 8

/* Further spellings are looked up each time, and take no memory. */
#define SPARE_ALIASES 1000

static bool
is_same_group(void *owner, uint32 number)
{
	DjGroups *groups = owner;
	const DjTable *table = &groups->table;

	dj_table_read_key(table, dj_table_entry(table, number), groups->values,
					  groups->isnull, groups->scratch);

	/* From the last key, like the server. */
	for (int i = table->num_keys; i-- > 0;)
	{
		int column = table->keys[i].column;

		if (groups->isnull[column] != groups->wanted_nulls[column] ||
			(!groups->isnull[column] &&
			 !DatumGetBool(FunctionCall2Coll(
				 &groups->equalities[i],
				 groups->order.perhash->aggnode->grpCollations[i],
				 groups->wanted[column], groups->values[column]))))
			return false;
	}
	return true;
}

/* Returns false if a function that it needs has been dropped. */
bool
dj_groups_init(DjGroups *groups, DjStates *states, int set)
{
	AggState *node = states->node;
	AggStatePerHash perhash = &node->perhash[set];
	TupleDesc input = ExecGetResultType(outerPlanState(node));
	int num_keys = perhash->numCols;
	bool is_aliased = false;

	*groups = (DjGroups) {.states = states,
						  .num_carried = perhash->numhashGrpCols - num_keys,
						  .values = palloc0(input->natts * sizeof(Datum)),
						  .isnull = palloc0(input->natts * sizeof(bool)),
						  .scratch = palloc(num_keys * DJ_KEY_SCRATCH)};
	dj_table_init(&groups->table, input, num_keys,
				  perhash->hashGrpColIdxInput);
	groups->carried = palloc(groups->num_carried * sizeof(DjGroupKey));
	for (int i = 0; i < groups->num_carried; i++)
		groups->carried[i] = dj_table_column(
			input, perhash->hashGrpColIdxInput[num_keys + i] - 1);

	for (int i = 0; i < num_keys; i++)
		is_aliased |= !dj_equality_is_bytewise(
			perhash->eqfuncoids[i], perhash->aggnode->grpCollations[i]);
	for (int i = 0; i < perhash->numhashGrpCols; i++)
		groups->has_pointers |=
			!TupleDescAttr(input, perhash->hashGrpColIdxInput[i] - 1)
				 ->attbyval;
	groups->is_plain =
		!is_aliased && groups->num_carried == 0 && states->is_contained;
	dj_order_init(&groups->order, node, perhash, is_same_group, groups);
	if (!is_aliased)
		return true;

	groups->equalities = palloc(num_keys * sizeof(FmgrInfo));
	for (int i = 0; i < num_keys; i++)
	{
		if (!SearchSysCacheExists1(PROCOID, perhash->eqfuncoids[i]))
			return false;
		fmgr_info(perhash->eqfuncoids[i], &groups->equalities[i]);
	}
	return true;
}

static inline Datum *
carried_values(const DjGroups *groups, void *states)
{
	return (Datum *) ((char *) states + groups->states->size);
}

static inline void *
add_entry(DjGroups *groups, uint32 hash, const Datum *values,
		  const bool *isnull)
{
	void *states = dj_table_payload(
		&groups->table, dj_table_add(&groups->table, hash, values));
	Datum *carried;
	bool *carried_nulls;

	if (groups->equalities != NULL)
	{
		*(void **) states = (void **) states + 1;
		states = (void **) states + 1;
	}
	carried = carried_values(groups, states);
	carried_nulls = (bool *) (carried + groups->num_carried);
	for (int i = 0; i < groups->num_carried; i++)
	{
		const DjGroupKey *column = &groups->carried[i];

		carried_nulls[i] = isnull[column->column];
		carried[i] = carried_nulls[i]
						 ? 0
						 : dj_table_copy(&groups->table,
										 values[column->column], column);
	}
	return states;
}

static uint32
import_group(void *owner, const AggStatePerGroupData *servers)
{
	DjGroups *groups = owner;
	DjTable *table = &groups->table;
	AggStatePerHash perhash = groups->order.perhash;
	void *states;

	for (int i = 0; i < perhash->numhashGrpCols; i++)
	{
		int column = perhash->hashGrpColIdxInput[i] - 1;

		groups->values[column] = perhash->hashslot->tts_values[i];
		groups->isnull[column] = perhash->hashslot->tts_isnull[i];
	}
	states = add_entry(groups,
					   dj_table_set_key(table, groups->values, groups->isnull),
					   groups->values, groups->isnull);
	memset(states, 0, groups->states->size);
	if (groups->states->count > 0)
		memcpy(states, servers, groups->states->count * sizeof(DJTransition));
	if (table->base.count >= table->grow_at)
		dj_table_grow(table, SIZE_MAX);
	dj_reset_memory(CurrentMemoryContext);
	return table->base.count - 1;
}

Size
dj_groups_entry_size(const DjGroups *groups)
{
	return MAXALIGN(groups->table.key_size +
					(groups->equalities ? sizeof(void *) : 0) +
					groups->states->size +
					groups->num_carried * (sizeof(Datum) + sizeof(bool)));
}

/* Begins with the server's groups, or none.  It resets the current memory. */
void
dj_groups_start(DjGroups *groups, MemoryContext context, double expected,
				Size limit, bool take_over)
{
	dj_table_start(&groups->table, context, dj_groups_entry_size(groups),
				   expected, limit);
	groups->num_aliases = 0;
	groups->listing = NULL;
	if (take_over)
		dj_order_take_over(&groups->order, context, import_group);
	else
		dj_order_restart(&groups->order, context);
}

static inline bool
is_alias(const DjGroups *groups, const DJEntry *entry)
{
	return groups->equalities != NULL &&
		   dj_groups_states(groups, entry) !=
			   (void **) dj_table_payload(&groups->table, entry) + 1;
}

static Size
carried_bytes(const DjGroups *groups, void *states)
{
	const Datum *values = carried_values(groups, states);
	const bool *isnull = (const bool *) (values + groups->num_carried);
	Size size = 0;

	for (int i = 0; i < groups->num_carried; i++)
		if (!isnull[i])
			size = att_addlength_datum(size, groups->carried[i].length,
									   values[i]);
	return size;
}

/* No less would the server need for these groups, beyond the states' memory.
 */
Size
dj_groups_size_in_server(const DjGroups *groups)
{
	const DjTable *table = &groups->table;
	Size size = dj_order_least_size(&groups->order, dj_groups_count(groups));

	for (uint32 i = DJ_GROUPS_LIE_WITH_STATES ? groups->order.num_imported : 0;
		 i < table->base.count; i++)
	{
		const DJEntry *entry = dj_table_entry(table, i);
		void *states = dj_groups_states(groups, entry);

		if (is_alias(groups, entry))
			continue;
		size += dj_least_group_size(dj_table_key_bytes(table, entry) +
										carried_bytes(groups, states),
									groups->states->count) +
				dj_states_size_in_server(groups->states, states);
	}
	return size;
}

/*
 * In an aliased table, returns the states of the group whose key is equal to
 * the table's "key" and the row's, or NULL.  *hash changes from that of the
 * bytes to one that equal keys share.
 */
void *
dj_groups_find_equal(DjGroups *groups, uint32 *hash, const Datum *values,
					 const bool *isnull, bool may_add_alias)
{
	DjTable *table = &groups->table;
	uint32 bytes_hash = *hash;
	uint32 number;
	void *states;

	groups->wanted = values;
	groups->wanted_nulls = isnull;
	*hash = dj_order_hash(&groups->order, values, isnull);
	if (!dj_order_find(&groups->order, *hash, &number))
		return NULL;
	dj_table_entry(table, number)->found_at = table->base.count;
	states = dj_groups_states(groups, dj_table_entry(table, number));
	if (may_add_alias && groups->num_aliases < SPARE_ALIASES)
	{
		*(void **) dj_table_payload(
			table, dj_table_add(table, bytes_hash, values)) = states;
		groups->num_aliases++;
	}
	return states;
}

/* Makes a group for the table's "key", and returns its states. */
void *
dj_groups_add(DjGroups *groups, uint32 hash, uint32 equal_hash,
			  const Datum *values, const bool *isnull)
{
	void *states = add_entry(groups, hash, values, isnull);

	dj_states_start(groups->states, states);
	if (groups->equalities != NULL)
		dj_order_add(&groups->order, &equal_hash, 1,
					 groups->table.base.count - 1);
	return states;
}

static uint32
last_found_at(void *owner, uint32 number)
{
	return dj_table_entry(&((DjGroups *) owner)->table, number)->found_at;
}

/* To the server, a look-up of any spelling is one of the group. */
static void
credit_aliases(const DjGroups *groups)
{
	const DjTable *table = &groups->table;

	for (uint32 i = 0; i < table->base.count; i++)
	{
		const DJEntry *entry = dj_table_entry(table, i);
		DJEntry *first =
			(DJEntry *) ((char *) dj_groups_states(groups, entry) -
						 sizeof(void *) - table->key_size);

		first->found_at = Max(first->found_at, entry->found_at);
	}
}

/* Tells the order all that it lacks.  It resets the current memory. */
static void
replay(DjGroups *groups)
{
	DjTable *table = &groups->table;

	if (groups->num_aliases > 0)
		credit_aliases(groups);

	/* An aliased table has told it of each group already. */
	for (uint32 first = groups->order.num_imported;
		 groups->equalities == NULL && first < table->base.count;
		 first += ORDER_BATCH)
	{
		uint32 hashes[ORDER_BATCH];
		int count = (int) Min(table->base.count - first, ORDER_BATCH);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < count; i++)
		{
			dj_table_read_key(table, dj_table_entry(table, first + i),
							  groups->values, groups->isnull, groups->scratch);
			hashes[i] =
				dj_order_hash(&groups->order, groups->values, groups->isnull);
		}
		dj_order_add(&groups->order, hashes, count, first);
		dj_reset_memory(CurrentMemoryContext);
	}
	dj_order_settle(&groups->order, last_found_at);
}

/* Ends the look-ups.  It resets the current memory. */
void
dj_groups_list(DjGroups *groups, bool in_servers_order)
{
	dj_table_close(&groups->table);
	if (groups->equalities == NULL && !in_servers_order)
		return;
	replay(groups);
	groups->listing = dj_order_finish(&groups->order);
}

static inline void *
read_entry(const DjGroups *groups, const DJEntry *entry, Datum *values,
		   bool *isnull)
{
	void *states = dj_groups_states(groups, entry);
	const Datum *carried = carried_values(groups, states);

	dj_table_read_key(&groups->table, entry, values, isnull, groups->scratch);
	for (int i = 0; i < groups->num_carried; i++)
	{
		values[groups->carried[i].column] = carried[i];
		isnull[groups->carried[i].column] =
			((const bool *) (carried + groups->num_carried))[i];
	}
	return states;
}

/*
 * Moves the groups to the server's table, freeing ours on the way.  It resets
 * the current memory.
 */
void
dj_groups_hand_back(DjGroups *groups)
{
	DjTable *table = &groups->table;

	dj_table_close(table);
	replay(groups);
	dj_order_begin_export(&groups->order, table->base.count);
	for (uint32 i = 0; i < table->base.count; i++)
	{
		const DJEntry *entry = dj_table_entry(table, i);
		void *states;

		CHECK_FOR_INTERRUPTS();
		dj_table_release(table, i);
		if (is_alias(groups, entry))
			continue;
		states = read_entry(groups, entry, groups->values, groups->isnull);
		dj_states_detach(groups->states, states);
		dj_order_export(&groups->order, i, groups->values, groups->isnull,
						states);
		dj_reset_memory(CurrentMemoryContext);
	}
}

/* Writes the columns of a listed group, and returns its states. */
void *
dj_groups_read(const DjGroups *groups, uint32 position, Datum *values,
			   bool *isnull)
{
	const DjTable *table = &groups->table;
	const uint32 *listing = groups->listing;

	if (listing != NULL && position + READ_AHEAD < dj_groups_count(groups))
	{
		const char *later = (const char *) dj_table_entry(
			table, listing[position + READ_AHEAD]);

		for (Size at = 0; at < Min(table->base.entry_size, 256); at += 64)
			__builtin_prefetch(later + at);
		__builtin_prefetch(later + table->base.entry_size - 1);
	}
	return read_entry(
		groups, dj_table_entry(table, listing ? listing[position] : position),
		values, isnull);
}
