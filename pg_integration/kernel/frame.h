/*
 * frame.h
 *		Pointing a kernel at the current row and parameters.
 */
#ifndef DJ_FRAME_H
#define DJ_FRAME_H

#include "pgtime.h"

#include "kernel/deform.h"

typedef struct DjInput
{
	DjSlotBinding slot; /* unused for the results of aggregates */
	enum
	{
		DJ_READ_TUPLE,
		DJ_READ_VALUES,
		DJ_READ_AGGREGATES
	} form;
	DjDeformSite *deformer; /* for values; may be NULL */
} DjInput;

/* A PARAM_EXEC, which can change with each rescan. */
typedef struct DjParameter
{
	const ParamExecData *value;
	DJArgument *argument;
	ExprContext *econtext; /* in which its init plan runs */
} DjParameter;

/* A value that is the same in every row, but is computed at run time. */
typedef struct DjConstant
{
	DJArgument *argument;
	const void *recipe;

	/* With "ahead" of any row, it returns false rather than risk an error. */
	bool (*compute)(const void *recipe, bool ahead, NullableDatum *result);
	bool uses_time_zone;
	bool is_known;
} DjConstant;

typedef struct DjFrame
{
	DJFrame base;
	int num_inputs;
	DjInput inputs[DJ_MAX_INPUTS];
	int num_parameters;
	DjParameter *parameters;
	int num_constants;
	DjConstant *constants;
	MemoryContext context; /* that the frame is in */

	const pg_tz *time_zone;	   /* in which the constants hold; NULL for any */
	bool may_change_time_zone; /* while the kernel runs */
	MemoryContext state_context; /* of the aggregate states */
} DjFrame;

extern DjFrame *dj_frame_create(void);
extern void dj_frame_bind_input(DjFrame *frame, const DjSite *site,
								DjSource source, int columns, bool reads_tuple,
								ExprContext *econtext);
extern void dj_frame_renew_constants(DjFrame *frame);

static inline bool
dj_is_present_time_zone(const pg_tz *time_zone)
{
	return likely(time_zone == NULL) || time_zone == session_timezone;
}

static inline void
dj_frame_follow_time_zone(DjFrame *frame)
{
	if (unlikely(!dj_is_present_time_zone(frame->time_zone)))
		dj_frame_renew_constants(frame);
}

/* Needed before each call of the kernel. */
static inline void
dj_frame_set_parameters(DjFrame *frame)
{
	dj_frame_follow_time_zone(frame);
	for (int i = 0; i < frame->num_parameters; i++)
	{
		const ParamExecData *value = frame->parameters[i].value;
		DJArgument *argument = frame->parameters[i].argument;

		/* An init plan runs when a row first needs it, no sooner. */
		argument->pending = value->execPlan != NULL;
		argument->value = value->value;
		argument->isnull = value->isnull || argument->pending;
	}
}

static inline DJStatus
dj_frame_call(DjFrame *frame, const DjSite *site)
{
	return ((DJKernel) site->image->entry)(&frame->base);
}

/* Runs the kernel on the slots in "econtext", in its per-tuple memory. */
static pg_attribute_always_inline DJStatus
dj_frame_run_row(DjFrame *frame, DjSite *site, const ExprContext *econtext)
{
	site->rows++;
	for (int i = 0; i < frame->num_inputs; i++)
	{
		DjInput *input = &frame->inputs[i];
		DJInput *target = &frame->base.inputs[i];
		TupleTableSlot *slot = dj_bound_slot(&input->slot, econtext);

		if (input->form == DJ_READ_TUPLE)
		{
			target->tuple = dj_bound_tuple(&input->slot, slot);
			if (unlikely(target->tuple == NULL))
				return DJ_HANDED_BACK;
		}
		else if (input->form == DJ_READ_VALUES)
		{
			if (slot->tts_nvalid < input->slot.columns)
			{
				if (input->deformer != NULL)
					dj_deform(input->deformer, slot);
				slot_getsomeattrs(slot, input->slot.columns);
			}
			target->values = (const DJDatum *) slot->tts_values;
			target->isnull = slot->tts_isnull;
		}
		else
		{
			target->values = (const DJDatum *) econtext->ecxt_aggvalues;
			target->isnull = econtext->ecxt_aggnulls;
		}
	}
	dj_frame_set_parameters(frame);
	return dj_frame_call(frame, site);
}

#endif /* DJ_FRAME_H */
