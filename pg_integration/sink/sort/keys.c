/*
 * keys.c
 *		What is known about the order of a sort's columns.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "server/collation.h"
#include "sink/sort/keys.h"

/* Arrays, rows and ranges are left out: their parts may be a user's. */
static bool
find_kind(Oid type, Oid collation, DjKeyKind *kind)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case MONEYOID:
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			*kind = DJ_KEY_SIGNED;
			return true;
		case BOOLOID:
		case CHAROID:
		case OIDOID:
			*kind = DJ_KEY_UNSIGNED;
			return true;
		case FLOAT4OID:
		case FLOAT8OID:
			*kind = DJ_KEY_FLOAT;
			return true;
		case NUMERICOID:
			*kind = DJ_KEY_NUMERIC;
			return true;
		case UUIDOID:
			*kind = DJ_KEY_BYTES;
			return true;
		case TEXTOID:
		case BPCHAROID:
			*kind = !dj_orders_by_bytes(collation) ? DJ_KEY_OPAQUE
					: type == TEXTOID			   ? DJ_KEY_BYTES
												   : DJ_KEY_PADDED;
			return true;
		case ANYENUMOID:
		case NAMEOID:
		case BYTEAOID:
		case INTERVALOID:
		case TIMETZOID:
		case INETOID:
		case MACADDROID:
		case TIDOID:
		case PG_LSNOID:
		case BITOID:
		case VARBITOID:
			*kind = DJ_KEY_OPAQUE;
			return true;
		default:
			return false;
	}
}

DjSortKey *
dj_sort_keys(const Sort *plan)
{
	DjSortKey *keys = palloc(plan->numCols * sizeof(DjSortKey));

	for (int i = 0; i < plan->numCols; i++)
	{
		DjSortKey *key = &keys[i];
		Oid order = plan->sortOperators[i];
		Oid type;

		if (order >= FirstGenbkiObjectId ||
			!OidIsValid(
				get_equality_op_for_ordering_op(order, &key->descending)))
			return NULL;
		op_input_types(order, &type, &type);
		if (!find_kind(type, plan->collations[i], &key->kind))
			return NULL;
		key->column = plan->sortColIdx[i] - 1;
		key->nulls_first = plan->nullsFirst[i];
	}
	return keys;
}
