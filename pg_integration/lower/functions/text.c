/*
 * text.c
 *		Emitters for functions of strings.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "lower/functions.h"
#include "server/compat.h"

static const DjTree *
text_constant(DjLowering *lowering, const char *bytes, int length)
{
	return dj_constant(
		lowering, (DjType) {DJ_TEXT},
		PointerGetDatum(cstring_to_text_with_len(bytes, length)));
}

const DjTree *
dj_trimmed(DjLowering *lowering, const DjTree *operand)
{
	text *known;

	if (!dj_is_known(operand))
		return dj_apply(lowering, DJ_OP_Trim, DJ_TEXT, operand);
	known = DatumGetTextPP(operand->value);
	return text_constant(
		lowering, VARDATA_ANY(known),
		bpchartruelen(VARDATA_ANY(known), VARSIZE_ANY_EXHDR(known)));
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

const DjTree *
dj_emit_like(DjLowering *lowering, const DjFunction *function,
			 const DjTree *call)
{
	static const DjOp by_open_ends[2][2] = {{DJ_OP_Equal, DJ_OP_StartsWith},
											{DJ_OP_EndsWith, DJ_OP_Contains}};
	const DjTree *known = dj_operand(call, 1);
	const DjTree *match;
	StringInfoData pattern;
	bool open_start;
	bool open_end;
	bool has_gaps;
	int length;

	initStringInfo(&pattern);
	if (!dj_is_known(known) ||
		!simplify_pattern(DatumGetTextPP(known->value), &pattern))
		return NULL;
	open_end = pattern.len > 0 && pattern.data[pattern.len - 1] == '%';
	open_start = pattern.len > 1 && pattern.data[0] == '%';
	length = pattern.len - open_start - open_end;
	has_gaps = memchr(pattern.data + open_start, '%', length) != NULL;

	/* In other encodings, bytes may match in the middle of a character. */
	if ((open_start || has_gaps) && GetDatabaseEncoding() != PG_UTF8 &&
		pg_database_encoding_max_length() > 1)
		return NULL;

	match = dj_apply(
		lowering, has_gaps ? DJ_OP_Like : by_open_ends[open_start][open_end],
		DJ_BOOL, dj_operand(call, 0),
		has_gaps ? text_constant(lowering, pattern.data, pattern.len)
				 : text_constant(lowering, pattern.data + open_start, length));
	return function->flags & DJ_NEGATED
			   ? dj_apply(lowering, DJ_OP_Not, DJ_BOOL, match)
			   : match;
}
