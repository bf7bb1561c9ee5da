/*
 * operators.c
 *		Emitters for functions that are a single operator.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "lower/functions.h"

/* An operand in the type that the function computes in. */
const DjTree *
dj_convert_operand(DjLowering *lowering, const DjFunction *function,
				   const DjTree *operand)
{
	if (function->flags & DJ_PADDED)
		return dj_trimmed(lowering, operand);
	if (function->type == DJ_NO_TYPE || operand->type.kind == function->type)
		return operand;
	return dj_apply(lowering, DJ_OP_Cast, function->type, operand);
}

/* With DJ_NO_TYPE, the operands are taken as they are. */
const DjTree *
dj_emit_operator(DjLowering *lowering, const DjFunction *function,
				 const DjTree *call)
{
	List *operands = NIL;
	ListCell *cell;

	foreach (cell, call->operands)
		operands = dj_append(
			operands, dj_convert_operand(lowering, function, lfirst(cell)));
	return dj_operator(lowering, function->op, call->type, operands);
}

const DjTree *
dj_emit_cast(DjLowering *lowering, const DjFunction *function,
			 const DjTree *call)
{
	return dj_convert_operand(lowering, function, dj_operand(call, 0));
}

/*
 * A short constant is passed as an integer.  That spares unpacking it, and
 * gives the generator a scale and a bound to choose narrow types by.
 */
static const DjTree *
scale_if_constant(DjLowering *lowering, const DjTree *operand)
{
	char *digits;
	char *point;
	int scale = 0;
	int64 mantissa;
	const DjTree *integer;

	if (!dj_is_known(operand))
		return operand;
	digits = DatumGetCString(DirectFunctionCall1(numeric_out, operand->value));
	if (strlen(digits) > 18 || digits[strspn(digits, "-.0123456789")] != '\0')
		return operand;
	if ((point = strchr(digits, '.')) != NULL)
	{
		scale = (int) strlen(point + 1);
		memmove(point, point + 1, scale + 1);
	}
	mantissa = strtoll(digits, NULL, 10);
	integer = dj_constant(
		lowering, (DjType) {mantissa == (int32) mantissa ? DJ_INT4 : DJ_INT8},
		Int64GetDatum(mantissa));
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_Scaled,
									   .type = {DJ_NUMERIC},
									   .number = scale,
									   .operands = dj_append(NIL, integer)});
}

const DjTree *
dj_emit_decimal(DjLowering *lowering, const DjFunction *function,
				const DjTree *call)
{
	List *operands = NIL;
	ListCell *cell;

	foreach (cell, call->operands)
		operands =
			dj_append(operands, scale_if_constant(lowering, lfirst(cell)));
	return dj_operator(lowering, function->op, call->type, operands);
}
