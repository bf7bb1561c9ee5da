/*
 * grouping.c
 *		The server's hash table of groups, and the order in which it lists
 *		them.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "common/hashfn.h"
#include "port/pg_bitutils.h"

#include "server/compat.h"
#include "server/grouping.h"

/* Emptying a table of this size costs less than making it anew. */
#define SMALL_TABLE 256

/* The defaults of simplehash.h for growing after a long search. */
#define MAX_DISTANCE 25
#define MIN_FILL 0.1
#define MAX_FILL 0.9

typedef struct OrderEntry
{
	uint32 hash;
	uint32 number : 31;
	uint32 status : 1;
} OrderEntry;

typedef struct DjPlacedGroup
{
	uint32 place;
	OrderEntry entry;
} DjPlacedGroup;

/* A key that stands for the one being looked up.  Any other is new. */
#define WANTED PG_INT32_MAX

static inline bool
is_wanted(const DjGroupOrder *order, uint32 number, uint32 key)
{
	return key == WANTED && order->same(order->owner, number);
}

/* Like execGrouping.c, this leaves the rules for growing at their defaults. */
#define SH_PREFIX order
#define SH_ELEMENT_TYPE OrderEntry
#define SH_KEY_TYPE uint32
#define SH_KEY number
#define SH_HASH_KEY(table, key) 0
#define SH_EQUAL(table, stored, key)                                          \
	is_wanted((table)->private_data, stored, key)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The number of elements for which simplehash makes "size" buckets. */
static uint32
elements_for(uint64 size)
{
	return size / 2 + 1;
}

void
dj_order_init(DjGroupOrder *order, const AggState *node,
			  AggStatePerHash perhash, DjSameGroup same, void *owner)
{
	*order = (DjGroupOrder) {.perhash = perhash,
							 .same = same,
							 .owner = owner,
							 .states_size = node->numtrans *
											sizeof(AggStatePerGroupData)};
	if (DO_AGGSPLIT_SKIPFINAL(node->aggsplit))
		order->seed = murmurhash32(ParallelWorkerNumber);
}

static void
resize_servers_table(TupleHashTable table, uint64 size)
{
	MemoryContext context = table->hashtab->ctx;

	tuplehash_destroy(table->hashtab);
	table->hashtab = tuplehash_create(context, elements_for(size), table);
}

static void
empty_servers_table(TupleHashTable table)
{
	if (table->hashtab->size > SMALL_TABLE)
		resize_servers_table(table, 2);
	else
		ResetTupleHashTable(table);
}

/* Empties the server's table, having passed each of its groups to "import". */
void
dj_order_take_over(DjGroupOrder *order, MemoryContext context,
				   DjImportGroup import)
{
	TupleHashTable table = order->perhash->hashtable;
	tuplehash_hash *buckets = table->hashtab;
	TupleTableSlot *slot = order->perhash->hashslot;

	order->context = context;
	order->table = NULL;
	order->size = buckets->size;
	order->num_imported = 0;
	order->imported = MemoryContextAllocHuge(
		context, buckets->members * sizeof(DjPlacedGroup));
	for (uint32 i = 0; order->num_imported < buckets->members; i++)
	{
		TupleHashEntry entry = &buckets->data[i];
		uint32 number;

		if (entry->status != tuplehash_SH_IN_USE)
			continue;
		/* What is freed here serves again if the groups come back. */
		ExecStoreMinimalTuple(entry->firstTuple, slot,
							  DJ_GROUPS_LIE_WITH_STATES);
		slot_getallattrs(slot);
#if PG_VERSION_NUM >= 180000
		number =
			import(order->owner, TupleHashEntryGetAdditional(table, entry));
#else
		number = import(order->owner, entry->additional);
		if (entry->additional != NULL)
			pfree(entry->additional);
#endif
		order->imported[order->num_imported++] =
			(DjPlacedGroup) {i, {entry->hash, number, order_SH_IN_USE}};
	}
	ExecClearTuple(slot);

	empty_servers_table(table);
}

/* Starts again without groups, for a batch whose order is free. */
void
dj_order_restart(DjGroupOrder *order, MemoryContext context)
{
	order->context = context;
	order->table = NULL;
	order->num_imported = 0;
	order->size = SMALL_TABLE;
	if (dj_order_waiting(order) > 0)
		empty_servers_table(order->perhash->hashtable);
}

/* The server's table keeps its size over a rescan, and so its order. */
void
dj_order_hand_back(DjGroupOrder *order)
{
	if (order->perhash->hashtable->hashtab->size != order->size)
		resize_servers_table(order->perhash->hashtable, order->size);
}

/* The slot's columns after the first "count" are NULL. */
static TupleTableSlot *
fill_hash_slot(AggStatePerHash perhash, const Datum *values,
			   const bool *isnull, int count)
{
	TupleTableSlot *slot = ExecClearTuple(perhash->hashslot);

	for (int i = 0; i < perhash->numhashGrpCols; i++)
	{
		int column = perhash->hashGrpColIdxInput[i] - 1;

		slot->tts_values[i] = values[column];
		slot->tts_isnull[i] = i >= count || isnull[column];
	}
	return ExecStoreVirtualTuple(slot);
}

static uint32
servers_hash(AggStatePerHash perhash, const Datum *values, const bool *isnull)
{
	return TupleHashTableHash(
		perhash->hashtable,
		fill_hash_slot(perhash, values, isnull, perhash->numCols));
}

/* The hash that the server gives the keys among the input's columns. */
uint32
dj_order_hash(DjGroupOrder *order, const Datum *values, const bool *isnull)
{
	AggStatePerHash perhash = order->perhash;
	LOCAL_FCINFO(call, 1);
	uint32 hash = order->seed;
	bool has_nulls = false;

	if (unlikely(order->hashing == DJ_HASH_SERVERS))
		return servers_hash(perhash, values, isnull);
	for (int i = 0; i < perhash->numCols; i++)
	{
		int column = perhash->hashGrpColIdxInput[i] - 1;

		hash = pg_rotate_left32(hash, 1);
		has_nulls |= isnull[column];
		if (isnull[column])
			continue;
		InitFunctionCallInfoData(*call, &perhash->hashfunctions[i], 1,
								 perhash->aggnode->grpCollations[i], NULL,
								 NULL);
		call->args[0] = (NullableDatum) {values[column], false};
		hash ^= DatumGetUInt32(FunctionCallInvoke(call));
	}
	hash = murmurhash32(hash);

	if (unlikely(order->hashing == DJ_HASH_UNCHECKED))
	{
		uint32 servers = servers_hash(perhash, values, isnull);

		if (servers != hash)
			order->hashing = DJ_HASH_SERVERS;
		else if (!has_nulls)
			order->hashing = DJ_HASH_OURS;
		return servers;
	}
	return hash;
}

static order_hash *
get_table(DjGroupOrder *order)
{
	order_hash *table = order->table;

	if (likely(table != NULL))
		return table;
	table = order_create(order->context, elements_for(order->size), order);
	Assert(table->size == order->size);
	for (uint32 i = 0; i < order->num_imported; i++)
		table->data[order->imported[i].place] = order->imported[i].entry;
	table->members = order->end = order->num_imported;
	return order->table = table;
}

/* Finds the group that "same" accepts. */
bool
dj_order_find(DjGroupOrder *order, uint32 hash, uint32 *number)
{
	const OrderEntry *entry =
		order_lookup_hash(get_table(order), WANTED, hash);

	if (entry != NULL)
		*number = entry->number;
	return entry != NULL;
}

/* Adds new groups, with consecutive numbers. */
void
dj_order_add(DjGroupOrder *order, const uint32 *hashes, int count,
			 uint32 first_number)
{
	order_hash *table = get_table(order);
	bool found;

	for (int i = 0; i < count; i++)
		__builtin_prefetch(&table->data[hashes[i] & table->sizemask]);
	for (int i = 0; i < count; i++)
		order_insert_hash(table, first_number + i, hashes[i], &found);
	order->end = first_number + count;
}

/* How far from its home a bucket's group lay before groups from "end" came. */
static uint32
former_distance(const order_hash *table, uint32 bucket, uint32 end)
{
	uint32 mask = table->sizemask;
	uint32 start = bucket;
	uint32 next = 0;

	while (table->data[(start - 1) & mask].status == order_SH_IN_USE)
		start--;
	for (uint32 at = start;; at++)
	{
		const OrderEntry *entry = &table->data[at & mask];
		uint32 home = (entry->hash - start) & mask;

		if (at == bucket)
			return Max(next, home) - home;
		if (entry->number < end)
			next = Max(next, home) + 1;
	}
}

/*
 * A look-up grows a table that is full, or in which later groups have pushed
 * the wanted one far from its home.  When it did so leaves no trace.
 */
static bool
grew_at_look_up(const DjGroupOrder *order, DjFoundAt found_at)
{
	const order_hash *table = order->table;
	bool is_full = table->members >= table->grow_threshold;

	for (uint64 i = 0; i < table->size; i++)
	{
		const OrderEntry *entry = &table->data[i];
		bool is_far = ((i - entry->hash) & table->sizemask) > MAX_DISTANCE;
		uint32 end;

		if (likely(!(entry->status & (is_full | is_far))))
			continue;
		end = found_at(order->owner, entry->number);
		if ((is_full && end >= order->end) ||
			(is_far && former_distance(table, i, end) > MAX_DISTANCE &&
			 (double) Min(end, table->members) / (double) table->size >=
				 MIN_FILL))
			return true;
	}
	return false;
}

/* After the last new group, makes the table as the server's would be now. */
void
dj_order_settle(DjGroupOrder *order, DjFoundAt found_at)
{
	order_hash *table = get_table(order);

	while (grew_at_look_up(order, found_at))
		order_grow(table, table->size * 2);
	order->size = table->size;
}

/* Returns the groups' numbers in the server's order. */
uint32 *
dj_order_finish(DjGroupOrder *order)
{
	order_hash *table = order->table;
	uint32 *numbers = MemoryContextAllocHuge(order->context,
											 table->members * sizeof(uint32));
	order_iterator iterator;
	const OrderEntry *entry;
	uint32 count = 0;

	order_start_iterate(table, &iterator);
	while ((entry = order_iterate(table, &iterator)) != NULL)
		numbers[count++] = entry->number;
	order_destroy(table);
	order->table = NULL;
	return numbers;
}

/*
 * Gives the server's empty table the buckets of ours.  Each group, of which
 * none has a number from "end" on, must then be exported.
 */
void
dj_order_begin_export(DjGroupOrder *order, uint32 end)
{
	order_hash *table = order->table;
	tuplehash_hash *servers;

	dj_order_hand_back(order);
	servers = order->perhash->hashtable->hashtab;
	order->buckets =
		MemoryContextAllocHuge(order->context, end * sizeof(uint32));
	for (uint64 i = 0; i < table->size; i++)
	{
		if (table->data[i].status != order_SH_IN_USE)
			continue;
		servers->data[i].hash = table->data[i].hash;
		order->buckets[table->data[i].number] = i;
	}
	order_destroy(table);
	order->table = NULL;
}

/* Copies a group, whose columns are among the input's, into its bucket. */
void
dj_order_export(DjGroupOrder *order, uint32 number, const Datum *values,
				const bool *isnull, const void *states)
{
	TupleHashTable table = order->perhash->hashtable;
	TupleHashEntry entry = &table->hashtab->data[order->buckets[number]];
	TupleTableSlot *slot = fill_hash_slot(order->perhash, values, isnull,
										  order->perhash->numhashGrpCols);
	MemoryContext old = MemoryContextSwitchTo(table->tablecxt);

#if PG_VERSION_NUM >= 180000
	entry->firstTuple =
		ExecCopySlotMinimalTupleExtra(slot, table->additionalsize);
	if (order->states_size > 0)
		memcpy(TupleHashEntryGetAdditional(table, entry), states,
			   order->states_size);
#else
	entry->firstTuple = ExecCopySlotMinimalTuple(slot);
	entry->additional =
		order->states_size > 0
			? memcpy(palloc(order->states_size), states, order->states_size)
			: NULL;
#endif
	MemoryContextSwitchTo(old);
	ExecClearTuple(slot);
	entry->status = tuplehash_SH_IN_USE;
	table->hashtab->members++;
}

/* No less would the server's buckets take, beyond those that it has now. */
Size
dj_order_least_size(const DjGroupOrder *order, uint32 groups)
{
	uint64 size = order->size;

	while (groups > (double) size * MAX_FILL)
		size *= 2;
	return (size - Min(size, order->perhash->hashtable->hashtab->size)) *
		   sizeof(TupleHashEntryData);
}
