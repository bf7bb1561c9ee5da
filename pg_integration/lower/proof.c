/*
 * proof.c
 *		What can be proved of a plan's expressions.
 *
 * A value has one form if equal values are the same bytes, so that it does not
 * matter which of them is kept.  "plan" is the node whose expression it is.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/proof.h"
#include "server/compat.h"

/* Fewer than would overflow a numeric, on either side of the point. */
#define MAX_DIGITS 16000
#define INTEGER_DIGITS 20

static bool
is_deterministic(Oid collation)
{
	return SearchSysCacheExists1(COLLOID, ObjectIdGetDatum(collation)) &&
		   get_collation_isdeterministic(collation);
}

/* "equality" is a function. */
bool
dj_equality_is_bytewise(Oid equality, Oid collation)
{
	switch (equality)
	{
		case F_BOOLEQ:
		case F_CHAREQ:
		case F_INT2EQ:
		case F_INT4EQ:
		case F_INT8EQ:
		case F_OIDEQ:
		case F_ENUM_EQ:
		case F_CASH_EQ:
		case F_DATE_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
		case F_UUID_EQ:
		case F_BYTEAEQ:
		case F_TIDEQ:
			return true;
		case F_TEXTEQ:
			return is_deterministic(collation);
		default:
			return false;
	}
}

/* Follows a column down to the expression that makes it, as far as is sure. */
static const Node *
find_origin(const Plan **plan, const Node *expr)
{
	for (;;)
	{
		const Var *var = (const Var *) expr;
		const Plan *child;

		if (IsA(expr, RelabelType))
		{
			expr = (const Node *) ((const RelabelType *) expr)->arg;
			continue;
		}
		if (!IsA(expr, Var) || var->varattno <= 0)
			return expr;
		child = var->varno == OUTER_VAR	  ? outerPlan(*plan)
				: var->varno == INNER_VAR ? innerPlan(*plan)
										  : NULL;
		if (child == NULL || IsA(*plan, RecursiveUnion) || IsA(*plan, SetOp))
			return expr;
		*plan = child;
		expr =
			(const Node *) get_tle_by_resno(child->targetlist, var->varattno)
				->expr;
	}
}

typedef bool (*Property)(const Plan *plan, const Node *expr, void *context);

/* Whether it holds wherever the value may come from. */
static bool
holds_at_origin(const Plan *plan, const Node *expr, Property property,
				void *context)
{
	ListCell *cell;

	if (stack_is_too_deep())
		return false;
	expr = find_origin(&plan, expr);
	if (!IsA(expr, Var) || !IsA(plan, Append))
		return property(plan, expr, context);
	foreach (cell, ((const Append *) plan)->appendplans)
	{
		const Plan *child = lfirst(cell);
		const TargetEntry *target = get_tle_by_resno(
			child->targetlist, ((const Var *) expr)->varattno);

		if (!holds_at_origin(child, (const Node *) target->expr, property,
							 context))
			return false;
	}
	return true;
}

static Oid
function_of(const Node *expr, List **operands)
{
	if (IsA(expr, FuncExpr))
	{
		*operands = ((const FuncExpr *) expr)->args;
		return ((const FuncExpr *) expr)->funcid;
	}
	if (IsA(expr, OpExpr) || IsA(expr, DistinctExpr) || IsA(expr, NullIfExpr))
	{
		*operands = ((const OpExpr *) expr)->args;
		return ((const OpExpr *) expr)->opfuncid;
	}
	if (IsA(expr, ScalarArrayOpExpr))
	{
		*operands = ((const ScalarArrayOpExpr *) expr)->args;
		return ((const ScalarArrayOpExpr *) expr)->opfuncid;
	}
	*operands = NIL;
	return InvalidOid;
}

/* Only a table and a cast enforce a modifier, and a varchar's pads nothing. */
static bool
has_enforced_typmod(const Plan *plan, const Node *expr)
{
	List *operands;
	Oid function = function_of(expr, &operands);

	return exprTypmod(expr) >= 0 &&
		   (exprType(expr) == NUMERICOID || exprType(expr) == BPCHAROID) &&
		   (function == F_NUMERIC_NUMERIC_INT4 ||
			function == F_BPCHAR_BPCHAR_INT4_BOOL ||
			(IsA(expr, Var) &&
			 (IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
			  IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan))));
}

static bool
is_integer_cast(Oid function)
{
	return function == F_NUMERIC_INT2 || function == F_NUMERIC_INT4 ||
		   function == F_NUMERIC_INT8 || function == F_FLOAT8_INT2 ||
		   function == F_FLOAT8_INT4 || function == F_FLOAT8_INT8;
}

/* Only the Julian day comes from a division. */
static bool
is_field_of_one_scale(const Node *field)
{
	const Const *name = (const Const *) field;

	return IsA(field, Const) && !name->constisnull &&
		   strpbrk(TextDatumGetCString(name->constvalue), "jJ") == NULL;
}

/* Notes in "first" how the form is fixed: all origins must agree on that. */
static bool
is_fixed_form(const Plan *plan, const Node *expr, void *first)
{
	List *operands;
	Oid function = function_of(expr, &operands);
	const Node **model = first;
	List *model_operands;

	if (*model == NULL)
		*model = expr;
	if (has_enforced_typmod(plan, expr))
		return exprTypmod(*model) == exprTypmod(expr);
	if (IsA(expr, Const))
		return equal(*model, expr);
	if (!OidIsValid(function) ||
		function != function_of(*model, &model_operands))
		return false;

	switch (function)
	{
		case F_FLOOR_NUMERIC:
		case F_CEIL_NUMERIC:
		case F_CEILING_NUMERIC:
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MUL:
			break;
		case F_ROUND_NUMERIC_INT4:
		case F_TRUNC_NUMERIC_INT4:
			return IsA(lsecond(operands), Const) &&
				   equal(lsecond(operands), lsecond(model_operands));
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			return is_field_of_one_scale(linitial(operands)) &&
				   equal(linitial(operands), linitial(model_operands));
		default:
			return is_integer_cast(function);
	}
	if (list_length(operands) == 1)
		return true;

	/* The scale of a sum or a product follows from those of its operands. */
	for (int i = 0; i < 2; i++)
	{
		const Node *inner =
			*model == expr ? NULL : list_nth(model_operands, i);

		if (!holds_at_origin(plan, list_nth(operands, i), is_fixed_form,
							 &inner))
			return false;
	}
	return true;
}

bool
dj_has_one_form(const Plan *plan, const void *expr)
{
	Oid type = exprType(expr);
	const Node *model = NULL;

	if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(type)))
		return false;
	switch (type = getBaseType(type))
	{
		case BOOLOID:
		case CHAROID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
		case MONEYOID:
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case UUIDOID:
		case BYTEAOID:
			return true;
		case TEXTOID:
		case VARCHAROID:
			return is_deterministic(exprCollation(expr));
		case BPCHAROID:
			return is_deterministic(exprCollation(expr)) &&
				   holds_at_origin(plan, expr, is_fixed_form, &model);
		case NUMERICOID:
			return holds_at_origin(plan, expr, is_fixed_form, &model);
		case FLOAT8OID:
			/* Zero has a sign, unless it was an integer. */
			return is_integer_cast(function_of(expr, &(List *) {NIL}));
		default:
			return type_is_enum(type);
	}
}

/* For an output of "plan", from 1. */
bool
dj_column_has_one_form(const Plan *plan, AttrNumber column)
{
	return dj_has_one_form(plan,
						   get_tle_by_resno(plan->targetlist, column)->expr);
}

/* Adds to "*digits" a bound on those of a numeric. */
static bool
is_bounded(const Plan *plan, const Node *expr, void *digits)
{
	List *operands;
	Oid function = function_of(expr, &operands);
	int *total = digits;
	ListCell *cell;

	if (IsA(expr, Const))
	{
		const Const *value = (const Const *) expr;

		if (!value->constisnull)
			*total += (int) strlen(DatumGetCString(
				DirectFunctionCall1(numeric_out, value->constvalue)));
		return true;
	}
	if (has_enforced_typmod(plan, expr) || is_integer_cast(function))
	{
		int32 typmod = exprTypmod(expr);

		/* The precision, and the scale with the bias of a negative one. */
		*total += typmod < 0 ? INTEGER_DIGITS
							 : (typmod >> 16) + ((typmod - VARHDRSZ) & 0x7FF);
		return true;
	}
	if (IsA(expr, CoalesceExpr))
		operands = ((const CoalesceExpr *) expr)->args;
	else if (function != F_NUMERIC_ADD && function != F_NUMERIC_SUB &&
			 function != F_NUMERIC_MUL && function != F_NUMERIC_UMINUS)
		return false;
	foreach (cell, operands)
		if (!holds_at_origin(plan, lfirst(cell), is_bounded, digits))
			return false;
	return true;
}

typedef struct Evaluation
{
	const Plan *plan;
	bool is_repeated; /* so any InitPlan that it needs has run */
} Evaluation;

static bool
is_changed_by_locks(const Node *expr)
{
	AttrNumber column = IsA(expr, Var) ? ((const Var *) expr)->varattno : 0;

	return column < 0 && column != SelfItemPointerAttributeNumber &&
		   column != TableOidAttributeNumber;
}

static bool
may_fail(Node *expr, void *context)
{
	const Evaluation *evaluation = context;
	List *operands;
	Oid function;
	int digits = 0;

	if (expr == NULL)
		return false;
	if (stack_is_too_deep())
		return true;
	function = function_of(expr, &operands);
	switch (function)
	{
		case InvalidOid:
			if (evaluation->is_repeated && is_changed_by_locks(expr))
				return true;
			if (!IsA(expr, Var) && !IsA(expr, Const) && !IsA(expr, List) &&
				!IsA(expr, TargetEntry) && !IsA(expr, BoolExpr) &&
				!IsA(expr, NullTest) && !IsA(expr, BooleanTest) &&
				!IsA(expr, CaseExpr) && !IsA(expr, CaseTestExpr) &&
				!IsA(expr, CoalesceExpr) && !IsA(expr, RelabelType) &&
				!(IsA(expr, Param) &&
				  (evaluation->is_repeated ||
				   ((const Param *) expr)->paramkind == PARAM_EXTERN)))
				return true;
			break;
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MUL:
			if (!is_bounded(evaluation->plan, expr, &digits) ||
				digits > MAX_DIGITS)
				return true;
			break;
		case F_NUMERIC_EQ:
		case F_NUMERIC_NE:
		case F_NUMERIC_LT:
		case F_NUMERIC_LE:
		case F_NUMERIC_GT:
		case F_NUMERIC_GE:
		case F_NUMERIC_UMINUS:
		case F_ENUM_EQ:
		case F_ENUM_NE:
			break;
		default:
			/* Such a function tells nothing by an error or a notice. */
			if (function >= FirstGenbkiObjectId ||
				!(is_integer_cast(function) || get_func_leakproof(function)) ||
				func_volatile(function) != PROVOLATILE_IMMUTABLE)
				return true;
	}
	return expression_tree_walker(expr, DJ_WALKER(may_fail), context);
}

/* Whether it can be evaluated at any time, or never, with nobody the wiser. */
bool
dj_never_fails(const Plan *plan, const void *expr)
{
	return !may_fail((Node *) expr, &(Evaluation) {plan, false});
}

/* The same, once it has been evaluated for the same row and parameters. */
bool
dj_repeats_unseen(const Plan *plan, const void *expr)
{
	return !may_fail((Node *) expr, &(Evaluation) {plan, true});
}
