/*
 * text_casts.c
 *		Casts from text to numbers and bool.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "lower/functions/text.h"

typedef struct Parser
{
	Oid type;
	DjFunction input;
	DjOp of_jsonb;
} Parser;

static DjEmitter emit_parse;

static const Parser parsers[] = {
	{BOOLOID, {F_BOOLIN, emit_parse, DJ_OP_ParseBool}, DJ_OP_JsonbBool},
	{INT2OID, {F_INT2IN, emit_parse, DJ_OP_ParseInteger}, DJ_OP_JsonbInteger},
	{INT4OID, {F_INT4IN, emit_parse, DJ_OP_ParseInteger}, DJ_OP_JsonbInteger},
	{INT8OID, {F_INT8IN, emit_parse, DJ_OP_ParseInteger}, DJ_OP_JsonbInteger},
	{FLOAT4OID, {F_FLOAT4IN, emit_parse, DJ_OP_ParseFloat}, DJ_OP_JsonbFloat},
	{FLOAT8OID, {F_FLOAT8IN, emit_parse, DJ_OP_ParseFloat}, DJ_OP_JsonbFloat},
	{NUMERICOID,
	 {F_NUMERIC_IN, emit_parse, DJ_OP_ParseDecimal},
	 DJ_OP_JsonbDecimal}};

/* Helpers give the widest type of a family, and a float's is told which. */
const DjTree *
dj_convert_with(DjLowering *lowering, DjOp helper, DjTypeKind to,
				List *operands)
{
	DjTypeKind given = to == DJ_INT2 || to == DJ_INT4 ? DJ_INT8
					   : to == DJ_FLOAT4			  ? DJ_FLOAT8
													  : to;
	const DjTree *tree;

	if (given == DJ_FLOAT8)
		operands = dj_append(operands, dj_flag(lowering, to == DJ_FLOAT4));
	tree = dj_operator(lowering, helper, (DjType) {given}, operands);
	return given == to ? tree : dj_apply(lowering, DJ_OP_Cast, to, tree);
}

static const DjTree *
emit_parse(DjLowering *lowering, const DjFunction *function,
		   const DjTree *call)
{
	const Parser *parser = parsers;
	const DjTree *operand = dj_operand(call, 0);
	const DjTree *fused;

	while (&parser->input != function)
		parser++;
	fused = dj_parse_jsonb_text(lowering, parser->of_jsonb, call->type.kind,
								operand);
	return fused ? fused
				 : dj_convert_with(lowering, function->op, call->type.kind,
								   dj_trees(operand));
}

/* Of these input functions, none uses its second argument. */
static NullableDatum
compute_parse(const DjTree *tree, const NullableDatum *operands)
{
	if (operands[0].isnull)
		return operands[0];
	return (NullableDatum) {OidInputFunctionCall(
		tree->oid, TextDatumGetCString(operands[0].value), InvalidOid, -1)};
}

static const Parser *
find_parser(const CoerceViaIO *cast)
{
	Oid from = exprType((const Node *) cast->arg);

	if (from != TEXTOID && from != VARCHAROID && from != BPCHAROID)
		return NULL;
	for (size_t i = 0; i < lengthof(parsers); i++)
		if (parsers[i].type == cast->resulttype)
			return &parsers[i];
	return NULL;
}

/* Returns NULL, having lowered nothing, for any other cast through text. */
const DjTree *
dj_lower_parse(DjLowering *lowering, const CoerceViaIO *cast)
{
	const Parser *parser = find_parser(cast);

	if (parser == NULL)
		return NULL;
	return dj_inline(
		lowering, &parser->input,
		(DjTree) {.type = dj_type(parser->type, -1),
				  .oid = parser->input.oid,
				  .compute = compute_parse,
				  .operands = dj_trees(dj_lower_part(lowering, cast->arg))});
}
