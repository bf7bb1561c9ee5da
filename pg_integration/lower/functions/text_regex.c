/*
 * text_regex.c
 *		Finding a literal that every match of a regular expression contains.
 *
 * Only the top level is searched.  Options, comments, collating elements and
 * escapes that run on would change how the rest is read, so they end the try.
 */
#include "postgres.h"

#include "regex/regex.h"
#include "utils/builtins.h"

#include "lower/functions/text.h"
#include "server/compat.h"

/* The server also has to compile it, and that takes long for a long one. */
#define MAX_REGEX_BYTES 500

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

static bool
is_escaped_literal(const char *at)
{
	return at[0] == '\\' &&
		   is_one_of(at[1], " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~");
}

/* These return the end of what starts at "at", or NULL if they cannot tell. */

static const char *
skip_escape(const char *at)
{
	return is_escaped_literal(at) || is_one_of(at[1], "dDsSwWmMyYAZnrt")
			   ? at + 2
			   : NULL;
}

static const char *
skip_bracket(const char *at)
{
	at += at[1] == '^' ? 2 : 1;
	at += *at == ']';
	while (at != NULL && *at != ']')
	{
		if (*at == '\0' || (*at == '[' && is_one_of(at[1], ".=")))
			return NULL;
		if (*at == '[' && at[1] == ':')
		{
			at = strstr(at + 2, ":]");
			at = at ? at + 2 : NULL;
		}
		else
			at = *at == '\\' ? skip_escape(at) : at + 1;
	}
	return at ? at + 1 : NULL;
}

/* A whole group, bound, bracket or escape, or else one byte. */
static const char *
skip_item(const char *at)
{
	int depth = 0;

	do
	{
		if (*at == '\0' || (*at == '(' && at[1] == '?' && at[2] != ':'))
			return NULL;
		depth += (*at == '(') - (*at == ')');
		if (*at == '{')
		{
			at += 1 + strspn(at + 1, "0123456789,");
			at = *at == '}' ? at + 1 : NULL;
		}
		else
			at = *at == '['	   ? skip_bracket(at)
				 : *at == '\\' ? skip_escape(at)
							   : at + 1;
	} while (at != NULL && depth > 0);
	return at;
}

/* Takes characters until one is special or optional.  "*at" is moved past. */
static void
take_literal(const char **at, StringInfo literal)
{
	for (;;)
	{
		bool is_escaped = is_escaped_literal(*at);
		const char *start = *at + is_escaped;
		const char *end = start + 1;

		if (*start == '\0' ||
			(!is_escaped && is_one_of(*start, "\\^$.[]|()*+?{}")))
			return;
		while (GetDatabaseEncoding() == PG_UTF8 && (*end & 0xC0) == 0x80)
			end++;
		*at = end;
		if (is_one_of(*end, "*?{"))
			return;
		appendBinaryStringInfo(literal, start, (int) (end - start));
	}
}

/* Finds the longest.  The result means nothing if the expression is invalid.
 */
bool
dj_find_required(const text *regex, DjRequired *required)
{
	const char *start = text_to_cstring(regex);
	const char *at = start;

	*required = (DjRequired) {0};
	if (strlen(start) > MAX_REGEX_BYTES || *start == '*')
		return false;
	while (*at != '\0')
	{
		const char *from = at;
		DjRequired run = {.at_start = *start == '^' && at == start + 1};

		initStringInfo(&run.literal);
		take_literal(&at, &run.literal);
		run.at_end = strcmp(at, "$") == 0;
		run.suffices =
			(from == start || run.at_start) && (*at == '\0' || run.at_end);
		if (run.literal.len > required->literal.len)
			*required = run;
		if (*at == '|' || (*at != '\0' && (at = skip_item(at)) == NULL))
			return false;
	}
	return required->literal.len > 0;
}

/* An invalid one is an error of the first row, even if that cannot match. */
bool
dj_is_valid_regex(const text *regex, bool ignores_case, Oid collation)
{
	int bytes = VARSIZE_ANY_EXHDR(regex);
	pg_wchar *wide = palloc((bytes + 1) * sizeof(pg_wchar));
	int length = pg_mb2wchar_with_len(VARDATA_ANY(regex), wide, bytes);
	int flags = REG_ADVANCED | REG_NOSUB | (ignores_case ? REG_ICASE : 0);
	regex_t compiled;

	if (pg_regcomp(&compiled, wide, length, flags, collation) != REG_OKAY)
		return false;
	pg_regfree(&compiled);
	return true;
}
