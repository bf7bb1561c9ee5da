/*
 * dates.c
 *		How the table's entries for dates and timestamps are written.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "lower/functions.h"
#include "server/compat.h"

/* Intervals up to this many days are far from overflowing as microseconds. */
#define MAX_STEP_DAYS 1000000

/* From farther away, offsets of under a day cannot change an ordering. */
#define NEARBY_SECONDS (4 * SECS_PER_DAY)

static bool
is_date(const void *operand)
{
	return dj_type_of(operand).kind == DJ_INT4;
}

static void
lower_as_timestamp(DjLowering *lowering, const void *operand)
{
	if (is_date(operand))
		dj_open(lowering, "date-to-timestamp");
	dj_lower_expr(lowering, operand);
	if (is_date(operand))
		dj_close(lowering);
}

/* A date plus an interval is a timestamp, but usually one at midnight. */
bool
dj_emit_date_with_timestamp(DjLowering *lowering, const DjFunction *function,
							List *operands)
{
	const Const *known = dj_known_value(
		lowering, list_nth(operands, is_date(linitial(operands)) ? 1 : 0));
	Timestamp time = known ? DatumGetTimestamp(known->constvalue) : 0;
	bool as_dates = known != NULL && !known->constisnull &&
					!TIMESTAMP_NOT_FINITE(time) && time % USECS_PER_DAY == 0;
	ListCell *cell;

	dj_open(lowering, function->word);
	foreach (cell, operands)
	{
		if (!as_dates)
			lower_as_timestamp(lowering, lfirst(cell));
		else if (is_date(lfirst(cell)))
			dj_lower_expr(lowering, lfirst(cell));
		else
			dj_lower_value(lowering, (DjType) {DJ_INT4},
						   DateADTGetDatum((DateADT) (time / USECS_PER_DAY)));
	}
	dj_close(lowering);
	return true;
}

/* Months vary in length, and so do days in a time zone. */
bool
dj_emit_interval_step(DjLowering *lowering, const DjFunction *function,
					  List *operands)
{
	const Const *known = dj_known_value(lowering, lsecond(operands));
	bool has_zone = function->oid == F_TIMESTAMPTZ_PL_INTERVAL ||
					function->oid == F_TIMESTAMPTZ_MI_INTERVAL;
	const int64 limit = MAX_STEP_DAYS * USECS_PER_DAY;
	const Interval *step;
	int64 microseconds;

	if (known == NULL || known->constisnull)
		return false;
	step = DatumGetIntervalP(known->constvalue);
	if (step->month != 0 || (has_zone && step->day != 0) ||
		step->day < -MAX_STEP_DAYS || step->day > MAX_STEP_DAYS ||
		step->time < -limit || step->time > limit)
		return false;

	/* The server checks the range between adding the days and the time. */
	if ((step->day < 0 && step->time > 0) || (step->day > 0 && step->time < 0))
		return false;

	microseconds = step->day * USECS_PER_DAY + step->time;
	dj_open(lowering, "timestamp-add");
	lower_as_timestamp(lowering, linitial(operands));
	dj_lower_value(lowering, (DjType) {DJ_INT8},
				   Int64GetDatum(function->flags & DJ_NEGATED ? -microseconds
															  : microseconds));
	dj_close(lowering);
	return true;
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

static const Const *
known_cast(DjLowering *lowering, Oid function, Oid type, Node *operand)
{
	return dj_known_value(
		lowering, makeFuncExpr(function, type, list_make1(operand), InvalidOid,
							   InvalidOid, COERCE_EXPLICIT_CAST));
}

/*
 * The server converts each date or timestamp to compare it with a timestamptz.
 * If either side is known, converting that once does as well.
 */
bool
dj_emit_across_time_zone(DjLowering *lowering, const DjFunction *function,
						 List *operands)
{
	int zoned =
		getBaseType(exprType(linitial(operands))) == TIMESTAMPTZOID ? 0 : 1;
	Node *local = list_nth(operands, 1 - zoned);
	const Const *moment = dj_known_value(lowering, list_nth(operands, zoned));
	const Const *converted;

	if (moment == NULL)
		converted = known_cast(lowering,
							   is_date(local) ? F_TIMESTAMPTZ_DATE
											  : F_TIMESTAMPTZ_TIMESTAMP,
							   TIMESTAMPTZOID, local);
	else if (!moment->constisnull &&
			 clocks_are_steady_at(DatumGetTimestampTz(moment->constvalue)))
		converted = known_cast(lowering, F_TIMESTAMP_TIMESTAMPTZ, TIMESTAMPOID,
							   (Node *) moment);
	else
		return false;
	if (converted == NULL)
		return false;

	operands = list_copy(operands);
	lfirst(list_nth_cell(operands, moment ? zoned : 1 - zoned)) =
		(void *) converted;
	return moment != NULL && is_date(local)
			   ? dj_emit_date_with_timestamp(lowering, function, operands)
			   : dj_emit_operator(lowering, function, operands);
}
