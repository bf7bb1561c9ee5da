/*
 * collation.c
 *		What can be proved about a collation.
 */
#include "postgres.h"

#include <langinfo.h>

#include "catalog/pg_collation.h"
#include "utils/syscache.h"

#include "server/collation.h"
#include "server/compat.h"

/*
 * Without rules, glibc's strcoll is strcmp.  C.UTF-8 has had none since 2.35;
 * before, it had some that misordered a few characters.  Until PostgreSQL 18,
 * the database's own libc locale is NULL, which stands for that of the
 * process.
 */
static bool
has_no_rules(pg_locale_t locale)
{
#ifdef __GLIBC__
	union
	{
		const char *answer;
		unsigned int count;
	} rules;

	if (locale != NULL && locale->provider != COLLPROVIDER_LIBC)
		return false;
	rules.answer = locale ? nl_langinfo_l(_NL_COLLATE_NRULES, locale->info.lt)
						  : nl_langinfo(_NL_COLLATE_NRULES);
	return rules.count == 0;
#else
	return false;
#endif
}

bool
dj_orders_by_bytes(Oid collation)
{
	return SearchSysCacheExists1(COLLOID, ObjectIdGetDatum(collation)) &&
		   (dj_collation_is_c(collation) ||
			has_no_rules(pg_newlocale_from_collation(collation)));
}
