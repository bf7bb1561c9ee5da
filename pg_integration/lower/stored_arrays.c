/*
 * stored_arrays.c
 *		"= ANY" and "<> ALL" over an array that is not a constant.
 *
 * A helper reads the array where it lies.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deformjit/Runtime.h"

#include "lower/functions.h"
#include "server/compat.h"

/* The same, for a rare case elsewhere in the expression. */
static NullableDatum
compute_any(const DjTree *tree, const NullableDatum *operands)
{
	const DjFunction *function = (DjFunction *) DatumGetPointer(tree->value);
	DjType type = dj_operand(tree, 0)->type;
	bool is_null = operands[0].isnull;
	ArrayType *array;
	DJResult result;
	DJOutcome outcome;

	if (operands[1].isnull)
		return operands[1];
	array = DatumGetArrayTypeP(operands[1].value);
	if (dj_is_by_value(type.kind))
		outcome = dj_array_has_integer(
			&result, is_null,
			dj_integer_item(operands[0].value,
							function->type == DJ_OID ? DJ_INT4 : type.kind),
			VARDATA(array), VARSIZE_ANY_EXHDR(array), tree->number);
	else
	{
		DJKey item = is_null
						 ? (DJKey) {0}
						 : dj_string_item(operands[0].value, type, function);

		outcome = dj_array_has_string(&result, is_null, item.bytes,
									  item.length, VARDATA(array),
									  VARSIZE_ANY_EXHDR(array), tree->number);
	}
	return (NullableDatum) {
		BoolGetDatum(result.integer == (function->op == DJ_OP_Equal)),
		outcome == DJ_NULL};
}

static bool
is_integer(DjTypeKind kind)
{
	return kind == DJ_INT2 || kind == DJ_INT4 || kind == DJ_INT8;
}

/* As the helpers take it, or 0 if they cannot read such items. */
static int
item_width(const DjFunction *function, Oid type)
{
	DjTypeKind kind = dj_type(type, -1).kind;
	int16 length;
	bool by_value;
	char alignment;

	if (kind != function->type &&
		!(is_integer(kind) && is_integer(function->type)))
		return 0;
	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	if (length > 0)
		return (int) att_align_nominal(length, alignment) == length ? length
																	: 0;
	if (alignment != TYPALIGN_INT)
		return 0;
	return function->flags & DJ_PADDED ? DJ_PADDED_ITEMS : DJ_VARLENA_ITEMS;
}

/* Any value of the type. */
static const DjTree *
placeholder(DjLowering *lowering, DjType type)
{
	return dj_constant(lowering, type,
					   dj_is_by_value(type.kind) ? 0
					   : type.kind == DJ_FIXED
						   ? PointerGetDatum(palloc0(type.length))
						   : CStringGetTextDatum(""));
}

/*
 * A NULL is in nothing that is empty, so the helper has to be called for it
 * too. It is told whether the operand is NULL, its value, and the trees in
 * "rest".
 */
const DjTree *
dj_search_for(DjLowering *lowering, const DjFunction *function,
			  const DjTree *operand, DjOp helper, List *rest)
{
	const DjTree *it = dj_operator(lowering, DJ_OP_IT, operand->type, NIL);
	const DjTree *wanted = dj_convert_operand(
		lowering, function,
		dj_operator(lowering, DJ_OP_COALESCE, it->type,
					dj_trees(it, placeholder(lowering, it->type))));

	if (wanted->type.kind == DJ_OID)
		wanted = dj_apply(lowering, DJ_OP_Cast, DJ_INT4, wanted);
	return dj_apply(
		lowering, DJ_OP_WITH, DJ_BOOL, operand,
		dj_operator(lowering, helper, (DjType) {DJ_BOOL},
					list_concat(dj_trees(dj_apply(lowering, DJ_OP_IS_NULL,
												  DJ_BOOL, it),
										 wanted),
								rest)));
}

static const DjTree *
search(DjLowering *lowering, const DjFunction *function, const DjTree *operand,
	   const DjTree *array, int width)
{
	return dj_search_for(
		lowering, function, operand,
		dj_is_by_value(function->type) ? DJ_OP_ArrayHasInteger
									   : DJ_OP_ArrayHasString,
		dj_trees(array, dj_constant(lowering, (DjType) {DJ_INT4},
									Int32GetDatum(width))));
}

/* For a function that compares bytes.  Returns NULL if it declines. */
const DjTree *
dj_search_array(DjLowering *lowering, const DjFunction *function,
				const DjTree *operand, const DjTree *array, Oid array_type)
{
	DjTree fields = {.op = DJ_OP_INLINE,
					 .type = {DJ_BOOL},
					 .oid = function->oid,
					 .compute = compute_any,
					 .operands = dj_trees(operand, array),
					 .value = PointerGetDatum(function)};

	if (dj_why_refused(array) != NULL)
		return array;
	fields.number = item_width(function, get_base_element_type(array_type));
	if (fields.number == 0 || (array->flags & DJ_TREE_FREE_IT))
		return NULL;
	fields.inlined = search(lowering, function, operand, array, fields.number);
	if (function->op != DJ_OP_Equal)
		fields.inlined =
			dj_apply(lowering, DJ_OP_Not, DJ_BOOL, fields.inlined);
	return dj_tree(lowering, fields);
}
