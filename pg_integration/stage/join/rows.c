/*
 * rows.c
 *		The rows that a hash join returns, and those of its later batches.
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
describe_input(DjPipeline *pipeline, DjScript *script, bool are_tuples)
{
	TupleDesc desc = ExecGetResultType(outerPlanState(pipeline->source));

	pipeline->binding = (DjSlotBinding) {
		offsetof(ExprContext, ecxt_outertuple), desc->natts, desc};
	pipeline->reads_tuple = are_tuples && dj_may_deform(script->query);
	dj_script_input(script,
					pipeline->reads_tuple ? DJ_INPUT_TUPLE : DJ_INPUT_VALUES,
					desc);
}

static void
describe_own_rows(DjPipeline *pipeline, DjScript *script)
{
	PlanState *outer = outerPlanState(pipeline->source);
	bool is_fixed;
	const TupleTableSlotOps *kind = ExecGetResultSlotOps(outer, &is_fixed);

	describe_input(pipeline, script, is_fixed && kind != &TTSOpsVirtual);
	dj_describe_probe(pipeline, script, dj_hash_join_of(pipeline->source),
					  DJ_PROBE_YIELDS);
}

static pg_noinline void
create_own_rows(DjNode *node, DjHashJoin *join)
{
	static const DjSourceMethods source = {describe_own_rows};
	PlanState *state = node->state;

	dj_output_init(&join->output, state);
	join->own_rows = dj_pipeline_create(&source, state, &join->output, NULL);
	join->own_rows->is_stored = true;
	node->covers_rest = &join->own_rows->site;
}

static inline DJStatus
run_to_result(DjHashJoin *join, DjPipeline *pipeline)
{
	ExprContext *econtext = join->output.memory;
	DJProbe *probe = &join->probe.base;
	DJStatus status;

	pipeline->site.rows++;
	if (unlikely(!dj_bind_row(pipeline, econtext->ecxt_outertuple)))
		return DJ_HANDED_BACK;
	if (join->probe.memory != NULL)
		dj_reset_memory(join->probe.memory);
	probe->partner = NULL;
	status = dj_output_call(pipeline);
	if (status == DJ_HANDED_BACK)
		return status;
	dj_stop_at_partner(join->node, status == DJ_DONE ? probe->partner : NULL,
					   (uint32) probe->hash);
	if (unlikely(pipeline->is_instrumented))
		dj_pipeline_count(pipeline, NULL, 0, 1);
	return status;
}

/* Returns NULL to have the node go on. */
static inline TupleTableSlot *
next_own_row(DjHashJoin *join, DjPipeline *pipeline)
{
	HashJoinState *node = join->node;
	PlanState *outer = outerPlanState(node);
	TupleTableSlot *result = node->js.ps.ps_ResultTupleSlot;
	DJProbe *probe = &join->probe.base;

	while (pipeline->site.state == DJ_SITE_RUNNING)
	{
		TupleTableSlot *row = NULL;
		DJStatus status = DJ_HANDED_BACK;

		CHECK_FOR_INTERRUPTS();
		probe->start = node->hj_JoinState == DJ_JOIN_SCANS_BUCKET
						   ? dj_next_partner(node)
						   : 0;
		probe->hash = node->hj_CurHashValue;
		if (probe->start == 0)
		{
			row = ExecProcNode(outer);
			if (TupIsNull(row))
			{
				dj_unread_row(outer, NULL);
				return NULL;
			}
			node->js.ps.ps_ExprContext->ecxt_outertuple = row;
		}

		/* A wider kernel may have had the stage while the row was fetched. */
		ExecClearTuple(result);
		if (likely(dj_pipeline_open(pipeline)))
			status = run_to_result(join, pipeline);
		if (status == DJ_DONE)
			return dj_output_result(result);
		if (unlikely(status == DJ_HANDED_BACK))
		{
			dj_site_hand_back(&pipeline->site, 1);
			if (row != NULL)
				dj_unread_row(outer, row);
			return NULL;
		}
	}
	return NULL;
}

static void
describe_batch_rows(DjPipeline *pipeline, DjScript *script)
{
	describe_input(pipeline, script, true);
	dj_describe_probe(pipeline, script, dj_hash_join_of(pipeline->source),
					  DJ_PROBE_HASHED);
}

/* Takes the rows of a later batch to the sink, for as long as a kernel can. */
static pg_noinline void
send_batch(DjNode *node, DjHashJoin *join)
{
	static const DjSourceMethods source = {describe_batch_rows};
	DjPipeline *pipeline = join->batch_rows;
	DJProbe *probe = &join->probe.base;

	if (pipeline == NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(node->state->state->es_query_cxt);

		pipeline = join->batch_rows =
			dj_pipeline_create(&source, node->state, node->sink, NULL);
		initStringInfo(&join->batch_row);
		join->batch_slot =
			ExecAllocTableSlot(&node->state->state->es_tupleTable,
							   ExecGetResultType(outerPlanState(node->state)),
							   &TTSOpsMinimalTuple);
		MemoryContextSwitchTo(old);
	}
	if (join->node->hj_JoinState == DJ_JOIN_SCANS_BUCKET &&
		dj_next_partner(join->node) != 0)
		return;

	while (!node->sink->closed && dj_site_tick(&pipeline->site, 1) &&
		   dj_pipeline_open(pipeline))
	{
		uint32 hash;
		MinimalTuple row =
			dj_read_postponed_row(join->table, &join->batch_row, &hash);

		if (row == NULL)
			break;
		CHECK_FOR_INTERRUPTS();
		probe->hash = hash;
		probe->start = dj_first_partner(join->table, hash);

		/* The batches have become more since the row was written. */
		if (probe->start == DJ_LATER_BATCH)
		{
			dj_postpone_row(join->node, row, hash);
			continue;
		}

		/* Such a row has no NOT NULL to break, and the sink does not stop. */
		pipeline->site.rows++;
		if (!dj_bind_row(pipeline, ExecStoreMinimalTuple(row, join->batch_slot,
														 false)) ||
			dj_pipeline_call(pipeline, node->sink->memory) > DJ_DONE)
			elog(ERROR, "deformjit cannot give back a row of a later batch");
		if (unlikely(pipeline->is_instrumented))
			dj_pipeline_count(pipeline, NULL, 0, 1);
	}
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
			if (likely(!dj_join_reads_file(state->hj_HashTable)))
				row =
					join->own_rows ? next_own_row(join, join->own_rows) : NULL;
			else if (node->sink != NULL && !node->sink->stops)
				send_batch(node, join);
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
