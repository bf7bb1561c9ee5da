/*
 * settings.c
 *		Defining a setting after the session has begun.
 *
 * Until then the server keeps one unchecked value for it, from the strongest
 * source.  A client's options thus overwrite the administrator's value, and if
 * they are refused later, the default is all that is left.  So we read the
 * weaker sources again.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_db_role_setting.h"
#include "common/string.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc_tables.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "server/settings.h"

#if PG_VERSION_NUM >= 160000
#include "utils/conffiles.h"
#endif

StaticAssertDecl(PGC_S_FILE < PGC_S_ARGV && PGC_S_ARGV < PGC_S_GLOBAL &&
					 PGC_S_GLOBAL < PGC_S_DATABASE &&
					 PGC_S_DATABASE < PGC_S_USER &&
					 PGC_S_USER < PGC_S_DATABASE_USER &&
					 PGC_S_DATABASE_USER < PGC_S_CLIENT,
				 "the sources of a setting have another order");

static const struct config_generic *
find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, true, DEBUG5);
#else
	struct config_generic **all = get_guc_variables();

	/* That look-up is the faster one, and most settings have not been set. */
	if (GetConfigOption(name, true, false) == NULL)
		return NULL;
	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(all[i]->name, name) == 0)
			return all[i];
	return NULL;
#endif
}

GucSource
dj_reset_source(const char *name)
{
	const struct config_generic *setting = find_setting(name);

	return setting != NULL ? setting->reset_source : PGC_S_DEFAULT;
}

/* The server keeps the strongest source's value, whatever the order. */
static void
apply(const char *name, const char *value, GucSource source)
{
	(void) set_config_option(
		name, value, source <= PGC_S_ARGV ? PGC_SIGHUP : PGC_SUSET, source,
		GUC_ACTION_SET, true, LOG_SERVER_ONLY, false);
}

static void
apply_if_named(const char *name, const char *assignment, GucSource source)
{
	char *its_name;
	char *value;

	ParseLongOption(assignment, &its_name, &value);
	if (value != NULL && pg_strcasecmp(its_name, name) == 0)
		apply(name, value, source);
#if PG_VERSION_NUM < 160000
	free(its_name);
	free(value);
#endif
}

static void
read_configuration_file(const char *name, const char *path)
{
	ConfigVariable *head = NULL;
	ConfigVariable *tail = NULL;

	(void) ParseConfigFile(path, false, NULL, 0, 0, LOG_SERVER_ONLY, &head,
						   &tail);
	for (ConfigVariable *item = head; item != NULL; item = item->next)
		if (item->name != NULL && pg_strcasecmp(item->name, name) == 0)
			apply(name, item->value, PGC_S_FILE);
}

/* The file has the program, and then each argument in double quotes. */
static void
read_command_line(const char *name)
{
	FILE *file = AllocateFile("postmaster.opts", "r");
	char *line;
	char *position;

	if (file == NULL)
		return;
	line = pg_get_line(file, NULL);
	FreeFile(file);
	if (line == NULL)
		return;
	for (char *word = strtok_r(line, "\"", &position); word != NULL;
		 word = strtok_r(NULL, "\"", &position))
	{
		if (strncmp(word, "--", 2) == 0 || strncmp(word, "-c", 2) == 0)
			word += 2;
		apply_if_named(name, word, PGC_S_ARGV);
	}
}

/* What ALTER DATABASE and ALTER ROLE have set. */
static void
read_catalog(const char *name, Oid database, Oid role, GucSource source)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	Datum config = 0;
	bool isnull = true;

	ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(database));
	ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(role));
	scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true,
							  NULL, lengthof(keys), keys);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		config = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig,
							  RelationGetDescr(catalog), &isnull);
	if (!isnull)
	{
		ArrayIterator items =
			array_create_iterator(DatumGetArrayTypeP(config), 0, NULL);
		Datum item;

		while (array_iterate(items, &item, &isnull))
			if (!isnull)
				apply_if_named(name, TextDatumGetCString(item), source);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

void
dj_recover_setting(const char *name, GucSource source)
{
	MemoryContext scratch;
	MemoryContext old;

	if (source <= PGC_S_ARGV || dj_reset_source(name) >= source)
		return;

	scratch = AllocSetContextCreate(CurrentMemoryContext, "deformjit settings",
									ALLOCSET_SMALL_SIZES);
	old = MemoryContextSwitchTo(scratch);
	read_configuration_file(name, ConfigFileName);
	read_configuration_file(name, PG_AUTOCONF_FILENAME);
	read_command_line(name);
	if (IsTransactionState())
	{
		Oid role = GetAuthenticatedUserId();

		read_catalog(name, InvalidOid, InvalidOid, PGC_S_GLOBAL);
		read_catalog(name, MyDatabaseId, InvalidOid, PGC_S_DATABASE);
		read_catalog(name, InvalidOid, role, PGC_S_USER);
		read_catalog(name, MyDatabaseId, role, PGC_S_DATABASE_USER);
	}
	MemoryContextSwitchTo(old);
	MemoryContextDelete(scratch);
}
