/*
 * hashed.c
 *		The sink of an Agg node that hashes.
 *
 * When a kernel is first ready, the node's groups move into our tables.  From
 * then on we take every row, with a kernel or without.  The node finds itself
 * with no groups and ends, and ours are returned in its place.  Grouping sets
 * without keys stay its own, as in stream.c.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/rows.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/groups.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/results.h"
#include "sink/aggregate/spill.h"

#define ALL_SETS (-1)

/* The numbers of groups have 31 bits. */
#define MAX_GROUPS (1 << 30)

typedef struct Hashed
{
	DjSink sink;
	DjStates states;
	int num_sets;  /* with keys; they come first */
	int num_empty; /* without */
	DjGroups *sets;
	DjTable *empty_sets;
	TupleTableSlot *row;
	DjResult *results;
	const char *refusal;

	/* For one pass over the input. */
	bool owns_groups;
	bool has_owned;
	bool is_resetting;
	MemoryContext context;
	Size limit;
	Size checked_at; /* the size of "context" when memory was last counted */
	uint64 most_groups; /* that the server could have without spilling */
	bool is_full;
	int filling; /* the set of the batch that is read, or ALL_SETS */

	DjSpill spill;
	TupleTableSlot *spilled_row;
	DjPipeline *rereading;

	int set; /* that is being returned */
	uint32 position;
} Hashed;

static uint64
count_groups(const Hashed *hashed)
{
	uint64 count = 0;

	for (int i = 0; i < hashed->num_sets; i++)
		count += hashed->sets[i].num_groups;
	return count;
}

/*
 * Whether the server is sure to spill the next new group, which frees their
 * order.  It looks at its memory only when it makes one, and keeps that one.
 */
static bool
is_server_full(Hashed *hashed, Size used)
{
	Size size = used - hashed->context->mem_allocated;
	uint64 count = count_groups(hashed);

	for (int i = 0; i < hashed->num_sets; i++)
		size += hashed->sets[i].servers_size;
	if (dj_exceeds_hash_memory(hashed->states.node, size))
		hashed->most_groups = Min(hashed->most_groups, count + 1);
	return count >= hashed->most_groups;
}

static pg_noinline void
count_memory(Hashed *hashed, DjTable *table)
{
	AggState *node = hashed->states.node;
	Size used = dj_hash_memory(node);
	bool may_spill =
		hashed->filling != ALL_SETS || is_server_full(hashed, used);

	node->hash_mem_peak = Max(node->hash_mem_peak, used);
	hashed->is_full =
		table->base.count >= MAX_GROUPS || (used > hashed->limit && may_spill);
	if (table->base.count >= table->grow_at && !hashed->is_full)
		dj_table_grow(table, hashed->limit - Min(used, hashed->limit));

	/* Past the limit, only the server's own count is still awaited. */
	hashed->checked_at =
		used > hashed->limit ? 0 : hashed->context->mem_allocated;
}

/* Returns the states for the key of a set's table, which is not in it. */
static void *
place_row(Hashed *hashed, int set, uint32 hash, TupleTableSlot *row)
{
	AggState *node = hashed->states.node;
	DjGroups *groups = &hashed->sets[set];
	DjTable *table = &groups->table;
	uint32 equal_hash = hash;
	void *states = NULL;

	if (unlikely(hashed->filling != ALL_SETS) && hashed->filling != set)
		return hashed->states.nobody;
	if (groups->equalities != NULL)
		states = dj_groups_find_equal(groups, &equal_hash, row->tts_values,
									  row->tts_isnull, !hashed->is_full);
	if (unlikely(hashed->is_full))
	{
		if (states != NULL)
			return states;
		node->hash_ever_spilled = true;
		dj_spill_write(&hashed->spill, node->ss.ps.state->es_query_cxt, set,
					   equal_hash, row);
		return hashed->states.nobody;
	}
	if (states == NULL)
		states = dj_groups_add(groups, hash, equal_hash, row->tts_values,
							   row->tts_isnull);
	if (table->base.count >= table->grow_at || !hashed->states.is_contained ||
		hashed->context->mem_allocated != hashed->checked_at)
		count_memory(hashed, table);
	return states;
}

static void *
add_group(DJAggregation *base, uint64_t set, uint64_t hash)
{
	Hashed *hashed = (Hashed *) ((char *) base - offsetof(Hashed, states));

	return place_row(hashed, (int) set, (uint32) hash, hashed->row);
}

/* Finds a row's groups without a kernel, and has the server advance them. */
static void
interpret_row(Hashed *hashed, TupleTableSlot *slot)
{
	AggState *node = hashed->states.node;
	ExprContext *econtext = node->tmpcontext;
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool has_gaps = hashed->filling != ALL_SETS;

	slot_getsomeattrs(slot, node->max_colno_needed);
	for (int i = 0; i < hashed->num_sets; i++)
	{
		DjGroups *groups = &hashed->sets[i];
		uint32 hash = dj_table_set_key(&groups->table, slot->tts_values,
									   slot->tts_isnull);
		DJEntry *entry = dj_table_find(&groups->table, hash);
		void *states;

		if (entry != NULL)
		{
			entry->found_at = groups->table.base.count;
			states = dj_groups_states(groups, entry);
		}
		else
		{
			for (int column = 0;
				 (column = bms_next_member(node->colnos_needed, column)) > 0;)
			{
				hashed->row->tts_values[column - 1] =
					slot->tts_values[column - 1];
				hashed->row->tts_isnull[column - 1] =
					slot->tts_isnull[column - 1];
			}
			states = place_row(hashed, i, hash, hashed->row);
		}
		has_gaps |= states == hashed->states.nobody;
		node->hash_pergroup[i] =
			states == hashed->states.nobody ? NULL : states;
	}
	econtext->ecxt_outertuple = slot;
	dj_run_transitions(
		has_gaps ? dj_transitions_with_gaps(node, hashed->filling != ALL_SETS)
				 : node->phase->evaltrans,
		econtext);
	MemoryContextSwitchTo(old);
	dj_reset_memory(econtext->ecxt_per_tuple_memory);
}

static void
prepare(DjSink *sink)
{
	Hashed *hashed = (Hashed *) sink;
	AggState *node = hashed->states.node;
	DJTable **tables = palloc(hashed->states.num_sets * sizeof(DJTable *));

	dj_states_prepare(&hashed->states, sink);
	hashed->sets = palloc(hashed->num_sets * sizeof(DjGroups));
	for (int i = 0; i < hashed->num_sets; i++)
	{
		if (!dj_groups_init(&hashed->sets[i], &hashed->states, i))
			hashed->refusal = "a function that has been dropped";
		tables[i] = &hashed->sets[i].table.base;
	}
	hashed->empty_sets = palloc(hashed->num_empty * sizeof(DjTable));
	for (int i = 0; i < hashed->num_empty; i++)
	{
		dj_table_init(&hashed->empty_sets[i], NULL, 0, NULL);
		tables[hashed->num_sets + i] = &hashed->empty_sets[i].base;
	}
	hashed->states.base.tables = tables;
	hashed->states.base.add_group = add_group;
	hashed->row = dj_make_row_slot(&hashed->states, outerPlanState(node));
	hashed->limit =
		node->hash_mem_limit -
		dj_spill_init(&hashed->spill, hashed->num_sets, node->hash_mem_limit);
}

static void
describe(DjSink *sink, DjScript *script)
{
	Hashed *hashed = (Hashed *) sink;

	if (hashed->refusal != NULL)
		dj_script_refuse(script, hashed->refusal);
	dj_script_open(script, "aggregate");
	dj_describe_row(script, hashed->states.node->colnos_needed);
	for (int i = 0; i < hashed->num_sets; i++)
		dj_describe_set(script,
						hashed->sets[i].equalities ? "aliased" : "hashed",
						&hashed->sets[i].table);
	for (int i = 0; i < hashed->num_empty; i++)
		dj_describe_set(script, "plain", &hashed->empty_sets[i]);
	dj_states_describe(&hashed->states, script);
	dj_script_close(script);
}

/* The node is starting again, or ending, and frees our groups with its own. */
static void
forget_groups(Datum argument)
{
	Hashed *hashed = (Hashed *) DatumGetPointer(argument);

	if (hashed->is_resetting)
		return;
	hashed->owns_groups = false;
	dj_spill_reset(&hashed->spill);
}

static void
start_tables(Hashed *hashed, int filling)
{
	AggState *node = hashed->states.node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	hashed->context =
		AllocSetContextCreate(node->hashcontext->ecxt_per_tuple_memory,
							  "deformjit groups", ALLOCSET_SMALL_SIZES);
	RegisterExprContextCallback(node->hashcontext, forget_groups,
								PointerGetDatum(hashed));
	hashed->filling = filling;
	hashed->is_full = false;
	hashed->checked_at = 0;
	for (int i = 0; i < hashed->num_sets; i++)
		dj_groups_start(&hashed->sets[i], hashed->context,
						filling == ALL_SETS
							? (double) node->perhash[i].aggnode->numGroups
						: filling == i ? (double) hashed->spill.reading.rows
									   : 0,
						hashed->limit / hashed->num_sets, filling == ALL_SETS);

	/* A kernel may have left a pointer to what has just been freed. */
	dj_states_start(&hashed->states, hashed->states.nobody);
	MemoryContextSwitchTo(old);
}

static void *
allocate_states(const Hashed *hashed)
{
	const AggState *node = hashed->states.node;

	/* A rescan clears as many states as there are aggregates. */
	return (DJEntry *) palloc0(sizeof(DJEntry) +
							   Max(hashed->states.size,
								   node->numaggs * sizeof(DJTransition))) +
		   1;
}

static void
take_over(Hashed *hashed)
{
	AggState *node = hashed->states.node;

	if (hashed->results == NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

		hashed->results = dj_plan_results(&hashed->states);
		hashed->states.nobody = allocate_states(hashed);
		for (int i = 0; i < hashed->num_empty; i++)
			node->pergroups[i] =
				memcpy(allocate_states(hashed), node->pergroups[i],
					   node->numtrans * sizeof(DJTransition));
		MemoryContextSwitchTo(old);
	}
	for (int i = 0; i < hashed->num_empty; i++)
		hashed->empty_sets[i].base.current =
			(DJEntry *) node->pergroups[i] - 1;
	hashed->most_groups = node->hash_ngroups_limit + 1;
	start_tables(hashed, ALL_SETS);
	dj_forget_hash_entries(node);
	hashed->owns_groups = hashed->has_owned = true;
	hashed->sink.skips_take = false;
}

static bool
open_hashed(DjSink *sink, DjPipeline *pipeline)
{
	Hashed *hashed = (Hashed *) sink;
	const AggState *node = hashed->states.node;

	if (!hashed->owns_groups && node->hash_spill_mode)
	{
		dj_site_stop(&pipeline->site, "it came after the node had spilled");
		return false;
	}
	if ((hashed->num_empty > 0 && !hashed->owns_groups &&
		 !dj_has_first_row(node)) ||
		!dj_states_adopt(&hashed->states, pipeline))
		return false;
	if (!hashed->owns_groups)
		take_over(hashed);
	return true;
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	Hashed *hashed = (Hashed *) sink;

	if (hashed->owns_groups)
		interpret_row(hashed, row);
	return hashed->owns_groups;
}

/* Ends a pass over the input or a batch, and tells EXPLAIN what it took. */
static void
list_groups(Hashed *hashed)
{
	AggState *node = hashed->states.node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	/* After a spill, a rescan also reads the input again. */
	node->hash_ever_spilled |= count_groups(hashed) > hashed->most_groups;
	node->hash_mem_peak = Max(node->hash_mem_peak, dj_hash_memory(node));
	node->hash_batches_used += dj_spill_finish_writing(&hashed->spill);
	if (hashed->spill.tapes != NULL)
		node->hash_disk_used =
			Max(node->hash_disk_used,
				(uint64) LogicalTapeSetBlocks(hashed->spill.tapes) * BLCKSZ /
					1024);
	for (int i = 0; i < hashed->num_sets; i++)
		dj_groups_list(&hashed->sets[i], !node->hash_ever_spilled);
	hashed->set = 0;
	hashed->position = 0;
	MemoryContextSwitchTo(old);
}

static void
end(DjSink *sink)
{
	Hashed *hashed = (Hashed *) sink;

	if (!hashed->owns_groups)
		return;
	for (int i = 0; i < hashed->num_empty; i++)
	{
		dj_states_merge_sums(&hashed->states,
							 hashed->states.node->pergroups[i]);
		hashed->empty_sets[i].base.current =
			(DJEntry *) hashed->states.nobody - 1;
	}
	list_groups(hashed);
}

/* Replaces the groups by those of a batch.  Returns false if none is left. */
static bool
read_batch(Hashed *hashed)
{
	AggState *node = hashed->states.node;
	PlanState *input = outerPlanState(node);

	if (!dj_spill_next_batch(&hashed->spill))
		return false;
	if (hashed->spilled_row == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(input->state->es_query_cxt);

		/* Unlike a table's, its columns all allow NULL. */
		hashed->spilled_row =
			ExecAllocTableSlot(&input->state->es_tupleTable,
							   ExecGetResultType(input), &TTSOpsMinimalTuple);
		hashed->rereading = dj_stored_rows_pipeline(input, &hashed->sink);
		MemoryContextSwitchTo(old);
	}

	hashed->is_resetting = true;
	ReScanExprContext(node->hashcontext);
	hashed->is_resetting = false;
	start_tables(hashed, hashed->spill.reading.set);
	while (dj_spill_read(&hashed->spill, hashed->spilled_row))
	{
		CHECK_FOR_INTERRUPTS();
		if (!dj_offer_row(hashed->rereading, hashed->spilled_row))
			interpret_row(hashed, hashed->spilled_row);
	}
	list_groups(hashed);
	return true;
}

/* Puts the next group where the node's qual and projection look for it. */
static inline bool
next_group(Hashed *hashed)
{
	AggState *node = hashed->states.node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;
	MemoryContext old;

	while (hashed->set == hashed->num_sets ||
		   hashed->position == hashed->sets[hashed->set].num_groups)
	{
		hashed->position = 0;
		if (hashed->set < hashed->num_sets)
			hashed->set++;
		else if (!read_batch(hashed))
			return false;
	}
	if (hashed->position == 0)
	{
		ExecStoreAllNullTuple(slot);
		econtext->ecxt_outertuple = slot;
		if (node->phases[0].grouped_cols != NULL)
			node->grouped_cols = node->phases[0].grouped_cols[hashed->set];
	}

	dj_reset_memory(econtext->ecxt_per_tuple_memory);
	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	dj_compute_results(&hashed->states, hashed->results,
					   dj_groups_read(&hashed->sets[hashed->set],
									  hashed->position++, slot->tts_values,
									  slot->tts_isnull));
	MemoryContextSwitchTo(old);
	return true;
}

static TupleTableSlot *
produce(DjSink *sink, PlanState *state, ExecProcNodeMtd stock)
{
	Hashed *hashed = (Hashed *) sink;
	AggState *node = hashed->states.node;

	/* The node has yet to end, or has been rescanned. */
	if (!node->agg_done || !hashed->owns_groups)
	{
		TupleTableSlot *row;

		if (unlikely(hashed->has_owned) && !hashed->owns_groups)
		{
			for (int i = 0; i < hashed->num_sets; i++)
				dj_order_hand_back(&hashed->sets[i].order);
			hashed->has_owned = false;
		}
		row = stock(state);
		if (!hashed->owns_groups || !TupIsNull(row))
			return row;
		hashed->set = 0;
		hashed->position = 0;
	}

	while (next_group(hashed))
	{
		CHECK_FOR_INTERRUPTS();
		if (ExecQual(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered1(state, 1);
	}
	return NULL;
}

DjSink *
dj_hashed_sink(AggState *node, const char **obstacle)
{
	static const DjSinkMethods methods = {prepare, describe, open_hashed, NULL,
										  take,	   end,		 produce};
	bool is_mixed = node->aggstrategy == AGG_MIXED;
	int num_empty = is_mixed ? node->phases[1].numsets : 0;
	Hashed *hashed;

	if (is_mixed &&
		(node->numphases > 2 || node->phases[1].aggstrategy != AGG_PLAIN))
		*obstacle = "grouping sets that are sorted";
	else if (node->num_hashes + num_empty > DJ_MAX_SETS)
		*obstacle = psprintf("more than %d grouping sets", DJ_MAX_SETS);
	if (*obstacle != NULL)
		return NULL;

	hashed = palloc0(sizeof(Hashed));
	hashed->sink = (DjSink) {.methods = &methods,
							 .kind = DJ_KIND_AGGREGATE,
							 .node = &node->ss.ps,
							 .memory = node->tmpcontext,
							 .covers_transitions = true,
							 .is_optional = true,
							 .skips_take = true};
	dj_states_init(&hashed->states, node, node->hashcontext);
	hashed->num_sets = node->num_hashes;
	hashed->num_empty = num_empty;
	hashed->states.num_sets = hashed->num_sets + num_empty;
	hashed->states.num_empty = num_empty;
	return &hashed->sink;
}
