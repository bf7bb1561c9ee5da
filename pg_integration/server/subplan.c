/*
 * subplan.c
 *		What we rely on in the server's hashed subplans.
 */
#include "postgres.h"

#include "executor/nodeSubplan.h"
#include "nodes/makefuncs.h"

#include "server/compat.h"
#include "server/subplan.h"

SubPlanState *
dj_find_subplan(ExprState *interpreter, const SubPlan *node)
{
	SubPlanState *found = NULL;

	for (int i = 0; interpreter != NULL && i < interpreter->steps_len; i++)
	{
		ExprEvalStep *step = &interpreter->steps[i];

		if (ExecEvalStepOp(interpreter, step) != EEOP_SUBPLAN ||
			step->d.subplan.sstate->subplan != node)
			continue;
		if (found != NULL)
			return NULL;
		found = step->d.subplan.sstate;
	}
	return found;
}

/* In place of the left side, a projection of its context's CASE value. */
static ProjectionInfo *
project_value(const SubPlanState *subplan)
{
	EState *estate = subplan->planstate->state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	TupleTableSlot *slot = subplan->projLeft->pi_state.resultslot;
	CaseTestExpr *value = makeNode(CaseTestExpr);
	ProjectionInfo *projection;

	value->typeId = TupleDescAttr(slot->tts_tupleDescriptor, 0)->atttypid;
	value->typeMod = -1;
	projection = ExecBuildProjectionInfo(
		list_make1(makeTargetEntry(&value->xpr, 1, NULL, false)),
		CreateExprContext(estate), slot, NULL, NULL);
	MemoryContextSwitchTo(old);
	return projection;
}

/* The first question fills the table.  An error ends the plan. */
NullableDatum
dj_ask_subplan(DjSubplanQuestion *question, NullableDatum value)
{
	SubPlanState *subplan = question->subplan;
	ProjectionInfo *left = subplan->projLeft;
	ExprContext *econtext;
	NullableDatum answer;

	if (question->value == NULL)
		question->value = project_value(subplan);
	econtext = question->value->pi_exprContext;
	econtext->caseValue_datum = value.value;
	econtext->caseValue_isNull = value.isnull;

	subplan->projLeft = question->value;
	answer.value = ExecSubPlan(subplan, econtext, &answer.isnull);
	subplan->projLeft = left;
	return answer;
}

Datum *
dj_subplan_values(SubPlanState *subplan)
{
	TupleHashTable table = subplan->hashtable;
	Datum *values = MemoryContextAllocHuge(CurrentMemoryContext,
										   dj_count_subplan_values(subplan) *
											   sizeof(Datum));
	TupleHashIterator position;
	TupleHashEntry entry;
	size_t count = 0;
	bool isnull;

	InitTupleHashIterator(table, &position);
	while ((entry = ScanTupleHashTable(table, &position)) != NULL)
		values[count++] = slot_getattr(
			ExecStoreMinimalTuple(entry->firstTuple, table->tableslot, false),
			1, &isnull);
	return values;
}
