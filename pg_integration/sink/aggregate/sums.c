/*
 * sums.c
 *		Adding interpreted rows to the exact sums of hashed groups.
 *
 * The server's state for such a sum is ten times the size of ours.  A table
 * that is full of groups has no room for each to get one.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/fmgrtab.h"

#include "deformjit/Runtime.h"

#include "server/compat.h"
#include "sink/aggregate/hashed.h"
#include "sink/aggregate/sums.h"

static inline PGFunction
builtin_function(Oid function)
{
	return fmgr_builtins[fmgr_builtin_oid_index[function]].func;
}

/* Adds two words, and "fill" in all the others. */
static void
add_words(uint64 *words, uint32 count, uint128 term, uint64 fill)
{
	uint128 carry = 0;

	for (uint32 i = 0; i < count; i++)
	{
		carry +=
			(uint128) words[i] + (i < 2 ? (uint64) (term >> 64 * i) : fill);
		words[i] = (uint64) carry;
		carry >>= 64;
	}
}

/* One word of each is left for the count of terms. */
static bool
add_term(const DJSumLayout *layout, DJSum *sum, int128 term)
{
	uint64 *words = (uint64 *) (sum + 1);
	uint64 *squares = words + layout->sum_words;
	uint128 size = term < 0 ? -term : term;
	uint64 low = (uint64) size;
	uint64 high = (uint64) (size >> 64);
	int bits = high != 0 ? 65 + pg_leftmost_one_pos64(high)
						 : 1 + pg_leftmost_one_pos64(low | 1);

	if (bits > 64 * (int) (layout->sum_words - 1) ||
		(layout->square_words > 0 &&
		 bits > 32 * (int) (layout->square_words - 1)))
		return false;

	sum->count++;
	add_words(words, layout->sum_words, term, term < 0 ? PG_UINT64_MAX : 0);
	add_words(squares, layout->square_words, (uint128) low * low, 0);
	if (high != 0 && layout->square_words > 0)
	{
		add_words(squares + 1, layout->square_words - 1,
				  (uint128) low * (2 * high), 0);
		add_words(squares + 2, layout->square_words - 2, (uint128) high * high,
				  0);
	}
	return true;
}

static bool
add_operand(const DJSumLayout *layout, DJSum *sum, Oid function, Datum operand)
{
	const struct varlena *number;
	DJDecimal term;

	if (function == F_INT2_ACCUM || function == F_INT4_ACCUM)
		return add_term(layout, sum,
						function == F_INT2_ACCUM ? DatumGetInt16(operand)
												 : DatumGetInt32(operand));
	if (function == F_INT8_ACCUM || function == F_INT8_AVG_ACCUM)
		return add_term(layout, sum, DatumGetInt64(operand));

	number = PG_DETOAST_DATUM_PACKED(operand);
	if (!dj_unpack_numeric(&term, VARDATA_ANY(number),
						   VARSIZE_ANY_EXHDR(number), layout->scale) ||
		term.scale < layout->min_scale ||
		!add_term(layout, sum,
				  (int128) ((uint128) term.high << 64 | term.low)))
		return false;
	if (layout->min_scale < layout->scale)
		sum->max_scale = Max(sum->max_scale, (uint64) term.scale);
	return true;
}

/* Stands in for the transition function of an exact sum. */
static Datum
add_to_sum(PG_FUNCTION_ARGS)
{
	AggState *node = (AggState *) fcinfo->context;
	const DjStates *states =
		&((DjHashed *) dj_node_of(&node->ss.ps)->host)->states;
	void *group = dj_advancing_hashed_group(node);
	Oid function = fcinfo->flinfo->fn_oid;
	const DJSumLayout *layout = states->sums;

	while (&node->pertrans[layout->accumulator].transfn != fcinfo->flinfo)
		layout++;
	if (group == NULL ||
		!(PG_ARGISNULL(1) ||
		  add_operand(layout, dj_states_sum(states, group, layout), function,
					  PG_GETARG_DATUM(1))))
		return builtin_function(function)(fcinfo);
	fcinfo->isnull = PG_ARGISNULL(0);
	return PG_GETARG_DATUM(0);
}

/* An error ends the node's life, so nothing needs putting back after one. */
void
dj_run_keeping_sums(DjStates *states, ExprState *transitions)
{
	AggState *node = states->node;

	for (int i = 0; i < states->num_sums; i++)
		node->pertrans[states->sums[i].accumulator].transfn.fn_addr =
			add_to_sum;
	dj_run_transitions(transitions, node->tmpcontext);
	for (int i = 0; i < states->num_sums; i++)
	{
		FmgrInfo *function =
			&node->pertrans[states->sums[i].accumulator].transfn;

		function->fn_addr = builtin_function(function->fn_oid);
	}
}
