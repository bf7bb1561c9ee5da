/*
 * lower.c
 *		An Agg node, and the scan below it, as one kernel.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/rel.h"

#include "lower/lowering.h"
#include "lower/transitions.h"
#include "server/compat.h"
#include "sink/aggregate/lower.h"

static bool
is_key(const Agg *plan, AttrNumber column)
{
	for (int i = 0; i < plan->numCols; i++)
		if (plan->grpColIdx[i] == column)
			return true;
	return false;
}

/*
 * The scan computes all of its outputs for each row, and any may fail.  The
 * kernel does the same only for keys.
 */
static const char *
lower_scan(DjNodeKernel *kernel, const Agg *plan, const Plan *scan)
{
	DjLowering lowering = {kernel->site->query};
	List *clauses = dj_lower_each(&lowering, scan->qual);
	ListCell *cell;

	foreach (cell, scan->targetlist)
	{
		const TargetEntry *target = lfirst_node(TargetEntry, cell);

		if (!IsA(target->expr, Var) && !IsA(target->expr, Const) &&
			!is_key(plan, target->resno))
			return "a computed column in the scan";
	}
	if (clauses != NIL)
		kernel->sections[0] = (DjSection) {"where", clauses};
	return NULL;
}

/* Keys are in the order in which the input computes its columns. */
static DjSection
lower_keys(DjLowering *lowering, const Agg *plan, TupleDesc input)
{
	List *keys = NIL;

	for (int i = 0; i < input->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(input, i);
		const DjTree *key;

		if (!is_key(plan, (AttrNumber) (i + 1)))
			continue;
		key = dj_lower(lowering, makeVar(OUTER_VAR, (AttrNumber) (i + 1),
										 column->atttypid, column->atttypmod,
										 column->attcollation, 0));
		if (key->type.kind == DJ_CSTRING && dj_why_refused(key) == NULL)
			key = dj_refusal(lowering, "a key of type cstring");

		/* The server would read a new key after the kernel's scratch is gone.
		 */
		if (key->type.kind == DJ_TEXT && (key->flags & DJ_TREE_HAS_RARE_CASES))
			key = dj_refusal(lowering, "a computed column in the scan");
		keys = dj_append(keys, key);
	}

	/* A column can be listed twice, and the groups have room for each. */
	while (list_length(keys) < plan->numCols)
		keys = dj_append(
			keys, dj_operator(lowering, DJ_OP_TRUE, (DjType) {DJ_BOOL}, NIL));
	return (DjSection) {plan->aggstrategy == AGG_HASHED ? "group hashed"
														: "group sorted",
						keys};
}

/* Without a scan, the kernel takes the row in the node's tmpcontext. */
const char *
dj_lower_aggregate(DjSite *site, const SeqScanState *scan,
				   StringInfo description, DjFrame **frame)
{
	AggState *node = castNode(AggState, site->node);
	const Agg *plan = (const Agg *) site->node->plan;
	DjLowering lowering = {site->query, NULL,
						   scan ? scan->ss.ps.plan->targetlist : NIL};
	DjNodeKernel kernel = {
		.site = site,
		.origin = {NULL, node->tmpcontext},
		.page = scan ? RelationGetDescr(scan->ss.ss_currentRelation) : NULL};
	const char *refusal =
		scan ? lower_scan(&kernel, plan, scan->ss.ps.plan) : NULL;

	if (plan->numCols > 0)
		kernel.sections[1] = lower_keys(
			&lowering, plan, ExecGetResultType(outerPlanState(node)));
	else if (plan->aggstrategy == AGG_HASHED)
		return "hashing without keys";
	if ((dj_flags_of(kernel.sections[0].trees) |
		 dj_flags_of(kernel.sections[1].trees)) &
		DJ_TREE_USER_CODE)
		return "a function with effects in the scan";
	if (refusal == NULL)
		refusal = dj_lower_transitions(&kernel, lowering.outer_targets, true);
	if (refusal == NULL)
		refusal = dj_describe_node(&kernel, description, frame);
	if (refusal == NULL)
		(*frame)->state_context = dj_state_context(node);
	return refusal;
}
