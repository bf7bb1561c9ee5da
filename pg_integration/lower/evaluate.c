/*
 * evaluate.c
 *		Computing a tree with the server's functions, for a kernel's rare
 *		cases.
 *
 * The functions are all built in, so nothing here depends on the catalog or on
 * privileges.
 */
#include "postgres.h"

#include "executor/nodeSubplan.h"
#include "miscadmin.h"

#include "lower/evaluate.h"

typedef struct Walk
{
	const DjRescue *rescue;
	const NullableDatum *arguments;
	ExprContext *econtext;
	NullableDatum it;
	bool within_with;
} Walk;

static const NullableDatum null_value = {0, true};

static NullableDatum evaluate(const Walk *walk, const DjTree *tree);

static NullableDatum
boolean(bool value)
{
	return (NullableDatum) {BoolGetDatum(value)};
}

static bool
is_true(NullableDatum value)
{
	return !value.isnull && DatumGetBool(value.value);
}

NullableDatum
dj_call_builtin(const DjTree *tree, const NullableDatum *operands)
{
	LOCAL_FCINFO(call, FUNC_MAX_ARGS);
	int count = list_length(tree->operands);
	FmgrInfo flinfo;
	Datum result;

	for (int i = 0; i < count; i++)
	{
		if (operands[i].isnull)
			return null_value;
		call->args[i] = operands[i];
	}
	fmgr_info(tree->oid, &flinfo);
	InitFunctionCallInfoData(*call, &flinfo, count, tree->collation, NULL,
							 NULL);
	result = FunctionCallInvoke(call);
	return (NullableDatum) {result, call->isnull};
}

static NullableDatum
evaluate_function(const Walk *walk, const DjTree *tree)
{
	NullableDatum *operands =
		palloc(list_length(tree->operands) * sizeof(NullableDatum));

	for (int i = 0; i < list_length(tree->operands); i++)
		operands[i] = evaluate(walk, dj_operand(tree, i));
	return (tree->compute ? tree->compute : dj_call_builtin)(tree, operands);
}

static NullableDatum
evaluate_logical(const Walk *walk, const DjTree *tree)
{
	bool decisive = tree->op == DJ_OP_OR;
	NullableDatum result = boolean(!decisive);
	ListCell *cell;

	foreach (cell, tree->operands)
	{
		NullableDatum operand = evaluate(walk, lfirst(cell));

		if (operand.isnull)
			result = null_value;
		else if (DatumGetBool(operand.value) == decisive)
			return operand;
	}
	return result;
}

static NullableDatum
evaluate_choice(const Walk *walk, const DjTree *tree)
{
	int last = list_length(tree->operands) - 1;

	for (int i = 0; i < last; i += tree->op == DJ_OP_IF ? 2 : 1)
	{
		NullableDatum first = evaluate(walk, dj_operand(tree, i));

		if (tree->op == DJ_OP_IF && is_true(first))
			return evaluate(walk, dj_operand(tree, i + 1));
		if (tree->op == DJ_OP_COALESCE && !first.isnull)
			return first;
	}
	return evaluate(walk, dj_operand(tree, last));
}

static NullableDatum
evaluate(const Walk *walk, const DjTree *tree)
{
	ListCell *cell;

	foreach (cell, walk->rescue->given)
		if (dj_is_given(tree, lfirst(cell), walk->within_with))
			return walk->arguments[list_nth_int(walk->rescue->positions,
												foreach_current_index(cell))];

	switch (tree->op)
	{
		case DJ_OP_CONSTANT:
			return (NullableDatum) {tree->value};
		case DJ_OP_NULL:
			return null_value;
		case DJ_OP_TRUE:
		case DJ_OP_FALSE:
			return boolean(tree->op == DJ_OP_TRUE);
		case DJ_OP_PARAMETER:
		{
			const ParamExecData *parameter =
				&walk->econtext->ecxt_param_exec_vals[tree->number];

			if (parameter->execPlan != NULL)
				ExecSetParamPlan(parameter->execPlan, walk->econtext);
			return (NullableDatum) {parameter->value, parameter->isnull};
		}
		case DJ_OP_IT:
			return walk->it;
		case DJ_OP_WITH:
		{
			Walk inner = *walk;

			inner.it = evaluate(walk, dj_operand(tree, 0));
			inner.within_with = true;
			return evaluate(&inner, dj_operand(tree, 1));
		}
		case DJ_OP_AND:
		case DJ_OP_OR:
			return evaluate_logical(walk, tree);
		case DJ_OP_IF:
		case DJ_OP_COALESCE:
			return evaluate_choice(walk, tree);
		case DJ_OP_IS_NULL:
			return boolean(evaluate(walk, dj_operand(tree, 0)).isnull);
		case DJ_OP_IS_TRUE:
			return boolean(is_true(evaluate(walk, dj_operand(tree, 0))));
		case DJ_OP_Not:
		{
			NullableDatum operand = evaluate(walk, dj_operand(tree, 0));

			return operand.isnull ? operand : boolean(!is_true(operand));
		}
		case DJ_OP_INLINE:
		case DJ_OP_ONCE:
			return evaluate_function(walk, tree);
		default:
			elog(ERROR, "deformjit cannot rescue an expression of kind %d",
				 (int) tree->op);
	}
}

NullableDatum
dj_evaluate(const DjRescue *rescue, const NullableDatum *arguments,
			ExprContext *econtext)
{
	Walk walk = {rescue, arguments, econtext,
				 rescue->it < 0 ? null_value : arguments[rescue->it]};

	return evaluate(&walk, rescue->body);
}
