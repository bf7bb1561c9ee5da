/*
 * sums.c
 *		Adding a kernel's exact sums to the server's aggregate states.
 *
 * Those states are private to numeric.c, so only its own functions touch them.
 * The general way in is the one that parallel workers use: a serialised state
 * is deserialised and combined.
 */
#include "postgres.h"

#include "executor/nodeAgg.h"
#include "libpq/pqformat.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include "lower/transitions.h"
#include "sink/aggregate/sums.h"

/* Up to this many transition calls cost less than combining. */
#define MAX_TRANSITION_CALLS 6

static const uint64 *
sum_words(const DJSum *sum)
{
	return (const uint64 *) (sum + 1);
}

static uint32
display_scale(const DJSumLayout *layout, const DJSum *sum)
{
	return Max(layout->min_scale, sum->max_scale);
}

/* Calls one of the functions of an aggregate, none of which is strict here. */
static Datum
call(AggState *node, PGFunction function, NullableDatum first, Datum second)
{
	LOCAL_FCINFO(fcinfo, 2);

	InitFunctionCallInfoData(*fcinfo, NULL, 2, InvalidOid, (Node *) node,
							 NULL);
	fcinfo->args[0] = first;
	fcinfo->args[1] = (NullableDatum) {second, false};
	return function(fcinfo);
}

static void
advance(AggState *node, PGFunction function, DJTransition *state, Datum input)
{
	state->value = call(node, function,
						(NullableDatum) {state->value, state->isnull}, input);
	state->isnull = false;
}

/* To a sum, unlike an average, it only matters whether there were any rows. */
static bool
needs_count(const AggState *node, int transno)
{
	for (int i = 0; i < node->numaggs; i++)
	{
		Oid aggregate = node->peragg[i].aggref->aggfnoid;

		if (node->peragg[i].transno == transno && aggregate != F_SUM_NUMERIC &&
			aggregate != F_SUM_INT8)
			return true;
	}
	return false;
}

/* The shortcut for small groups: the sum as one input, and zeros to count. */
static bool
merge_as_inputs(AggState *node, const DJSumLayout *layout, const DJSum *sum,
				DJTransition *state)
{
	const FmgrInfo *function = &node->pertrans[layout->accumulator].transfn;
	const uint64 *words = sum_words(sum);
	uint64 calls =
		needs_count(node, (int) layout->accumulator) ? sum->count : 1;
	uint64 zero = 0;
	uint32 numeric[DJ_MAX_NUMERIC_BYTES / sizeof(uint32) + 1];
	bool is_numeric = function->fn_oid == F_NUMERIC_AVG_ACCUM ||
					  function->fn_oid == F_NUMERIC_ACCUM;

	if (calls > (layout->square_words > 0 ? 1 : MAX_TRANSITION_CALLS))
		return false;

	/* A sum of integers has two words, and here must fit in one. */
	if (!is_numeric && (int64) words[1] != (int64) words[0] >> 63)
		return false;
	for (uint64 i = 0; i < calls; i++)
	{
		if (is_numeric && i == 0)
			dj_pack_numeric(numeric, words, layout->sum_words, layout->scale,
							display_scale(layout, sum));
		else if (is_numeric && i == 1)
			dj_pack_numeric(numeric, &zero, 1, 0, 0);
		advance(node, function->fn_addr, state,
				is_numeric ? PointerGetDatum(numeric)
						   : Int64GetDatum(i == 0 ? words[0] : 0));
	}
	return true;
}

static void
send_number(StringInfo message, const uint64 *words, uint32 count,
			uint32 scale, uint32 shown_scale)
{
	DJDigits number;

	dj_split_digits(&number, words, count, scale);
	pq_sendint32(message, number.count);
	pq_sendint32(message, number.weight);
	pq_sendint32(message, number.negative ? DJ_NUMERIC_LONG_NEGATIVE : 0);
	pq_sendint32(message, shown_scale);
	for (int i = 0; i < number.count; i++)
		pq_sendint16(message, number.digits[i]);
}

static bytea *
serialize(const DJSumLayout *layout, const DJSum *sum, bool is_numeric_state)
{
	uint32 shown_scale = display_scale(layout, sum);
	StringInfoData message;

	pq_begintypsend(&message);
	pq_sendint64(&message, sum->count);
	send_number(&message, sum_words(sum), layout->sum_words, layout->scale,
				shown_scale);
	if (layout->square_words > 0)
		send_number(&message, sum_words(sum) + layout->sum_words,
					layout->square_words, 2 * layout->scale, 2 * shown_scale);
	if (is_numeric_state)
	{
		/* The greatest scale and its rows matter only to window functions. */
		pq_sendint32(&message, shown_scale);
		pq_sendint64(&message, sum->count);

		/* Kernels hand back NaN and the two infinities. */
		for (int i = 0; i < 3; i++)
			pq_sendint64(&message, 0);
	}
	return pq_endtypsend(&message);
}

/* Runs in short-lived memory, with the node's curaggcontext set. */
void
dj_merge_sum(AggState *node, const DJSumLayout *layout, const DJSum *sum,
			 DJTransition *state)
{
	const DjTransitionFunction *transition;
	bytea *serialized;

	if (sum->count == 0 || merge_as_inputs(node, layout, sum, state))
		return;
	transition =
		dj_find_transition(node->pertrans[layout->accumulator].transfn_oid);
	serialized = serialize(layout, sum,
						   transition->combine == numeric_avg_combine ||
							   transition->combine == numeric_combine);
	advance(node, transition->combine, state,
			call(node, transition->deserialize,
				 (NullableDatum) {PointerGetDatum(serialized), false}, 0));
}
