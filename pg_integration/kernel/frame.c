/*
 * frame.c
 *		The server's side of the kernel ABI.
 */
#include "postgres.h"

#include "access/tupdesc_details.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/date.h"
#include "utils/memutils.h"

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include "kernel/frame.h"
#include "server/compat.h"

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

	if (kept == NULL || size > VARSIZE_ANY(kept))
	{
		void *larger =
			MemoryContextAlloc(((DjFrame *) frame)->state_context, size);

		if (kept != NULL)
			pfree(kept);
		kept = larger;
		*state = (DJTransition) {.value = PointerGetDatum(kept)};
	}
	memcpy(kept, value, size);
}

DjFrame *
dj_frame_create(void)
{
	static DJRuntime runtime = {.allocate = allocate,
								.start_row = start_row,
								.keep_value = keep_value};
	DjFrame *frame = palloc0(sizeof(DjFrame));

	dj_init_runtime(&runtime);
	frame->base.runtime = &runtime;
	return frame;
}
