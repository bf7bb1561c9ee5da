/*
 * time_parts.c
 *		Emitters for extract, date_part, date_trunc and to_timestamp.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "lower/functions/time.h"

/* clang-format off */
static const struct
{
	int token;
	DJWord word;
} units[] = {
	{DTK_MICROSEC, DJ_MICROSECOND}, {DTK_MILLISEC, DJ_MILLISECOND},
	{DTK_SECOND, DJ_SECOND}, {DTK_MINUTE, DJ_MINUTE}, {DTK_HOUR, DJ_HOUR},
	{DTK_DAY, DJ_DAY}, {DTK_WEEK, DJ_WEEK}, {DTK_MONTH, DJ_MONTH},
	{DTK_QUARTER, DJ_QUARTER}, {DTK_YEAR, DJ_YEAR}, {DTK_DECADE, DJ_DECADE},
	{DTK_CENTURY, DJ_CENTURY}, {DTK_MILLENNIUM, DJ_MILLENNIUM},
	{DTK_DOW, DJ_DOW}, {DTK_ISODOW, DJ_ISODOW}, {DTK_DOY, DJ_DOY},
	{DTK_ISOYEAR, DJ_ISOYEAR},
};
/* clang-format on */

/* The server reads the name, so that "mons" and "Y" mean what they do there.
 */
static DJWord
unit_of(const DjTree *name)
{
	char *spelling;
	int token;
	int type;

	if (!dj_is_known(name))
		return DJ_NO_WORD;
	spelling = TextDatumGetCString(name->value);
	spelling =
		downcase_truncate_identifier(spelling, (int) strlen(spelling), false);
	type = DecodeUnits(0, spelling, &token);
	if (type == UNKNOWN_FIELD)
		type = DecodeSpecial(0, spelling, &token);
	for (size_t i = 0; type == UNITS && i < lengthof(units); i++)
		if (units[i].token == token)
			return units[i].word;
	return type == RESERV && token == DTK_EPOCH ? DJ_EPOCH : DJ_NO_WORD;
}

const DjTree *
dj_emit_date_trunc(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	DJWord unit = unit_of(dj_operand(call, 0));
	const DjTree *zone = NULL;

	if (unit == DJ_NO_WORD || unit > DJ_MICROSECOND)
		return NULL;
	if (function->flags & DJ_ZONED)
		zone = dj_session_zone(lowering);
	else if (list_length(call->operands) == 3 &&
			 (zone = dj_named_zone(lowering, dj_operand(call, 2))) == NULL)
		return NULL;
	return dj_qualified(lowering, function->op, DJ_INT8, unit, 0,
						dj_operand(call, 1), zone);
}

static const DjTree *
float8_constant(DjLowering *lowering, double value)
{
	return dj_constant(lowering, (DjType) {DJ_FLOAT8}, Float8GetDatum(value));
}

static const DjTree *
as_float8(DjLowering *lowering, const DjTree *integer)
{
	return dj_apply(lowering, DJ_OP_Cast, DJ_FLOAT8, integer);
}

static const DjTree *
divided(DjLowering *lowering, const DjTree *integer, double divisor)
{
	return dj_apply(lowering, DJ_OP_Divide, DJ_FLOAT8,
					as_float8(lowering, integer),
					float8_constant(lowering, divisor));
}

/* The server adds the fraction to the whole seconds, and so rounds twice. */
static const DjTree *
float_seconds(DjLowering *lowering, const DjTree *microseconds, double unit)
{
	const DjTree *it =
		dj_operator(lowering, DJ_OP_IT, microseconds->type, NIL);
	const DjTree *fraction = dj_apply(
		lowering, DJ_OP_Remainder, DJ_INT4, it,
		dj_constant(lowering, it->type, Int32GetDatum(USECS_PER_SEC)));
	const DjTree *whole =
		dj_apply(lowering, DJ_OP_Subtract, DJ_INT4, it, fraction);

	return dj_apply(lowering, DJ_OP_WITH, DJ_FLOAT8, microseconds,
					dj_apply(lowering, DJ_OP_Add, DJ_FLOAT8,
							 divided(lowering, whole, unit),
							 divided(lowering, fraction, unit)));
}

/* These are computed in microseconds, and have digits after the point. */
static int
scale_of_part(DJWord part)
{
	return part == DJ_EPOCH || part == DJ_SECOND ? 6
		   : part == DJ_MILLISECOND				 ? 3
												 : 0;
}

static DJWord
counted_in(DJWord part)
{
	return part == DJ_SECOND || part == DJ_MILLISECOND ? DJ_MICROSECOND : part;
}

/* As a numeric for extract, and as a float for date_part. */
static const DjTree *
finish_part(DjLowering *lowering, const DjTree *call, DJWord part,
			const DjTree *count)
{
	if (call->type.kind == DJ_NUMERIC)
		return dj_qualified(lowering, DJ_OP_Scaled, DJ_NUMERIC, DJ_NO_WORD,
							scale_of_part(part), count);
	if (part == DJ_EPOCH)
		return divided(lowering, count, 1e6);
	if (scale_of_part(part) > 0)
		return float_seconds(lowering, count, part == DJ_SECOND ? 1e6 : 1e3);
	return as_float8(lowering, count);
}

const DjTree *
dj_emit_extract(DjLowering *lowering, const DjFunction *function,
				const DjTree *call)
{
	DJWord part = unit_of(dj_operand(call, 0));
	const DjTree *from = dj_operand(call, 1);
	const DjTree *result;

	if (part == DJ_NO_WORD ||
		(dj_is_date(from) && (part <= DJ_HOUR || part == DJ_MICROSECOND)))
		return NULL;
	result = finish_part(
		lowering, call, part,
		dj_qualified(lowering, function->op,
					 part == DJ_EPOCH ? DJ_INT8 : DJ_INT4, counted_in(part), 0,
					 part == DJ_EPOCH
						 ? dj_as_timestamp(lowering, from)
						 : dj_as_local_time(lowering, function, from)));
	if (part == DJ_EPOCH && dj_is_date(from))
		return dj_qualified(lowering, DJ_OP_Round, DJ_NUMERIC, DJ_TO_ZERO, 0,
							result);
	return result;
}

/* The parts that are left out differ between versions, or are seldom seen. */
const DjTree *
dj_emit_extract_interval(DjLowering *lowering, const DjFunction *function,
						 const DjTree *call)
{
	DJWord part = unit_of(dj_operand(call, 0));
	const DjTree *from = dj_operand(call, 1);

	if (part == DJ_EPOCH && call->type.kind == DJ_FLOAT8)
		return dj_apply(lowering, DJ_OP_IntervalSeconds, DJ_FLOAT8, from);
	if (part == DJ_EPOCH)
		return finish_part(lowering, call, part,
						   dj_interval_epoch(lowering, from));
	if (part == DJ_NO_WORD || (part > DJ_DAY && part != DJ_MONTH &&
							   part != DJ_YEAR && part != DJ_MICROSECOND))
		return NULL;
	return finish_part(lowering, call, part,
					   dj_qualified(lowering, function->op, DJ_INT4,
									counted_in(part), 0, from));
}

/* Adding nothing checks the range. */
const DjTree *
dj_emit_to_timestamp(DjLowering *lowering, const DjFunction *function,
					 const DjTree *call)
{
	const double epoch =
		(double) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
	const DjTree *seconds =
		dj_apply(lowering, DJ_OP_Subtract, DJ_FLOAT8, dj_operand(call, 0),
				 float8_constant(lowering, epoch));
	const DjTree *microseconds =
		dj_apply(lowering, DJ_OP_Multiply, DJ_FLOAT8, seconds,
				 float8_constant(lowering, 1e6));

	return dj_apply(lowering, function->op, DJ_INT8,
					dj_apply(lowering, DJ_OP_Cast, DJ_INT8, microseconds),
					dj_int8(lowering, 0));
}
