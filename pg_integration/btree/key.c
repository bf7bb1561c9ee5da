/*
 * key.c
 *		Chooses how each column of an index is compared, and describes that.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "deformjit/Runtime.h"
#include "btree/key.h"
#include "kernel/types.h"
#include "server/nbtree.h"

/* A support function whose order a kernel knows. */
typedef struct KnownOrder
{
	Oid function;
	DjKeyForm form; /* of its second argument */
	DjComparator comparator;
} KnownOrder;

static const KnownOrder known_orders[] = {
	{F_BTINT2CMP, DJ_KEY_INT16, DJ_COMPARE_INLINE},
	{F_BTINT24CMP, DJ_KEY_INT32, DJ_COMPARE_INLINE},
	{F_BTINT28CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_BTINT42CMP, DJ_KEY_INT16, DJ_COMPARE_INLINE},
	{F_BTINT4CMP, DJ_KEY_INT32, DJ_COMPARE_INLINE},
	{F_BTINT48CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_BTINT82CMP, DJ_KEY_INT16, DJ_COMPARE_INLINE},
	{F_BTINT84CMP, DJ_KEY_INT32, DJ_COMPARE_INLINE},
	{F_BTINT8CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_DATE_CMP, DJ_KEY_INT32, DJ_COMPARE_INLINE},
	{F_TIME_CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_TIMESTAMP_CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_TIMESTAMPTZ_CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_BTOIDCMP, DJ_KEY_UINT32, DJ_COMPARE_INLINE},
	{F_BTBOOLCMP, DJ_KEY_UINT8, DJ_COMPARE_INLINE},
	{F_BTCHARCMP, DJ_KEY_UINT8, DJ_COMPARE_INLINE},
	{F_UUID_CMP, DJ_KEY_DATUM, DJ_COMPARE_INLINE},
	{F_BYTEACMP, DJ_KEY_STRING, DJ_COMPARE_INLINE},
	{F_BTTEXT_PATTERN_CMP, DJ_KEY_STRING, DJ_COMPARE_INLINE},
	{F_BTTEXTCMP, DJ_KEY_STRING, DJ_COMPARE_COLLATED},
	{F_BPCHARCMP, DJ_KEY_STRING, DJ_COMPARE_COLLATED},
};

static const KnownOrder *
find_order(Oid function)
{
	for (size_t i = 0; i < lengthof(known_orders); i++)
		if (known_orders[i].function == function)
			return &known_orders[i];
	return NULL;
}

static int32
call_operator_class(DJSearch *search, uint64 number, DJDatum stored)
{
	DjKeyColumn *column = &((DjSearchKey *) search)->columns[number];

	return DatumGetInt32(FunctionCall2Coll(
		&column->function, column->collation, stored, column->datum));
}

DjSearchKey *
dj_key_create(Relation index, int columns)
{
	static DJRuntime runtime;
	DjSearchKey *key = palloc0(offsetof(DjSearchKey, columns) +
							   columns * sizeof(DjKeyColumn));

	dj_init_runtime(&runtime);
	key->search.runtime = &runtime;
	key->search.compare = call_operator_class;
	key->index = index;
	dj_buffers_init(&key->path.buffers, index);
	return key;
}

const char *
dj_key_add_column(DjSearchKey *key, Oid type, Oid collation)
{
	Relation index = key->index;
	int number = key->search.count++;
	DjKeyColumn *column = &key->columns[number];
	Oid own_type = index->rd_opcintype[number];
	bool is_own = !OidIsValid(type) || type == own_type;
	Oid function = is_own ? index_getprocid(index, number + 1, BTORDER_PROC)
						  : get_opfamily_proc(index->rd_opfamily[number],
											  own_type, type, BTORDER_PROC);
	const KnownOrder *known = find_order(function);

	if (!OidIsValid(function))
		return "the operator family lacks a comparison function";
	if (is_own)
		fmgr_info_copy(&column->function,
					   index_getprocinfo(index, number + 1, BTORDER_PROC),
					   CurrentMemoryContext);
	else
		fmgr_info(function, &column->function);
	column->collation = collation;
	column->toastable = (is_own ? TupleDescAttr(index->rd_att, number)->attlen
								: get_typlen(type)) == -1;

	column->form = known ? known->form : DJ_KEY_DATUM;
	column->comparator = known ? known->comparator : DJ_COMPARE_CALL;
	/* Without a collation, the function has an error to raise. */
	if (column->comparator == DJ_COMPARE_COLLATED && !OidIsValid(collation))
		column->comparator = DJ_COMPARE_CALL;
	else if (function == F_BTTEXTCMP && dj_collation_is_c(collation))
		column->comparator = DJ_COMPARE_INLINE;
	return NULL;
}

const char *
dj_key_describe(const DjSearchKey *key, const DjSearchKey *other,
				StringInfo text)
{
	static const char *const names[] = {"inline", "collated", "call"};
	Relation index = key->index;
	const DjSearchKey *longer =
		key->search.count > other->search.count ? key : other;
	const DjSearchKey *shorter = longer == key ? other : key;
	uint64 count = longer->search.count;
	DjType types[INDEX_MAX_KEYS] = {0};

	if (!dj_btree_has_tids_in_keys(index))
		return "the index was built before PostgreSQL 12";

	appendStringInfoString(text, "(kernel btree)\n(order");
	for (uint64 i = 0; i < count; i++)
	{
		const DjKeyColumn *column = &longer->columns[i];
		int16 options = index->rd_indoption[i];

		if (i < shorter->search.count &&
			shorter->columns[i].comparator > column->comparator)
			column = &shorter->columns[i];
		/* Storage tells the other types, but not that an oid is unsigned. */
		if (column->form == DJ_KEY_UINT32)
			types[i].kind = DJ_OID;
		appendStringInfo(text, " (%s%s%s)", names[column->comparator],
						 options & INDOPTION_DESC ? " desc" : "",
						 options & INDOPTION_NULLS_FIRST ? " nulls-first"
														 : "");
	}
	appendStringInfoString(text, ")\n(input i tuple");
	dj_write_columns(text, RelationGetDescr(index), types, count);
	appendStringInfoString(text, ")\n");
	return NULL;
}
