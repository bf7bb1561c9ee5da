/*
 * expr.c
 *		The plan's expression nodes as trees.
 *
 * Operands are in the order in which the interpreter evaluates them, and a
 * kernel keeps to that order for whatever could fail or be noticed.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "lower/borrow.h"
#include "lower/evaluate.h"
#include "lower/functions.h"
#include "server/compat.h"

/*
 * A node that turns out to need the interpreter has its operands lowered
 * twice. This leaves room for the longest list of parameters.
 */
#define MAX_VISITS 100000

const DjTree *
dj_null(DjLowering *lowering, DjType type)
{
	return dj_operator(lowering, DJ_OP_NULL, type, NIL);
}

static const DjTree *
negate(DjLowering *lowering, const DjTree *tree, bool really)
{
	return really ? dj_apply(lowering, DJ_OP_Not, DJ_BOOL, tree) : tree;
}

/* Stops after one that is refused. */
List *
dj_lower_parts(DjLowering *lowering, List *nodes)
{
	List *trees = NIL;
	ListCell *cell;

	foreach (cell, nodes)
	{
		trees = dj_append(trees, dj_lower_part(lowering, lfirst(cell)));
		if (dj_why_refused(llast(trees)) != NULL)
			break;
	}
	return trees;
}

static const DjTree *
lower_column(DjLowering *lowering, DjSource source, int number,
			 const void *node)
{
	if (number > DJ_MAX_COLUMNS)
		return dj_refusal(lowering, "column %d does not match the plan",
						  number);
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_COLUMN,
									   .source = source,
									   .number = number,
									   .type = dj_type_of(node),
									   .oid = exprType(node)});
}

static const DjTree *
lower_var(DjLowering *lowering, const Var *var)
{
	if (var->varattno <= 0 || dj_is_old_or_new(var))
		return NULL;
	return lower_column(lowering, dj_source_of(var), var->varattno, var);
}

static const DjTree *
lower_relabel(DjLowering *lowering, const RelabelType *relabel, DjType to)
{
	const DjTree *operand = dj_lower_part(lowering, relabel->arg);
	DjType from = operand->type;

	if (dj_why_refused(operand) != NULL ||
		(from.kind == to.kind && from.length == to.length))
		return operand;
	if ((from.kind == DJ_INT4 && to.kind == DJ_OID) ||
		(from.kind == DJ_OID && to.kind == DJ_INT4))
		return dj_apply(lowering, DJ_OP_Cast, to.kind, operand);
	return NULL;
}

static const DjTree *
lower_null_test(DjLowering *lowering, const NullTest *test)
{
	if (test->argisrow)
		return NULL;
	return negate(lowering,
				  dj_apply(lowering, DJ_OP_IS_NULL, DJ_BOOL,
						   dj_lower_part(lowering, test->arg)),
				  test->nulltesttype == IS_NOT_NULL);
}

static const DjTree *
lower_boolean_test(DjLowering *lowering, const BooleanTest *test)
{
	BoolTestType type = test->booltesttype;
	DjOp op = type == IS_UNKNOWN || type == IS_NOT_UNKNOWN ? DJ_OP_IS_NULL
														   : DJ_OP_IS_TRUE;
	const DjTree *operand =
		negate(lowering, dj_lower_part(lowering, test->arg),
			   type == IS_FALSE || type == IS_NOT_FALSE);

	return negate(lowering, dj_apply(lowering, op, DJ_BOOL, operand),
				  type == IS_NOT_TRUE || type == IS_NOT_FALSE ||
					  type == IS_NOT_UNKNOWN);
}

static const DjTree *
lower_case(DjLowering *lowering, const CaseExpr *expr, DjType type)
{
	bool was_in_case = lowering->in_case;
	const DjTree *operand;
	const DjTree *choice;
	List *parts = NIL;
	ListCell *cell;

	if (2 * list_length(expr->args) >= DJ_MAX_OPERATIONS)
		return dj_refusal(lowering, "more than %d operators and operands",
						  DJ_MAX_OPERATIONS);
	foreach (cell, expr->args)
	{
		parts = lappend(parts, lfirst_node(CaseWhen, cell)->expr);
		parts = lappend(parts, lfirst_node(CaseWhen, cell)->result);
	}
	parts = lappend(parts, expr->defresult);

	operand = expr->arg ? dj_lower_part(lowering, expr->arg) : NULL;
	lowering->in_case |= operand != NULL;
	choice =
		dj_operator(lowering, DJ_OP_IF, type, dj_lower_parts(lowering, parts));
	lowering->in_case = was_in_case;
	return operand ? dj_operator(lowering, DJ_OP_WITH, type,
								 dj_trees(operand, choice))
				   : choice;
}

static const DjTree *
lower_null_if(DjLowering *lowering, const NullIfExpr *expr, DjType type)
{
	bool was_in_case = lowering->in_case;
	const DjTree *left = dj_lower_part(lowering, linitial(expr->args));
	const DjTree *it = dj_operator(lowering, DJ_OP_IT, left->type, NIL);
	const DjTree *equal;

	if (dj_why_refused(left) != NULL)
		return left;
	lowering->in_case = false;
	equal =
		dj_function(lowering, expr->opfuncid, expr->inputcollid,
					dj_trees(it, dj_lower_part(lowering, lsecond(expr->args))),
					(DjType) {DJ_BOOL}, expr);
	lowering->in_case = was_in_case;

	/* The interpreter does not compare a NULL, whatever the function says. */
	if ((equal->op == DJ_OP_CALL && !equal->strict) ||
		type.kind != left->type.kind)
		return NULL;
	return dj_operator(
		lowering, DJ_OP_WITH, type,
		dj_trees(
			left,
			dj_operator(lowering, DJ_OP_IF, type,
						dj_trees(equal, dj_null(lowering, left->type), it))));
}

static NullableDatum
compute_distinct(const DjTree *tree, const NullableDatum *operands)
{
	if (operands[0].isnull || operands[1].isnull)
		return (NullableDatum) {
			BoolGetDatum(operands[0].isnull != operands[1].isnull)};
	return (NullableDatum) {
		BoolGetDatum(!DatumGetBool(dj_call_builtin(tree, operands).value))};
}

static const DjTree *
lower_distinct(DjLowering *lowering, const DistinctExpr *expr)
{
	const DjFunction *equality =
		dj_find_function(expr->opfuncid, expr->inputcollid);
	const DjTree *tree = NULL;

	if (equality != NULL && equality->op == DJ_OP_Equal)
	{
		DjFunction distinct = *equality;

		distinct.op = DJ_OP_Distinct;
		tree = dj_inline(
			lowering, &distinct,
			(DjTree) {.type = {DJ_BOOL},
					  .oid = expr->opfuncid,
					  .collation = expr->inputcollid,
					  .compute = compute_distinct,
					  .operands = dj_lower_parts(lowering, expr->args)});
	}
	return tree;
}

/* The function of the tree says whether its first operand beats its second. */
static NullableDatum
compute_extreme(const DjTree *tree, const NullableDatum *operands)
{
	NullableDatum swapped[] = {operands[1], operands[0]};
	NullableDatum wins = dj_call_builtin(tree, swapped);

	return operands[operands[0].isnull ||
					(!wins.isnull && DatumGetBool(wins.value))];
}

static const DjTree *
lower_extreme(DjLowering *lowering, const MinMaxExpr *expr, DjType type)
{
	bool is_greatest = expr->op == IS_GREATEST;
	List *operands = dj_lower_parts(lowering, expr->args);
	const DjTree *result = linitial(operands);
	const DjFunction *order = NULL;
	DjFunction extreme;
	ListCell *cell;

	/* For a user's type, an operator need not agree with the ordering. */
	if (expr->minmaxtype < FirstGenbkiObjectId)
	{
		const TypeCacheEntry *entry = lookup_type_cache(
			expr->minmaxtype, TYPECACHE_GT_OPR | TYPECACHE_LT_OPR);

		order = dj_find_function(
			get_opcode(is_greatest ? entry->gt_opr : entry->lt_opr),
			expr->inputcollid);
	}
	if (order == NULL || (order->flags & DJ_PADDED) ||
		order->emit == dj_emit_compare_intervals)
		return NULL;

	extreme = *order;
	extreme.op = is_greatest ? DJ_OP_Greatest : DJ_OP_Least;
	for_each_from (cell, operands, 1)
		result =
			dj_inline(lowering, &extreme,
					  (DjTree) {.type = type,
								.oid = order->oid,
								.collation = expr->inputcollid,
								.compute = compute_extreme,
								.operands = dj_trees(result, lfirst(cell))});
	return result;
}

/* Returns NULL or a refusal for what the kernel does not compute. */
static const DjTree *
lower_node(DjLowering *lowering, const void *node, DjType type)
{
	switch (nodeTag(node))
	{
		case T_Const:
		{
			const Const *constant = node;

			return constant->constisnull
					   ? dj_null(lowering, type)
					   : dj_constant(lowering, type, constant->constvalue);
		}
		case T_Var:
			return lower_var(lowering, node);
		case T_Param:
			return dj_lower_param(lowering, node);
		case T_Aggref:
			return lower_column(lowering, DJ_SOURCE_AGGREGATES,
								((const Aggref *) node)->aggno + 1, node);
		case T_FuncExpr:
		{
			const FuncExpr *call = node;

			return dj_function(lowering, call->funcid, call->inputcollid,
							   dj_lower_parts(lowering, call->args), type,
							   node);
		}
		case T_OpExpr:
		{
			const OpExpr *call = node;

			return dj_function(lowering, call->opfuncid, call->inputcollid,
							   dj_lower_parts(lowering, call->args), type,
							   node);
		}
		case T_BoolExpr:
		{
			const BoolExpr *expr = node;

			return dj_operator(lowering,
							   expr->boolop == AND_EXPR	 ? DJ_OP_AND
							   : expr->boolop == OR_EXPR ? DJ_OP_OR
														 : DJ_OP_Not,
							   type, dj_lower_parts(lowering, expr->args));
		}
		case T_RelabelType:
			return lower_relabel(lowering, node, type);
		case T_NullTest:
			return lower_null_test(lowering, node);
		case T_BooleanTest:
			return lower_boolean_test(lowering, node);
		case T_CaseExpr:
			return lower_case(lowering, node, type);
		case T_CoalesceExpr:
			return dj_operator(
				lowering, DJ_OP_COALESCE, type,
				dj_lower_parts(lowering, ((const CoalesceExpr *) node)->args));
		case T_NullIfExpr:
			return lower_null_if(lowering, node, type);
		case T_DistinctExpr:
			return lower_distinct(lowering, node);
		case T_MinMaxExpr:
			return lower_extreme(lowering, node, type);
		case T_ScalarArrayOpExpr:
			return dj_lower_array_test(lowering, node);
		case T_SubPlan:
			return dj_join_enabled ? dj_lower_subquery(lowering, node) : NULL;
		case T_SQLValueFunction:
			return dj_lower_clock(lowering, node);
		case T_WindowFunc:
		{
			int index = dj_window_result(lowering, node);

			return index < 0 ? NULL
							 : lower_column(lowering, DJ_SOURCE_AGGREGATES,
											index + 1, node);
		}
		case T_CoerceViaIO:
			return dj_lower_parse(lowering, node);
		case T_CaseTestExpr:
			return lowering->in_case
					   ? dj_operator(lowering, DJ_OP_IT, type, NIL)
					   : dj_refusal(lowering, "the cast of an array's item");
		default:
			return NULL;
	}
}

/* The interpreter is no help with a limit, nor with a value that we bind. */
static bool
is_worth_borrowing(const void *node)
{
	return !IsA(node, BoolExpr) && !IsA(node, CaseExpr) &&
		   !IsA(node, CoalesceExpr) && !IsA(node, CaseTestExpr);
}

const DjTree *
dj_lower_part(DjLowering *lowering, const void *node)
{
	const DjTree *tree;
	const DjTree *borrowed;
	DjType type;

	if (lowering->refusal != NULL)
		return lowering->refusal;

	/* check_stack_depth would fail the query. */
	if (stack_is_too_deep())
	{
		lowering->is_local = true;
		tree = dj_refusal(lowering, "too little stack");
	}
	else if (++lowering->visits > MAX_VISITS)
		tree = dj_refusal(lowering, "more than %d operators and operands",
						  DJ_MAX_OPERATIONS);
	else if ((type = dj_type_of(node)).kind == DJ_NO_TYPE)
		tree = dj_refusal(lowering, "a type that has been dropped");
	else
	{
		tree = lower_node(lowering, node, type);
		if ((tree == NULL || dj_why_refused(tree) != NULL) &&
			lowering->refusal == NULL && is_worth_borrowing(node) &&
			(borrowed = dj_borrow(lowering, node, type)) != NULL)
			tree = borrowed;
	}
	if (tree == NULL)
		tree =
			dj_refusal(lowering, "%s", dj_describe_construct(nodeTag(node)));
	if (dj_why_refused(tree) != NULL)
		lowering->refusal = tree;
	return tree;
}

const DjTree *
dj_lower(DjLowering *lowering, const void *expr)
{
	DjLowering own = {lowering->query, lowering->interpreter};
	DjMemory *memory = dj_plan_memory(own.query);
	DjMemoKey key = {DJ_MEMO_EXPRESSION, sizeof(expr), (void *) &expr};
	const DjTree *tree = dj_recall(memory, key);
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch;

	if (tree != NULL)
		return tree;
	scratch = AllocSetContextCreate(caller, "deformjit lowering",
									ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(scratch);
	tree = dj_lower_part(&own, expr);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	if (!own.is_transient && !own.is_local && dj_plan_owns(own.query, expr))
	{
		key.head = dj_memory_copy(memory, key.head, key.head_length);
		dj_remember(memory, key, (void *) tree);
	}
	return tree;
}

List *
dj_lower_each(DjLowering *lowering, List *exprs)
{
	List *trees = NIL;
	ListCell *cell;

	foreach (cell, exprs)
		trees = dj_append(trees, dj_lower(lowering, lfirst(cell)));
	return trees;
}
