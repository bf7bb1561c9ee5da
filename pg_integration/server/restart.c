/*
 * restart.c
 *		Starting a plan again whose parameters have new values.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"

#include "server/bitmap.h"
#include "server/restart.h"

typedef struct Restarter
{
	CustomScanState node;
	DjRestart restart;
} Restarter;

static bool
wants_a_row(const Limit *limit)
{
	const Const *count = (const Const *) limit->limitCount;

	return count == NULL ||
		   (IsA(count, Const) &&
			(count->constisnull || DatumGetInt64(count->constvalue) > 0));
}

/* The planner's form of min() or max(): one value, which an InitPlan finds. */
static bool
returns_its_init_plan(const PlanState *node)
{
	const Result *plan = (const Result *) node->plan;
	const SubPlan *source;
	const Param *value;

	if (!IsA(node, ResultState) || outerPlanState(node) != NULL ||
		plan->resconstantqual != NULL || plan->plan.qual != NIL ||
		list_length(node->initPlan) != 1 ||
		list_length(plan->plan.targetlist) != 1)
		return false;
	source = linitial_node(SubPlanState, node->initPlan)->subplan;
	value = (Param *) linitial_node(TargetEntry, plan->plan.targetlist)->expr;
	return source->subLinkType == EXPR_SUBLINK && IsA(value, Param) &&
		   value->paramkind == PARAM_EXEC &&
		   value->paramid == linitial_int(source->setParam);
}

static inline PlanState *
input_of(const PlanState *node)
{
	return node->initPlan != NIL
			   ? linitial_node(SubPlanState, node->initPlan)->planstate
			   : outerPlanState(node);
}

/* Whether it forgets all when its input changes, and first asks that input. */
static bool
needs_no_set(const PlanState *node, const Bitmapset *changed)
{
	if (node->plan->parallel_aware)
		return false;
	if (node->initPlan != NIL)
		return returns_its_init_plan(node) &&
			   bms_overlap(input_of(node)->plan->extParam, changed);
	switch (nodeTag(node))
	{
		case T_SeqScanState:
		case T_IndexScanState:
		case T_IndexOnlyScanState:
		case T_BitmapIndexScanState:
		case T_BitmapHeapScanState:
		case T_NestLoopState:
			return true;
		case T_AggState:
			return ((const AggState *) node)->aggstrategy == AGG_PLAIN;
		case T_LimitState:
			return wants_a_row((const Limit *) node->plan);
		case T_SortState:
			return bms_overlap(input_of(node)->plan->allParam, changed);
		default:
			return false;
	}
}

DjRestart
dj_plan_restart(PlanState *plan, Bitmapset *changed)
{
	DjRestart restart = {plan, changed};

	for (PlanState *node = plan;
		 node != NULL && bms_overlap(node->plan->allParam, changed) &&
		 needs_no_set(node, changed);
		 node = input_of(node))
		restart.depth++;
	return restart;
}

/* The plans beside a node's input rescan when they are needed, as always. */
static inline void
tell_others(PlanState *node, Bitmapset *changed)
{
	ListCell *cell;

	foreach (cell, node->subPlan)
	{
		PlanState *plan = lfirst_node(SubPlanState, cell)->planstate;

		if (plan->plan->extParam != NULL)
			UpdateChangedParamSet(plan, changed);
	}
	if (innerPlanState(node) != NULL)
		UpdateChangedParamSet(innerPlanState(node), changed);
	if (node->initPlan != NIL)
	{
		SubPlanState *source = linitial(node->initPlan);

		node->state
			->es_param_exec_vals[linitial_int(source->subplan->setParam)]
			.execPlan = source;
	}
}

/* The server's function also rescans an input that has no set. */
static inline void
rescan(PlanState *node)
{
	if (!IsA(node, BitmapHeapScanState) ||
		outerPlanState(node)->chgParam == NULL ||
		!dj_bitmap_restart((BitmapHeapScanState *) node))
		ExecReScan(node);
}

/* A node leaves an input alone that has a set, so that gets one meanwhile. */
static inline void
rescan_without_input(PlanState *node, PlanState *input, Bitmapset *changed)
{
	input->chgParam = changed;
	rescan(node);
	input->chgParam = NULL;
}

void
dj_restart(DjRestart *restart)
{
	PlanState *node = restart->plan;

	/* A parameter from further out may have changed too. */
	if (restart->depth == 0 || node->chgParam != NULL)
	{
		node->chgParam = bms_add_members(node->chgParam, restart->changed);
		ExecReScan(node);
		return;
	}
	if (unlikely(!restart->was_reported))
		elog(DEBUG2, "deformjit restarts %d nodes directly", restart->depth);
	restart->was_reported = true;

	for (int left = restart->depth - 1;; left--)
	{
		PlanState *input = input_of(node);

		tell_others(node, restart->changed);
		if (input == NULL || left == 0 || input->chgParam != NULL)
		{
			if (input != NULL)
				UpdateChangedParamSet(input, restart->changed);
			rescan(node);
			return;
		}
		rescan_without_input(node, input, restart->changed);
		node = input;
	}
}

static void
restart_subquery(CustomScanState *node)
{
	dj_restart(&((Restarter *) node)->restart);
}

static TupleTableSlot *
next_row(PlanState *node)
{
	return ExecProcNode(((Restarter *) node)->restart.plan);
}

static DjRestart
plan_subquery(const SubPlanState *subquery)
{
	Bitmapset *changed = NULL;
	ListCell *cell;

	foreach (cell, subquery->subplan->parParam)
		changed = bms_add_member(changed, lfirst_int(cell));
	return dj_plan_restart(subquery->planstate, changed);
}

bool
dj_can_restart_subquery(const SubPlanState *subquery)
{
	return plan_subquery(subquery).depth > 0;
}

PlanState *
dj_make_restarter(const SubPlanState *subquery)
{
	static const CustomExecMethods methods = {
		.CustomName = "deformjit", .ReScanCustomScan = restart_subquery};
	PlanState *plan = subquery->planstate;
	DjRestart restart = plan_subquery(subquery);
	Restarter *restarter;

	if (restart.depth == 0)
		return NULL;

	restarter = palloc0(sizeof(Restarter));
	restarter->node.ss.ps = (PlanState) {.type = T_CustomScanState,
										 .plan = plan->plan,
										 .state = plan->state,
										 .ExecProcNode = next_row};
	restarter->node.methods = &methods;
	restarter->restart = restart;
	return &restarter->node.ss.ps;
}
