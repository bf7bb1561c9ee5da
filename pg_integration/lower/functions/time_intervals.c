/*
 * time_intervals.c
 *		Emitters for functions that take or give an interval.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "deformjit/Format.h"

#include "lower/functions/time.h"

StaticAssertDecl(offsetof(Interval, time) == 0 &&
					 offsetof(Interval, day) == DJ_INTERVAL_DAYS &&
					 offsetof(Interval, month) == DJ_INTERVAL_MONTHS &&
					 sizeof(Interval) == DJ_INTERVAL_SIZE,
				 "an interval differs from the server's");

/* Intervals up to this many days are far from overflowing as microseconds. */
#define MODEST_DAYS 1000000

static const DjType interval_type = {DJ_FIXED, DJ_INTERVAL_SIZE};

/* Returns NULL unless it is a constant, and far from any limit. */
static const Interval *
modest_constant(const DjTree *tree)
{
	const int64 limit = MODEST_DAYS * USECS_PER_DAY;
	const Interval *interval = DatumGetIntervalP(tree->value);

	if (!dj_is_known(tree) || interval->time < -limit ||
		interval->time > limit || interval->day < -MODEST_DAYS ||
		interval->day > MODEST_DAYS || interval->month < -MODEST_DAYS ||
		interval->month > MODEST_DAYS)
		return NULL;
	return interval;
}

/* In which a month has 30 days.  It is what intervals are ordered by. */
static int64
span_of(const Interval *modest)
{
	return modest->time +
		   ((int64) modest->month * DAYS_PER_MONTH + modest->day) *
			   USECS_PER_DAY;
}

static const DjTree *
negated(DjLowering *lowering, const DjTree *interval)
{
	const Interval *known = modest_constant(interval);
	Interval opposite;

	if (known == NULL)
		return dj_operator(
			lowering, DJ_OP_IntervalMultiply, interval_type,
			dj_trees(interval, dj_constant(lowering, (DjType) {DJ_INT4},
										   Int32GetDatum(-1))));
	opposite = (Interval) {-known->time, -known->day, -known->month};
	return dj_constant(lowering, interval_type, IntervalPGetDatum(&opposite));
}

const DjTree *
dj_emit_negate_interval(DjLowering *lowering, const DjFunction *function,
						const DjTree *call)
{
	return negated(lowering, dj_operand(call, 0));
}

const DjTree *
dj_emit_difference(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	return dj_operator(
		lowering, DJ_OP_IntervalOf, interval_type,
		dj_trees(dj_operator(lowering, function->op, (DjType) {DJ_INT8},
							 call->operands)));
}

const DjTree *
dj_interval_epoch(DjLowering *lowering, const DjTree *interval)
{
	const DjTree *difference = dj_inlined_as(interval, DJ_OP_IntervalOf);

	if (difference != NULL)
		return dj_operand(difference, 0);
	return dj_qualified(lowering, DJ_OP_IntervalPart, DJ_INT8, DJ_EPOCH, 0,
						interval);
}

static const DjTree *
span_of_operand(DjLowering *lowering, const DjTree *call, int index)
{
	const DjTree *operand = dj_operand(call, index);
	const Interval *known = modest_constant(operand);

	if (known != NULL)
		return dj_int8(lowering, span_of(known));
	if (dj_can_fuse(call, index) && dj_inlined_as(operand, DJ_OP_IntervalOf))
		return dj_interval_epoch(lowering, operand);
	return dj_apply(lowering, DJ_OP_IntervalSpan, DJ_INT8, operand);
}

/* It would be a rare case in every row. */
static bool
is_huge_constant(const DjTree *operand)
{
	return dj_is_known(operand) && modest_constant(operand) == NULL;
}

const DjTree *
dj_emit_compare_intervals(DjLowering *lowering, const DjFunction *function,
						  const DjTree *call)
{
	if (is_huge_constant(dj_operand(call, 0)) ||
		is_huge_constant(dj_operand(call, 1)))
		return NULL;
	return dj_apply(lowering, function->op, DJ_BOOL,
					span_of_operand(lowering, call, 0),
					span_of_operand(lowering, call, 1));
}

/* Returns NULL unless the float is known to be a whole number. */
static const DjTree *
whole_factor(DjLowering *lowering, const DjTree *call, int index)
{
	const DjTree *factor = dj_operand(call, index);
	const DjTree *cast = dj_inlined_as(factor, DJ_OP_Cast);
	double known = DatumGetFloat8(factor->value);

	if (dj_is_known(factor) && known >= -PG_INT32_MAX &&
		known <= PG_INT32_MAX && known == (int32) known)
		return dj_constant(lowering, (DjType) {DJ_INT4},
						   Int32GetDatum((int32) known));
	if (cast == NULL || !dj_can_fuse(call, index) ||
		dj_operand(cast, 0)->type.kind > DJ_INT8)
		return NULL;
	return dj_apply(lowering, DJ_OP_Cast, DJ_INT4, dj_operand(cast, 0));
}

/* A fraction carries from months to days to time, which the server does. */
const DjTree *
dj_emit_multiply_interval(DjLowering *lowering, const DjFunction *function,
						  const DjTree *call)
{
	const DjTree *sides[] = {dj_operand(call, 0), dj_operand(call, 1)};
	int factor = function->oid == F_INTERVAL_MUL;

	if ((sides[factor] = whole_factor(lowering, call, factor)) == NULL)
		return NULL;
	return dj_operator(lowering, function->op, interval_type,
					   dj_trees(sides[0], sides[1]));
}

/*
 * Months vary in length, and so do days in a time zone.  With mixed signs, the
 * server checks the range between adding the days and the time.
 */
static bool
has_one_length(const Interval *step, bool has_zone)
{
	return step->month == 0 &&
		   (step->day == 0 ||
			(!has_zone &&
			 (step->time == 0 || (step->day < 0) == (step->time < 0))));
}

const DjTree *
dj_emit_interval_step(DjLowering *lowering, const DjFunction *function,
					  const DjTree *call)
{
	const DjTree *start = dj_as_timestamp(lowering, dj_operand(call, 0));
	const DjTree *step = dj_operand(call, 1);
	bool has_zone = function->flags & DJ_ZONED;
	const Interval *known;

	if (is_huge_constant(step))
		return NULL;
	if (function->flags & DJ_NEGATED)
		step = negated(lowering, step);
	if ((known = modest_constant(step)) != NULL &&
		has_one_length(known, has_zone))
		return dj_apply(lowering, DJ_OP_TimestampAdd, DJ_INT8, start,
						dj_int8(lowering, span_of(known)));
	return dj_apply(lowering, function->op, DJ_INT8, start, step,
					has_zone ? dj_session_zone(lowering) : NULL);
}

const DjTree *
dj_emit_date_bin(DjLowering *lowering, const DjFunction *function,
				 const DjTree *call)
{
	const Interval *stride = modest_constant(dj_operand(call, 0));

	if (stride == NULL || stride->month != 0)
		return NULL;
	return dj_apply(lowering, function->op, DJ_INT8, dj_operand(call, 1),
					dj_operand(call, 2), dj_int8(lowering, span_of(stride)));
}
