/*
 * time_zones.c
 *		Time zones for kernels, and conversions from one to another.
 *
 * A kernel gets its zone as a lazy argument, which is computed again whenever
 * the session's time zone has changed.  The server keeps each zone that it has
 * loaded until the session ends, and so do we.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "deformjit/TimeZone.h"

#include "lower/functions/time.h"
#include "server/time_zones.h"

/* Farther changes of the clocks cannot bear on a span, in either direction. */
#define MARGIN_SECONDS (INT64CONST(2) * SECS_PER_DAY)

typedef struct Zone
{
	DJTimeZone base;
	const pg_tz *rules; /* or NULL, for a fixed offset */
	long offset;		/* in seconds east of Greenwich */
	struct Zone *next;
} Zone;

/* An offset that no span is filled for. */
#define UNUSABLE SECS_PER_DAY

static Zone *zones = NULL;

/* The next change of the clocks. */
typedef struct Change
{
	pg_time_t when; /* the greatest, if there is none */
	long before;
	long after;
} Change;

/* The server's own conversion from local time needs offsets under a day. */
static bool
find_change(const Zone *zone, pg_time_t from, Change *change)
{
	int is_dst;
	int found = 0;

	change->before = zone->offset;
	if (zone->rules != NULL)
		found = pg_next_dst_boundary(&from, &change->before, &is_dst,
									 &change->when, &change->after, &is_dst,
									 zone->rules);
	if (found == 0)
		*change = (Change) {PG_INT64_MAX, change->before, change->before};
	return found >= 0 && labs(change->before) < UNUSABLE &&
		   labs(change->after) < UNUSABLE;
}

static int32
fill_span(DJTimeZone *base, int64 last)
{
	const Zone *zone = (Zone *) base;
	int64 number = last >> DJ_SPAN_BITS;
	int64 first = number * (INT64CONST(1) << DJ_SPAN_BITS);
	DJSpan span = {.last = last, .change = PG_INT64_MAX};
	pg_time_t end;
	Change change;
	Change next;

	if (first < DJ_CALENDAR_BEGIN || last >= DJ_CALENDAR_END ||
		!find_change(zone, timestamptz_to_time_t(first) - MARGIN_SECONDS,
					 &change))
		return false;
	end = timestamptz_to_time_t(last) + MARGIN_SECONDS;
	if (change.when <= end)
	{
		if (!find_change(zone, change.when, &next) || next.when <= end)
			return false;
		span.change = time_t_to_timestamptz(change.when);
	}
	span.before = change.before * USECS_PER_SEC;
	span.after = change.after * USECS_PER_SEC;
	base->to_local[number & (DJ_SPANS - 1)] = span;

	/* A skipped local time has the old offset, and a repeated one the new. */
	base->from_local[number & (DJ_SPANS - 1)] =
		(DJSpan) {last, span.change + (change.when <= end ? span.after : 0),
				  -span.before, -span.after};
	return true;
}

static NullableDatum
find_zone(const pg_tz *rules, long offset)
{
	Zone *zone = zones;

	while (zone != NULL && (zone->rules != rules || zone->offset != offset))
		zone = zone->next;
	if (zone == NULL)
	{
		zone = MemoryContextAllocZero(TopMemoryContext, sizeof(Zone));
		zone->base.fill = fill_span;
		zone->rules = rules;
		zone->offset = offset;
		zone->next = zones;
		zones = zone;
	}
	return (NullableDatum) {PointerGetDatum(zone)};
}

static NullableDatum
compute_session_zone(const DjTree *tree, const NullableDatum *operands)
{
	return find_zone(session_timezone, 0);
}

static void
read_name(Datum name, char *buffer)
{
	text_to_cstring_buffer((text *) DatumGetPointer(name), buffer,
						   TZ_STRLEN_MAX + 1);
}

/* An abbreviation comes before a zone of the same name. */
static NullableDatum
compute_named_zone(const DjTree *tree, const NullableDatum *operands)
{
	char name[TZ_STRLEN_MAX + 1];
	char *lowercase;
	pg_tz *rules;
	int offset;
	int type;

	read_name(operands[0].value, name);
	lowercase = downcase_truncate_identifier(name, (int) strlen(name), false);
	type = dj_decode_abbreviation(lowercase, &offset);
	pfree(lowercase);
	if (type == TZ || type == DTZ)
		return find_zone(NULL, offset);

	/* Spans know no leap seconds, which are what is not acceptable. */
	if (type != DYNTZ && (rules = pg_tzset(name)) != NULL &&
		pg_tz_acceptable(rules))
		return find_zone(rules, 0);
	return find_zone(NULL, UNUSABLE);
}

static const DjTree *
zone_tree(DjLowering *lowering, DjCompute compute, List *operands)
{
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_ONCE,
									   .type = {DJ_INT8},
									   .flags = DJ_TREE_USES_TIME_ZONE,
									   .compute = compute,
									   .operands = operands});
}

const DjTree *
dj_session_zone(DjLowering *lowering)
{
	return zone_tree(lowering, compute_session_zone, NIL);
}

/*
 * Nothing tells a running query that timezone_abbreviations has changed.  So
 * the server is called for names such as EST, on which its sets disagree.
 */
const DjTree *
dj_named_zone(DjLowering *lowering, const DjTree *name)
{
	NullableDatum known = {name->value};
	char spelling[TZ_STRLEN_MAX + 1];
	const Zone *zone;

	if (!dj_is_known(name))
		return NULL;
	read_name(name->value, spelling);
	if (strpbrk(spelling, "/0123456789") == NULL &&
		pg_strcasecmp(spelling, "UTC") != 0 &&
		pg_strcasecmp(spelling, "GMT") != 0)
		return NULL;
	zone = (Zone *) DatumGetPointer(compute_named_zone(NULL, &known).value);
	if (zone->offset == UNUSABLE)
		return NULL;
	return zone_tree(lowering, compute_named_zone, dj_trees(name));
}

/* To a date, a time, or a timestamp with or without a zone. */
const DjTree *
dj_emit_time_cast(DjLowering *lowering, const DjFunction *function,
				  const DjTree *call)
{
	const DjTree *local =
		dj_as_local_time(lowering, function, dj_operand(call, 0));

	switch (function->op)
	{
		case DJ_OP_ToLocal:
			return local;
		case DJ_OP_FromLocal:
			return dj_apply(lowering, function->op, DJ_INT8, local,
							dj_session_zone(lowering));
		case DJ_OP_TimestampPart:
			return dj_qualified(lowering, function->op, DJ_INT8, DJ_TIME, 0,
								local);
		default:
			return dj_apply(lowering, function->op, DJ_INT4, local);
	}
}

const DjTree *
dj_emit_at_time_zone(DjLowering *lowering, const DjFunction *function,
					 const DjTree *call)
{
	const DjTree *zone = dj_named_zone(lowering, dj_operand(call, 0));

	if (zone == NULL)
		return NULL;
	return dj_apply(lowering, function->op, DJ_INT8, dj_operand(call, 1),
					zone);
}

/* AT TIME ZONE with an interval, of which only whole seconds count. */
const DjTree *
dj_emit_at_interval(DjLowering *lowering, const DjFunction *function,
					const DjTree *call)
{
	const Interval *zone;
	int64 offset;

	if (!dj_is_known(dj_operand(call, 0)))
		return NULL;
	zone = DatumGetIntervalP(dj_operand(call, 0)->value);
	if (zone->month != 0 || zone->day != 0 || zone->time < -USECS_PER_DAY ||
		zone->time > USECS_PER_DAY)
		return NULL;
	offset = zone->time / USECS_PER_SEC * USECS_PER_SEC;
	return dj_apply(
		lowering, function->op, DJ_INT8, dj_operand(call, 1),
		dj_int8(lowering, function->flags & DJ_NEGATED ? -offset : offset));
}
