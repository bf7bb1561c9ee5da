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

void
dj_output_init(DjSink *sink, PlanState *join)
{
	static const DjSinkMethods methods = {NULL, describe_output, open_output};

	*sink = (DjSink) {&methods, DJ_KIND_JOIN, join, join->ps_ExprContext};
}
