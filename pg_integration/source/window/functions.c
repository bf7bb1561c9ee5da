/*
 * functions.c
 *		The window functions that we compute.
 *
 * An aggregate is advanced and finished by the server's functions, as often
 * and in the same order as the node would.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "source/window/functions.h"

/* Returns false unless the offset is a constant. */
static bool
init_shift(DjWindowFunction *function, const WindowFunc *call, int direction)
{
	const Const *offset =
		list_length(call->args) > 1 ? lsecond(call->args) : NULL;

	function->kind = DJ_WINDOW_SHIFT;
	function->offset = direction;
	get_typlenbyval(call->wintype, &function->length, &function->by_value);
	if (offset == NULL)
		return true;
	if (!IsA(offset, Const) || offset->constisnull)
		return false;

	/* The server negates it in 32 bits. */
	function->offset =
		(int32) (function->offset * DatumGetInt32(offset->constvalue));
	return true;
}

static const char *
init_plain(DjWindowFunction *function, const WindowFunc *call)
{
	static const char varying[] = "lag or lead by an offset that may vary";

	switch (call->winfnoid)
	{
		case F_ROW_NUMBER:
			function->kind = DJ_WINDOW_ROW_NUMBER;
			return NULL;
		case F_RANK_:
			function->kind = DJ_WINDOW_RANK;
			return NULL;
		case F_DENSE_RANK_:
			function->kind = DJ_WINDOW_DENSE_RANK;
			return NULL;
		case F_LAG_ANYELEMENT:
		case F_LAG_ANYELEMENT_INT4:
		case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
			return init_shift(function, call, -1) ? NULL : varying;
		case F_LEAD_ANYELEMENT:
		case F_LEAD_ANYELEMENT_INT4:
		case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
			return init_shift(function, call, 1) ? NULL : varying;
		default:
			return "a window function other than the ranks, lag and lead";
	}
}

static FunctionCallInfo
make_call(WindowAggState *node, FmgrInfo *function, int operands,
		  Oid collation)
{
	FunctionCallInfo call = palloc0(SizeForFunctionCallInfo(operands));

	InitFunctionCallInfoData(*call, function, operands, collation,
							 (Node *) node, NULL);
	for (int i = 0; i < operands; i++)
		call->args[i].isnull = true;
	return call;
}

static const char *
init_aggregate(DjWindowFunction *function, WindowAggState *node, int index,
			   const WindowFuncExprState *state)
{
	DjWindowAggregate *aggregate = dj_window_aggregate(node, index, state);
	Oid collation = state->wfunc->inputcollid;

	if (aggregate == NULL)
		return "an aggregate that is set up for a moving frame";
	function->kind = DJ_WINDOW_AGGREGATE;
	function->aggregate = aggregate;
	function->filter = state->aggfilter;
	function->transition = make_call(node, &aggregate->transition,
									 function->num_operands + 1, collation);
	if (OidIsValid(aggregate->final_oid))
		function->final = make_call(node, &aggregate->final,
									aggregate->num_final_operands, collation);
	return NULL;
}

const char *
dj_window_functions(WindowAggState *node, DjWindowFunction *functions)
{
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	const char *refusal = NULL;
	int num_aggregates = 0;
	int count = 0;
	ListCell *cell;

	foreach (cell, node->funcs)
	{
		const WindowFuncExprState *state = lfirst(cell);
		DjWindowFunction *function = &functions[count];

		/* Equal calls share the number of the first. */
		if (state->wfuncno != count || refusal != NULL)
			continue;
		function->value = &econtext->ecxt_aggvalues[count];
		function->isnull = &econtext->ecxt_aggnulls[count++];
		function->num_operands = list_length(state->args);
		function->operands =
			palloc(function->num_operands * sizeof(DjWindowOperand));
		for (int i = 0; i < function->num_operands; i++)
		{
			const Var *operand = list_nth(state->wfunc->args, i);

			function->operands[i] = (DjWindowOperand) {
				IsA(operand, Var) ? operand->varattno - 1 : -1,
				list_nth(state->args, i)};
		}
		refusal = state->wfunc->winagg
					  ? init_aggregate(function, node, num_aggregates++, state)
					  : init_plain(function, state->wfunc);
	}
	return refusal;
}

static inline Datum
evaluate(ExprState *state, WindowAggState *node, ExprContext *econtext,
		 MinimalTuple tuple, bool *isnull)
{
	econtext->ecxt_outertuple =
		ExecStoreMinimalTuple(tuple, node->temp_slot_1, false);
	return ExecEvalExprSwitchContext(state, econtext, isnull);
}

void
dj_window_shift(DjWindowFunction *function, const DjWindowRows *rows,
				MinimalTuple tuple, MinimalTuple current)
{
	const int default_operand = 2;
	const DjWindowOperand *operand = function->operands;
	ExprContext *econtext = rows->node->ss.ps.ps_ExprContext;
	MemoryContext old;

	if (tuple == NULL)
	{
		*function->value = 0;
		*function->isnull = true;
		if (function->num_operands <= default_operand)
			return;
		tuple = current;
		operand += default_operand;
	}
	if (operand->column >= 0)
	{
		*function->value = dj_read_field(rows->form, tuple, operand->column,
										 function->isnull);
		return;
	}

	*function->value = evaluate(operand->state, rows->node, econtext, tuple,
								function->isnull);
	if (function->by_value || *function->isnull)
		return;

	/* It may be an expanded value, which a reader could change. */
	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	*function->value = datumCopy(*function->value, false, function->length);
	MemoryContextSwitchTo(old);
}

/* Makes a value the state, in the memory for states. */
static inline void
keep_state(DjWindowFunction *function, NullableDatum state, bool may_adopt)
{
	const DjWindowAggregate *aggregate = function->aggregate;

	if (!aggregate->state_by_value && !state.isnull)
	{
		MemoryContext old = MemoryContextSwitchTo(aggregate->context);

		state.value =
			may_adopt
				? datumTransfer(state.value, false, aggregate->state_length)
				: datumCopy(state.value, false, aggregate->state_length);
		MemoryContextSwitchTo(old);
	}
	function->state = state;
}

void
dj_window_start(DjWindowFunction *function)
{
	keep_state(function, function->aggregate->initial, false);
	function->has_input = function->owns_value = false;
}

static inline NullableDatum
call_in(MemoryContext context, FunctionCallInfo call)
{
	WindowAggState *node = (WindowAggState *) call->context;
	MemoryContext old = MemoryContextSwitchTo(context);
	Datum result;

	node->curaggcontext = node->aggcontext;
	call->isnull = false;
	result = FunctionCallInvoke(call);
	node->curaggcontext = NULL;
	MemoryContextSwitchTo(old);
	return (NullableDatum) {result, call->isnull};
}

void
dj_window_advance(DjWindowFunction *function, const DjWindowRows *rows,
				  MinimalTuple tuple)
{
	const DjWindowAggregate *aggregate = function->aggregate;
	WindowAggState *node = rows->node;
	ExprContext *econtext = node->tmpcontext;
	NullableDatum *operands = function->transition->args;
	NullableDatum before = function->state;
	NullableDatum after;
	bool isnull = false;

	if (function->filter != NULL &&
		(!DatumGetBool(
			 evaluate(function->filter, node, econtext, tuple, &isnull)) ||
		 isnull))
		return;
	for (int i = 0; i < function->num_operands; i++)
	{
		const DjWindowOperand *source = &function->operands[i];
		NullableDatum *operand = &operands[i + 1];

		operand->value = source->column >= 0
							 ? dj_read_field(rows->form, tuple, source->column,
											 &operand->isnull)
							 : evaluate(source->state, node, econtext, tuple,
										&operand->isnull);
		isnull |= operand->isnull;
	}

	if (aggregate->transition.fn_strict && (isnull || before.isnull))
	{
		/* A strict function without a first state starts from its input. */
		if (!isnull && !function->has_input)
			keep_state(function, operands[1], false);
		function->has_input |= !isnull;
		return;
	}
	operands[0] = before;
	after = call_in(econtext->ecxt_per_tuple_memory, function->transition);
	function->has_input = true;
	if (aggregate->state_by_value || after.value == before.value)
	{
		function->state = after;
		return;
	}

	/* Only an expanded value that was made for the state can become it. */
	keep_state(
		function, after,
		DatumIsReadWriteExpandedObject(after.value, after.isnull,
									   aggregate->state_length) &&
			MemoryContextGetParent(DatumGetEOHP(after.value)->eoh_context) ==
				aggregate->context);
	if (DatumIsReadWriteExpandedObject(before.value, before.isnull,
									   aggregate->state_length))
		DeleteExpandedObject(before.value);
	else if (!before.isnull)
		pfree(DatumGetPointer(before.value));
}

void
dj_window_finish(DjWindowFunction *function, WindowAggState *node, bool lasts)
{
	const DjWindowAggregate *aggregate = function->aggregate;
	FunctionCallInfo final = function->final;
	NullableDatum result = function->state;

	if (function->owns_value)
		pfree(DatumGetPointer(*function->value));
	function->owns_value = false;
	result.value = MakeExpandedObjectReadOnly(result.value, result.isnull,
											  aggregate->state_length);
	if (final != NULL)
	{
		final->args[0] = result;
		result =
			aggregate->final.fn_strict && (result.isnull || final->nargs > 1)
				? (NullableDatum) {0, true}
				: call_in(node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory,
						  final);
		result.value = MakeExpandedObjectReadOnly(result.value, result.isnull,
												  aggregate->result_length);
		function->owns_value =
			lasts && !result.isnull && !aggregate->result_by_value;
	}
	if (function->owns_value)
	{
		MemoryContext old = MemoryContextSwitchTo(aggregate->context);

		result.value =
			datumCopy(result.value, false, aggregate->result_length);
		MemoryContextSwitchTo(old);
	}
	*function->value = result.value;
	*function->isnull = result.isnull;
}
