/*
 * cut.c
 *		Cutting a plan into pipelines.
 *
 * This is the one place that knows which nodes are sources, stages and sinks.
 * Any other node is a source of single rows.
 */
#include "postgres.h"

#include "executor/execPartition.h"

#include "btree/btree.h"
#include "jit/cut.h"
#include "server/compat.h"
#include "sink/aggregate/aggregate.h"
#include "sink/build.h"
#include "sink/sort/sort.h"
#include "source/bitmap.h"
#include "source/cte.h"
#include "source/heap.h"
#include "source/index.h"
#include "source/window/window.h"
#include "stage/join/hash.h"
#include "stage/join/loop.h"
#include "stage/join/merge.h"
#include "stage/lookup.h"
#include "stage/scan.h"

/* A little more than one descent of an index, or a few hundred rows. */
#define POINT_COST 10.0

/*
 * Even counting rows shows in a statement that reads one.  If its estimate is
 * wrong, it runs as it would without us.
 */
bool
dj_is_point_query(const EState *estate)
{
	const PlannedStmt *statement = estate->es_plannedstmt;
	const Plan *plan = statement ? statement->planTree : NULL;

	if (plan == NULL || statement->subplans != NIL ||
		dj_compile_mode == DJ_COMPILE_EAGER || dj_engine != DJ_ENGINE_NATIVE ||
		dj_lookup_rows < DJ_DEFAULT_LOOKUP_ROWS)
		return false;
	for (; outerPlan(plan) != NULL; plan = outerPlan(plan))
		if (innerPlan(plan) != NULL || IsA(plan, ProjectSet))
			return false;
	return plan->total_cost < POINT_COST &&
		   (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
			IsA(plan, SeqScan) || IsA(plan, Result));
}

static void
send_rows(DjQuery *query, PlanState *from, DjSink *sink, DjNode *through)
{
	DjNode *node = dj_make_node(query, from);

	node->sink = sink;
	node->next = through;
}

static void
host_sink(DjQuery *query, PlanState *host, DjSink *sink)
{
	if (sink == NULL)
		return;
	dj_make_node(query, host)->host = sink;
	send_rows(query, outerPlanState(host), sink, NULL);
}

static void
add_aggregate(DjQuery *query, AggState *node)
{
	const char *obstacle = NULL;

	if (!dj_aggregate_enabled)
		obstacle = "deformjit.aggregate is off";
	else
		host_sink(query, &node->ss.ps,
				  node->num_hashes > 0 ? dj_hashed_sink(node, &obstacle)
									   : dj_stream_sink(node, &obstacle));
	if (obstacle != NULL)
		dj_note_obstacle(query, DJ_KIND_AGGREGATE, &node->ss.ps, obstacle);
}

/* Returns NULL, having said why, if sorts are left to the server. */
static DjSink *
sort_sink(DjQuery *query, PlanState *state)
{
	if (dj_sort_enabled)
		return IsA(state, SortState)
				   ? dj_sort_sink((SortState *) state)
				   : dj_incremental_sort_sink((IncrementalSortState *) state);
	dj_note_obstacle(query, DJ_KIND_SORT, state, "deformjit.sort is off");
	return NULL;
}

static void
add_sort(DjQuery *query, PlanState *state, PlanState *parent)
{
	DjSink *sink = sort_sink(query, state);

	if (parent != NULL)
		sink = dj_presort_sink((SortState *) state, parent, sink);
	host_sink(query, state, sink);
}

static void
add_hash_join(DjQuery *query, DjNode *node)
{
	HashJoinState *state = (HashJoinState *) node->state;
	PlanState *outer = outerPlanState(state);

	if (!dj_join_enabled || dj_join_word(&state->js) == NULL)
	{
		dj_note_obstacle(query, DJ_KIND_JOIN, node->state,
						 dj_join_enabled ? "an unknown kind of join"
										 : "deformjit.join is off");
		return;
	}
	node->is_join = true;
	node->source = dj_hash_join_create(state);
	node->fetch = dj_fetch_joined_row;
	node->before_row = dj_before_outer_row;
	dj_make_node(query, outer)->watcher = node;
	host_sink(query, innerPlanState(state), dj_build_sink(state));
	dj_make_node(query, outer)->hint = dj_filter_hint(node->source);
}

static void
add_sinks(DjQuery *query, PlanState *state)
{
	PlanState *input = outerPlanState(state);

	if (IsA(state, AggState))
		add_aggregate(query, (AggState *) state);
	if (IsA(state, SortState) || IsA(state, IncrementalSortState))
		add_sort(query, state, dj_make_node(query, state)->grouper);
	if ((IsA(state, AggState) || IsA(state, GroupState) ||
		 IsA(state, UniqueState)) &&
		IsA(input, SortState) && dj_aggregate_enabled)
		dj_make_node(query, input)->grouper = state;
}

static bool
prunes_while_running(const PlanState *state)
{
	const AppendState *append = (const AppendState *) state;

	return IsA(state, AppendState) && append->as_nasyncplans == 0 &&
		   append->as_prune_state != NULL &&
		   append->as_prune_state->do_exec_prune;
}

/* Extends a sink's pipelines down through a node that can be stages. */
static void
add_passage(DjQuery *query, DjNode *node)
{
	PlanState *state = node->state;

	if (IsA(state, AppendState) &&
		((AppendState *) state)->as_nasyncplans == 0)
	{
		AppendState *append = (AppendState *) state;

		node->passage = dj_describe_append;
		for (int i = 0; i < append->as_nplans && !prunes_while_running(state);
			 i++)
			send_rows(query, append->appendplans[i], node->sink, node);
	}
	else if (IsA(state, HashJoinState) && node->is_join)
	{
		node->passage = dj_describe_hash_join;
		send_rows(query, outerPlanState(state), node->sink, node);
	}
	else if (IsA(state, NestLoopState) && dj_join_enabled &&
			 (dj_make_loop_passage(node) || dj_make_lookup_passage(node)))
		send_rows(query, outerPlanState(state), node->sink, node);
	else if (IsA(state, SubqueryScanState) ||
			 (IsA(state, ResultState) && outerPlanState(state) != NULL))
	{
		node->passage = dj_describe_scan;
		send_rows(query,
				  IsA(state, ResultState)
					  ? outerPlanState(state)
					  : ((SubqueryScanState *) state)->subplan,
				  node->sink, node);
	}
}

static bool cut(PlanState *state, void *context);

static void
cut_partition(DjQuery *query, DjNode *append, PlanState *state)
{
	MemoryContext old = MemoryContextSwitchTo(query->estate->es_query_cxt);

	if (append->passage != NULL)
		send_rows(query, state, append->sink, append);
	cut(state, query);
	MemoryContextSwitchTo(old);
}

static void
cut_running_partition(PlanState *state)
{
	DjQuery *query = (DjQuery *) state->state->es_jit;
	ListCell *cell;

	foreach (cell, query->pruning_appends)
	{
		const AppendState *append = lfirst(cell);

		if (append->as_whichplan >= 0 &&
			append->appendplans[append->as_whichplan] == state)
			cut_partition(query, dj_node_of(&append->ps), state);
	}
}

/* Most will never run, so plain scans wait for their first row. */
static void
cut_partitions(DjQuery *query, DjNode *node)
{
	const AppendState *append = (const AppendState *) node->state;
	ListCell *cell;

	foreach (cell, list_concat_copy(append->ps.initPlan, append->ps.subPlan))
		cut(lfirst_node(SubPlanState, cell)->planstate, query);
	query->pruning_appends = lappend(query->pruning_appends, node->state);
	query->before_first_row = cut_running_partition;
	for (int i = 0; i < append->as_nplans; i++)
	{
		PlanState *state = append->appendplans[i];

		if (IsA(state, SeqScanState) || IsA(state, IndexScanState) ||
			IsA(state, IndexOnlyScanState) || IsA(state, BitmapHeapScanState))
			dj_await_first_row(state);
		else
			cut_partition(query, node, state);
	}
}

static bool
cut(PlanState *state, void *context)
{
	DjQuery *query = context;
	DjNode *node = dj_make_node(query, state);

	/* The walker comes to a subplan once for each use. */
	if (node->is_cut)
		return false;
	node->is_cut = true;

	add_sinks(query, state);
	if (IsA(state, HashJoinState))
		add_hash_join(query, node);
	else if (IsA(state, MergeJoinState))
		dj_merge_source(query, node);
	else if (IsA(state, NestLoopState) && dj_join_enabled)
	{
		dj_add_loop(query, node);
		dj_add_lookups(node);
	}
	if (node->sink != NULL && !node->sink->stops)
		add_passage(query, node);
	if (IsA(state, SeqScanState))
		dj_heap_source(node);
	else if (IsA(state, BitmapHeapScanState))
		dj_bitmap_source(node);
	else if (IsA(state, IndexScanState))
		dj_index_source(node);
	else if (IsA(state, IndexOnlyScanState))
		dj_index_only_source(node);
	else if (IsA(state, CteScanState))
		dj_cte_source(node);
	else if (IsA(state, WindowAggState))
		dj_window_source(node);
	else if ((IsA(state, UniqueState) || IsA(state, GroupState)) &&
			 dj_aggregate_enabled)
		dj_add_unique(node);
	dj_own_node(node);
	if (prunes_while_running(state))
		cut_partitions(query, node);
	else
		planstate_tree_walker(state, DJ_WALKER(cut), query);
	dj_btree_attach(query, state);
	return false;
}

void
dj_cut_plan(DjQuery *query, PlanState *root)
{
	MemoryContext old = MemoryContextSwitchTo(query->estate->es_query_cxt);

	cut(root, query);
	MemoryContextSwitchTo(old);
}
