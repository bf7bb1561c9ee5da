/*
 * rows.h
 *		Any node as a source, a row at a time.
 */
#ifndef DJ_PIPELINE_ROWS_H
#define DJ_PIPELINE_ROWS_H

#include "pipeline/pipeline.h"

extern DjPipeline *dj_rows_pipeline(PlanState *source, DjSink *sink);

/* For rows of "source" that the sink itself offers, and has counted. */
extern DjPipeline *dj_stored_rows_pipeline(PlanState *source, DjSink *sink);

/* Makes the row the kernel's input, or returns false if it has no tuple. */
static pg_attribute_always_inline bool
dj_bind_row(DjPipeline *pipeline, TupleTableSlot *row)
{
	DJInput *input = &pipeline->frame->base.inputs[0];

	if (pipeline->reads_tuple)
		return (input->tuple = dj_bound_tuple(&pipeline->binding, row)) !=
			   NULL;
	slot_getsomeattrs(row, pipeline->program->columns[0]);
	input->values = (const DJDatum *) row->tts_values;
	input->isnull = row->tts_isnull;
	return true;
}

/* Returns whether the kernel has dealt with the row. */
static pg_attribute_always_inline bool
dj_offer_row(DjPipeline *pipeline, TupleTableSlot *row)
{
	DjSite *site = &pipeline->site;
	DJStatus status = DJ_HANDED_BACK;

	pipeline->example = row;
	if (!dj_site_tick(site, pipeline->weight) || !dj_pipeline_open(pipeline))
		return false;

	if (likely(dj_bind_row(pipeline, row)))
		status = dj_pipeline_call(pipeline, pipeline->sink->memory);

	site->rows += status != DJ_NEW_GROUP;
	if (unlikely(status == DJ_HANDED_BACK))
		dj_site_hand_back(site, 1);
	if (status > DJ_DONE)
		return false;
	if (unlikely(pipeline->is_instrumented))
		dj_pipeline_count(pipeline, NULL, 0, 1);
	return true;
}

#endif /* DJ_PIPELINE_ROWS_H */
