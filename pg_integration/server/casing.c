/*
 * casing.c
 *		Learning from the server how a collation changes case.
 *
 * libc and the builtin provider's simple mapping take each character by
 * itself.  ICU and the full mapping look at its neighbours, but only where
 * some are not ASCII, so for them just ASCII is mapped.
 */
#include "postgres.h"

#include <wctype.h>

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "deformjit/Runtime.h"
#include "server/collation.h"
#include "server/compat.h"

#if PG_VERSION_NUM >= 170000
#include "common/unicode_case.h"
#endif

#if PG_VERSION_NUM >= 180000
#define ctype_is_c(collation)                                                 \
	(pg_newlocale_from_collation(collation)->ctype_is_c)
#define maps_fully(locale) ((locale)->info.builtin.casemap_full)
#else
#define ctype_is_c(collation) lc_ctype_is_c(collation)
#define maps_fully(locale) false
#endif

/* Like the server's locales, these last as long as the session. */
typedef struct KnownMap
{
	struct KnownMap *next;
	Oid collation;
	bool to_upper;
	DJCaseMap map;
} KnownMap;

static KnownMap *known_maps;

static char *
ask_server(const KnownMap *known, const char *text, size_t length)
{
	return (known->to_upper ? str_toupper : str_tolower)(text, length,
														 known->collation);
}

/* Until PostgreSQL 18, the database's own libc locale is NULL. */
static uint32_t
libc_lower(uint32_t code, void *locale)
{
	return locale ? towlower_l(code, ((pg_locale_t) locale)->info.lt)
				  : towlower(code);
}

static uint32_t
libc_upper(uint32_t code, void *locale)
{
	return locale ? towupper_l(code, ((pg_locale_t) locale)->info.lt)
				  : towupper(code);
}

#if PG_VERSION_NUM >= 170000
static uint32_t
builtin_lower(uint32_t code, void *locale)
{
	return unicode_lowercase_simple(code);
}

static uint32_t
builtin_upper(uint32_t code, void *locale)
{
	return unicode_uppercase_simple(code);
}
#endif

/* Sigmas, dotted and dotless i, sharp s, and letters that change in length. */
static bool
agrees_with_server(KnownMap *known)
{
	static const char sample[] =
		"Ii\u0130\u0131 \u00C9\u00E9\u00DF \u0391\u03A3 "
		"\u03C2 \u212A\u023A\u2C65 \U00010400\U00010428";
	const char *expected = ask_server(known, sample, strlen(sample));
	DJResult result;

	return dj_map_case(&result, sample, strlen(sample), &known->map) ==
			   DJ_VALUE &&
		   result.length == strlen(expected) &&
		   memcmp(result.bytes, expected, result.length) == 0;
}

static void
learn_wide_characters(KnownMap *known, pg_locale_t locale)
{
	DJCaseMap *map = &known->map;

	map->locale = locale;
#ifdef __STDC_ISO_10646__
	if (locale == NULL || locale->provider == COLLPROVIDER_LIBC)
		map->wide = known->to_upper ? libc_upper : libc_lower;
#endif
#if PG_VERSION_NUM >= 170000
	if (locale != NULL && locale->provider == COLLPROVIDER_BUILTIN &&
		!maps_fully(locale))
		map->wide = known->to_upper ? builtin_upper : builtin_lower;
#endif
	if (map->wide != NULL && !agrees_with_server(known))
		map->wide = NULL;
}

static void
learn(KnownMap *known)
{
	DJCaseMap *map = &known->map;
	bool is_c = ctype_is_c(known->collation);
	pg_locale_t locale =
		is_c ? NULL : pg_newlocale_from_collation(known->collation);
	bool is_bytewise =
		is_c || (pg_database_encoding_max_length() == 1 &&
				 (locale == NULL || locale->provider == COLLPROVIDER_LIBC));
	int first = known->to_upper ? 'a' : 'A';

	map->first_letter = (uint8) first;
	for (int byte = 1; byte < (is_bytewise ? 0x100 : 0x80); byte++)
	{
		char text = (char) byte;
		char *mapped = ask_server(known, &text, 1);
		bool is_letter = byte >= first && byte < first + 26;

		if (strlen(mapped) == 1)
			map->bytes[byte] = (uint8) mapped[0];
		if (byte < 0x80 &&
			map->bytes[byte] != (is_letter ? byte ^ 0x20 : byte))
			map->first_letter = 0;
		pfree(mapped);
	}
	if (!is_bytewise && GetDatabaseEncoding() == PG_UTF8)
		learn_wide_characters(known, locale);
}

const DJCaseMap *
dj_case_map(Oid collation, bool to_upper)
{
	KnownMap fresh = {known_maps, collation, to_upper};

	for (KnownMap *known = known_maps; known != NULL; known = known->next)
		if (known->collation == collation && known->to_upper == to_upper)
			return &known->map;
	learn(&fresh);
	known_maps = MemoryContextAlloc(TopMemoryContext, sizeof(KnownMap));
	*known_maps = fresh;
	return &known_maps->map;
}
