/*
 * text.h
 *		What the emitters for text and jsonb share.
 */
#ifndef DJ_LOWER_FUNCTIONS_TEXT_H
#define DJ_LOWER_FUNCTIONS_TEXT_H

#include "mb/pg_wchar.h"

#include "lower/functions.h"

static inline const DjTree *
dj_flag(DjLowering *lowering, bool value)
{
	return dj_operator(lowering, value ? DJ_OP_TRUE : DJ_OP_FALSE,
					   (DjType) {DJ_BOOL}, NIL);
}

static inline const DjTree *
dj_is_utf8(DjLowering *lowering)
{
	return dj_flag(lowering, GetDatabaseEncoding() == PG_UTF8);
}

/* In other encodings, bytes may match in the middle of a character. */
static inline bool
dj_knows_characters(void)
{
	return GetDatabaseEncoding() == PG_UTF8 ||
		   pg_database_encoding_max_length() == 1;
}

/* text.c */
extern const DjTree *dj_text_constant(DjLowering *lowering, const char *bytes,
									  int length);

/* text_casts.c */
extern const DjTree *dj_convert_with(DjLowering *lowering, DjOp helper,
									 DjTypeKind to, List *operands);

/* jsonb.c */
extern const DjTree *dj_parse_jsonb_text(DjLowering *lowering, DjOp helper,
										 DjTypeKind to, const DjTree *operand);

/* text_regex.c */

/* A string that is part of every match of a regular expression. */
typedef struct DjRequired
{
	StringInfoData literal;
	bool at_start;
	bool at_end;
	bool suffices; /* it is all that the expression asks for */
} DjRequired;

extern bool dj_find_required(const text *regex, DjRequired *required);
extern bool dj_is_valid_regex(const text *regex, bool ignores_case,
							  Oid collation);

#endif /* DJ_LOWER_FUNCTIONS_TEXT_H */
