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

#define MAX_TERM_WORDS 8

typedef struct Term
{
	bool is_negative;
	uint32 count; /* of words in use, at least one */
	uint64 words[MAX_TERM_WORDS];
} Term;

static Term
make_term(int128 value)
{
	uint128 size = value < 0 ? -(uint128) value : value;

	return (Term) {value < 0,
				   size >> 64 != 0 ? 2 : 1,
				   {(uint64) size, (uint64) (size >> 64)}};
}

static bool
scale_up(Term *term, int digits)
{
	while (digits > 0)
	{
		uint64 factor = 1;
		uint128 carry = 0;

		for (; digits > 0 && factor <= PG_UINT64_MAX / 10; digits--)
			factor *= 10;
		for (uint32 i = 0; i < term->count; i++)
		{
			carry += (uint128) term->words[i] * factor;
			term->words[i] = (uint64) carry;
			carry >>= 64;
		}
		if (carry != 0 && term->count == MAX_TERM_WORDS)
			return false;
		if (carry != 0)
			term->words[term->count++] = (uint64) carry;
	}
	return true;
}

/* Adds the term's magnitude, times a factor. */
static void
add_multiple(uint64 *words, uint32 count, const Term *term, uint64 factor)
{
	uint128 carry = 0;

	for (uint32 i = 0; i < count; i++)
	{
		carry += words[i];
		if (i < term->count)
			carry += (uint128) term->words[i] * factor;
		words[i] = (uint64) carry;
		carry >>= 64;
	}
}

static void
invert(uint64 *words, uint32 count)
{
	for (uint32 i = 0; i < count; i++)
		words[i] = ~words[i];
}

/* One word of each is left for the count of terms. */
static bool
add_term(const DJSumLayout *layout, DJSum *sum, const Term *term)
{
	uint64 *words = (uint64 *) (sum + 1);
	uint64 *squares = words + layout->sum_words;
	uint32 top = term->count - 1;
	uint32 bits = 64 * top + 1 + pg_leftmost_one_pos64(term->words[top] | 1);

	if (bits > 64 * (layout->sum_words - 1) ||
		(layout->square_words > 0 && bits > 32 * (layout->square_words - 1)))
		return false;

	/* a - b is ~(~a + b). */
	sum->count++;
	if (term->is_negative)
		invert(words, layout->sum_words);
	add_multiple(words, layout->sum_words, term, 1);
	if (term->is_negative)
		invert(words, layout->sum_words);
	for (uint32 i = 0; i < Min(term->count, layout->square_words); i++)
		add_multiple(squares + i, layout->square_words - i, term,
					 term->words[i]);
	return true;
}

static bool
add_numeric(const DJSumLayout *layout, DJSum *sum, Datum operand)
{
	const struct varlena *number = PG_DETOAST_DATUM_PACKED(operand);
	const char *bytes = VARDATA_ANY(number);
	Size length = VARSIZE_ANY_EXHDR(number);
	int64 scale = layout->scale;
	DJDecimal decimal;
	Term term;

	/* What is too long at the sum's scale may fit at its own. */
	while (!dj_unpack_numeric(&decimal, bytes, length, scale))
	{
		if (decimal.scale >= scale)
			return false;
		scale = decimal.scale;
	}
	term = make_term((int128) ((uint128) decimal.high << 64 | decimal.low));
	if (decimal.scale < layout->min_scale ||
		!scale_up(&term, (int) (layout->scale - scale)) ||
		!add_term(layout, sum, &term))
		return false;
	if (layout->min_scale < layout->scale)
		sum->max_scale = Max(sum->max_scale, (uint64) decimal.scale);
	return true;
}

static bool
add_operand(const DJSumLayout *layout, DJSum *sum, Oid function, Datum operand)
{
	Term term;

	if (function == F_INT2_ACCUM)
		term = make_term(DatumGetInt16(operand));
	else if (function == F_INT4_ACCUM)
		term = make_term(DatumGetInt32(operand));
	else if (function == F_INT8_ACCUM || function == F_INT8_AVG_ACCUM)
		term = make_term(DatumGetInt64(operand));
	else
		return add_numeric(layout, sum, operand);
	return add_term(layout, sum, &term);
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
