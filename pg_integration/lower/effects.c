/*
 * effects.c
 *		Whether anybody could tell that a row was evaluated twice.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/syscache.h"

#include "lower/lowering.h"
#include "server/compat.h"

/* What the catalog gives text search, and functions that run queries. */
#define COMPLEX_FUNCTION_COST 100

static bool
is_calendar_type(Oid type)
{
	return type == DATEOID || type == TIMEOID || type == TIMETZOID ||
		   type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
		   type == INTERVALOID;
}

/*
 * Functions on other types may raise notices, as parsers do, or reach a user's
 * code through a domain, a cast or an element type.
 */
static bool
is_quiet_type(Oid type)
{
	static const Oid quiet[] = {
		BOOLOID,	  CHAROID,	   INT2OID,	  INT4OID,	INT8OID,
		OIDOID,		  FLOAT4OID,   FLOAT8OID, MONEYOID, NUMERICOID,
		TEXTOID,	  VARCHAROID,  BPCHAROID, NAMEOID,	BYTEAOID,
		UUIDOID,	  ANYENUMOID,  INETOID,	  JSONOID,	JSONBOID,
		TEXTARRAYOID, JSONPATHOID, MACADDROID};

	for (size_t i = 0; i < lengthof(quiet); i++)
		if (quiet[i] == type)
			return true;
	return is_calendar_type(type);
}

/*
 * Simple built-in functions only return or fail.  A stable one that is not
 * about the calendar may look up a name, such as that of a user's type.
 */
static bool
function_has_effects(Oid function, void *context)
{
	HeapTuple tuple;
	Form_pg_proc entry;
	bool is_simple;
	bool is_closed;

	if (function >= FirstGenbkiObjectId)
		return true;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return true;
	entry = (Form_pg_proc) GETSTRUCT(tuple);
	is_simple = entry->procost < COMPLEX_FUNCTION_COST &&
				is_quiet_type(entry->prorettype);
	is_closed = entry->provolatile != PROVOLATILE_STABLE ||
				is_calendar_type(entry->prorettype);
	for (int i = 0; i < entry->pronargs; i++)
	{
		is_simple &= is_quiet_type(entry->proargtypes.values[i]);
		is_closed |= is_calendar_type(entry->proargtypes.values[i]);
	}
	ReleaseSysCache(tuple);
	return !is_simple || !is_closed;
}

static bool
find_effects(Node *node, void *context)
{
	/* An Aggref stands for a result that is already computed. */
	if (node == NULL || IsA(node, Aggref))
		return false;

	/* The server would look up the input and output functions. */
	if (IsA(node, CoerceViaIO) &&
		(dj_was_dropped(exprType(node)) ||
		 dj_was_dropped(exprType((Node *) ((CoerceViaIO *) node)->arg))))
		return true;
	return check_functions_in_node(node, function_has_effects, NULL) ||
		   expression_tree_walker(node, DJ_WALKER(find_effects), NULL);
}

bool
dj_may_have_effects(const void *node)
{
	return find_effects((Node *) node, NULL);
}
