/*
 * aggregate.c
 *		The steps of an Agg node that the server keeps static.
 *
 * The caller has chosen the grouping set, and short-lived memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/tuplesort.h"

#include "server/aggregate.h"
#include "server/compat.h"

#if PG_VERSION_NUM >= 160000
#define keep_new_state ExecAggCopyTransValue
#define read_sorted(sort, value, isnull)                                      \
	tuplesort_getdatum(sort, true, false, value, isnull, NULL)
#else
#define keep_new_state ExecAggTransReparent
#define read_sorted(sort, value, isnull)                                      \
	tuplesort_getdatum(sort, true, value, isnull, NULL)
#endif

static Datum
copy_as_state(const AggState *node, const AggStatePerTransData *trans,
			  Datum value)
{
	MemoryContext old =
		MemoryContextSwitchTo(node->curaggcontext->ecxt_per_tuple_memory);

	value = datumCopy(value, trans->transtypeByVal, trans->transtypeLen);
	MemoryContextSwitchTo(old);
	return value;
}

void
dj_start_state(const AggState *node, int transno, DJTransition *state)
{
	const AggStatePerTransData *trans = &node->pertrans[transno];

	state->isnull = state->unset = trans->initValueIsNull;
	state->value =
		state->isnull ? 0 : copy_as_state(node, trans, trans->initValue);
}

static void
set_arguments(FunctionCallInfo call, const DJArgument *operands, int count)
{
	for (int i = 0; i < count; i++)
		call->args[i + 1] =
			(NullableDatum) {operands[i].value, operands[i].isnull};
}

static TupleTableSlot *
fill_sort_slot(const AggStatePerTransData *trans, const DJArgument *operands)
{
	TupleTableSlot *slot = ExecClearTuple(trans->sortslot);

	for (int i = 0; i < trans->numInputs; i++)
	{
		slot->tts_values[i] = operands[i].value;
		slot->tts_isnull[i] = operands[i].isnull;
	}
	return ExecStoreVirtualTuple(slot);
}

/*
 * What happens once for a row, whatever the grouping sets.  It may replace a
 * serialised operand.  Returns false if the aggregate ignores the row.
 */
bool
dj_accept_operands(AggState *node, int transno, DJArgument *operands)
{
	AggStatePerTrans trans = &node->pertrans[transno];

	if (OidIsValid(trans->deserialfn_oid) &&
		DO_AGGSPLIT_COMBINE(node->aggsplit))
	{
		FunctionCallInfo call = trans->deserialfn_fcinfo;

		if (operands->isnull && trans->deserialfn.fn_strict)
			return false;
		call->args[0] = (NullableDatum) {operands->value, operands->isnull};
		call->args[1] = (NullableDatum) {0, false};
		call->isnull = false;
		operands->value = FunctionCallInvoke(call);
		operands->isnull = call->isnull;
	}
	for (int i = 0; trans->transfn.fn_strict && i < trans->numTransInputs; i++)
		if (operands[i].isnull)
			return false;

#if PG_VERSION_NUM >= 160000
	if (trans->numDistinctCols > 0 && !trans->aggsortrequired)
	{
		set_arguments(trans->transfn_fcinfo, operands, trans->numTransInputs);
		return trans->numDistinctCols == 1
				   ? ExecEvalPreOrderedDistinctSingle(node, trans)
				   : ExecEvalPreOrderedDistinctMulti(node, trans);
	}
#endif
	return true;
}

/* Gives accepted operands to the transition function, or to its sort. */
void
dj_advance_state(AggState *node, int transno, DJTransition *state,
				 const DJArgument *operands)
{
	AggStatePerTrans trans = &node->pertrans[transno];
	FunctionCallInfo call = trans->transfn_fcinfo;
	Datum result;

	if (dj_sorts_input(trans))
	{
		Tuplesortstate *sort = trans->sortstates[node->current_set];

		if (trans->numInputs == 1)
			tuplesort_putdatum(sort, operands->value, operands->isnull);
		else
			tuplesort_puttupleslot(sort, fill_sort_slot(trans, operands));
		return;
	}

	/* A strict function starts from its first input, and never leaves NULL. */
	if (trans->transfn.fn_strict && state->isnull)
	{
		if (state->unset)
			*state =
				(DJTransition) {copy_as_state(node, trans, operands->value)};
		return;
	}

	set_arguments(call, operands, trans->numTransInputs);
	call->args[0] = (NullableDatum) {state->value, state->isnull};
	call->isnull = false;
	node->curpertrans = trans;
	result = FunctionCallInvoke(call);
	if (!trans->transtypeByVal && result != state->value)
	{
		/* It leaves the states' memory current. */
		MemoryContext old = CurrentMemoryContext;

		result = keep_new_state(node, trans, result, call->isnull,
								state->value, state->isnull);
		MemoryContextSwitchTo(old);
	}
	state->value = result;
	state->isnull = call->isnull;
}

/*
 * Takes back what a strict aggregate of one operand has put in its sort.  It
 * has an empty one from the first call of "take".
 */
void
dj_drain_sort(AggState *node, int transno, DjTakeValue take, void *taker)
{
	AggStatePerTrans trans = &node->pertrans[transno];
	Tuplesortstate *sort = trans->sortstates[node->current_set];
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	Datum value;
	bool isnull;

	trans->sortstates[node->current_set] = tuplesort_begin_datum(
		TupleDescAttr(trans->sortdesc, 0)->atttypid, trans->sortOperators[0],
		trans->sortCollations[0], trans->sortNullsFirst[0], work_mem, NULL,
		TUPLESORT_NONE);
	MemoryContextSwitchTo(old);

	tuplesort_performsort(sort);
	while (read_sorted(sort, &value, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		take(taker, transno, value);
	}
	tuplesort_end(sort);
}

/* Sets the result of an aggregate that neither sorts nor has direct arguments.
 */
void
dj_finalize_state(AggState *node, int aggno, const DJTransition *state)
{
	AggStatePerAgg aggregate = &node->peragg[aggno];
	AggStatePerTrans trans = &node->pertrans[aggregate->transno];
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	bool is_partial = DO_AGGSPLIT_SKIPFINAL(node->aggsplit);
	NullableDatum result = {MakeExpandedObjectReadOnly(state->value,
													   state->isnull,
													   trans->transtypeLen),
							state->isnull};

	if (OidIsValid(is_partial ? trans->serialfn_oid : aggregate->finalfn_oid))
	{
		LOCAL_FCINFO(call, FUNC_MAX_ARGS);
		FmgrInfo *function =
			is_partial ? &trans->serialfn : &aggregate->finalfn;
		int count = is_partial ? 1 : aggregate->numFinalArgs;

		InitFunctionCallInfoData(*call, function, count,
								 is_partial ? InvalidOid : trans->aggCollation,
								 (Node *) node, NULL);
		call->args[0] = result;
		for (int i = 1; i < count; i++)
			call->args[i] = (NullableDatum) {0, true};

		if (function->fn_strict && (result.isnull || count > 1))
			result = (NullableDatum) {0, true};
		else
		{
			node->curperagg = is_partial ? NULL : aggregate;
			result.value = FunctionCallInvoke(call);
			node->curperagg = NULL;
			result.isnull = call->isnull;
			result.value = MakeExpandedObjectReadOnly(
				result.value, result.isnull, aggregate->resulttypeLen);
		}
	}
	econtext->ecxt_aggvalues[aggno] = result.value;
	econtext->ecxt_aggnulls[aggno] = result.isnull;
}

/*
 * The transitions that pass over a grouping set without states, as the server
 * builds and keeps them when it spills.  Spilled rows are minimal tuples, and
 * concern the hashed sets alone.
 */
ExprState *
dj_transitions_with_gaps(AggState *node, bool spilled)
{
	PlanState *state = &node->ss.ps;
	bool is_mixed = node->aggstrategy == AGG_MIXED;
	AggStatePerPhase phase = &node->phases[is_mixed];
	ExprState **kept = &phase->evaltrans_cache[spilled][true];

	if (*kept == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(state->state->es_query_cxt);
		const TupleTableSlotOps *ops = state->outerops;
		bool is_fixed = state->outeropsfixed;

		state->outerops = spilled ? &TTSOpsMinimalTuple : ops;
		state->outeropsfixed |= spilled;
		*kept =
			ExecBuildAggTrans(node, phase, is_mixed && !spilled, true, true);
		state->outerops = ops;
		state->outeropsfixed = is_fixed;
		MemoryContextSwitchTo(old);
	}
	return *kept;
}

static Datum
do_nothing(ExprState *state, ExprContext *econtext, bool *isnull)
{
	return (Datum) 0;
}

/* Stands in for a phase's "evaltrans", so that the node ignores a row. */
ExprState *
dj_no_transitions(void)
{
	static ExprState state = {.type = T_ExprState, .evalfunc = do_nothing};

	return &state;
}
