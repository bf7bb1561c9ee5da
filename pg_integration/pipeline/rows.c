/*
 * rows.c
 *		Any node as a source, a row at a time.
 */
#include "postgres.h"

#include "pipeline/cover.h"
#include "pipeline/rows.h"

/* Reading the tuple skips columns, unless the node has deformed it anyway. */
static void
describe(DjPipeline *pipeline, DjScript *script)
{
	const TupleTableSlot *row = pipeline->example;
	TupleDesc desc = row->tts_tupleDescriptor;

	pipeline->binding = (DjSlotBinding) {
		offsetof(ExprContext, ecxt_outertuple), desc->natts, desc};
	pipeline->reads_tuple = dj_may_deform(script->query) &&
							row->tts_nvalid < desc->natts &&
							dj_column_defaults(desc) == NULL &&
							dj_bound_tuple(&pipeline->binding, row) != NULL;
	dj_script_input(script,
					pipeline->reads_tuple ? DJ_INPUT_TUPLE : DJ_INPUT_VALUES,
					desc);
	if (!pipeline->is_stored)
		dj_pipeline_add_output(pipeline, pipeline->source);
}

static const DjSourceMethods methods = {describe};

DjPipeline *
dj_rows_pipeline(PlanState *source, DjSink *sink)
{
	DjPipeline *pipeline = dj_pipeline_create(&methods, source, sink, NULL);

	pipeline->weight = dj_weigh_row(dj_node_of(source));

	/* A kernel that starts below the join does this one's work too. */
	if (dj_node_of(source)->is_join)
		pipeline->site.covered_by = dj_node_of(source)->widest;
	dj_cover_nodes(pipeline);
	return pipeline;
}

DjPipeline *
dj_stored_rows_pipeline(PlanState *source, DjSink *sink)
{
	DjPipeline *pipeline = dj_pipeline_create(&methods, source, sink, NULL);

	pipeline->is_stored = true;
	return pipeline;
}
