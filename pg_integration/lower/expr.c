/*
 * expr.c
 *		The plan's expression nodes in a description.
 *
 * Operands are written in the order in which the interpreter evaluates them,
 * and a kernel keeps to that order for whatever could fail or be noticed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/functions.h"
#include "server/compat.h"

/* Opens a "with", and returns a node that stands for its value. */
Node *
dj_open_with(DjLowering *lowering, const void *value, const Node **outer_it)
{
	CaseTestExpr *it = makeNode(CaseTestExpr);

	it->typeId = exprType(value);
	it->typeMod = exprTypmod(value);
	dj_open(lowering, "with");
	dj_lower_expr(lowering, value);
	*outer_it = lowering->it;
	lowering->it = (Node *) it;
	return (Node *) it;
}

void
dj_close_with(DjLowering *lowering, const Node *outer_it)
{
	lowering->it = outer_it;
	dj_close(lowering);
}

static void
lower_list(DjLowering *lowering, const char *word, List *operands)
{
	ListCell *cell;

	dj_open(lowering, word);
	foreach (cell, operands)
		dj_lower_expr(lowering, lfirst(cell));
	dj_close(lowering);
	lowering->done.inlined++;
}

/* Applies words such as "not" and "is-true", outermost first. */
static void
lower_nested(DjLowering *lowering, const char *const *words,
			 const Expr *operand)
{
	if (*words == NULL)
	{
		dj_lower_expr(lowering, operand);
		lowering->done.inlined++;
		return;
	}
	dj_open(lowering, *words);
	lower_nested(lowering, words + 1, operand);
	dj_close(lowering);
}

static void
lower_var(DjLowering *lowering, const Var *var)
{
	DjSource source = var->varno == INNER_VAR	? DJ_SOURCE_INNER
					  : var->varno == OUTER_VAR ? DJ_SOURCE_OUTER
												: DJ_SOURCE_SCAN;

	if (var->varattno <= 0 || dj_is_old_or_new(var))
		dj_refuse(lowering, "a system column or a whole row");
	else if (source == DJ_SOURCE_OUTER && lowering->page != NULL)
		dj_lower_expr(lowering,
					  list_nth_node(TargetEntry, lowering->outer_targets,
									var->varattno - 1)
						  ->expr);
	else
		dj_lower_column(lowering, source, var->varattno, var->vartype);
}

static void
lower_relabel(DjLowering *lowering, const RelabelType *relabel)
{
	DjType from = dj_type_of(relabel->arg);
	DjType to = dj_type_of(relabel);

	if (from.kind == to.kind && from.length == to.length)
		dj_lower_expr(lowering, relabel->arg);
	else if (from.kind == DJ_INT4 && to.kind == DJ_OID)
		lower_list(lowering, "cast oid", list_make1(relabel->arg));
	else if (from.kind == DJ_OID && to.kind == DJ_INT4)
		lower_list(lowering, "cast int4", list_make1(relabel->arg));
	else
		dj_refuse(lowering, "a binary cast between unlike types");
}

static void
lower_null_test(DjLowering *lowering, const NullTest *test)
{
	static const char *const words[] = {"not", "is-null", NULL};

	if (test->argisrow)
		dj_refuse(lowering, "a NULL test of a row");
	else
		lower_nested(lowering, words + (test->nulltesttype == IS_NULL),
					 test->arg);
}

static void
lower_boolean_test(DjLowering *lowering, const BooleanTest *test)
{
	static const char *const words[][4] = {
		[IS_TRUE] = {"is-true"},
		[IS_NOT_TRUE] = {"not", "is-true"},
		[IS_FALSE] = {"is-true", "not"},
		[IS_NOT_FALSE] = {"not", "is-true", "not"},
		[IS_UNKNOWN] = {"is-null"},
		[IS_NOT_UNKNOWN] = {"not", "is-null"}};

	lower_nested(lowering, words[test->booltesttype], test->arg);
}

static void
lower_case(DjLowering *lowering, const CaseExpr *expr)
{
	const Node *outer_it = NULL;
	ListCell *cell;

	if (expr->arg != NULL)
	{
		dj_open_with(lowering, expr->arg, &outer_it);
		lowering->it = (const Node *) expr;
	}
	dj_open(lowering, "if");
	foreach (cell, expr->args)
	{
		dj_lower_expr(lowering, lfirst_node(CaseWhen, cell)->expr);
		dj_lower_expr(lowering, lfirst_node(CaseWhen, cell)->result);
	}
	dj_lower_expr(lowering, expr->defresult);
	dj_close(lowering);
	if (expr->arg != NULL)
		dj_close_with(lowering, outer_it);
}

static void
lower_null_if(DjLowering *lowering, const NullIfExpr *expr)
{
	const Node *outer_it;
	Node *it;

	/* The interpreter does not compare a NULL, whatever the function says. */
	if (!SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(expr->opfuncid)) ||
		!func_strict(expr->opfuncid) ||
		dj_type_of(expr).kind != dj_type_of(linitial(expr->args)).kind)
		dj_refuse(lowering, "NULLIF with an unusual operator");
	it = dj_open_with(lowering, linitial(expr->args), &outer_it);
	dj_open(lowering, "if");
	dj_lower_function(lowering, expr->opfuncid, expr->inputcollid,
					  list_make2(it, lsecond(expr->args)), (DjType) {DJ_BOOL},
					  expr);
	dj_lower_null(lowering, dj_type_of(it));
	dj_lower_expr(lowering, it);
	dj_close(lowering);
	dj_close_with(lowering, outer_it);
}

static void
lower_distinct(DjLowering *lowering, const DistinctExpr *expr)
{
	const DjFunction *equality =
		dj_find_function(lowering, expr->opfuncid, expr->inputcollid);

	if (equality != NULL && equality->word != NULL &&
		strcmp(equality->word, "eq") == 0)
	{
		DjFunction distinct = *equality;

		distinct.word = "distinct";
		if (dj_try_to_inline(lowering, &distinct, expr->args))
			return;
	}
	dj_refuse(lowering, "IS DISTINCT FROM with a call of %s",
			  get_func_name(expr->opfuncid));
}

static const char *
describe_unsupported(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_SubPlan:
			return "a subquery";
		case T_CoerceViaIO:
			return "a cast through text";
		case T_CoerceToDomain:
		case T_CoerceToDomainValue:
			return "a domain check";
		case T_ArrayExpr:
		case T_ArrayCoerceExpr:
		case T_SubscriptingRef:
			return "an array or a subscript";
		case T_RowExpr:
		case T_RowCompareExpr:
		case T_FieldSelect:
		case T_FieldStore:
		case T_ConvertRowtypeExpr:
			return "a row value";
		case T_MinMaxExpr:
			return "GREATEST or LEAST";
		case T_WindowFunc:
			return "a window function";
		case T_GroupingFunc:
			return "GROUPING";
		case T_SQLValueFunction:
			return "a function like CURRENT_USER";
		default:
			return "a kind of expression that has no kernel";
	}
}

void
dj_lower_expr(DjLowering *lowering, const void *node)
{
	const Const *known;

	/* check_stack_depth would fail the query. */
	if (stack_is_too_deep())
		dj_refuse(lowering, "too little stack");
	else if (dj_was_dropped(exprType(node)))
		dj_refuse(lowering, "a type that has been dropped");
	if (lowering->refusal != NULL)
		return;

	if ((known = dj_known_value(lowering, node)) != NULL)
	{
		if (known->constisnull)
			dj_lower_null(lowering, dj_type_of(node));
		else
			dj_lower_value(lowering, dj_type_of(node), known->constvalue);
		return;
	}

	switch (nodeTag(node))
	{
		case T_Var:
			lower_var(lowering, node);
			return;
		case T_Param:
			if (((const Param *) node)->paramkind == PARAM_EXEC)
				dj_lower_exec_param(lowering, node);
			else
				dj_refuse(lowering, "a parameter without a value");
			return;
		case T_Aggref:
			dj_lower_column(lowering, DJ_SOURCE_AGGREGATES,
							((const Aggref *) node)->aggno + 1,
							exprType(node));
			return;
		case T_FuncExpr:
		{
			const FuncExpr *call = node;

			dj_lower_function(lowering, call->funcid, call->inputcollid,
							  call->args, dj_type_of(node), node);
			return;
		}
		case T_OpExpr:
		{
			const OpExpr *call = node;

			dj_lower_function(lowering, call->opfuncid, call->inputcollid,
							  call->args, dj_type_of(node), node);
			return;
		}
		case T_BoolExpr:
		{
			const BoolExpr *expr = node;

			lower_list(lowering,
					   expr->boolop == AND_EXPR	 ? "and"
					   : expr->boolop == OR_EXPR ? "or"
												 : "not",
					   expr->args);
			return;
		}
		case T_RelabelType:
			lower_relabel(lowering, node);
			return;
		case T_NullTest:
			lower_null_test(lowering, node);
			return;
		case T_BooleanTest:
			lower_boolean_test(lowering, node);
			return;
		case T_CaseExpr:
			lower_case(lowering, node);
			return;
		case T_CoalesceExpr:
			lower_list(lowering, "coalesce",
					   ((const CoalesceExpr *) node)->args);
			return;
		case T_NullIfExpr:
			lower_null_if(lowering, node);
			return;
		case T_DistinctExpr:
			lower_distinct(lowering, node);
			return;
		case T_ScalarArrayOpExpr:
			dj_lower_array_test(lowering, node);
			return;
		case T_CaseTestExpr:
			if (lowering->it == node ||
				(lowering->it != NULL && IsA(lowering->it, CaseExpr)))
			{
				dj_word(lowering, "it");
				return;
			}
			break;
		default:
			break;
	}
	dj_refuse(lowering, "%s", describe_unsupported(node));
}
