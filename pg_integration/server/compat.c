/*
 * compat.c
 *		The differences between server versions that are too long for compat.h.
 */
#include "postgres.h"

#include "server/compat.h"

#if PG_VERSION_NUM < 160000

#include "utils/guc_tables.h"

/*
 * PostgreSQL 15 sorts all of its parameters whenever one is added, unless they
 * are in order already.  For ours that would cost each session 2 ms.  So each
 * is added under a name that sorts last, then renamed and moved to its place.
 */
#define PROVISIONAL_NAME "~deformjit"

/* The index of the first parameter that does not sort before "name". */
static int
find_place(const char *name)
{
	struct config_generic **all = get_guc_variables();
	int index = 0;

	for (; index < GetNumConfigOptions(); index++)
	{
		const char *other = all[index]->name;
		int i = 0;

		while (name[i] != '\0' && (char) pg_ascii_tolower(other[i]) == name[i])
			i++;
		if ((char) pg_ascii_tolower(other[i]) >= name[i])
			break;
	}
	return index;
}

/* One that has been set already has a place, which the server reuses. */
const char *
dj_provisional_name(const char *name)
{
	const char *there = get_guc_variables()[find_place(name)]->name;

	return pg_strcasecmp(there, name) == 0 ? name : PROVISIONAL_NAME;
}

/* "name" must be in lower case, and last for ever. */
void
dj_settle_name(const char *name)
{
	struct config_generic **all = get_guc_variables();
	int from = find_place(PROVISIONAL_NAME);
	int to = find_place(name);
	struct config_generic *setting;

	if (from == GetNumConfigOptions() ||
		strcmp(all[from]->name, PROVISIONAL_NAME) != 0)
		return;
	setting = all[from];
	free((char *) setting->name);
	setting->name = name;
	memmove(&all[to + 1], &all[to],
			(from - to) * sizeof(struct config_generic *));
	all[to] = setting;
}

#endif
