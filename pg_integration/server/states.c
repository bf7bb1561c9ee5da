/*
 * states.c
 *		Aggregate states that are private to the server's data types.
 *
 * Only numeric.c's own functions touch its states.  The general way in is the
 * one that parallel workers use: a serialised state is deserialised and
 * combined.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/nodeAgg.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include "server/memory.h"
#include "server/states.h"

/* Up to this many transition calls cost less than combining. */
#define MAX_TRANSITION_CALLS 6

#define SPARE_DIGITS_SIZE 64

typedef struct SumState
{
	Oid transition;
	PGFunction deserialize;
	PGFunction combine;
	bool is_numeric; /* it also counts scales and special values */
} SumState;

static const SumState sum_states[] = {
	{F_INT8_AVG_ACCUM, int8_avg_deserialize, int8_avg_combine},
	{F_NUMERIC_AVG_ACCUM, numeric_avg_deserialize, numeric_avg_combine, true},
	{F_INT2_ACCUM, numeric_poly_deserialize, numeric_poly_combine},
	{F_INT4_ACCUM, numeric_poly_deserialize, numeric_poly_combine},
	{F_INT8_ACCUM, numeric_deserialize, numeric_combine, true},
	{F_NUMERIC_ACCUM, numeric_deserialize, numeric_combine, true}};

static const SumState *
find_sum_state(const AggState *node, uint32 transno)
{
	const SumState *state = sum_states;

	while (state->transition != node->pertrans[transno].transfn_oid)
		state++;
	return state;
}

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

Datum
dj_serialize_sum(const AggState *node, const DJSumLayout *layout,
				 const DJSum *sum)
{
	return PointerGetDatum(serialize(
		layout, sum, find_sum_state(node, layout->accumulator)->is_numeric));
}

Datum
dj_sum_as_numeric(const DJSumLayout *layout, const DJSum *sum)
{
	void *result = palloc(DJ_MAX_NUMERIC_BYTES);

	dj_pack_numeric(result, sum_words(sum), layout->sum_words, layout->scale,
					display_scale(layout, sum));
	return PointerGetDatum(result);
}

void
dj_combine_sums(AggState *node, int transno, DJTransition *state, Datum other)
{
	advance(node, find_sum_state(node, transno)->combine, state, other);
}

void
dj_merge_sum(AggState *node, const DJSumLayout *layout, const DJSum *sum,
			 DJTransition *state)
{
	if (sum->count == 0 || merge_as_inputs(node, layout, sum, state))
		return;
	dj_combine_sums(
		node, (int) layout->accumulator, state,
		call(node, find_sum_state(node, layout->accumulator)->deserialize,
			 (NullableDatum) {dj_serialize_sum(node, layout, sum), false}, 0));
}

/* Of a count and a sum of 128 bits, or of two numerics that carry lazily. */
Size
dj_least_sum_size(const AggState *node, const DJSumLayout *layout)
{
	return dj_least_allocation(
		find_sum_state(node, layout->accumulator)->is_numeric
			? 4 * sizeof(int64) + 2 * (4 * sizeof(int) + 2 * sizeof(int32 *))
			: 2 * sizeof(int128));
}

/* A sum that is merged at once may get longer arrays than one that grew. */
Size
dj_merged_sum_excess(const AggState *node, const DJSumLayout *layout)
{
	return find_sum_state(node, layout->accumulator)->is_numeric
			   ? SPARE_DIGITS_SIZE
			   : 0;
}

/* Whether the server serialises the state of one input, 10002, as we do. */
static bool
serializes_alike(AggState *node, PGFunction accumulate, Datum input,
				 PGFunction serialize_state, bool has_squares, bool is_numeric)
{
	const struct
	{
		DJSum sum;
		uint64 words[2];
	} sum = {{.count = 1}, {10002, 100040004}};
	DJSumLayout layout = {.sum_words = 1, .square_words = has_squares};
	const bytea *ours = serialize(&layout, &sum.sum, is_numeric);
	Datum state = call(node, accumulate, (NullableDatum) {0, true}, input);
	const bytea *theirs = DatumGetByteaP(
		call(node, serialize_state, (NullableDatum) {state, false}, 0));

	return VARSIZE(ours) == VARSIZE(theirs) &&
		   memcmp(ours, theirs, VARSIZE(ours)) == 0;
}

/* Lets a self-test make states that are no group's. */
static ExprContext *
enter_scratch_context(AggState *node)
{
	ExprContext *old = node->curaggcontext;

	node->curaggcontext = CreateStandaloneExprContext();
	return old;
}

static void
leave_scratch_context(AggState *node, ExprContext *old)
{
	FreeExprContext(node->curaggcontext, true);
	node->curaggcontext = old;
}

bool
dj_knows_numeric_states(AggState *node)
{
	static int known = -1;

	if (known < 0)
	{
		ExprContext *old = enter_scratch_context(node);
		Datum integer = Int64GetDatum(10002);
		Datum number = DirectFunctionCall1(int8_numeric, integer);

		known = serializes_alike(node, int8_avg_accum, integer,
								 int8_avg_serialize, false, false) &&
				serializes_alike(node, int4_accum, integer,
								 numeric_poly_serialize, true, false) &&
				serializes_alike(node, numeric_avg_accum, number,
								 numeric_avg_serialize, false, true) &&
				serializes_alike(node, numeric_accum, number,
								 numeric_serialize, true, true);
		leave_scratch_context(node, old);
	}
	return known;
}

DjIntervalForm
dj_interval_state_form(AggState *node, int transno)
{
	static int form = -1;

	if (form < 0)
	{
		const AggStatePerTransData *trans = &node->pertrans[transno];
		const Interval input = {.time = 3, .day = 5, .month = 7};
		const int64 one = 1;
		bool is_array = !trans->initValueIsNull;
		ExprContext *old = enter_scratch_context(node);
		const char *state = DatumGetPointer(
			call(node, trans->transfn.fn_addr,
				 (NullableDatum) {trans->initValue, trans->initValueIsNull},
				 PointerGetDatum(&input)));
		const char *sum = state + (is_array ? DJ_ARRAY_DATA : sizeof(one));

		form = is_array ? DJ_INTERVALS_ARRAY : DJ_INTERVALS_TALLY;
		if (memcmp(sum, &input, sizeof(input)) != 0 ||
			memcmp(is_array ? sum + sizeof(input) : state, &one,
				   sizeof(one)) != 0)
			form = DJ_INTERVALS_UNKNOWN;
		leave_scratch_context(node, old);
	}
	return form;
}

/*
 * The server's compiler may have fused the multiplication and subtraction in
 * float8_accum, which rounds differently.  With these inputs the deviation is
 * zero unless it has.
 */
bool
dj_server_fuses_multiply_add(void)
{
	Datum state[] = {Float8GetDatum(2.0), Float8GetDatum(0.2),
					 Float8GetDatum(0.0)};
	ArrayType *array = construct_array(state, lengthof(state), FLOAT8OID,
									   sizeof(float8), true, TYPALIGN_DOUBLE);

	array = DatumGetArrayTypeP(DirectFunctionCall2(
		float8_accum, PointerGetDatum(array), Float8GetDatum(0.1)));
	return ((float8 *) ARR_DATA_PTR(array))[2] != 0.0;
}
