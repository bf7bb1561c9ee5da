/*
 * unique.c
 *		Returning the first row of each sorted group, for Unique and Group.
 *
 * Their whole work is to compare each row with the group's first, which takes
 * the interpreter a call for each key.  The node's own slots hold our place.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/node.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/neighbours.h"

/* Returns NULL at the end.  The two nodes differ in which row is "inner". */
static inline TupleTableSlot *
next_first_row(const DjNode *node, TupleTableSlot *first, bool first_is_inner)
{
	PlanState *state = node->state;
	TupleTableSlot *row;

	do
	{
		CHECK_FOR_INTERRUPTS();
		row = ExecProcNode(outerPlanState(state));
		if (TupIsNull(row))
			return NULL;
	} while (!TTS_EMPTY(first) &&
			 dj_are_neighbours_equal(node->source, state->ps_ExprContext,
									 first_is_inner ? first : row,
									 first_is_inner ? row : first));
	return ExecCopySlot(first, row);
}

static TupleTableSlot *
fetch_unique(DjNode *node)
{
	TupleTableSlot *result = node->state->ps_ResultTupleSlot;

	if (next_first_row(node, result, false) != NULL)
		return result;
	ExecClearTuple(result);
	return NULL;
}

static TupleTableSlot *
fetch_group(DjNode *node)
{
	GroupState *group = (GroupState *) node->state;
	ExprContext *econtext = node->state->ps_ExprContext;
	TupleTableSlot *first = group->ss.ss_ScanTupleSlot;

	while (!group->grp_done && next_first_row(node, first, true) != NULL)
	{
		ResetExprContext(econtext);
		econtext->ecxt_outertuple = first;
		if (ExecQual(node->state->qual, econtext))
			return ExecProject(node->state->ps_ProjInfo);
		InstrCountFiltered1(group, 1);
	}
	group->grp_done = true;
	return NULL;
}

void
dj_add_unique(DjNode *node)
{
	const Unique *unique = (const Unique *) node->state->plan;
	const Group *group = (const Group *) node->state->plan;
	bool is_unique = IsA(node->state, UniqueState);
	DjSortedKeys keys;

	if (dj_is_cheap_input(outerPlanState(node->state)))
		return;
	keys = is_unique
			   ? dj_sorted_keys(unique->numCols, unique->uniqColIdx,
								unique->uniqOperators, unique->uniqCollations,
								((UniqueState *) node->state)->eqfunction)
			   : dj_sorted_keys(group->numCols, group->grpColIdx,
								group->grpOperators, group->grpCollations,
								((GroupState *) node->state)->eqfunction);
	if (!keys.is_bytewise)
		return;
	elog(DEBUG2, "deformjit compares a sorted group's keys by their bytes");
	node->source = memcpy(palloc(sizeof(keys)), &keys, sizeof(keys));
	node->fetch = is_unique ? fetch_unique : fetch_group;
}
