/*
 * calls.c
 *		Functions in a tree: inline if possible, or else through fmgr.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/functions.h"
#include "server/compat.h"
#include "server/functions.h"

/*
 * A user's function can be replaced or dropped while a query runs, and the
 * interpreter goes on with what it has cached.  So the kernel shares that.
 */
FmgrInfo *
dj_interpreters_call(ExprState *interpreter, const DjTree *call)
{
	FmgrInfo *flinfo = NULL;

	for (int step = 0, seen = 0; seen < call->site; seen++)
		flinfo = dj_next_call(interpreter, call->oid, &step);
	return flinfo;
}

/* As in the server, the callee may take over an expanded value of another. */
static List *
hand_on_results(DjLowering *lowering, List *operands, const FuncExpr *callee)
{
	List *result = NIL;
	ListCell *operand;
	ListCell *argument;

	forboth (operand, operands, argument, callee->args)
	{
		const DjTree *tree = lfirst(operand);
		const FuncExpr *source = lfirst(argument);

		if (IsA(source, FuncExpr) && tree->op == DJ_OP_CALL &&
			tree->site > 0 && tree->oid == source->funcid)
			tree = dj_tree(lowering, (DjTree) {.op = DJ_OP_CALL,
											   .type = tree->type,
											   .number = -tree->number,
											   .site = tree->site,
											   .oid = tree->oid,
											   .collation = tree->collation,
											   .signature = tree->signature,
											   .operands = tree->operands,
											   .strict = tree->strict,
											   .flags = DJ_TREE_USER_CODE});
		result = dj_append(result, tree);
	}
	return result;
}

static const DjTree *
call_like_interpreter(DjLowering *lowering, DjTree call, const void *expr)
{
	FmgrInfo *flinfo;
	int step = 0;

	lowering->is_local = true;
	do
	{
		flinfo = dj_next_call(lowering->interpreter, call.oid, &step);
		call.site++;
	} while (flinfo != NULL && flinfo->fn_expr != expr);

	if (!SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(call.oid)))
		return dj_refusal(lowering, "a function that has been dropped");
	if (flinfo == NULL)
		return dj_refusal(
			lowering,
			lowering->interpreter
				? "a call of %s in an unusual place"
				: "a call of %s, which cannot run ahead of its row",
			get_func_name(call.oid));

	if (expr != NULL && IsA(expr, FuncExpr))
		call.operands = hand_on_results(lowering, call.operands, expr);

	/* The function may have been replaced since another run of the plan. */
	call.strict = flinfo->fn_strict;
	call.signature =
		dj_operator(lowering, call.strict ? DJ_OP_TRUE : DJ_OP_FALSE,
					(DjType) {DJ_BOOL}, NIL);
	call.flags = DJ_TREE_USER_CODE;
	return dj_tree(lowering, call);
}

/*
 * Built-in functions that are immutable may still raise notices, or call a
 * user's, on rows, text search or names in the catalog.  On these none does.
 */
bool
dj_is_quiet_type(Oid type)
{
	/* clang-format off */
	static const Oid quiet[] = {
		BOOLOID, CHAROID, INT2OID, INT4OID, INT8OID, FLOAT4OID, FLOAT8OID,
		NUMERICOID, MONEYOID, TEXTOID, VARCHAROID, BPCHAROID, NAMEOID, BYTEAOID,
		DATEOID, TIMEOID, TIMETZOID, TIMESTAMPOID, TIMESTAMPTZOID, INTERVALOID,
		JSONOID, JSONBOID, JSONPATHOID, UUIDOID, INETOID, CIDROID, POINTOID,
		BITOID, VARBITOID};
	/* clang-format on */
	Oid element = get_element_type(type);

	for (size_t i = 0; i < lengthof(quiet); i++)
		if (quiet[i] == type || quiet[i] == element)
			return true;
	return false;
}

/* Trees forget types that are stored alike, but a function can ask. */
static void
note_types(DjLowering *lowering, DjTree *call)
{
	FmgrInfo flinfo = {.fn_expr = call->expr};
	int count = list_length(call->operands);
	Oid types[FUNC_MAX_ARGS + 2] = {get_fn_expr_variadic(&flinfo),
									get_fn_expr_rettype(&flinfo)};

	for (int i = 0; i < count; i++)
		types[i + 2] = get_fn_expr_argtype(&flinfo, i);
	for (int i = 1; i < count + 2; i++)
		if (!dj_is_quiet_type(types[i]))
			call->flags |= DJ_TREE_MUST_RUN;
	call->signature = dj_constant(
		lowering, (DjType) {DJ_FIXED, (int16) ((count + 2) * sizeof(Oid))},
		PointerGetDatum(types));
}

/* Returns NULL if "function" is NULL or declines. */
const DjTree *
dj_inline(DjLowering *lowering, const DjFunction *function, DjTree call)
{
	const DjTree *found;

	call.op = DJ_OP_INLINE;
	if ((found = dj_find_tree(lowering, call)) != NULL || function == NULL)
		return found;
	call.inlined = function->emit(lowering, function, &call);
	return call.inlined ? dj_tree(lowering, call) : NULL;
}

/* The interpreter's own set-up has checked the privilege to call it. */
const DjTree *
dj_function(DjLowering *lowering, Oid oid, Oid collation, List *operands,
			DjType result, const void *expr)
{
	DjTree call = {.op = DJ_OP_CALL,
				   .type = result,
				   .oid = oid,
				   .collation = collation,
				   .operands = operands};
	const FmgrBuiltin *builtin = dj_builtin(oid);
	const DjTree *tree;

	if ((tree = dj_once(lowering, call)) != NULL ||
		(tree = dj_inline(lowering, dj_find_function(oid, collation), call)) !=
			NULL)
		return tree;

	/* Two calls are never the same tree, for each may have to be made. */
	call.number = ++lowering->calls;
	if (builtin == NULL)
		return call_like_interpreter(lowering, call, expr);
	if (builtin->retset)
		return dj_refusal(lowering, "the set-returning function %s",
						  get_func_name(oid));
	call.strict = builtin->strict;
	call.expr = (Node *) expr;
	note_types(lowering, &call);
	if (func_volatile(oid) != PROVOLATILE_IMMUTABLE)
		call.flags |= DJ_TREE_USER_CODE;
	return dj_tree(lowering, call);
}
