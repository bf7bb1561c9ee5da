/*
 * repeat.c
 *		Looking up the same keys again.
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

	if (index == NULL || inner->instrument != NULL || top->initPlan != NIL ||
		inner->initPlan != NIL ||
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

static void
report(const DjRepeat *repeat, bool *was_reported, const char *what)
{
	if (unlikely(!*was_reported))
		elog(DEBUG2, "deformjit repeats %s of \"%s\"", what,
			 RelationGetRelationName(repeat->index));
	*was_reported = true;
}

/* Returns false if the plan has to start again. */
bool
dj_try_repeat(DjRepeat *repeat, const DJArgument *keys, int count,
			  bool are_same)
{
	if (repeat->index == NULL)
		return false;
	if (are_same && repeat->state == DJ_REPEAT_HELD)
		report(repeat, &repeat->was_reported, "an answer");
	else
	{
		repeat->state = DJ_REPEAT_STARTED;
		repeat->has_key =
			!repeat->is_cached && dj_make_miss_key(&repeat->key, keys, count);
		if (!repeat->has_key ||
			!dj_recall_miss(&repeat->misses, repeat->key, &repeat->counts))
			return false;
		report(repeat, &repeat->was_miss_reported, "an earlier miss");
		repeat->row = NULL;
	}
	repeat->state = DJ_REPEAT_DUE;
	return true;
}

/* The index's statistics count each search, as the interpreter's would. */
TupleTableSlot *
dj_first_answer(DjRepeat *repeat, PlanState *inner)
{
	if (repeat->state == DJ_REPEAT_DUE)
	{
		if (!repeat->is_cached)
			dj_index_add_counts(repeat->index, repeat->counts);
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
		if (repeat->has_key && TupIsNull(repeat->row))
			dj_note_miss(&repeat->misses, repeat->key, repeat->counts,
						 inner->state->es_query_cxt);
	}
	repeat->state = DJ_REPEAT_HELD;
	return repeat->row;
}
