/*
 * table.c
 *		Finding a function's row.
 *
 * Functions are matched by OID, never by name, so an operator that a user has
 * redefined is called like any other function.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/functions.h"
#include "server/collation.h"

enum
{
	NO_ROW,
#define DJ_FUNCTION(name, ...) ROW_##name,
#include "lower/functions/all.def"
};

static const DjFunction rows[] = {
	{InvalidOid},
#define DJ_FUNCTION(name, emitter, op, type, flags)                           \
	{F_##name, dj_emit_##emitter, DJ_OP_##op, DJ_##type, flags},
#include "lower/functions/all.def"
};

static const uint16 row_of_oid[] = {
#define DJ_FUNCTION(name, ...) [F_##name] = ROW_##name,
#include "lower/functions/all.def"
};

static bool
applies(const DjFunction *function, Oid collation)
{
	if (!(function->flags & (DJ_DETERMINISTIC | DJ_C_COLLATION)))
		return true;

	/* There may be none, or it may have been dropped while the query ran. */
	if (!SearchSysCacheExists1(COLLOID, ObjectIdGetDatum(collation)))
		return false;
	return function->flags & DJ_DETERMINISTIC
			   ? get_collation_isdeterministic(collation)
			   : dj_orders_by_bytes(collation);
}

/* Returns NULL if the function must be called. */
const DjFunction *
dj_find_function(Oid oid, Oid collation)
{
	int row = oid < lengthof(row_of_oid) ? row_of_oid[oid] : NO_ROW;

	return row != NO_ROW && applies(&rows[row], collation) ? &rows[row] : NULL;
}
