/*
 * time.h
 *		What the emitters for dates, timestamps and intervals share.
 */
#ifndef DJ_LOWER_FUNCTIONS_TIME_H
#define DJ_LOWER_FUNCTIONS_TIME_H

#include "lower/functions.h"

/* time_zones.c: these give the address of a DJTimeZone. */
extern const DjTree *dj_session_zone(DjLowering *lowering);

/* Returns NULL unless the name is a constant with a lasting meaning. */
extern const DjTree *dj_named_zone(DjLowering *lowering, const DjTree *name);

/* time_intervals.c: the epoch of an interval, in microseconds. */
extern const DjTree *dj_interval_epoch(DjLowering *lowering,
									   const DjTree *interval);

static inline const DjTree *
dj_int8(DjLowering *lowering, int64 value)
{
	return dj_constant(lowering, (DjType) {DJ_INT8}, Int64GetDatum(value));
}

static inline bool
dj_is_date(const DjTree *operand)
{
	return operand->type.kind == DJ_INT4;
}

static inline const DjTree *
dj_as_timestamp(DjLowering *lowering, const DjTree *operand)
{
	return dj_is_date(operand)
			   ? dj_apply(lowering, DJ_OP_DateToTimestamp, DJ_INT8, operand)
			   : operand;
}

/* Of a timestamptz if "function" is DJ_ZONED; others are local already. */
static inline const DjTree *
dj_as_local_time(DjLowering *lowering, const DjFunction *function,
				 const DjTree *operand)
{
	return function->flags & DJ_ZONED
			   ? dj_apply(lowering, DJ_OP_ToLocal, DJ_INT8, operand,
						  dj_session_zone(lowering))
			   : dj_as_timestamp(lowering, operand);
}

#endif /* DJ_LOWER_FUNCTIONS_TIME_H */
