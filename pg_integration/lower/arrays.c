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

#include "compat.h"
#include "lower/functions.h"

/* Past these lengths a search beats comparing with every item. */
#define SHORT_INTEGER_LIST 8
#define SHORT_STRING_LIST 4

/* Past these the interpreter, which hashes or loops, is left to it. */
#define MAX_HASHED_COMPARISONS 16
#define MAX_COMPARISONS 64

static List *
deconstruct(const Const *known)
{
	ArrayType *array = DatumGetArrayTypeP(known->constvalue);
	Oid type = ARR_ELEMTYPE(array);
	List *items = NIL;
	int16 length;
	bool by_value;
	char alignment;
	Datum *values;
	bool *nulls;
	int count;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	deconstruct_array(array, type, length, by_value, alignment, &values,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
		items = lappend(items, makeConst(type, -1, known->constcollid, length,
										 values[i], nulls[i], by_value));
	return items;
}

/* Finds the items, as Consts or as Params that cost nothing to evaluate. */
static bool
list_items(DjLowering *lowering, const Node *array, List **items,
		   bool *all_known)
{
	const Const *known;
	ListCell *cell;

	/* A list of varchar parameters is relabelled as a whole. */
	while (IsA(array, RelabelType))
		array = (const Node *) ((const RelabelType *) array)->arg;
	*items = NIL;
	*all_known = true;

	if ((known = dj_known_value(lowering, array)) != NULL)
	{
		if (known->constisnull ||
			VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(known->constvalue)))
			return false;
		*items = deconstruct(known);
		return true;
	}
	if (!IsA(array, ArrayExpr) || ((const ArrayExpr *) array)->multidims)
		return false;
	foreach (cell, ((const ArrayExpr *) array)->elements)
	{
		known = dj_known_value(lowering, lfirst(cell));
		if (known == NULL && !IsA(lfirst(cell), Var))
			return false;
		*all_known &= known != NULL;
		*items = lappend(*items, known ? (void *) known : lfirst(cell));
	}
	return true;
}

static int64
integer_item(const Const *item, DjTypeKind kind)
{
	switch (kind)
	{
		case DJ_INT2:
			return DatumGetInt16(item->constvalue);
		case DJ_INT4:
			return DatumGetInt32(item->constvalue);
		case DJ_INT8:
			return DatumGetInt64(item->constvalue);
		case DJ_OID:
			return DatumGetObjectId(item->constvalue);
		default:
			return DatumGetUInt8(item->constvalue);
	}
}

static DJKey
string_item(const Const *item, const DjFunction *function)
{
	text *string;
	int length;

	if (function->type == DJ_FIXED)
		return (DJKey) {0, item->constlen, DatumGetPointer(item->constvalue)};
	string = DatumGetTextPP(item->constvalue);
	length = VARSIZE_ANY_EXHDR(string);
	if (function->flags & DJ_PADDED)
		length = bpchartruelen(VARDATA_ANY(string), length);
	return (DJKey) {0, length, VARDATA_ANY(string)};
}

/* The set of the items that are not NULL. */
static DJSet *
make_set(List *items, const DjFunction *function)
{
	bool by_value = dj_is_by_value(function->type);
	DjTypeKind kind = dj_type_of(linitial(items)).kind;
	DJSet *set = palloc(sizeof(DJSet));
	int64 *integers = palloc(list_length(items) * sizeof(int64));
	DJKey *strings =
		by_value ? NULL : palloc(list_length(items) * sizeof(DJKey));
	size_t count = 0;
	ListCell *cell;

	foreach (cell, items)
	{
		const Const *item = lfirst(cell);

		if (item->constisnull)
			continue;
		if (by_value)
			integers[count++] = integer_item(item, kind);
		else
			strings[count++] = string_item(item, function);
	}
	if (by_value)
		dj_make_integer_set(set, integers, count);
	else
		dj_make_string_set(set, strings, integers, count);
	return set;
}

/* Writes "= ANY" or "<> ALL" as a search, if the list is worth it. */
static bool
lower_search(DjLowering *lowering, const ScalarArrayOpExpr *test,
			 const DjFunction *function, List *items)
{
	DjTypeKind kind = function->type;
	DJSet *set;
	bool has_nulls;

	if (function->emit != dj_emit_operator ||
		strcmp(function->word, test->useOr ? "eq" : "ne") != 0 ||
		kind == DJ_BOOL || kind == DJ_FLOAT4 || kind == DJ_FLOAT8 ||
		kind == DJ_NUMERIC ||
		list_length(items) <=
			(dj_is_by_value(kind) ? SHORT_INTEGER_LIST : SHORT_STRING_LIST))
		return false;
	set = make_set(items, function);
	if (set->count == 0)
		return false;
	has_nulls = set->count < (uint64) list_length(items);

	if (!test->useOr)
		dj_open(lowering, "not");
	if (has_nulls)
		dj_open(lowering, "or");
	dj_open(lowering, "member");
	dj_lower_operand(lowering, function, linitial(test->args));
	dj_lower_address(lowering, set);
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
	const Node *outer_it;
	Node *it;
	List *items;
	bool all_known;
	ListCell *cell;

	if (!list_items(lowering, lsecond(test->args), &items, &all_known))
	{
		dj_refuse(lowering,
				  "ANY or ALL over an array that is computed or NULL");
		return;
	}
	if (function != NULL && all_known &&
		lower_search(lowering, test, function, items))
		return;
	if (list_length(items) > limit)
	{
		dj_refuse(lowering, "a list of %d items that cannot be searched",
				  list_length(items));
		return;
	}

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
