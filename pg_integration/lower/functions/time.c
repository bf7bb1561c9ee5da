/*
 * time.c
 *		Emitters for comparing dates and timestamps of different types.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "lower/functions/time.h"
#include "server/compat.h"

/* Moments up to this many days from the year 2000 are far from any limit. */
#define MODEST_DAYS 1000000

/* From farther away, offsets of under a day cannot change an ordering. */
#define NEARBY_SECONDS (4 * SECS_PER_DAY)

/* No timestamp has this value. */
#define NO_EQUIVALENT (PG_INT64_MIN + 1)

/* A date plus an interval is a timestamp, but usually one at midnight. */
const DjTree *
dj_emit_date_with_timestamp(DjLowering *lowering, const DjFunction *function,
							const DjTree *call)
{
	const DjTree *sides[] = {dj_operand(call, 0), dj_operand(call, 1)};
	int stamp = dj_is_date(sides[0]);
	Timestamp time = DatumGetTimestamp(sides[stamp]->value);

	if (dj_is_known(sides[stamp]) && !TIMESTAMP_NOT_FINITE(time) &&
		time % USECS_PER_DAY == 0)
		sides[stamp] =
			dj_constant(lowering, (DjType) {DJ_INT4},
						DateADTGetDatum((DateADT) (time / USECS_PER_DAY)));
	else
		sides[!stamp] = dj_as_timestamp(lowering, sides[!stamp]);
	return dj_apply(lowering, function->op, DJ_BOOL, sides[0], sides[1]);
}

/*
 * Whether local times compare with "moment" as they do with its local time.
 * Next to a change of the clocks they do not.
 */
static bool
clocks_are_steady_at(TimestampTz moment)
{
	const int64 limit = MODEST_DAYS * USECS_PER_DAY;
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
		dj_is_date(dj_operand(tree, 0))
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

static const DjTree *
convert_each_row(DjLowering *lowering, const DjFunction *function,
				 const DjTree **sides, int local)
{
	/* The zone must be the one that a call on the right leaves behind. */
	if (local == 0 && (sides[1]->flags & DJ_TREE_USER_CODE))
		return NULL;
	sides[local] = dj_apply(lowering, DJ_OP_FromLocal, DJ_INT8,
							dj_as_timestamp(lowering, sides[local]),
							dj_session_zone(lowering));
	return dj_apply(lowering, function->op, DJ_BOOL, sides[0], sides[1]);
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
		return convert_each_row(lowering, function, sides, !zoned);
	converted =
		dj_tree(lowering, (DjTree) {.op = DJ_OP_ONCE,
									.type = {DJ_INT8},
									.flags = DJ_TREE_USES_TIME_ZONE,
									.compute = fixed == zoned ? to_local_time
															  : to_moment,
									.operands = dj_append(NIL, sides[fixed])});

	/* That would be a rare case in every row. */
	if (dj_is_known(sides[fixed]) &&
		DatumGetInt64(converted->compute(converted, &known).value) ==
			NO_EQUIVALENT)
		return fixed == zoned
				   ? convert_each_row(lowering, function, sides, !zoned)
				   : NULL;

	none = dj_constant(lowering, (DjType) {DJ_INT8},
					   Int64GetDatum(NO_EQUIVALENT));
	sides[fixed] =
		dj_apply(lowering, DJ_OP_Guard, DJ_INT8,
				 dj_apply(lowering, DJ_OP_NotEqual, DJ_BOOL, converted, none),
				 converted);
	sides[!fixed] = dj_as_timestamp(lowering, sides[!fixed]);
	return dj_apply(lowering, function->op, DJ_BOOL, sides[0], sides[1]);
}
