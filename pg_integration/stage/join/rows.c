/*
 * rows.c
 *		The rows that a hash join returns.
 *
 * For a parent that is no sink of ours, a kernel does one turn of the join's
 * loop: it stops at each result, and nothing is computed before it is asked
 * for.  The node's state is kept as its own code would have left it, so either
 * can return the next row.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/rows.h"
#include "stage/join/hash.h"
#include "stage/join/output.h"

static void
describe_own_rows(DjPipeline *pipeline, DjScript *script)
{
	PlanState *outer = outerPlanState(pipeline->source);
	bool is_fixed;
	const TupleTableSlotOps *kind = ExecGetResultSlotOps(outer, &is_fixed);

	dj_describe_outer_row(pipeline, script,
						  is_fixed && kind != &TTSOpsVirtual);
	dj_describe_probe(pipeline, script, dj_hash_join_of(pipeline->source),
					  DJ_PROBE_YIELDS);
}

static pg_noinline void
create_own_rows(DjNode *node, DjHashJoin *join)
{
	static const DjSourceMethods source = {describe_own_rows};

	join->own_rows = dj_output_pipeline(&source, node->state);
	node->covers_rest = &join->own_rows->site;
}

/* Returns NULL to have the node go on. */
static inline TupleTableSlot *
next_own_row(DjHashJoin *join, DjPipeline *pipeline)
{
	HashJoinState *node = join->node;
	PlanState *outer = outerPlanState(node);
	ExprContext *econtext = node->js.ps.ps_ExprContext;
	DJProbe *probe = &join->probe.base;

	while (pipeline->site.state == DJ_SITE_RUNNING)
	{
		TupleTableSlot *row = NULL;
		DJStatus status = DJ_HANDED_BACK;

		CHECK_FOR_INTERRUPTS();
		if (!dj_resume_probe(node, probe))
		{
			row = ExecProcNode(outer);
			if (TupIsNull(row))
			{
				dj_unread_row(outer, NULL);
				return NULL;
			}
			econtext->ecxt_outertuple = row;
		}

		/* A wider kernel may have had the stage while the row was fetched. */
		if (likely(dj_pipeline_open(pipeline)))
		{
			if (likely(dj_bind_row(pipeline, econtext->ecxt_outertuple)))
				status = dj_probe_to_result(&join->probe, pipeline);
			else
				pipeline->site.rows++;
		}
		if (unlikely(status == DJ_HANDED_BACK))
		{
			dj_site_hand_back(&pipeline->site, 1);
			if (row != NULL)
				dj_unread_row(outer, row);
			return NULL;
		}
		dj_stop_at_partner(node, probe);
		if (status == DJ_DONE)
			return dj_output_result(pipeline);
	}
	return NULL;
}

/*
 * Counts the outer rows.  A join with few results could keep all of them from
 * a kernel that has become ready, so its own code is then made to return.
 */
bool
dj_before_outer_row(DjNode *node)
{
	DjHashJoin *join = node->source;

	if (join->node->hj_JoinState != DJ_JOIN_NEEDS_ROW)
		return true;
	if (unlikely(join->own_rows == NULL))
	{
		create_own_rows(node, join);
		return true;
	}
	join->own_rows->site.covered_by = node->widest;
	if (!dj_site_tick(&join->own_rows->site, 1) || !join->is_in_stock ||
		!dj_join_ends_at_once(join->node))
		return true;
	join->was_stopped = true;
	return false;
}

TupleTableSlot *
dj_fetch_joined_row(DjNode *node)
{
	DjHashJoin *join = node->source;
	HashJoinState *state = join->node;

	for (;;)
	{
		TupleTableSlot *row = NULL;

		join->is_in_stock = false;
		if (state->hj_JoinState == DJ_JOIN_NEEDS_ROW ||
			state->hj_JoinState == DJ_JOIN_SCANS_BUCKET)
		{
			if (unlikely(dj_join_reads_file(state->hj_HashTable)))
				row = dj_join_later_batch(node);
			else if (join->own_rows != NULL)
				row = next_own_row(join, join->own_rows);
		}
		if (row != NULL)
			return row;

		join->is_in_stock = true;
		row = node->stock(node->state);
		if (likely(!join->was_stopped))
			return row;
		join->was_stopped = false;
		state->hj_JoinState = DJ_JOIN_NEEDS_ROW;
	}
}
