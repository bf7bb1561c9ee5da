/*
 * likeness.h
 *		Comparing two values of a type whose equality is that of its bytes.
 */
#ifndef DJ_SERVER_LIKENESS_H
#define DJ_SERVER_LIKENESS_H

#include "server/fields.h"

typedef enum DjLikeness
{
	DJ_UNLIKE,
	DJ_ALIKE,
	DJ_MAYBE_ALIKE /* one is toasted */
} DjLikeness;

/* NULLs are alike.  A narrow value may come with a sign or without. */
static inline DjLikeness
dj_likeness(NullableDatum a, NullableDatum b, int length, bool by_value)
{
	const char *x = DatumGetPointer(a.value);
	const char *y = DatumGetPointer(b.value);
	bool is_same;

	if (a.isnull || b.isnull)
		is_same = a.isnull == b.isnull;
	else if (by_value)
		is_same = (a.value ^ b.value) << (64 - 8 * length) == 0;
	else if (length > 0)
		is_same = memcmp(x, y, length) == 0;
	else if (dj_is_toasted(a.value) || dj_is_toasted(b.value))
		return DJ_MAYBE_ALIKE;
	else
		is_same =
			VARSIZE_ANY_EXHDR(x) == VARSIZE_ANY_EXHDR(y) &&
			memcmp(VARDATA_ANY(x), VARDATA_ANY(y), VARSIZE_ANY_EXHDR(x)) == 0;
	return is_same ? DJ_ALIKE : DJ_UNLIKE;
}

#endif /* DJ_SERVER_LIKENESS_H */
