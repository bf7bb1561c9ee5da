/*
 * time.c
 *		Emitters for functions of dates and timestamps.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "lower/functions.h"
#include "server/compat.h"

/* Intervals up to this many days are far from overflowing as microseconds. */
#define MAX_STEP_DAYS 1000000

/* From farther away, offsets of under a day cannot change an ordering. */
#define NEARBY_SECONDS (4 * SECS_PER_DAY)

/* No timestamp has this value. */
#define NO_EQUIVALENT (PG_INT64_MIN + 1)

static bool
is_date(const DjTree *operand)
{
	return operand->type.kind == DJ_INT4;
}

static const DjTree *
as_timestamp(DjLowering *lowering, const DjTree *operand)
{
	return is_date(operand)
			   ? dj_apply(lowering, DJ_OP_DateToTimestamp, DJ_INT8, operand)
			   : operand;
}

/* A date plus an interval is a timestamp, but usually one at midnight. */
const DjTree *
dj_emit_date_with_timestamp(DjLowering *lowering, const DjFunction *function,
							const DjTree *call)
{
	const DjTree *sides[] = {dj_operand(call, 0), dj_operand(call, 1)};
	int stamp = is_date(sides[0]);
	Timestamp time = DatumGetTimestamp(sides[stamp]->value);

	if (dj_is_known(sides[stamp]) && !TIMESTAMP_NOT_FINITE(time) &&
		time % USECS_PER_DAY == 0)
		sides[stamp] =
			dj_constant(lowering, (DjType) {DJ_INT4},
						DateADTGetDatum((DateADT) (time / USECS_PER_DAY)));
	else
		sides[!stamp] = as_timestamp(lowering, sides[!stamp]);
	return dj_apply(lowering, function->op, DJ_BOOL, sides[0], sides[1]);
}

/* Months vary in length, and so do days in a time zone. */
const DjTree *
dj_emit_interval_step(DjLowering *lowering, const DjFunction *function,
					  const DjTree *call)
{
	const DjTree *known = dj_operand(call, 1);
	bool has_zone = function->oid == F_TIMESTAMPTZ_PL_INTERVAL ||
					function->oid == F_TIMESTAMPTZ_MI_INTERVAL;
	const int64 limit = MAX_STEP_DAYS * USECS_PER_DAY;
	const Interval *step;
	int64 microseconds;

	if (!dj_is_known(known))
		return NULL;
	step = DatumGetIntervalP(known->value);
	if (step->month != 0 || (has_zone && step->day != 0) ||
		step->day < -MAX_STEP_DAYS || step->day > MAX_STEP_DAYS ||
		step->time < -limit || step->time > limit)
		return NULL;

	/* The server checks the range between adding the days and the time. */
	if ((step->day < 0 && step->time > 0) || (step->day > 0 && step->time < 0))
		return NULL;

	microseconds = step->day * USECS_PER_DAY + step->time;
	if (function->flags & DJ_NEGATED)
		microseconds = -microseconds;
	return dj_apply(lowering, function->op, DJ_INT8,
					as_timestamp(lowering, dj_operand(call, 0)),
					dj_constant(lowering, (DjType) {DJ_INT8},
								Int64GetDatum(microseconds)));
}

/*
 * Whether local times compare with "moment" as they do with its local time.
 * Next to a change of the clocks they do not.
 */
static bool
clocks_are_steady_at(TimestampTz moment)
{
	const int64 limit = MAX_STEP_DAYS * USECS_PER_DAY;
	pg_time_t when;
	pg_time_t from;
	int changes = 0;

	if (moment < -limit || moment > limit)
		return false;
	when = timestamptz_to_time_t(moment);
	for (from = when - NEARBY_SECONDS;; changes++)
	{
		long before;
		long after;
		int is_dst;
		pg_time_t change;
		int found = pg_next_dst_boundary(&from, &before, &is_dst, &change,
										 &after, &is_dst, session_timezone);

		if (found < 0 || labs(before) >= SECS_PER_DAY ||
			(found > 0 && labs(after) >= SECS_PER_DAY))
			return false;
		if (found == 0 || change > when + NEARBY_SECONDS)
			return true;
		if (changes > 0 || labs(change - when) <= 2 * labs(after - before) + 1)
			return false;
		from = change;
	}
}

static NullableDatum
to_local_time(const DjTree *tree, const NullableDatum *operands)
{
	Datum moment = operands[0].value;

	if (operands[0].isnull ||
		TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(moment)))
		return operands[0];
	return (NullableDatum) {
		clocks_are_steady_at(DatumGetTimestampTz(moment))
			? DirectFunctionCall1(timestamptz_timestamp, moment)
			: Int64GetDatum(NO_EQUIVALENT)};
}

static NullableDatum
to_moment(const DjTree *tree, const NullableDatum *operands)
{
	Datum local = operands[0].value;
	int overflow = 0;
	TimestampTz moment;

	if (operands[0].isnull)
		return operands[0];
	moment =
		is_date(dj_operand(tree, 0))
			? date2timestamptz_opt_overflow(DatumGetDateADT(local), &overflow)
			: timestamp2timestamptz_opt_overflow(DatumGetTimestamp(local),
												 &overflow);
	return (NullableDatum) {Int64GetDatum(overflow ? NO_EQUIVALENT : moment)};
}

static bool
has_zone_on_the_left(Oid function)
{
	switch (function)
	{
		case F_TIMESTAMPTZ_EQ_DATE:
		case F_TIMESTAMPTZ_EQ_TIMESTAMP:
		case F_TIMESTAMPTZ_NE_DATE:
		case F_TIMESTAMPTZ_NE_TIMESTAMP:
		case F_TIMESTAMPTZ_LT_DATE:
		case F_TIMESTAMPTZ_LT_TIMESTAMP:
		case F_TIMESTAMPTZ_LE_DATE:
		case F_TIMESTAMPTZ_LE_TIMESTAMP:
		case F_TIMESTAMPTZ_GT_DATE:
		case F_TIMESTAMPTZ_GT_TIMESTAMP:
		case F_TIMESTAMPTZ_GE_DATE:
		case F_TIMESTAMPTZ_GE_TIMESTAMP:
			return true;
		default:
			return false;
	}
}

/*
 * The server converts each date or timestamp to compare it with a timestamptz.
 * If either side is the same in every row, converting that once does as well.
 */
const DjTree *
dj_emit_across_time_zone(DjLowering *lowering, const DjFunction *function,
						 const DjTree *call)
{
	const DjTree *sides[] = {dj_operand(call, 0), dj_operand(call, 1)};
	int zoned = !has_zone_on_the_left(function->oid);
	int fixed = dj_is_same_in_every_row(sides[zoned]) ? zoned : !zoned;
	NullableDatum known = {sides[fixed]->value};
	const DjTree *converted;
	const DjTree *none;

	if (!dj_is_same_in_every_row(sides[fixed]))
		return NULL;
	converted =
		dj_tree(lowering, (DjTree) {.op = DJ_OP_ONCE,
									.type = {DJ_INT8},
									.flags = DJ_TREE_USES_TIME_ZONE,
									.compute = fixed == zoned ? to_local_time
															  : to_moment,
									.operands = dj_append(NIL, sides[fixed])});

	/* A call is faster than a rare case in every row. */
	if (dj_is_known(sides[fixed]) &&
		DatumGetInt64(converted->compute(converted, &known).value) ==
			NO_EQUIVALENT)
		return NULL;

	none = dj_constant(lowering, (DjType) {DJ_INT8},
					   Int64GetDatum(NO_EQUIVALENT));
	sides[fixed] =
		dj_apply(lowering, DJ_OP_Guard, DJ_INT8,
				 dj_apply(lowering, DJ_OP_NotEqual, DJ_BOOL, converted, none),
				 converted);
	sides[!fixed] = as_timestamp(lowering, sides[!fixed]);
	return dj_apply(lowering, function->op, DJ_BOOL, sides[0], sides[1]);
}
