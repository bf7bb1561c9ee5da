/*
 * operators.c
 *		Emitters for functions that are a single operator.
 */
#include "postgres.h"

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
