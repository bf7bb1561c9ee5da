/*
 * arrays.c
 *		IN lists, ANY and ALL in a description.
 *
 * A short list becomes one comparison for each item.  A long one becomes a
 * single argument, so that its length is not part of the shape.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deformjit/Runtime.h"

#include "lower/functions.h"
#include "server/compat.h"

/* Past these lengths a search beats comparing with every item. */
#define SHORT_INTEGER_LIST 8
#define SHORT_STRING_LIST 4

/* Past these the interpreter, which hashes or loops, is left to it. */
#define MAX_HASHED_COMPARISONS 16
#define MAX_COMPARISONS 64

/* Past this the set would take too much memory and time to make. */
#define MAX_SEARCHED_ITEMS 1000000

/* An array whose items are known.  The scans of partitions share it. */
typedef struct KnownArray
{
	Datum source;
	ArrayType *array; /* plain, whatever the source is */
	int count;
	const DjFunction *function; /* that the set was made for */
	DJSet *set;
} KnownArray;

static KnownArray *
find_array(DjQuery *query, Datum source)
{
	KnownArray *known;
	ListCell *cell;

	foreach (cell, query->known_arrays)
		if (((KnownArray *) lfirst(cell))->source == source)
			return lfirst(cell);

	known = palloc0(sizeof(KnownArray));
	known->source = source;
	known->array = DatumGetArrayTypeP(source);
	known->count =
		ArrayGetNItems(ARR_NDIM(known->array), ARR_DIMS(known->array));
	query->known_arrays = lappend(query->known_arrays, known);
	return known;
}

/* Returns NULL if one of the items is not a known and plain value. */
static ArrayType *
gather_items(DjLowering *lowering, const ArrayExpr *list)
{
	int count = list_length(list->elements);
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	int first_index = 1;
	int16 length;
	bool by_value;
	char alignment;

	get_typlenbyvalalign(list->element_typeid, &length, &by_value, &alignment);
	for (int i = 0; i < count; i++)
	{
		const Const *item =
			dj_known_value(lowering, list_nth(list->elements, i));

		if (item == NULL ||
			(length == -1 && !item->constisnull &&
			 VARATT_IS_EXTERNAL(DatumGetPointer(item->constvalue))))
			return NULL;
		values[i] = item->constvalue;
		nulls[i] = item->constisnull;
	}
	return construct_md_array(values, nulls, 1, &count, &first_index,
							  list->element_typeid, length, by_value,
							  alignment);
}

static KnownArray *
known_array(DjLowering *lowering, const Node *node)
{
	const Const *value = dj_known_value(lowering, node);
	ArrayType *array = NULL;

	if (value != NULL && !value->constisnull &&
		!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value->constvalue)))
		return find_array(lowering->site->query, value->constvalue);
	if (IsA(node, ArrayExpr) && !((const ArrayExpr *) node)->multidims)
		array = gather_items(lowering, (const ArrayExpr *) node);
	return array ? find_array(lowering->site->query, PointerGetDatum(array))
				 : NULL;
}

static List *
make_constants(ArrayType *array, Oid collation)
{
	ArrayIterator items = array_create_iterator(array, 0, NULL);
	List *constants = NIL;
	Datum value;
	bool isnull;

	while (array_iterate(items, &value, &isnull))
	{
		Const *constant = makeNullConst(ARR_ELEMTYPE(array), -1, collation);

		constant->constvalue = value;
		constant->constisnull = isnull;
		constants = lappend(constants, constant);
	}
	array_free_iterator(items);
	return constants;
}

/* The interpreter evaluates all items first, and a kernel each in its turn. */
static bool
is_list_of_plain_items(DjLowering *lowering, const Node *node)
{
	ListCell *cell;

	if (!IsA(node, ArrayExpr) || ((const ArrayExpr *) node)->multidims)
		return false;
	foreach (cell, ((const ArrayExpr *) node)->elements)
		if (!IsA(lfirst(cell), Var) &&
			dj_known_value(lowering, lfirst(cell)) == NULL)
			return false;
	return true;
}

static int64
integer_item(Datum item, DjTypeKind kind)
{
	switch (kind)
	{
		case DJ_INT2:
			return DatumGetInt16(item);
		case DJ_INT4:
			return DatumGetInt32(item);
		case DJ_INT8:
			return DatumGetInt64(item);
		case DJ_OID:
			return DatumGetObjectId(item);
		default:
			return DatumGetUInt8(item);
	}
}

static DJKey
string_item(Datum item, DjType type, const DjFunction *function)
{
	text *string;
	int length;

	if (function->type == DJ_FIXED)
		return (DJKey) {0, type.length, DatumGetPointer(item)};
	string = DatumGetTextPP(item);
	length = VARSIZE_ANY_EXHDR(string);
	if (function->flags & DJ_PADDED)
		length = bpchartruelen(VARDATA_ANY(string), length);
	return (DJKey) {0, length, VARDATA_ANY(string)};
}

/* The set of the items that are not NULL. */
static DJSet *
make_set(const KnownArray *known, const DjFunction *function)
{
	bool by_value = dj_is_by_value(function->type);
	DjType type = dj_type(ARR_ELEMTYPE(known->array), -1);
	ArrayIterator items = array_create_iterator(known->array, 0, NULL);
	DJSet *set = palloc(sizeof(DJSet));
	int64 *integers = palloc(known->count * sizeof(int64));
	DJKey *strings = by_value ? NULL : palloc(known->count * sizeof(DJKey));
	size_t count = 0;
	Datum item;
	bool isnull;

	while (array_iterate(items, &item, &isnull))
	{
		if (isnull)
			continue;
		if (by_value)
			integers[count++] = integer_item(item, type.kind);
		else
			strings[count++] = string_item(item, type, function);
	}
	array_free_iterator(items);
	if (by_value)
		dj_make_integer_set(set, integers, count);
	else
		dj_make_string_set(set, strings, integers, count);
	return set;
}

/* Writes "= ANY" or "<> ALL" as a search, if the list is worth it. */
static bool
lower_search(DjLowering *lowering, const ScalarArrayOpExpr *test,
			 const DjFunction *function, KnownArray *known)
{
	DjTypeKind kind = function->type;
	bool has_nulls;

	if (function->emit != dj_emit_operator ||
		strcmp(function->word, test->useOr ? "eq" : "ne") != 0 ||
		kind == DJ_BOOL || kind == DJ_FLOAT4 || kind == DJ_FLOAT8 ||
		kind == DJ_NUMERIC || known->count > MAX_SEARCHED_ITEMS ||
		known->count <=
			(dj_is_by_value(kind) ? SHORT_INTEGER_LIST : SHORT_STRING_LIST))
		return false;
	if (known->function != function)
	{
		known->set = make_set(known, function);
		known->function = function;
	}
	if (known->set->count == 0)
		return false;
	has_nulls = known->set->count < (uint64) known->count;

	if (!test->useOr)
		dj_open(lowering, "not");
	if (has_nulls)
		dj_open(lowering, "or");
	dj_open(lowering, "member");
	dj_lower_operand(lowering, function, linitial(test->args));
	dj_lower_address(lowering, known->set);
	dj_close(lowering);
	if (has_nulls)
	{
		dj_lower_null(lowering, (DjType) {DJ_BOOL});
		dj_close(lowering);
	}
	if (!test->useOr)
		dj_close(lowering);
	lowering->done.inlined++;
	return true;
}

void
dj_lower_array_test(DjLowering *lowering, const ScalarArrayOpExpr *test)
{
	const DjFunction *function =
		dj_find_function(lowering, test->opfuncid, test->inputcollid);
	int limit = !OidIsValid(test->hashfuncid) ? MAX_COMPARISONS
				: function != NULL			  ? MAX_HASHED_COMPARISONS
											  : 0;
	const Node *array = lsecond(test->args);
	KnownArray *known;
	const Node *outer_it;
	Node *it;
	List *items;
	int count;
	ListCell *cell;

	/* A list of varchar parameters is relabelled as a whole. */
	while (IsA(array, RelabelType))
		array = (const Node *) ((const RelabelType *) array)->arg;
	if (dj_was_dropped(exprType(array)))
	{
		dj_refuse(lowering, "a type that has been dropped");
		return;
	}
	known = known_array(lowering, array);
	if (known == NULL && !is_list_of_plain_items(lowering, array))
	{
		dj_refuse(lowering,
				  "ANY or ALL over an array that is computed or NULL");
		return;
	}
	if (function != NULL && known != NULL &&
		lower_search(lowering, test, function, known))
		return;
	count = known ? known->count
				  : list_length(((const ArrayExpr *) array)->elements);
	if (count > limit)
	{
		dj_refuse(lowering, "a list of %d items that cannot be searched",
				  count);
		return;
	}

	items = known ? make_constants(known->array, exprCollation(array))
				  : ((const ArrayExpr *) array)->elements;
	it = dj_open_with(lowering, linitial(test->args), &outer_it);
	if (items == NIL)
		dj_word(lowering, test->useOr ? "false" : "true");
	else
	{
		dj_open(lowering, test->useOr ? "or" : "and");
		foreach (cell, items)
			dj_lower_function(lowering, test->opfuncid, test->inputcollid,
							  list_make2(it, lfirst(cell)), (DjType) {DJ_BOOL},
							  test);
		dj_close(lowering);
	}
	dj_close_with(lowering, outer_it);
}
