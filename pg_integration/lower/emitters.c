/*
 * emitters.c
 *		How the entries of the table in operators.c are written.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "lower/functions.h"
#include "server/compat.h"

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
