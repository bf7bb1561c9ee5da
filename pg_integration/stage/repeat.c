/*
 * repeat.c
 *		Looking up the same keys twice in a row.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "server/heap.h"
#include "server/visibility.h"
#include "lower/proof.h"
#include "stage/repeat.h"

/* The bytes of any other key may be gone, or others, by the next row. */
static bool
has_keys_by_value(const NestLoop *loop)
{
	ListCell *cell;

	foreach (cell, loop->nestParams)
		if (!get_typbyval(lfirst_node(NestLoopParam, cell)->paramval->vartype))
			return false;
	return true;
}

static bool
is_built_in_btree(Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		if (index->rd_opfamily[i] >= FirstNormalObjectId)
			return false;
	return dj_can_see_matches(index);
}

/* One that waits for more rows would search again, where we count nothing. */
static bool
is_simple_cache(const Memoize *cache)
{
	for (int i = 0; i < cache->numKeys; i++)
		if (cache->hashOperators[i] >= FirstGenbkiObjectId)
			return false;
	return cache->singlerow &&
		   dj_repeats_unseen(&cache->plan, cache->param_exprs);
}

/* Nothing may show that the scan did not run again. */
DjRepeat
dj_plan_repeat(const NestLoopState *loop)
{
	const PlanState *top = innerPlanState(loop);
	bool is_cached =
		IsA(top, MemoizeState) && is_simple_cache((const Memoize *) top->plan);
	const PlanState *inner = is_cached ? outerPlanState(top) : top;
	const Plan *plan = inner->plan;
	Snapshot snapshot = inner->state->es_snapshot;
	Relation index;
	List *conditions;

	if (IsA(inner, IndexScanState))
	{
		index = ((const IndexScanState *) inner)->iss_RelationDesc;
		conditions = ((const IndexScan *) plan)->indexqualorig;
	}
	else if (IsA(inner, IndexOnlyScanState))
	{
		index = ((const IndexOnlyScanState *) inner)->ioss_RelationDesc;
		conditions = ((const IndexOnlyScan *) plan)->indexqual;
	}
	else
		return (DjRepeat) {NULL};

	if (index == NULL || inner->instrument != NULL ||
		!has_keys_by_value((const NestLoop *) loop->js.ps.plan) ||
		!is_built_in_btree(index) || !dj_can_list_rows(snapshot) ||
		dj_heap_obstacle(((const ScanState *) inner)->ss_currentRelation,
						 snapshot) != NULL ||
		!dj_repeats_unseen(plan, conditions) ||
		!dj_repeats_unseen(plan, plan->qual) ||
		!dj_repeats_unseen(plan, plan->targetlist))
		index = NULL;
	return (DjRepeat) {index, is_cached};
}

/* The index's statistics count each search, as the interpreter's would. */
TupleTableSlot *
dj_first_answer(DjRepeat *repeat, PlanState *inner)
{
	if (repeat->state == DJ_REPEAT_DUE)
	{
		if (!repeat->is_cached)
			dj_index_add_counts(repeat->index, repeat->counts);
		if (unlikely(!repeat->was_reported))
			elog(DEBUG2, "deformjit repeats an answer of \"%s\"",
				 RelationGetRelationName(repeat->index));
		repeat->was_reported = true;
	}
	else if (repeat->is_cached)
		repeat->row = ExecProcNode(inner);
	else
	{
		DjIndexCounts before = dj_index_counts(repeat->index);
		DjIndexCounts after;

		repeat->row = ExecProcNode(inner);
		after = dj_index_counts(repeat->index);
		repeat->counts = (DjIndexCounts) {after.searches - before.searches,
										  after.matches - before.matches,
										  after.fetches - before.fetches};
	}
	repeat->state = DJ_REPEAT_HELD;
	return repeat->row;
}
