/*
 * lower.c
 *		An Agg node, and the scan below it, as one kernel.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/rel.h"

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
static void
lower_scan(DjLowering *lowering, const Agg *plan, const Plan *scan)
{
	ListCell *cell;

	lowering->outer_targets = scan->targetlist;
	foreach (cell, scan->targetlist)
	{
		const TargetEntry *target = lfirst_node(TargetEntry, cell);

		if (!IsA(target->expr, Var) && !IsA(target->expr, Const) &&
			!is_key(plan, target->resno))
			dj_refuse(lowering, "a computed column in the scan");
	}
	if (dj_may_have_effects(scan->qual) ||
		dj_may_have_effects(scan->targetlist))
		dj_refuse(lowering, "a function with effects in the scan");
	if (lowering->refusal == NULL && scan->qual != NIL &&
		dj_lower_clauses(lowering, scan->qual) < list_length(scan->qual))
		dj_refuse(lowering, "a clause in the scan that has no kernel");
}

/* Keys are in the order in which the input computes its columns. */
static void
lower_keys(DjLowering *lowering, const Agg *plan, TupleDesc input)
{
	int written = 0;

	dj_open_section(lowering, plan->aggstrategy == AGG_HASHED
								  ? "group hashed"
								  : "group sorted");
	for (int i = 0; i < input->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(input, i);
		Var *key;

		if (!is_key(plan, (AttrNumber) (i + 1)))
			continue;
		key = makeVar(OUTER_VAR, (AttrNumber) (i + 1), column->atttypid,
					  column->atttypmod, column->attcollation, 0);
		if (dj_type_of(key).kind == DJ_CSTRING)
			dj_refuse(lowering, "a key of type cstring");
		dj_lower_expr(lowering, key);
		written++;
	}

	/* A column can be listed twice, and the groups have room for each. */
	for (; written < plan->numCols; written++)
		dj_word(lowering, "true");
	dj_close(lowering);
}

/* Without a scan, the kernel takes the row in the node's tmpcontext. */
const char *
dj_lower_aggregate(DjSite *site, const SeqScanState *scan,
				   StringInfo description, DjFrame **frame)
{
	AggState *node = castNode(AggState, site->node);
	const Agg *plan = (const Agg *) site->node->plan;
	DjLowering lowering;
	const char *refusal;

	dj_lowering_init(&lowering, site, node->tmpcontext,
					 scan ? RelationGetDescr(scan->ss.ss_currentRelation)
						  : NULL);
	if (scan != NULL)
		lower_scan(&lowering, plan, scan->ss.ps.plan);
	if (plan->numCols > 0)
		lower_keys(&lowering, plan, ExecGetResultType(outerPlanState(node)));
	else if (plan->aggstrategy == AGG_HASHED)
		dj_refuse(&lowering, "hashing without keys");
	dj_lower_transitions(&lowering, node, true);

	refusal = dj_lowering_finish(&lowering, "aggregate", description, frame);
	if (refusal == NULL)
		(*frame)->state_context = dj_state_context(node);
	return refusal;
}
