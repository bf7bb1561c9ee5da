/*
 * arrays.c
 *		IN lists, ANY and ALL in a tree.
 *
 * A short list becomes one comparison for each item.  A long one becomes a
 * single argument, so that its length is not part of the shape.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deformjit/Runtime.h"

#include "lower/functions.h"
#include "server/compat.h"

/* Past this length a search beats comparing with every item. */
#define SHORT_LIST 8

/* Past these the interpreter, which hashes or loops, is left to it. */
#define MAX_HASHED_COMPARISONS 16
#define MAX_COMPARISONS 64

/* Past this the set would take too much memory and time to make. */
#define MAX_SEARCHED_ITEMS 1000000

typedef struct Search
{
	const DjFunction *function;
	DJHashSet *set;
	bool has_nulls;
} Search;

/* Returns NULL if one of the items is not a constant in a plain form. */
static const DjTree *
gather_items(DjLowering *lowering, List *items, Oid type)
{
	int count = list_length(items);
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	int first_index = 1;
	int16 length;
	bool by_value;
	char alignment;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	for (int i = 0; i < count; i++)
	{
		const DjTree *item = list_nth(items, i);

		values[i] = item->value;
		nulls[i] = item->op == DJ_OP_NULL;
		if (!nulls[i] && (item->op != DJ_OP_CONSTANT ||
						  (length == -1 &&
						   VARATT_IS_EXTERNAL(DatumGetPointer(item->value)))))
			return NULL;
	}
	return dj_constant(lowering, (DjType) {DJ_TEXT},
					   PointerGetDatum(construct_md_array(
						   values, nulls, 1, &count, &first_index, type,
						   length, by_value, alignment)));
}

static List *
split_array(DjLowering *lowering, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	DjType type = dj_type(ARR_ELEMTYPE(array), -1);
	List *items = NIL;
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
		items = dj_append(items, isnull ? dj_null(lowering, type)
										: dj_constant(lowering, type, value));
	return items;
}

/* The interpreter evaluates all items first, and a kernel each in its turn. */
static bool
can_be_skipped(const DjTree *item)
{
	NullableDatum ignored;

	return item->op == DJ_OP_COLUMN ||
		   (dj_is_same_in_every_row(item) &&
			dj_compute_constant(item, true, &ignored));
}

int64
dj_integer_item(Datum item, DjTypeKind kind)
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

DJKey
dj_string_item(Datum item, DjType type, const DjFunction *function)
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

static const DjTree *
answer_of(DjLowering *lowering, const Search *search, const DjTree *operand)
{
	const DjTree *found = dj_apply(
		lowering,
		dj_is_by_value(search->function->type) ? DJ_OP_IntegerIn
											   : DJ_OP_StringIn,
		DJ_BOOL, dj_convert_operand(lowering, search->function, operand),
		dj_address(lowering, search->set));

	if (search->has_nulls)
		found = dj_apply(lowering, DJ_OP_OR, DJ_BOOL, found,
						 dj_null(lowering, (DjType) {DJ_BOOL}));
	return search->function->op == DJ_OP_Equal
			   ? found
			   : dj_apply(lowering, DJ_OP_Not, DJ_BOOL, found);
}

/* The same, for a rare case elsewhere in the expression. */
static NullableDatum
compute_search(const DjTree *tree, const NullableDatum *operands)
{
	const Search *search = (const Search *) DatumGetPointer(tree->value);
	DjType type = dj_operand(tree, 0)->type;
	bool found;

	if (operands[0].isnull)
		return operands[0];
	if (dj_is_by_value(type.kind))
		found = dj_integer_in(dj_integer_item(operands[0].value, type.kind),
							  search->set);
	else
	{
		DJKey item = dj_string_item(operands[0].value, type, search->function);

		found = dj_string_in(item.bytes, item.length, search->set);
	}
	return (NullableDatum) {
		BoolGetDatum(found == (search->function->op == DJ_OP_Equal)),
		!found && search->has_nulls};
}

static Search *
make_search(DjLowering *lowering, const DjFunction *function, ArrayType *array,
			int count)
{
	bool by_value = dj_is_by_value(function->type);
	DjType type = dj_type(ARR_ELEMTYPE(array), -1);
	ArrayIterator items = array_create_iterator(array, 0, NULL);
	Search *search = dj_tree_alloc(lowering, sizeof(Search));
	Datum item;
	bool isnull;

	search->function = function;
	search->set = dj_make_hash_set(
		dj_tree_alloc(lowering, dj_hash_set_size(count, !by_value)), count);
	while (array_iterate(items, &item, &isnull))
	{
		if (isnull)
			search->has_nulls = true;
		else if (by_value)
			dj_add_integer(search->set, dj_integer_item(item, type.kind));
		else
		{
			DJKey string = dj_string_item(item, type, function);

			dj_add_string(search->set, string.bytes, string.length);
		}
	}
	return search;
}

/* Whether it is "= ANY" or "<> ALL", and equal values have equal bytes. */
static bool
is_search(const ScalarArrayOpExpr *test, const DjFunction *function)
{
	return function != NULL && function->emit == dj_emit_operator &&
		   function->op == (test->useOr ? DJ_OP_Equal : DJ_OP_NotEqual) &&
		   function->type != DJ_FLOAT4 && function->type != DJ_FLOAT8 &&
		   function->type != DJ_NUMERIC;
}

/* Returns NULL if the list is not worth a set. */
static const DjTree *
lower_search(DjLowering *lowering, const DjFunction *function,
			 const DjTree *operand, const DjTree *list, int count)
{
	DjTypeKind kind = function->type;
	DjTree fields = {.op = DJ_OP_INLINE,
					 .type = {DJ_BOOL},
					 .oid = function->oid,
					 .compute = compute_search,
					 .operands = dj_trees(operand, list)};
	const DjTree *found;
	const Search *search;
	ArrayType *array;

	if (kind == DJ_BOOL || count > MAX_SEARCHED_ITEMS || count <= SHORT_LIST)
		return NULL;
	if ((found = dj_find_tree(lowering, fields)) != NULL)
		return found;

	/* A set of strings points into the array. */
	array = DatumGetArrayTypeP(list->value);
	if (!dj_is_by_value(kind) && PointerGetDatum(array) != list->value)
		array = memcpy(dj_tree_alloc(lowering, VARSIZE(array)), array,
					   VARSIZE(array));
	search = make_search(lowering, function, array, count);
	fields.value = PointerGetDatum(search);
	fields.inlined = answer_of(lowering, search, operand);
	return dj_tree(lowering, fields);
}

static const DjTree *
lower_comparisons(DjLowering *lowering, const ScalarArrayOpExpr *test,
				  const DjTree *operand, List *items)
{
	const DjType boolean = {DJ_BOOL};
	const DjTree *it = dj_operator(lowering, DJ_OP_IT, operand->type, NIL);
	DjOp op = test->useOr ? DJ_OP_OR : DJ_OP_AND;
	List *comparisons = NIL;
	ListCell *cell;

	foreach (cell, items)
		comparisons =
			dj_append(comparisons,
					  dj_function(lowering, test->opfuncid, test->inputcollid,
								  dj_trees(it, lfirst(cell)), boolean, test));
	if (items == NIL)
		op = test->useOr ? DJ_OP_FALSE : DJ_OP_TRUE;
	return dj_apply(lowering, DJ_OP_WITH, DJ_BOOL, operand,
					dj_operator(lowering, op, boolean, comparisons));
}

/* Such as from varchar[] to text[], which changes no item. */
static const Node *
skip_relabels(const Node *node)
{
	const ArrayCoerceExpr *cast = (const ArrayCoerceExpr *) node;
	const Expr *item;

	if (IsA(node, RelabelType))
		return skip_relabels((const Node *) ((const RelabelType *) node)->arg);
	if (!IsA(node, ArrayCoerceExpr) || !IsA(cast->elemexpr, RelabelType))
		return node;
	item = ((const RelabelType *) cast->elemexpr)->arg;
	return IsA(item, CaseTestExpr) &&
				   dj_type_of(item).kind == dj_type_of(cast->elemexpr).kind
			   ? skip_relabels((const Node *) cast->arg)
			   : node;
}

const DjTree *
dj_lower_array_test(DjLowering *lowering, const ScalarArrayOpExpr *test)
{
	const DjFunction *function =
		dj_find_function(test->opfuncid, test->inputcollid);
	int limit = !OidIsValid(test->hashfuncid) ? MAX_COMPARISONS
				: function != NULL			  ? MAX_HASHED_COMPARISONS
											  : 0;
	const DjTree *operand = dj_lower_part(lowering, linitial(test->args));
	const Node *node = skip_relabels(lsecond(test->args));
	const DjTree *list = NULL;
	const DjTree *search;
	ArrayType *array = NULL;
	List *items = NIL;
	bool is_plain = true;
	int count;
	ListCell *cell;

	if (dj_why_refused(operand) != NULL)
		return operand;

	if (IsA(node, ArrayExpr) && !((const ArrayExpr *) node)->multidims &&
		dj_type_of(node).kind != DJ_NO_TYPE)
	{
		items = dj_lower_parts(lowering, ((const ArrayExpr *) node)->elements);
		list = gather_items(lowering, items,
							((const ArrayExpr *) node)->element_typeid);
		foreach (cell, items)
			is_plain &= can_be_skipped(lfirst(cell));
	}
	else if (!dj_is_known(list = dj_lower_part(lowering, node)))
		return is_search(test, function)
				   ? dj_search_array(lowering, function, operand, list,
									 exprType(lsecond(test->args)))
				   : NULL;
	if (!is_plain)
		return NULL;

	if (list != NULL)
		array = DatumGetArrayTypeP(list->value);
	count = array ? ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))
				  : list_length(items);
	if (is_search(test, function) && list != NULL &&
		(search = lower_search(lowering, function, operand, list, count)) !=
			NULL)
		return search;
	if (count > limit)
		return NULL;
	return lower_comparisons(lowering, test, operand,
							 array ? split_array(lowering, array) : items);
}
