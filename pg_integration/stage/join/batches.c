/*
 * batches.c
 *		The outer rows of a hash join's later batches.
 *
 * The node loads a batch's table, and joins rows up to its first result.  From
 * there on we read the batch's file, for a kernel that takes the rows to a
 * sink or for one that stops at each result.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/rows.h"
#include "stage/join/hash.h"
#include "stage/join/output.h"

static void
describe(DjPipeline *pipeline, DjScript *script)
{
	DjHashJoin *join = dj_hash_join_of(pipeline->source);

	dj_describe_outer_row(pipeline, script, true);
	dj_describe_probe(pipeline, script, join,
					  pipeline == join->batch_to_parent
						  ? DJ_PROBE_HASHED | DJ_PROBE_YIELDS
						  : DJ_PROBE_HASHED);
}

static pg_noinline void
create_pipelines(DjNode *node, DjHashJoin *join)
{
	static const DjSourceMethods source = {describe};
	EState *estate = node->state->state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);

	join->batch_to_parent = dj_output_pipeline(&source, node->state);
	if (node->sink != NULL && !node->sink->stops)
		join->batch_to_sink =
			dj_pipeline_create(&source, node->state, node->sink, NULL);
	initStringInfo(&join->batch_row);
	join->batch_slot = ExecAllocTableSlot(
		&estate->es_tupleTable, ExecGetResultType(outerPlanState(node->state)),
		&TTSOpsMinimalTuple);
	MemoryContextSwitchTo(old);
}

/* Returns false if the kernel cannot run, or the batch has ended. */
static pg_attribute_always_inline bool
bind_next_row(DjHashJoin *join, DjPipeline *pipeline)
{
	DJProbe *probe = &join->probe.base;

	while (!pipeline->sink->closed && dj_site_tick(&pipeline->site, 1) &&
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
		probe->resumes = false;
		if (likely(probe->start != DJ_LATER_BATCH))
		{
			dj_bind_row(pipeline,
						ExecStoreMinimalTuple(row, join->batch_slot, false));
			return true;
		}

		/* The batches have become more since the row was written. */
		dj_postpone_row(join->node, row, hash);
	}
	return false;
}

/* Such a row has no NOT NULL to break, and the sink does not stop. */
static inline DJStatus
require_taken(DJStatus status)
{
	if (unlikely(status > DJ_DONE))
		elog(ERROR, "deformjit cannot give back a row of a later batch");
	return status;
}

static void
send_rows(DjHashJoin *join, DjPipeline *pipeline)
{
	while (bind_next_row(join, pipeline))
	{
		pipeline->site.rows++;
		require_taken(dj_pipeline_call(pipeline, pipeline->sink->memory));
		if (unlikely(pipeline->is_instrumented))
			dj_pipeline_count(pipeline, NULL, 0, 1);
	}
}

static inline bool
has_result(DjHashJoin *join)
{
	DJStatus status =
		require_taken(dj_probe_to_result(&join->probe, join->batch_to_parent));

	dj_stop_at_partner(join->node, &join->probe.base);
	return status == DJ_DONE;
}

/* Whoever has read a row finishes it, since each has a slot of its own. */
TupleTableSlot *
dj_join_later_batch(DjNode *node)
{
	DjHashJoin *join = node->source;
	ExprContext *econtext = node->state->ps_ExprContext;

	if (unlikely(join->batch_slot == NULL))
		create_pipelines(node, join);
	if (dj_resume_probe(join->node, &join->probe.base))
	{
		if (econtext->ecxt_outertuple != join->batch_slot)
			return NULL;
		CHECK_FOR_INTERRUPTS();
		if (has_result(join))
			return dj_output_result(join->batch_to_parent);
	}
	if (join->batch_to_sink != NULL)
	{
		send_rows(join, join->batch_to_sink);
		join->batch_to_parent->site.covered_by =
			node->sink->closed ? NULL : &join->batch_to_sink->site;
	}
	while (bind_next_row(join, join->batch_to_parent))
	{
		econtext->ecxt_outertuple = join->batch_slot;
		if (has_result(join))
			return dj_output_result(join->batch_to_parent);
	}
	return NULL;
}
