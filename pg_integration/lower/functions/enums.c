/*
 * enums.c
 *		Ordering enums.
 *
 * The server gives a label an even OID only if that sorts right among the
 * other even ones.  Odd ones take a table of places.  Labels are added and
 * renumbered but never change their order, so a table stays right for those
 * that it has.  Any other label is a rare case.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_enum.h"
#include "port/pg_bitutils.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "deformjit/Runtime.h"

#include "lower/functions.h"

/* Reading more would cost more than the rows so far have. */
#define MAX_LABELS 50

/* Trees keep a type only for columns.  Returns InvalidOid if it is unknown. */
static Oid
enum_type_of(const DjTree *tree)
{
	if (tree->op == DJ_OP_CONSTANT)
		return GetSysCacheOid1(ENUMOID, Anum_pg_enum_enumtypid, tree->value);
	return tree->op == DJ_OP_COLUMN ? tree->oid : InvalidOid;
}

/*
 * Returns NULL unless it finds an odd OID among a few labels.  One scan has
 * one snapshot, in which no renumbering is half done.
 */
static DJEnum *
read_labels(DjLowering *lowering, Oid type)
{
	Relation catalog = table_open(EnumRelationId, AccessShareLock);
	DJLabel found[MAX_LABELS + 1];
	uint32 count = 0;
	bool has_odd = false;
	uint32 slots;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	DJEnum *table;

	ScanKeyInit(&key, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(type));
	scan = systable_beginscan(catalog, EnumTypIdSortOrderIndexId, true, NULL,
							  1, &key);
	while (count <= MAX_LABELS && (tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(tuple);

		found[count++] = (DJLabel) {label->oid, label->enumsortorder};
		has_odd |= label->oid % 2 != 0;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	if (!has_odd || count > MAX_LABELS)
		return NULL;

	slots = pg_nextpower2_32(2 * count);
	table = dj_tree_alloc(lowering, sizeof(DJEnum));
	*table =
		(DJEnum) {slots - 1, dj_tree_alloc(lowering, slots * sizeof(DJLabel))};
	for (uint32 i = 0; i < count; i++)
		*dj_find_label(table, found[i].oid) = found[i];
	return table;
}

static const DjTree *
place_of(DjLowering *lowering, DJEnum *table, const DjTree *operand)
{
	const DJLabel *label =
		dj_is_known(operand)
			? dj_find_label(table, DatumGetObjectId(operand->value))
			: NULL;

	if (label != NULL && OidIsValid(label->oid))
		return dj_constant(lowering, (DjType) {DJ_FLOAT8},
						   Float8GetDatum(label->place));
	return dj_apply(lowering, DJ_OP_EnumPlace, DJ_FLOAT8, operand,
					dj_address(lowering, table));
}

static bool
is_odd_constant(const DjTree *tree)
{
	return dj_is_known(tree) && DatumGetObjectId(tree->value) % 2 != 0;
}

static const DjTree *
if_even(DjLowering *lowering, const DjTree *operand)
{
	const DjTree *it = dj_operator(lowering, DJ_OP_IT, operand->type, NIL);
	const DjTree *one = dj_constant(lowering, (DjType) {DJ_INT4}, 1);
	const DjTree *bit =
		dj_apply(lowering, DJ_OP_BitAnd, DJ_INT4,
				 dj_apply(lowering, DJ_OP_Cast, DJ_INT4, it), one);

	if (dj_is_known(operand))
		return operand;
	return dj_apply(
		lowering, DJ_OP_WITH, DJ_OID, operand,
		dj_apply(lowering, DJ_OP_Guard, DJ_OID,
				 dj_apply(lowering, DJ_OP_NotEqual, DJ_BOOL, bit, one), it));
}

const DjTree *
dj_emit_enum_order(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	const DjTree *left = dj_operand(call, 0);
	const DjTree *right = dj_operand(call, 1);
	Oid type = enum_type_of(left);
	DJEnum *table =
		read_labels(lowering, OidIsValid(type) ? type : enum_type_of(right));

	if (table != NULL)
		return dj_apply(lowering, function->op, DJ_BOOL,
						place_of(lowering, table, left),
						place_of(lowering, table, right));
	if (is_odd_constant(left) || is_odd_constant(right))
		return NULL;
	return dj_apply(lowering, function->op, DJ_BOOL, if_even(lowering, left),
					if_even(lowering, right));
}
