/*
 * nodes.c
 *		The nodes of a plan that has run, each with its own time and sites.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "inspect/nodes.h"
#include "inspect/workers.h"
#include "server/compat.h"
#include "server/instrument.h"

typedef struct Walk
{
	List *nodes;
	List *by_id; /* with NULL in the gaps */
	DjNodeProfile *parent;
} Walk;

static DjNodeProfile *
find_node(const Walk *walk, int id)
{
	return id < list_length(walk->by_id) ? list_nth(walk->by_id, id) : NULL;
}

static SubPlan *
find_subplan(List *subplans, const PlanState *top)
{
	ListCell *cell;

	foreach (cell, subplans)
		if (lfirst_node(SubPlanState, cell)->planstate == top)
			return lfirst_node(SubPlanState, cell)->subplan;
	return NULL;
}

static void
adopt(DjNodeProfile *parent, DjNodeProfile *node)
{
	SubPlan *subplan = find_subplan(parent->state->subPlan, node->state);

	node->parent = parent;
	parent->children = lappend(parent->children, node);
	node->init_plan = find_subplan(parent->state->initPlan, node->state);
	node->ancestors = lcons(parent->state->plan, list_copy(parent->ancestors));
	if (subplan != NULL || node->init_plan != NULL)
		node->ancestors =
			lcons(subplan ? subplan : node->init_plan, node->ancestors);
}

static bool
add_node(PlanState *state, void *context)
{
	Walk *walk = context;
	int id = state->plan->plan_node_id;
	DjNodeProfile *node;

	/* The walker comes to a subplan once for each use. */
	if (find_node(walk, id) != NULL)
		return false;
	node = palloc0(sizeof(DjNodeProfile));
	node->state = state;
	if (walk->parent != NULL)
		adopt(walk->parent, node);
	while (list_length(walk->by_id) <= id)
		walk->by_id = lappend(walk->by_id, NULL);
	lfirst(list_nth_cell(walk->by_id, id)) = node;
	walk->nodes = lappend(walk->nodes, node);

	walk->parent = node;
	planstate_tree_walker(state, DJ_WALKER(add_node), walk);
	walk->parent = node->parent;
	return false;
}

/*
 * Sets the node's own time, and returns it with its children's.  A node inside
 * a kernel may never be called, and so have less time than its children.
 */
static double
take_time(DjNodeProfile *node)
{
	PlanState *state = node->state;
	bool gathers = IsA(state, GatherState) || IsA(state, GatherMergeState);
	double total = dj_node_seconds(state);
	double below = 0;
	double elsewhere = 0;
	ListCell *cell;
	int workers;

	check_stack_depth();
	node->rows = state->instrument->ntuples;
	(void) dj_workers_seconds(state, &node->workers);
	foreach (cell, node->children)
	{
		DjNodeProfile *child = lfirst(cell);
		double seconds = take_time(child);

		if (child->init_plan == NULL)
			below += seconds;
		if (gathers && child->state == outerPlanState(state))
			elsewhere = dj_workers_seconds(child->state, &workers);
	}
	below -= elsewhere;
	node->seconds = Max(total - below, 0);
	return node->seconds + below;
}

static bool
may_run_init_plan(const DjNodeProfile *node, const DjNodeProfile *top)
{
	const Plan *plan = node->state->plan;
	ListCell *cell;

	if (top->init_plan->subLinkType == CTE_SUBLINK)
		return IsA(plan, CteScan) &&
			   ((const CteScan *) plan)->ctePlanId == top->init_plan->plan_id;
	foreach (cell, top->init_plan->setParam)
		if (bms_is_member(lfirst_int(cell), plan->allParam))
			return true;
	return node == top->parent;
}

/*
 * An init plan's time is counted again in whichever node first needed its
 * result.  That is taken to be the deepest that has enough time, or else all.
 */
static void
charge_init_plan(const Walk *walk, DjNodeProfile *top)
{
	double left = dj_node_seconds(top->state);

	for (int pass = 0; pass < 2; pass++)
		for (int i = list_length(walk->nodes) - 1; i >= 0 && left > 0; i--)
		{
			DjNodeProfile *node = list_nth(walk->nodes, i);
			double taken = Min(node->seconds, left);

			if ((pass == 0 && taken < left) || !may_run_init_plan(node, top))
				continue;
			node->seconds -= taken;
			left -= taken;
		}
}

static void
add_report(const Walk *walk, DjSiteReport *report)
{
	DjNodeProfile *node = find_node(walk, report->node_id);

	if (node == NULL)
		return;
	if (report->owner_id != report->node_id)
		node->owner = find_node(walk, report->owner_id);
	else
		node->reports = lappend(node->reports, report);
}

List *
dj_profile_nodes(QueryDesc *desc, List *reports)
{
	Walk walk = {0};
	ListCell *cell;

	add_node(desc->planstate, &walk);
	(void) take_time(linitial(walk.nodes));
	foreach (cell, walk.nodes)
		if (((DjNodeProfile *) lfirst(cell))->init_plan != NULL)
			charge_init_plan(&walk, lfirst(cell));
	foreach (cell, reports)
		add_report(&walk, lfirst(cell));

	/* Nobody can tell which part of a kernel's time is whose. */
	for (int i = list_length(walk.nodes) - 1; i >= 0; i--)
	{
		DjNodeProfile *node = list_nth(walk.nodes, i);

		if (node->owner == NULL)
			continue;
		node->owner->seconds += node->seconds;
		node->seconds = 0;
	}
	return walk.nodes;
}
