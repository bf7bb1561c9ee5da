/*
 * results.c
 *		The aggregates' results for one of our groups.
 *
 * A rescan may ask for them again, so the group keeps its worth.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "server/states.h"
#include "sink/aggregate/results.h"

struct DjResult
{
	enum
	{
		RESULT_STATE,
		RESULT_SERVERS,
		RESULT_SUM,
		RESULT_AVERAGE,
		RESULT_SERIALIZED
	} method;
	int transno;
	const DJSumLayout *sum; /* or NULL */
};

DjResult *
dj_plan_results(const DjStates *states)
{
	const AggState *node = states->node;
	bool is_partial = DO_AGGSPLIT_SKIPFINAL(node->aggsplit);
	DjResult *results = palloc0(node->numaggs * sizeof(DjResult));

	for (int i = 0; i < node->numaggs; i++)
	{
		const AggStatePerAggData *aggregate = &node->peragg[i];
		const AggStatePerTransData *trans =
			&node->pertrans[aggregate->transno];
		Oid final = is_partial ? trans->serialfn_oid : aggregate->finalfn_oid;
		DjResult *result = &results[i];

		result->transno = aggregate->transno;
		result->method = !OidIsValid(final) && trans->transtypeByVal
							 ? RESULT_STATE
							 : RESULT_SERVERS;
		for (int j = 0; j < states->num_sums; j++)
			if (states->sums[j].accumulator == (uint32) result->transno)
				result->sum = &states->sums[j];
		if (result->sum == NULL)
			continue;
		if (is_partial && OidIsValid(final))
			result->method = RESULT_SERIALIZED;
		else if (final == F_NUMERIC_SUM || final == F_NUMERIC_POLY_SUM)
			result->method = RESULT_SUM;
		else if (final == F_NUMERIC_AVG || final == F_NUMERIC_POLY_AVG)
			result->method = RESULT_AVERAGE;
	}
	return results;
}

/* For a group all of whose inputs are in the exact sum. */
static Datum
result_of_sum(const AggState *node, const DjResult *result, const DJSum *sum)
{
	if (result->method == RESULT_SERIALIZED)
		return dj_serialize_sum(node, result->sum, sum);
	if (result->method == RESULT_SUM)
		return dj_sum_as_numeric(result->sum, sum);
	return DirectFunctionCall2(
		numeric_div, dj_sum_as_numeric(result->sum, sum),
		NumericGetDatum(int64_to_numeric((int64) sum->count)));
}

/* Runs in the memory of the node's own ExprContext, and writes to that. */
void
dj_compute_results(const DjStates *states, const DjResult *results,
				   void *group)
{
	AggState *node = states->node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	for (int i = 0; i < node->numaggs; i++)
	{
		const DjResult *result = &results[i];
		DJTransition *state = (DJTransition *) group + result->transno;
		DJSum *sum =
			result->sum ? dj_states_sum(states, group, result->sum) : NULL;
		DJTransition passing = *state;

		if (result->method == RESULT_STATE)
		{
			econtext->ecxt_aggvalues[i] = state->value;
			econtext->ecxt_aggnulls[i] = state->isnull;
			continue;
		}
		if (sum != NULL && sum->count > 0 && !state->isnull)
		{
			dj_select_context(node, states->context, 0);
			dj_merge_sum(node, result->sum, sum, state);
			dj_states_clear_sum(result->sum, sum);
			passing = *state;
		}
		else if (sum != NULL && sum->count > 0)
		{
			if (result->method != RESULT_SERVERS)
			{
				econtext->ecxt_aggvalues[i] = result_of_sum(node, result, sum);
				econtext->ecxt_aggnulls[i] = false;
				continue;
			}

			/* The server's state need not outlive this result. */
			dj_select_context(node, econtext, 0);
			dj_merge_sum(node, result->sum, sum, &passing);
		}
		dj_select_context(node, states->context, 0);
		dj_finalize_state(node, i, &passing);
	}
}
