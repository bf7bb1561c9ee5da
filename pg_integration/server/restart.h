/*
 * restart.h
 *		Starting a plan again whose parameters have new values.
 *
 * The server hands a set of changed parameters down, and each node rescans
 * when it is next asked for a row.  Nodes that keep no rows, and whose parent
 * is sure to ask them at once, can simply be rescanned from the top.
 */
#ifndef DJ_SERVER_RESTART_H
#define DJ_SERVER_RESTART_H

#include "nodes/execnodes.h"

typedef struct DjRestart
{
	PlanState *plan;
	Bitmapset *changed;
	int depth; /* how many nodes, each the input of the last, need no set */
	bool was_reported;
} DjRestart;

extern DjRestart dj_plan_restart(PlanState *plan, Bitmapset *changed);

/* The caller must ask the plan for a row next. */
extern void dj_restart(DjRestart *restart);

extern bool dj_can_restart_subquery(const SubPlanState *subquery);

/*
 * Returns NULL, or a node that a correlated subquery can run in place of its
 * plan.  It restarts that plan, and returns its rows.
 */
extern PlanState *dj_make_restarter(const SubPlanState *subquery);

#endif /* DJ_SERVER_RESTART_H */
