/*
 * expressions.c
 *		A plan node's expressions, in the user's SQL.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "inspect/expressions.h"
#include "lower/functions.h"
#include "server/compat.h"

static List *
conditions_of(const Plan *plan)
{
	if (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		return list_concat_copy(((const Join *) plan)->joinqual, plan->qual);
	return plan->qual;
}

/* Hash keys, and the outputs that are more than a copy. */
static List *
computations_of(const Plan *plan)
{
	List *all = IsA(plan, HashJoin) ? ((const HashJoin *) plan)->hashkeys
				: IsA(plan, Hash)	? ((const Hash *) plan)->hashkeys
									: NIL;
	List *computed = NIL;
	ListCell *cell;

	foreach (cell, list_concat_copy(all, plan->targetlist))
	{
		Node *expr = lfirst(cell);

		if (IsA(expr, TargetEntry))
			expr = (Node *) ((TargetEntry *) expr)->expr;
		if (!IsA(expr, Var) && !IsA(expr, Const))
			computed = lappend(computed, expr);
	}
	return computed;
}

static bool
varies_by_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) ||
		IsA(node, CaseTestExpr) ||
		(IsA(node, FuncExpr) &&
		 func_volatile(((FuncExpr *) node)->funcid) == 'v'))
		return true;
	return expression_tree_walker(node, DJ_WALKER(varies_by_row), context);
}

static Oid
function_of(const Node *node)
{
	if (IsA(node, FuncExpr))
		return ((const FuncExpr *) node)->funcid;
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		return ((const OpExpr *) node)->opfuncid;
	if (IsA(node, ScalarArrayOpExpr))
		return ((const ScalarArrayOpExpr *) node)->opfuncid;
	if (IsA(node, Aggref) &&
		((const Aggref *) node)->aggfnoid >= FirstGenbkiObjectId)
		return ((const Aggref *) node)->aggfnoid;
	return InvalidOid;
}

static bool
add_calls(Node *node, void *context)
{
	List **names = context;
	Oid function;
	char *name;

	if (node == NULL)
		return false;
	function = function_of(node);

	/* Kernels compute a built-in function of constants only once. */
	if (OidIsValid(function) &&
		dj_find_function(function, exprInputCollation(node)) == NULL &&
		(function >= FirstGenbkiObjectId || varies_by_row(node, NULL)) &&
		(name = get_func_name(function)) != NULL)
		*names = list_append_unique(*names, makeString(name));
	return expression_tree_walker(node, DJ_WALKER(add_calls), context);
}

List *
dj_called_functions(const Plan *plan)
{
	List *names = NIL;

	add_calls((Node *) conditions_of(plan), (void *) &names);
	add_calls((Node *) computations_of(plan), (void *) &names);
	return names;
}

List *
dj_deparse_context(PlannedStmt *statement)
{
	return deparse_context_for_plan_tree(
		statement, select_rtable_names_for_explain(statement->rtable, NULL));
}

static bool
names_function(const char *reason, Oid function)
{
	char *phrase = psprintf("call of %s", get_func_name(function));
	const char *found = strstr(reason, phrase);

	return found != NULL && strchr(", ", found[strlen(phrase)]) != NULL;
}

static bool
has_culprit(Node *node, void *context)
{
	const char *reason = context;
	Oid function;

	if (node == NULL)
		return false;
	if ((IsA(node, SubPlan) && strstr(reason, "subquery")) ||
		(IsA(node, GroupingFunc) && strstr(reason, "GROUPING")) ||
		(IsA(node, WindowFunc) && strstr(reason, "window")) ||
		(IsA(node, CoerceViaIO) && strstr(reason, "cast through")) ||
		(OidIsValid(function = function_of(node)) &&
		 names_function(reason, function)))
		return true;
	return expression_tree_walker(node, DJ_WALKER(has_culprit), context);
}

/* Those that hold what the reason speaks of, or else all. */
static List *
narrow_down(List *expressions, const char *reason)
{
	List *named = NIL;
	ListCell *cell;

	foreach (cell, expressions)
		if (has_culprit(lfirst(cell), (void *) reason))
			named = lappend(named, lfirst(cell));
	return named != NIL ? named : expressions;
}

char *
dj_blamed_expression(List *context, const DjNodeProfile *node,
					 const DjSiteReport *report)
{
	Plan *plan = node->state->plan;
	bool is_condition = report->kind == DJ_KIND_QUAL ||
						(report->kind == DJ_KIND_SCAN && !IsA(plan, HashJoin));
	List *blamed =
		narrow_down(is_condition ? conditions_of(plan) : computations_of(plan),
					report->reason);

	if (blamed == NIL || report->kind == DJ_KIND_DEFORM ||
		report->kind == DJ_KIND_BTREE)
		return NULL;
	return deparse_expression(
		is_condition ? (Node *) make_ands_explicit(blamed) : (Node *) blamed,
		set_deparse_context_plan(context, plan, node->ancestors),
		innerPlan(plan) != NULL, false);
}
