/*
 * output.c
 *		The sink of a kernel that returns a join's rows to any parent.
 */
#include "postgres.h"

#include "stage/join/output.h"

static void
describe_output(DjSink *sink, DjScript *script)
{
	dj_script_open(script, "output");
	for (int i = 0; i < ExecGetResultType(sink->node)->natts; i++)
		dj_script_column(script, i + 1);
	dj_script_close(script);
}

static bool
open_output(DjSink *sink, DjPipeline *pipeline)
{
	TupleTableSlot *result = sink->node->ps_ResultTupleSlot;

	pipeline->frame->base.values = (DJDatum *) result->tts_values;
	pipeline->frame->base.isnull = result->tts_isnull;
	return true;
}

DjPipeline *
dj_output_pipeline(const DjSourceMethods *source, PlanState *join)
{
	static const DjSinkMethods methods = {NULL, describe_output, open_output};
	DjSink *sink =
		dj_query_alloc((DjQuery *) join->state->es_jit, sizeof(DjSink));
	DjPipeline *pipeline;

	*sink = (DjSink) {&methods, DJ_KIND_JOIN, join, join->ps_ExprContext};
	pipeline = dj_pipeline_create(source, join, sink, NULL);
	pipeline->is_stored = true;
	return pipeline;
}

void
dj_describe_outer_row(DjPipeline *pipeline, DjScript *script, bool is_tuple)
{
	TupleDesc desc = ExecGetResultType(outerPlanState(pipeline->source));

	pipeline->binding = (DjSlotBinding) {
		offsetof(ExprContext, ecxt_outertuple), desc->natts, desc};
	pipeline->reads_tuple = is_tuple && dj_may_deform(script->query);
	dj_script_input(script,
					pipeline->reads_tuple ? DJ_INPUT_TUPLE : DJ_INPUT_VALUES,
					desc);
}
