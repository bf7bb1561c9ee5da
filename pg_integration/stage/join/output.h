/*
 * output.h
 *		The sink of a kernel that returns a join's rows to any parent.
 */
#ifndef DJ_STAGE_JOIN_OUTPUT_H
#define DJ_STAGE_JOIN_OUTPUT_H

#include "pipeline/pipeline.h"

extern void dj_output_init(DjSink *sink, PlanState *join);

/* Unlike other kernels' values, a result's last until the next call. */
static inline DJStatus
dj_output_call(DjPipeline *pipeline)
{
	MemoryContext memory = pipeline->sink->memory->ecxt_per_tuple_memory;
	MemoryContext old = MemoryContextSwitchTo(memory);
	DJStatus status;

	dj_reset_memory(memory);
	dj_frame_set_parameters(pipeline->frame);
	status = dj_frame_call(pipeline->frame, &pipeline->site);
	MemoryContextSwitchTo(old);
	return status;
}

/* For the join's result slot, which was cleared before a kernel filled it. */
static inline TupleTableSlot *
dj_output_result(TupleTableSlot *result)
{
	result->tts_flags &= ~TTS_FLAG_EMPTY;
	result->tts_nvalid = (AttrNumber) result->tts_tupleDescriptor->natts;
	return result;
}

#endif /* DJ_STAGE_JOIN_OUTPUT_H */
