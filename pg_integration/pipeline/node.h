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
extern bool dj_offer_again(PlanState *state, TupleTableSlot *row);
extern void dj_unread_row(PlanState *state, TupleTableSlot *row);

#define DJ_CHEAP_INPUT 25.0

/* Too cheap to be worth any work ahead of its first row. */
static inline bool
dj_is_cheap_input(const PlanState *input)
{
	return input->plan->total_cost < DJ_CHEAP_INPUT &&
		   !((const DjQuery *) input->state->es_jit)->eager;
}

/* The next row of a node that we stand in for, not counted or offered. */
static inline TupleTableSlot *
dj_produce_row(DjNode *node)
{
	if (node->fetch != NULL)
		return node->fetch(node);
	if (node->host != NULL && node->host->methods->produce != NULL)
		return node->host->methods->produce(node->host, node->state,
											node->stock);
	return node->stock(node->state);
}

#endif /* DJ_PIPELINE_NODE_H */
