/*
 * numbers.c
 *		Emitters for functions of numerics, and for rounding floats.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "lower/functions.h"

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

/* Two stored numerics are compared as they are, without unpacking either. */
const DjTree *
dj_emit_compare_numerics(DjLowering *lowering, const DjFunction *function,
						 const DjTree *call)
{
	ListCell *cell;

	foreach (cell, call->operands)
	{
		const DjTree *operand = lfirst(cell);

		if (operand->op == DJ_OP_INLINE && OidIsValid(operand->oid))
			return dj_emit_decimal(lowering, function, call);
	}
	return dj_emit_operator(lowering, function, call);
}

static const DjTree *
rounded(DjLowering *lowering, const DjTree *number, DJWord way, int scale)
{
	const DjTree *quotient = dj_inlined_as(number, DJ_OP_Divide);

	if (quotient != NULL)
		return dj_qualified(lowering, DJ_OP_RoundQuotient, DJ_NUMERIC, way,
							scale, dj_operand(quotient, 0),
							dj_operand(quotient, 1));
	return dj_qualified(lowering, DJ_OP_Round, DJ_NUMERIC, way, scale, number);
}

static const DjTree *
emit_rounding(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call, DJWord way)
{
	const DjTree *number = dj_operand(call, 0);
	int scale = 0;

	if (function->op == DJ_OP_RoundFloat)
		return dj_qualified(lowering, function->op, DJ_FLOAT8, way, 0, number);
	if (list_length(call->operands) == 2)
	{
		scale = DatumGetInt32(dj_operand(call, 1)->value);
		if (!dj_is_known(dj_operand(call, 1)) || scale < 0 ||
			scale > DJ_MAX_SCALE)
			return NULL;
	}
	return rounded(lowering, number, way, scale);
}

const DjTree *
dj_emit_round(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	return emit_rounding(lowering, function, call, DJ_NEAREST);
}

const DjTree *
dj_emit_trunc(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	return emit_rounding(lowering, function, call, DJ_TO_ZERO);
}

const DjTree *
dj_emit_floor(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	return emit_rounding(lowering, function, call, DJ_DOWN);
}

const DjTree *
dj_emit_ceil(DjLowering *lowering, const DjFunction *function,
			 const DjTree *call)
{
	return emit_rounding(lowering, function, call, DJ_UP);
}

const DjTree *
dj_emit_numeric_to_integer(DjLowering *lowering, const DjFunction *function,
						   const DjTree *call)
{
	const DjTree *whole =
		rounded(lowering, dj_operand(call, 0), DJ_NEAREST, 0);

	return dj_convert_operand(
		lowering, function, dj_apply(lowering, function->op, DJ_INT8, whole));
}

/* A cast to numeric(precision, scale), whose typmod is the second operand. */
const DjTree *
dj_emit_numeric_typmod(DjLowering *lowering, const DjFunction *function,
					   const DjTree *call)
{
	int32 typmod = DatumGetInt32(dj_operand(call, 1)->value);
	int scale;

	if (!dj_is_known(dj_operand(call, 1)) || typmod < (int32) VARHDRSZ)
		return NULL;

	/* A negative scale reads as a large one. */
	scale = (typmod - VARHDRSZ) & 0xFFFF;
	if (scale > DJ_MAX_SCALE)
		return NULL;
	return dj_qualified(
		lowering, function->op, DJ_NUMERIC, DJ_NO_WORD,
		Min((typmod - VARHDRSZ) >> 16, DJ_MAX_SCALE),
		rounded(lowering, dj_operand(call, 0), DJ_NEAREST, scale));
}
