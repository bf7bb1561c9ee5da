/*
 * text_patterns.c
 *		Emitters for LIKE, ILIKE and regular expressions.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#include "lower/functions/text.h"
#include "server/collation.h"
#include "server/compat.h"

static const DjTree *
negate_if_asked(DjLowering *lowering, const DjFunction *function,
				const DjTree *match)
{
	return match != NULL && (function->flags & DJ_NEGATED)
			   ? dj_apply(lowering, DJ_OP_Not, DJ_BOOL, match)
			   : match;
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

static const DjTree *
match_literal(DjLowering *lowering, const DjTree *operand, const char *bytes,
			  int length, bool open_start, bool open_end)
{
	static const DjOp by_open_ends[2][2] = {{DJ_OP_Equal, DJ_OP_StartsWith},
											{DJ_OP_EndsWith, DJ_OP_Contains}};

	if (open_start && !dj_knows_characters())
		return NULL;
	return dj_apply(lowering, by_open_ends[open_start][open_end], DJ_BOOL,
					operand, dj_text_constant(lowering, bytes, length));
}

static const DjTree *
match_like(DjLowering *lowering, const DjTree *operand, const DjTree *pattern)
{
	StringInfoData plain;
	bool open_start;
	bool open_end;
	int length;

	initStringInfo(&plain);
	if (!dj_is_known(pattern) ||
		!simplify_pattern(DatumGetTextPP(pattern->value), &plain))
		return dj_knows_characters()
				   ? dj_apply(lowering, DJ_OP_Matches, DJ_BOOL, operand,
							  pattern, dj_is_utf8(lowering))
				   : NULL;
	open_end = plain.len > 0 && plain.data[plain.len - 1] == '%';
	open_start = plain.len > 1 && plain.data[0] == '%';
	length = plain.len - open_start - open_end;
	if (memchr(plain.data + open_start, '%', length) == NULL)
		return match_literal(lowering, operand, plain.data + open_start,
							 length, open_start, open_end);
	return dj_knows_characters()
			   ? dj_apply(lowering, DJ_OP_Like, DJ_BOOL, operand,
						  dj_text_constant(lowering, plain.data, plain.len))
			   : NULL;
}

const DjTree *
dj_emit_like(DjLowering *lowering, const DjFunction *function,
			 const DjTree *call)
{
	const DjTree *mapped = dj_inlined_as(dj_operand(call, 0), DJ_OP_MapCase);
	const DjTree *pattern = dj_operand(call, 1);

	/* In one step, "upper(a) LIKE b" has room for longer texts. */
	return negate_if_asked(
		lowering, function,
		mapped != NULL && dj_can_fuse(call, 0) && dj_knows_characters()
			? dj_apply(lowering, DJ_OP_MappedMatches, DJ_BOOL,
					   dj_operand(mapped, 0), pattern, dj_is_utf8(lowering),
					   dj_operand(mapped, 1))
			: match_like(lowering, dj_operand(call, 0), pattern));
}

/* Returns NULL unless the server can do that now, and without an error. */
static const DjTree *
lower_ahead(DjLowering *lowering, const DjTree *pattern, Oid collation,
			const DJCaseMap *map)
{
	char *bytes;

	if (!dj_is_known(pattern))
		return NULL;
	bytes = TextDatumGetCString(pattern->value);
	if (GetDatabaseEncoding() == PG_UTF8)
	{
		if (!pg_verifymbstr(bytes, (int) strlen(bytes), true))
			return NULL;
	}
	else
		for (const char *at = bytes; *at != '\0'; at++)
			if (map->bytes[(unsigned char) *at] == 0)
				return NULL;
	bytes = str_tolower(bytes, strlen(bytes), collation);
	return dj_text_constant(lowering, bytes, (int) strlen(bytes));
}

/* The server's ILIKE is LIKE between both operands in lower case. */
const DjTree *
dj_emit_ilike(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	const DJCaseMap *map;
	const DjTree *pattern;

	if (!dj_knows_characters())
		return NULL;
	map = dj_case_map(call->collation, false);
	pattern = lower_ahead(lowering, dj_operand(call, 1), call->collation, map);
	if (pattern == NULL)
		pattern = dj_apply(lowering, DJ_OP_MapCase, DJ_TEXT,
						   dj_operand(call, 1), dj_address(lowering, map));
	return negate_if_asked(
		lowering, function,
		dj_apply(lowering, function->op, DJ_BOOL, dj_operand(call, 0), pattern,
				 dj_is_utf8(lowering), dj_address(lowering, map)));
}

/*
 * A letter of a regular expression matches its own lower and upper case, and
 * nothing else.  So if those are ASCII, the rest of the text does not matter.
 */
static const DjTree *
match_in_either_case(DjLowering *lowering, const DjTree *operand,
					 const DjRequired *required, Oid collation)
{
	StringInfoData pattern;

	if (!dj_case_map(collation, false)->first_letter ||
		!dj_case_map(collation, true)->first_letter)
		return NULL;
	initStringInfo(&pattern);
	appendStringInfoString(&pattern, required->at_start ? "" : "%");
	for (const char *at = required->literal.data; *at != '\0'; at++)
	{
		if (IS_HIGHBIT_SET(*at))
			return NULL;
		if (strchr("%_\\", *at) != NULL)
			appendStringInfoChar(&pattern, '\\');
		appendStringInfoChar(&pattern, (char) pg_ascii_tolower(*at));
	}
	appendStringInfoString(&pattern, required->at_end ? "" : "%");
	return dj_apply(lowering, DJ_OP_MappedMatches, DJ_BOOL, operand,
					dj_text_constant(lowering, pattern.data, pattern.len),
					dj_is_utf8(lowering),
					dj_address(lowering, dj_case_map(C_COLLATION_OID, false)));
}

/* Most texts have a given letter, and a call costs less than a rare case. */
static bool
is_everywhere(const DjRequired *required)
{
	return required->literal.len == 1 && !required->at_start &&
		   !required->at_end;
}

/* A text that has the literal is a rare case, unless that is all it needs. */
const DjTree *
dj_emit_regex(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	bool ignores_case = function->op == DJ_OP_MappedMatches;
	const DjTree *operand = dj_operand(call, 0);
	const DjTree *match;
	const text *regex;
	DjRequired required;

	if (!dj_is_known(dj_operand(call, 1)) || !dj_knows_characters())
		return NULL;
	regex = DatumGetTextPP(dj_operand(call, 1)->value);
	if (!dj_find_required(regex, &required))
		return NULL;
	if (!required.suffices &&
		(is_everywhere(&required) ||
		 !dj_is_valid_regex(regex, ignores_case, call->collation)))
		return NULL;
	match = ignores_case
				? match_in_either_case(lowering, operand, &required,
									   call->collation)
				: match_literal(lowering, operand, required.literal.data,
								required.literal.len, !required.at_start,
								!required.at_end);
	if (match != NULL && !required.suffices)
		match = dj_apply(lowering, DJ_OP_Guard, DJ_BOOL,
						 dj_apply(lowering, DJ_OP_Not, DJ_BOOL, match),
						 dj_flag(lowering, false));
	return negate_if_asked(lowering, function, match);
}
