/*
 * emitters.c
 *		How the entries of the table in operators.c are written.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "lower/functions.h"

/* Intervals up to this many days are far from overflowing as microseconds. */
#define MAX_STEP_DAYS 1000000

static void
lower_bytes(DjLowering *lowering, const char *bytes, int length)
{
	dj_lower_value(lowering, (DjType) {DJ_TEXT},
				   PointerGetDatum(cstring_to_text_with_len(bytes, length)));
}

/* The text of an operand that is the same in every row, or NULL. */
static const text *
known_text(DjLowering *lowering, const void *operand)
{
	const Const *known = dj_known_value(lowering, operand);

	if (known == NULL || known->constisnull ||
		VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(known->constvalue)))
		return NULL;
	return DatumGetTextPP(known->constvalue);
}

static void
lower_trimmed(DjLowering *lowering, const void *operand)
{
	const text *known = known_text(lowering, operand);

	if (known != NULL)
	{
		lower_bytes(
			lowering, VARDATA_ANY(known),
			bpchartruelen(VARDATA_ANY(known), VARSIZE_ANY_EXHDR(known)));
		return;
	}
	dj_open(lowering, "trim");
	dj_lower_expr(lowering, operand);
	dj_close(lowering);
}

/* Writes an operand in the type that the function computes in. */
void
dj_lower_operand(DjLowering *lowering, const DjFunction *function,
				 const void *operand)
{
	if (function->flags & DJ_PADDED)
		lower_trimmed(lowering, operand);
	else if (function->type == DJ_TEXT && IsA(operand, FuncExpr) &&
			 ((const FuncExpr *) operand)->funcid == F_TEXT_BPCHAR)
		lower_trimmed(lowering, linitial(((const FuncExpr *) operand)->args));
	else if (dj_type_of(operand).kind != function->type)
	{
		dj_open(lowering, "cast");
		dj_write_type(&lowering->body, (DjType) {function->type}, "");
		dj_lower_expr(lowering, operand);
		dj_close(lowering);
	}
	else
		dj_lower_expr(lowering, operand);
}

/* An entry without an operator is a cast. */
bool
dj_emit_operator(DjLowering *lowering, const DjFunction *function,
				 List *operands)
{
	ListCell *cell;

	if (function->word != NULL)
		dj_open(lowering, function->word);
	foreach (cell, operands)
		dj_lower_operand(lowering, function, lfirst(cell));
	if (function->word != NULL)
		dj_close(lowering);
	return true;
}

/*
 * A short constant is passed as an integer.  That spares unpacking it, and
 * gives the generator a scale and a bound to choose narrow types by.
 */
static bool
lower_scaled_constant(DjLowering *lowering, const void *operand)
{
	const Const *known = dj_known_value(lowering, operand);
	char *digits;
	char *point;
	int scale = 0;
	int64 mantissa;

	if (known == NULL || known->constisnull)
		return false;
	digits =
		DatumGetCString(DirectFunctionCall1(numeric_out, known->constvalue));
	if (strlen(digits) > 18 || digits[strspn(digits, "-.0123456789")] != '\0')
		return false;
	if ((point = strchr(digits, '.')) != NULL)
	{
		scale = (int) strlen(point + 1);
		memmove(point, point + 1, scale + 1);
	}
	mantissa = strtoll(digits, NULL, 10);

	dj_open(lowering, "scaled");
	appendStringInfo(&lowering->body, " %d", scale);
	dj_lower_value(lowering,
				   (DjType) {mantissa == (int32) mantissa ? DJ_INT4 : DJ_INT8},
				   Int64GetDatum(mantissa));
	dj_close(lowering);
	return true;
}

bool
dj_emit_decimal(DjLowering *lowering, const DjFunction *function,
				List *operands)
{
	ListCell *cell;

	dj_open(lowering, function->word);
	foreach (cell, operands)
		if (!lower_scaled_constant(lowering, lfirst(cell)))
			dj_lower_expr(lowering, lfirst(cell));
	dj_close(lowering);
	return true;
}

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

/* A query never outlives its transaction. */
bool
dj_emit_transaction_start(DjLowering *lowering, const DjFunction *function,
						  List *operands)
{
	dj_lower_value(lowering, (DjType) {DJ_INT8},
				   TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()));
	return true;
}

/*
 * Copies a LIKE pattern without its escapes and repeated wildcards.  Fails if
 * "%" is then not its only special character.
 */
static bool
simplify_pattern(const text *pattern, StringInfo result)
{
	const char *next = VARDATA_ANY(pattern);
	const char *end = next + VARSIZE_ANY_EXHDR(pattern);

	for (; next < end; next++)
	{
		if (*next == '_' || (*next == '\\' && (++next == end || *next == '%')))
			return false;
		if (*next != '%' || result->len == 0 ||
			result->data[result->len - 1] != '%')
			appendStringInfoChar(result, *next);
	}
	return true;
}

bool
dj_emit_like(DjLowering *lowering, const DjFunction *function, List *operands)
{
	static const char *const by_open_ends[2][2] = {{"eq", "starts-with"},
												   {"ends-with", "contains"}};
	const text *known = known_text(lowering, lsecond(operands));
	StringInfoData pattern;
	bool open_start;
	bool open_end;
	bool has_gaps;
	int length;

	initStringInfo(&pattern);
	if (known == NULL || !simplify_pattern(known, &pattern))
		return false;
	open_end = pattern.len > 0 && pattern.data[pattern.len - 1] == '%';
	open_start = pattern.len > 1 && pattern.data[0] == '%';
	length = pattern.len - open_start - open_end;
	has_gaps = memchr(pattern.data + open_start, '%', length) != NULL;

	/* In other encodings, bytes may match in the middle of a character. */
	if ((open_start || has_gaps) && GetDatabaseEncoding() != PG_UTF8 &&
		pg_database_encoding_max_length() > 1)
		return false;

	if (function->flags & DJ_NEGATED)
		dj_open(lowering, "not");
	dj_open(lowering, has_gaps ? "like" : by_open_ends[open_start][open_end]);
	dj_lower_operand(lowering, function, linitial(operands));
	if (has_gaps)
		lower_bytes(lowering, pattern.data, pattern.len);
	else
		lower_bytes(lowering, pattern.data + open_start, length);
	dj_close(lowering);
	if (function->flags & DJ_NEGATED)
		dj_close(lowering);
	pfree(pattern.data);
	return true;
}
