/*
 * text.c
 *		Emitters for functions of strings.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "lower/functions/text.h"
#include "server/collation.h"
#include "server/compat.h"

const DjTree *
dj_text_constant(DjLowering *lowering, const char *bytes, int length)
{
	return dj_constant(
		lowering, (DjType) {DJ_TEXT},
		PointerGetDatum(cstring_to_text_with_len(bytes, length)));
}

const DjTree *
dj_trimmed(DjLowering *lowering, const DjTree *operand)
{
	text *known;

	if (!dj_is_known(operand))
		return dj_apply(lowering, DJ_OP_Trim, DJ_TEXT, operand);
	known = DatumGetTextPP(operand->value);
	return dj_text_constant(
		lowering, VARDATA_ANY(known),
		bpchartruelen(VARDATA_ANY(known), VARSIZE_ANY_EXHDR(known)));
}

const DjTree *
dj_emit_trim_both(DjLowering *lowering, const DjFunction *function,
				  const DjTree *call)
{
	return dj_apply(lowering, function->op, DJ_TEXT,
					dj_trimmed(lowering, dj_operand(call, 0)));
}

const DjTree *
dj_emit_length(DjLowering *lowering, const DjFunction *function,
			   const DjTree *call)
{
	if (!dj_knows_characters())
		return NULL;
	return dj_apply(
		lowering,
		GetDatabaseEncoding() == PG_UTF8 ? function->op : DJ_OP_OctetLength,
		DJ_INT4, dj_convert_operand(lowering, function, dj_operand(call, 0)));
}

/* For a helper whose last operand says whether the text is UTF-8. */
const DjTree *
dj_emit_by_characters(DjLowering *lowering, const DjFunction *function,
					  const DjTree *call)
{
	if (!dj_knows_characters())
		return NULL;
	return dj_operator(
		lowering, function->op, call->type,
		dj_append(list_copy(call->operands), dj_is_utf8(lowering)));
}

const DjTree *
dj_emit_substring(DjLowering *lowering, const DjFunction *function,
				  const DjTree *call)
{
	const DjTree *count;

	if (!dj_knows_characters())
		return NULL;
	count = list_length(call->operands) == 3
				? dj_apply(lowering, DJ_OP_Cast, DJ_INT8, dj_operand(call, 2))
				: dj_constant(lowering, (DjType) {DJ_INT8},
							  Int64GetDatum(PG_INT64_MAX));
	return dj_apply(lowering, function->op, DJ_TEXT, dj_operand(call, 0),
					dj_operand(call, 1), count, dj_is_utf8(lowering));
}

const DjTree *
dj_emit_split(DjLowering *lowering, const DjFunction *function,
			  const DjTree *call)
{
	return dj_knows_characters() ? dj_operator(lowering, function->op,
											   call->type, call->operands)
								 : NULL;
}

const DjTree *
dj_emit_case(DjLowering *lowering, const DjFunction *function,
			 const DjTree *call)
{
	const DJCaseMap *map =
		dj_case_map(call->collation, function->oid == F_UPPER_TEXT);

	return dj_apply(lowering, function->op, DJ_TEXT, dj_operand(call, 0),
					dj_address(lowering, map));
}
