/*
 * output.h
 *		The sink of a kernel that returns a join's rows to any parent.
 */
#ifndef DJ_STAGE_JOIN_OUTPUT_H
#define DJ_STAGE_JOIN_OUTPUT_H

#include "stage/join/probe.h"

extern DjPipeline *dj_output_pipeline(const DjSourceMethods *source,
									  PlanState *join);

/* Declares the kernel's input, for a pipeline that starts at the join. */
extern void dj_describe_outer_row(DjPipeline *pipeline, DjScript *script,
								  bool is_tuple);

/* Unlike other kernels' values, a result's last until the next call. */
static inline DJStatus
dj_output_call(DjPipeline *pipeline)
{
	MemoryContext memory = pipeline->sink->memory->ecxt_per_tuple_memory;
	MemoryContext old = MemoryContextSwitchTo(memory);
	DJStatus status;

	ExecClearTuple(pipeline->source->ps_ResultTupleSlot);
	dj_reset_memory(memory);
	dj_frame_set_parameters(pipeline->frame);
	status = dj_frame_call(pipeline->frame, &pipeline->site);
	MemoryContextSwitchTo(old);
	return status;
}

/*
 * Runs a probe that yields on the row that is bound.  If that has a result,
 * the probe's "partner" is the one to resume it after, or NULL.
 */
static inline DJStatus
dj_probe_to_result(DjProbe *probe, DjPipeline *pipeline)
{
	DJStatus status;

	pipeline->site.rows++;
	if (probe->memory != NULL)
		dj_reset_memory(probe->memory);
	probe->base.partner = NULL;
	status = dj_output_call(pipeline);
	if (status != DJ_DONE)
		probe->base.partner = NULL;
	if (unlikely(pipeline->is_instrumented) && status != DJ_HANDED_BACK)
		dj_pipeline_count(pipeline, NULL, 0, 1);
	return status;
}

/* The row at which the kernel has stopped. */
static inline TupleTableSlot *
dj_output_result(const DjPipeline *pipeline)
{
	TupleTableSlot *result = pipeline->source->ps_ResultTupleSlot;

	result->tts_flags &= ~TTS_FLAG_EMPTY;
	result->tts_nvalid = (AttrNumber) result->tts_tupleDescriptor->natts;
	return result;
}

#endif /* DJ_STAGE_JOIN_OUTPUT_H */
