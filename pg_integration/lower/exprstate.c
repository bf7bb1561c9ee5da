/*
 * exprstate.c
 *		An ExprState as a kernel that takes one row.
 *
 * The plan's expression is lowered, not the interpreter's steps, because a
 * tree lets numerics stay unpacked from one operator to the next.
 */
#include "postgres.h"

#include "lower/exprstate.h"
#include "lower/functions.h"
#include "server/compat.h"

/* Wider projections are mostly copies, which a deformer does in vectors. */
#define MAX_OUTPUTS 128

/* From this many steps on, even plain copies are worth a kernel. */
#define MANY_STEPS 10

const char dj_too_simple[] =
	"so little work that a kernel would not be faster";

static void
require_gain(DjLowering *lowering, const ExprState *state)
{
	if (lowering->refusal == NULL && lowering->done.inlined == 0 &&
		(state->steps_len < MANY_STEPS || lowering->done.calls > 0) &&
		!dj_reads_tuples(lowering))
		lowering->refusal = dj_too_simple;
}

/* Returns whether the kernel has all of the clauses. */
bool
dj_lower_qual(DjLowering *lowering, ExprState *state)
{
	List *clauses = (List *) state->expr;
	int count;

	if (clauses == NIL)
	{
		dj_refuse(lowering, "a comparison of group keys");
		return true;
	}
	lowering->interpreter = state;
	lowering->has_effects = dj_may_have_effects(clauses);
	count = dj_lower_clauses(lowering, clauses);

	/* The interpreter repeats the leading clauses, so leave it their calls. */
	if (count > 0 && count < list_length(clauses) && lowering->done.calls > 0)
	{
		dj_lowering_init(lowering, lowering->site, lowering->econtext, NULL);
		lowering->no_calls = true;
		count = dj_lower_clauses(lowering, clauses);
	}
	require_gain(lowering, state);
	return lowering->refusal != NULL || count == list_length(clauses);
}

/*
 * In 18 one expression hashes all keys of a join.  A NULL key either makes the
 * hash NULL, or counts as zero.
 */
static void
lower_hash(DjLowering *lowering, ExprState *state, List *keys)
{
	int hashed = 0;

	for (int i = 1; i < list_length(keys); i++)
		dj_open(lowering, "hash-combine");
	for (int i = 0; i < state->steps_len; i++)
	{
		bool strict;
		FunctionCallInfo call = dj_hash_step(state, &state->steps[i], &strict);
		int calls = lowering->done.calls;
		Node *key;

		if (call == NULL)
			continue;
		key = list_nth(keys, hashed++);
		if (!call->flinfo->fn_strict)
			dj_refuse(lowering, "a hash function that is not strict");
		if (!strict)
			dj_open(lowering, "coalesce");
		dj_lower_function(lowering, call->flinfo->fn_oid, call->fncollation,
						  list_make1(key), (DjType) {DJ_INT4}, NULL);
		if (!strict)
		{
			dj_lower_value(lowering, (DjType) {DJ_INT4}, Int32GetDatum(0));
			dj_close(lowering);
		}
		if (hashed == 1)
			continue;
		dj_close(lowering);

		/* The interpreter skips the keys after a NULL, and their errors. */
		while (IsA(key, RelabelType))
			key = (Node *) ((RelabelType *) key)->arg;
		if (lowering->done.calls > calls + IsA(key, Var))
			dj_refuse(lowering, "a call in a later key of a hash join");
	}
}

static void
lower_targets(DjLowering *lowering, ExprState *state)
{
	List *targets = (List *) state->expr;
	ListCell *cell;

	/* Its projections put their results in other places. */
	if (IsA(state->parent, ModifyTableState))
		dj_refuse(lowering, "a projection for INSERT, UPDATE or MERGE");
	else if (list_length(targets) > MAX_OUTPUTS)
		dj_refuse(lowering, "more than %d output columns", MAX_OUTPUTS);
	foreach (cell, targets)
	{
		TargetEntry *target = lfirst_node(TargetEntry, cell);

		if (target->resno != foreach_current_index(cell) + 1)
			dj_refuse(lowering, "output columns out of order");
		dj_lower_expr(lowering, target->expr);
	}
}

/* For a projection, or an expression with one value. */
void
dj_lower_outputs(DjLowering *lowering, ExprState *state)
{
	List *hashed_keys = dj_hashed_keys(state);

	lowering->interpreter = state;
	lowering->has_effects =
		dj_may_have_effects(hashed_keys ? (Expr *) hashed_keys : state->expr);
	dj_open_section(lowering, "output");
	if (hashed_keys != NIL)
		lower_hash(lowering, state, hashed_keys);
	else if (state->expr == NULL)
		dj_refuse(lowering, "an expression that the executor built itself");
	else if (state->resultslot != NULL)
		lower_targets(lowering, state);
	else
		dj_lower_expr(lowering, state->expr);
	dj_close(lowering);
	require_gain(lowering, state);
}
