/*
 * hashed.c
 *		The sink of an Agg node that hashes.
 *
 * When a kernel is first ready, the node's groups move into our tables.  From
 * then on we take every row, with a kernel or without.  The node finds itself
 * with no groups and ends, and ours are returned in its place.  Grouping sets
 * without keys stay its own, as in stream.c.
 *
 * Where the groups fit only in the server's table (budget.h), we take over
 * just the batches that it spills.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/rows.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/hashed.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/sums.h"

/* Returns the states for the key of a set's table, which is not in it. */
static void *
place_row(DjHashed *hashed, int set, uint32 hash, TupleTableSlot *row)
{
	AggState *node = hashed->states.node;
	DjGroups *groups = &hashed->sets[set];
	DjBudget *budget = &hashed->budget;
	bool is_full = budget->room == DJ_ROOM_NONE;
	uint32 equal_hash = hash;
	void *states = NULL;

	if (unlikely(hashed->filling != DJ_ALL_SETS) && hashed->filling != set)
		return hashed->states.nobody;
	if (groups->equalities != NULL)
		states = dj_groups_find_equal(groups, &equal_hash, row->tts_values,
									  row->tts_isnull, !is_full);
	if (unlikely(is_full))
	{
		if (states != NULL)
			return states;
		dj_note_spill(node);
		dj_spill_write(&hashed->spill, node->ss.ps.state->es_query_cxt, set,
					   equal_hash, row);
		return hashed->states.nobody;
	}
	if (states == NULL)
		states = dj_groups_add(groups, hash, equal_hash, row->tts_values,
							   row->tts_isnull);
	if (dj_budget_is_due(budget, &groups->table))
	{
		dj_budget_review(budget);
		hashed->sink.closed = budget->room == DJ_ROOM_SERVERS;
	}
	if (groups->is_plain && budget->reviewed_at != 0)
		dj_table_lend_room(&groups->table);
	return states;
}

static void *
add_group(DJAggregation *base, uint64_t set, uint64_t hash)
{
	DjHashed *hashed =
		(DjHashed *) ((char *) base - offsetof(DjHashed, states));

	return place_row(hashed, (int) set, (uint32) hash, hashed->row);
}

/* Finds a row's groups without a kernel, and has the server advance them. */
static void
interpret_row(DjHashed *hashed, TupleTableSlot *slot)
{
	AggState *node = hashed->states.node;
	ExprContext *econtext = node->tmpcontext;
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool has_gaps = hashed->filling != DJ_ALL_SETS;

	slot_getsomeattrs(slot, dj_last_needed_column(node));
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
			for (int column = 0; (column = bms_next_member(
									  dj_needed_columns(node), column)) > 0;)
			{
				hashed->row->tts_values[column - 1] =
					slot->tts_values[column - 1];
				hashed->row->tts_isnull[column - 1] =
					slot->tts_isnull[column - 1];
			}
			states = place_row(hashed, i, hash, hashed->row);
		}
		has_gaps |= states == hashed->states.nobody;
		*dj_current_states(node, true, i) =
			states == hashed->states.nobody ? NULL : states;
	}
	econtext->ecxt_outertuple = slot;
	dj_run_keeping_sums(&hashed->states,
						has_gaps ? dj_transitions_with_gaps(
									   node, hashed->filling != DJ_ALL_SETS)
								 : *dj_transitions(node));
	MemoryContextSwitchTo(old);
	dj_reset_memory(econtext->ecxt_per_tuple_memory);
}

static void
prepare(DjSink *sink)
{
	DjHashed *hashed = (DjHashed *) sink;
	AggState *node = hashed->states.node;
	Size limit = dj_hash_memory_limit(node);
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
	hashed->budget = (DjBudget) {
		node, hashed->sets, hashed->num_sets,
		limit - dj_spill_init(&hashed->spill, hashed->num_sets, limit)};
}

static void
describe(DjSink *sink, DjScript *script)
{
	DjHashed *hashed = (DjHashed *) sink;

	if (hashed->refusal != NULL)
		dj_script_refuse(script, hashed->refusal);
	dj_script_open(script, "aggregate");
	dj_describe_row(script, dj_needed_columns(hashed->states.node));
	for (int i = 0; i < hashed->num_sets; i++)
		dj_describe_set(script,
						hashed->sets[i].equalities ? "aliased"
						: hashed->sets[i].is_plain ? "growing"
												   : "hashed",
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
	DjHashed *hashed = (DjHashed *) DatumGetPointer(argument);

	if (hashed->is_resetting)
		return;
	hashed->owns_groups = false;
	dj_spill_reset(&hashed->spill);
}

static void
watch_for_rescan(DjHashed *hashed)
{
	RegisterExprContextCallback(hashed->states.context, forget_groups,
								PointerGetDatum(hashed));
}

static void
start_tables(DjHashed *hashed, int filling)
{
	AggState *node = hashed->states.node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);
	MemoryContext context =
		AllocSetContextCreate(hashed->states.context->ecxt_per_tuple_memory,
							  "deformjit groups", ALLOCSET_SMALL_SIZES);

	watch_for_rescan(hashed);
	hashed->filling = filling;
	hashed->owns_groups = hashed->has_owned = true;
	dj_budget_start(&hashed->budget, context, filling != DJ_ALL_SETS);
	for (int i = 0; i < hashed->num_sets; i++)
		dj_groups_start(
			&hashed->sets[i], context,
			filling == DJ_ALL_SETS
				? (double) hashed->sets[i].order.perhash->aggnode->numGroups
			: filling == i ? (double) hashed->spill.reading.rows
						   : 0,
			hashed->budget.limit / hashed->num_sets, filling == DJ_ALL_SETS);
	dj_forget_hash_entries(node);

	/* A kernel may have left a pointer to what has just been freed. */
	dj_states_start(&hashed->states, hashed->states.nobody);
	MemoryContextSwitchTo(old);
}

/* Once a kernel has shown what the states look like. */
static void
prepare_states(DjHashed *hashed)
{
	AggState *node = hashed->states.node;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

	hashed->results = dj_plan_results(&hashed->states);
	hashed->states.nobody =
		(DJEntry *) palloc0(sizeof(DJEntry) + hashed->states.size) + 1;
	for (int i = 0; i < hashed->num_empty; i++)
		hashed->empty_sets[i].base.current =
			(DJEntry *) hashed->states.nobody - 1;
	MemoryContextSwitchTo(old);
}

static void
take_over(DjHashed *hashed)
{
	for (int i = 0; i < hashed->num_empty; i++)
		hashed->empty_sets[i].base.current =
			dj_states_share(&hashed->states, i, sizeof(DJEntry));
	start_tables(hashed, DJ_ALL_SETS);
	hashed->sink.skips_take = false;
}

static const char *
find_obstacle(const DjHashed *hashed)
{
	if (hashed->left_to_server != NULL)
		return hashed->left_to_server;
	if (dj_has_spilled(hashed->states.node))
		return "it came after the node had spilled";
	return dj_budget_allows_move(&hashed->budget)
			   ? NULL
			   : "it came when the node's groups no longer fitted twice";
}

static bool
open_hashed(DjSink *sink, DjPipeline *pipeline)
{
	DjHashed *hashed = (DjHashed *) sink;

	if ((hashed->num_empty > 0 && !hashed->owns_groups &&
		 !dj_has_first_row(hashed->states.node)) ||
		!dj_states_adopt(&hashed->states, pipeline))
		return false;
	if (likely(hashed->owns_groups))
		return true;

	if (hashed->results == NULL)
		prepare_states(hashed);
	hashed->left_to_server = find_obstacle(hashed);
	if (hashed->left_to_server != NULL)
		dj_site_stop(&pipeline->site, hashed->left_to_server);
	else
		take_over(hashed);
	return hashed->owns_groups;
}

/* No more rows are added to the sets without keys. */
static void
settle_empty_sets(DjHashed *hashed)
{
	for (int i = 0; i < hashed->num_empty; i++)
	{
		dj_states_merge_sums(&hashed->states,
							 *dj_current_states(hashed->states.node, false, i),
							 dj_state_context(hashed->states.node, false, i));
		hashed->empty_sets[i].base.current =
			(DJEntry *) hashed->states.nobody - 1;
	}
}

/* Leaves the node as if it had had every row itself. */
static pg_noinline void
hand_back(DjHashed *hashed)
{
	AggState *node = hashed->states.node;
	uint64 count = dj_budget_groups(&hashed->budget);
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	settle_empty_sets(hashed);
	for (int i = 0; i < hashed->num_sets; i++)
		dj_groups_hand_back(&hashed->sets[i]);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(hashed->budget.context);
	dj_restore_hash_entries(node, count,
							count * dj_states_excess(&hashed->states));

	hashed->owns_groups = hashed->has_owned = hashed->sink.closed = false;
	hashed->sink.skips_take = true;
	hashed->left_to_server =
		"the groups were handed back, as they fit only in the server's table";
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	DjHashed *hashed = (DjHashed *) sink;

	if (unlikely(sink->closed) && hashed->owns_groups)
		hand_back(hashed);
	if (hashed->owns_groups)
		interpret_row(hashed, row);
	return hashed->owns_groups;
}

static void
take_batch(void *taker, LogicalTape *tape, int set, uint64 rows)
{
	DjHashed *hashed = taker;

	dj_spill_adopt(&hashed->spill,
				   hashed->states.node->ss.ps.state->es_query_cxt, tape, set,
				   rows);
}

static void
end(DjSink *sink)
{
	DjHashed *hashed = (DjHashed *) sink;

	if (hashed->owns_groups)
	{
		sink->closed = false;
		settle_empty_sets(hashed);
		dj_hashed_list(hashed);
	}
	else if (hashed->results != NULL &&
			 dj_take_hash_batches(hashed->states.node, take_batch, hashed))
		watch_for_rescan(hashed);
}

/* Replaces the groups by those of a batch.  Returns false if none is left. */
bool
dj_hashed_read_batch(DjHashed *hashed)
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
	ReScanExprContext(hashed->states.context);
	hashed->is_resetting = false;
	start_tables(hashed, hashed->spill.reading.set);
	while (dj_spill_read(&hashed->spill, hashed->spilled_row))
	{
		CHECK_FOR_INTERRUPTS();
		if (!dj_offer_row(hashed->rereading, hashed->spilled_row))
			interpret_row(hashed, hashed->spilled_row);
	}
	dj_hashed_list(hashed);
	return true;
}

DjSink *
dj_hashed_sink(AggState *node, const char **obstacle)
{
	static const DjSinkMethods methods = {
		prepare, describe, open_hashed, NULL, take, end, dj_hashed_produce};
	int num_empty = dj_sets_beside_hashed(node);
	DjHashed *hashed;

	if (dj_sorts_beside_hashing(node))
		*obstacle = "grouping sets of which some are hashed and some sorted";
	else if (node->num_hashes + num_empty > DJ_MAX_SETS)
		*obstacle = psprintf("more than %d grouping sets", DJ_MAX_SETS);
	if (*obstacle != NULL)
		return NULL;

	hashed = palloc0(sizeof(DjHashed));
	hashed->sink = (DjSink) {.methods = &methods,
							 .kind = DJ_KIND_AGGREGATE,
							 .node = &node->ss.ps,
							 .memory = node->tmpcontext,
							 .covers_transitions = true,
							 .is_optional = true,
							 .skips_take = true};
	dj_states_init(&hashed->states, node, dj_state_context(node, true, 0));
	hashed->num_sets = node->num_hashes;
	hashed->num_empty = num_empty;
	hashed->states.num_sets = hashed->num_sets + num_empty;
	hashed->states.num_unhashed = num_empty;
	return &hashed->sink;
}
