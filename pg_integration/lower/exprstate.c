/*
 * exprstate.c
 *		An ExprState as a kernel that takes one row.
 *
 * The plan's expression is lowered, not the interpreter's steps, because a
 * tree lets numerics stay unpacked from one operator to the next.
 */
#include "postgres.h"

#include "lower/exprstate.h"
#include "lower/lowering.h"
#include "server/steps.h"

/* Wider projections are mostly copies, which a deformer does in vectors. */
#define MANY_OUTPUTS 128

/* From this many steps on, even plain copies are worth a kernel. */
#define MANY_STEPS 10

const char dj_too_simple[] =
	"so little work that a kernel would not be faster";

static const char *
first_refusal(List *trees)
{
	ListCell *cell;

	foreach (cell, trees)
		if (dj_why_refused(lfirst(cell)) != NULL)
			return dj_why_refused(lfirst(cell));
	return NULL;
}

static const char *
require_gain(const DjNodeKernel *kernel)
{
	List *trees = kernel->trees;
	int flags = 0;
	ListCell *cell;

	foreach (cell, trees)
		flags |= ((const DjTree *) lfirst(cell))->flags;
	if (first_refusal(trees) != NULL || (flags & DJ_TREE_COMPUTES) ||
		(kernel->origin.interpreter->steps_len >= MANY_STEPS &&
		 !(flags & DJ_TREE_CALLS)))
		return first_refusal(trees);
	foreach (cell, trees)
		for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
			if (dj_reads_tuple(
					kernel, source,
					((const DjTree *) lfirst(cell))->columns[source]))
				return NULL;
	return dj_too_simple;
}

/* Those that can run ahead.  Why the next cannot becomes the site's reason. */
static List *
leading_clauses(DjSite *site, List *clauses)
{
	int count = 0;
	const char *why = NULL;

	while (count < list_length(clauses) &&
		   (why = dj_why_not_ahead(list_nth(clauses, count))) == NULL)
		count++;
	if (count > 0 && why != NULL)
		site->reason =
			psprintf("covers the first %d of %d clauses; the next has %s",
					 count, list_length(clauses), why);
	return list_truncate(clauses, count);
}

const char *
dj_lower_qual(DjNodeKernel *kernel, bool *has_all_clauses)
{
	ExprState *state = kernel->origin.interpreter;
	DjLowering lowering = {kernel->site->query, state};
	List *clauses = dj_lower_each(&lowering, (List *) state->expr);
	const char *refusal = first_refusal(clauses);

	*has_all_clauses = refusal == NULL;
	if (clauses == NIL)
		return "a comparison of group keys";

	/* The interpreter repeats the leading clauses, so leave it their calls. */
	if (refusal != NULL &&
		(clauses = leading_clauses(kernel->site, clauses)) == NIL)
		return refusal;
	kernel->trees = clauses;
	kernel->prefers_values = dj_belongs_to_subplan(state);
	return require_gain(kernel);
}

static bool
has_effects(const DjTree *tree)
{
	return (tree->flags &
			(DJ_TREE_CALLS | DJ_TREE_HAS_RARE_CASES | DJ_TREE_LAZY)) != 0;
}

/*
 * In 18 one expression hashes all keys of a join.  A NULL key either makes the
 * hash NULL, or counts as zero.
 */
static const DjTree *
lower_hash(DjLowering *lowering, ExprState *state, List *keys)
{
	const DjTree *result = NULL;

	for (int i = 0, hashed = 0; i < state->steps_len; i++)
	{
		bool strict;
		FunctionCallInfo call = dj_hash_step(state, &state->steps[i], &strict);
		const DjTree *key;
		const DjTree *hash;

		if (call == NULL)
			continue;
		if (!call->flinfo->fn_strict)
			return dj_refusal(lowering, "a hash function that is not strict");
		key = dj_lower(lowering, list_nth(keys, hashed++));
		hash = dj_function(lowering, call->flinfo->fn_oid, call->fncollation,
						   dj_trees(key), (DjType) {DJ_INT4}, NULL);
		if (!strict)
			hash = dj_apply(
				lowering, DJ_OP_COALESCE, DJ_INT4, hash,
				dj_constant(lowering, (DjType) {DJ_INT4}, Int32GetDatum(0)));

		/* The interpreter skips the keys after a NULL, and their errors. */
		if (result != NULL && strict &&
			(has_effects(key) || hash->flags & DJ_TREE_USER_CODE))
		{
			const DjTree *it =
				dj_operator(lowering, DJ_OP_IT, result->type, NIL);

			result = dj_apply(
				lowering, DJ_OP_WITH, DJ_INT4, result,
				dj_apply(
					lowering, DJ_OP_IF, DJ_INT4,
					dj_apply(lowering, DJ_OP_IS_NULL, DJ_BOOL, it), it,
					dj_apply(lowering, DJ_OP_HashCombine, DJ_INT4, it, hash)));
		}
		else
			result = result ? dj_apply(lowering, DJ_OP_HashCombine, DJ_INT4,
									   result, hash)
							: hash;
	}
	return result;
}

/* A kernel computes its results from the first to the last. */
static const char *
lower_targets(DjLowering *lowering, ExprState *state, List **trees)
{
	List *assignments = dj_find_assignments(state);
	int count = list_length(assignments);
	int last_with_effects = -1;
	ListCell *cell;

	foreach (cell, (List *) state->expr)
	{
		const Expr *expr = lfirst_node(TargetEntry, cell)->expr;

		if (IsA(expr, SubPlan) &&
			((const SubPlan *) expr)->subLinkType == MULTIEXPR_SUBLINK)
			return "a subquery that sets several columns";
	}
	if (count == 0)
		return dj_too_simple;
	while (list_length(*trees) < count)
		*trees = lappend(*trees, NULL);
	foreach (cell, assignments)
	{
		const DjAssignment *assignment = lfirst(cell);
		int position = assignment->position;
		const DjTree *tree = assignment->expr
								 ? dj_lower(lowering, assignment->expr)
								 : dj_null(lowering, (DjType) {DJ_INT4});

		if (position >= count || list_nth(*trees, position) != NULL ||
			(has_effects(tree) && position < last_with_effects))
			return "output columns out of order";
		if (has_effects(tree))
			last_with_effects = position;
		lfirst(list_nth_cell(*trees, position)) = (void *) tree;
	}
	return NULL;
}

/* For a projection, or an expression with one value. */
const char *
dj_lower_outputs(DjNodeKernel *kernel)
{
	ExprState *state = kernel->origin.interpreter;
	DjLowering lowering = {kernel->site->query, state};
	List *hashed_keys = dj_hashed_keys(state);
	const char *refusal = NULL;
	List *trees = NIL;

	if (hashed_keys != NIL)
		trees = dj_trees(lower_hash(&lowering, state, hashed_keys));
	else if (state->resultslot != NULL)
		refusal = lower_targets(&lowering, state, &trees);
	else if (state->expr == NULL)
		refusal = "an expression that the executor built itself";
	else
		trees = dj_trees(dj_lower(&lowering, state->expr));
	kernel->trees = trees;
	kernel->prefers_values =
		list_length(trees) > MANY_OUTPUTS || dj_belongs_to_subplan(state);
	return refusal ? refusal : require_gain(kernel);
}
