/*
 * frame.c
 *		The server's side of the kernel ABI.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/tupdesc_details.h"
#include "executor/nodeAgg.h"
#include "executor/nodeSubplan.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/date.h"
#include "utils/memutils.h"

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include "kernel/frame.h"
#include "server/compat.h"
#include "server/memory.h"

#define SAME(ours, theirs)                                                    \
	StaticAssertDecl((ours) == (theirs), #ours " differs from the server's")
#define SAME_FIELD(type, field, server_type, server_field)                    \
	SAME(offsetof(type, field), offsetof(server_type, server_field))

SAME(sizeof(DJDatum), sizeof(Datum));
SAME(true, FLOAT8PASSBYVAL);
SAME(sizeof(DJArgument), sizeof(NullableDatum));
SAME_FIELD(DJArgument, isnull, NullableDatum, isnull);
SAME(sizeof(DJDefault), sizeof(AttrMissing));
SAME_FIELD(DJDefault, value, AttrMissing, am_value);
SAME(sizeof(DJTransition), sizeof(AggStatePerGroupData));
SAME_FIELD(DJTransition, isnull, AggStatePerGroupData, transValueIsNull);
SAME_FIELD(DJTransition, unset, AggStatePerGroupData, noTransValue);
SAME(DJ_MAX_ALIGN, MAXIMUM_ALIGNOF);
SAME(DJ_MAX_ALIGN, ALIGNOF_DOUBLE);
SAME(DJ_MAX_COLUMNS, MaxTupleAttributeNumber);
SAME(DJ_PAGE_LINES, SizeOfPageHeaderData);
SAME(DJ_TUPLE_INFOMASK2, offsetof(HeapTupleHeaderData, t_infomask2));
SAME(DJ_TUPLE_INFOMASK, offsetof(HeapTupleHeaderData, t_infomask));
SAME(DJ_TUPLE_HOFF, offsetof(HeapTupleHeaderData, t_hoff));
SAME(DJ_TUPLE_BITMAP, offsetof(HeapTupleHeaderData, t_bits));
SAME(DJ_TUPLE_NATTS_MASK, HEAP_NATTS_MASK);
SAME(DJ_TUPLE_HAS_NULLS, HEAP_HASNULL);
SAME(DJ_EXTERNAL_ON_DISK_TAG, (int) VARTAG_ONDISK);
SAME(DJ_EXTERNAL_ON_DISK_SIZE, VARHDRSZ_EXTERNAL + sizeof(varatt_external));
SAME(DJ_EXTERNAL_IN_MEMORY_SIZE, VARHDRSZ_EXTERNAL + sizeof(varatt_indirect));
SAME(DJ_VARLENA_HEADER, VARHDRSZ);
SAME(DJ_MICROSECONDS_PER_DAY, USECS_PER_DAY);
SAME(DJ_ARRAY_DATA, ARR_OVERHEAD_NONULLS(1));
SAME(DJ_DATE_BEGIN, DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE);
SAME(DJ_DATE_END, DATE_END_JULIAN - POSTGRES_EPOCH_JDATE);
SAME(DJ_TIMESTAMP_BEGIN, MIN_TIMESTAMP);
SAME(DJ_TIMESTAMP_END, END_TIMESTAMP);

/* Kernels run in a per-tuple memory context, as the interpreter does. */
static void *
allocate(DJFrame *frame, size_t size)
{
	return palloc(size);
}

static void
start_row(DJFrame *frame)
{
	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(CurrentMemoryContext);
}

static void
keep_value(DJFrame *frame, DJTransition *state, const void *value)
{
	Size size = VARSIZE_ANY(value);
	void *kept = state->isnull ? NULL : DatumGetPointer(state->value);

	/* Holding more than the server would could make the node spill. */
	if (kept == NULL || size > VARSIZE_ANY(kept) ||
		dj_least_allocation(size) < dj_least_allocation(VARSIZE_ANY(kept)))
	{
		void *fitting =
			MemoryContextAlloc(((DjFrame *) frame)->state_context, size);

		if (kept != NULL)
			pfree(kept);
		kept = fitting;
		*state = (DJTransition) {.value = PointerGetDatum(kept)};
	}
	memcpy(kept, value, size);
}

static const void *
detoast(DJFrame *frame, const void *value)
{
	return detoast_attr((struct varlena *) value);
}

static size_t
detoasted_length(const void *value)
{
	return toast_raw_datum_size(PointerGetDatum(value)) - VARHDRSZ;
}

static void
compute_constant(DjFrame *frame, DjConstant *constant, bool ahead)
{
	MemoryContext old = MemoryContextSwitchTo(frame->context);
	NullableDatum result = {0, true};

	constant->is_known = constant->compute(constant->recipe, ahead, &result);
	MemoryContextSwitchTo(old);

	/* If a call can change the zone, every use has to come here and look. */
	*constant->argument =
		(DJArgument) {result.value, result.isnull,
					  !constant->is_known || (constant->uses_time_zone &&
											  frame->may_change_time_zone)};
}

/* Those that could fail wait for a row that needs them. */
void
dj_frame_renew_constants(DjFrame *frame)
{
	for (int i = 0; i < frame->num_constants; i++)
	{
		DjConstant *constant = &frame->constants[i];

		if (constant->uses_time_zone)
			frame->time_zone = session_timezone;
		if (constant->uses_time_zone || !constant->is_known)
			compute_constant(frame, constant, true);
	}
}

static void
resolve(DJFrame *base, size_t index)
{
	DjFrame *frame = (DjFrame *) base;
	const DJArgument *argument = &base->arguments[index];

	for (int i = 0; i < frame->num_parameters; i++)
	{
		const DjParameter *parameter = &frame->parameters[i];

		if (parameter->argument == argument &&
			parameter->value->execPlan != NULL)
			ExecSetParamPlan(parameter->value->execPlan, parameter->econtext);
	}
	dj_frame_set_parameters(frame);
	for (int i = 0; i < frame->num_constants; i++)
		if (frame->constants[i].argument == argument &&
			!frame->constants[i].is_known)
			compute_constant(frame, &frame->constants[i], false);
}

/* Has dj_frame_run_row take the kernel's next input from "econtext". */
void
dj_frame_bind_input(DjFrame *frame, const DjSite *site, DjSource source,
					int columns, bool reads_tuple, ExprContext *econtext)
{
	DJInput *target = &frame->base.inputs[frame->num_inputs];
	DjInput *input = &frame->inputs[frame->num_inputs++];

	input->slot.columns = columns;
	if (source == DJ_SOURCE_AGGREGATES)
	{
		input->form = DJ_READ_AGGREGATES;
		return;
	}
	dj_bind_slot(&input->slot, source, econtext);
	input->form = reads_tuple ? DJ_READ_TUPLE : DJ_READ_VALUES;
	if (reads_tuple)
		target->defaults = dj_column_defaults(input->slot.desc);
	else
		input->deformer = dj_deformer_create(site, &input->slot, econtext);
}

DjFrame *
dj_frame_create(void)
{
	static DJRuntime runtime = {.allocate = allocate,
								.start_row = start_row,
								.keep_value = keep_value,
								.detoast = detoast,
								.detoasted_length = detoasted_length,
								.resolve = resolve};
	DjFrame *frame = palloc0(sizeof(DjFrame));

	dj_init_runtime(&runtime);
	frame->base.runtime = &runtime;
	frame->context = CurrentMemoryContext;
	return frame;
}
