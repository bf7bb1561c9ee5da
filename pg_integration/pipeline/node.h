/*
 * node.h
 *		Standing in for a plan node's function.
 *
 * Nothing else replaces a node's ExecProcNode.
 */
#ifndef DJ_PIPELINE_NODE_H
#define DJ_PIPELINE_NODE_H

#include "pipeline/cover.h"

extern DjNode *dj_make_node(DjQuery *query, PlanState *state);
extern void dj_own_node(DjNode *node);
extern void dj_await_first_row(PlanState *state);
extern void dj_unread_row(PlanState *state, TupleTableSlot *row);

#endif /* DJ_PIPELINE_NODE_H */
