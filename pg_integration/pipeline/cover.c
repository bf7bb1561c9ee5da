/*
 * cover.c
 *		Which nodes' work a pipeline does.
 */
#include "postgres.h"

#include "pipeline/cover.h"

#define MAX_WEIGHT 10000

int
dj_weight_of(double rows)
{
	return (int) Min(Max(rows, 1), MAX_WEIGHT);
}

/* A nested loop may do all its work on a few rows of the source. */
int
dj_weigh_row(const DjNode *source)
{
	double weight = 1;

	for (const DjNode *node = source->next; node != NULL; node = node->next)
		weight *= Max(node->fan_out, 1);
	return dj_weight_of(weight);
}

/* Lets a new pipeline's kernel come before those of its nodes' expressions. */
void
dj_cover_nodes(const DjPipeline *pipeline)
{
	DjNode *node = dj_node_of(pipeline->source);
	const DjSite *site = &pipeline->site;

	if (pipeline->sink == NULL)
	{
		node->covers_qual = site;
		return;
	}
	for (node = pipeline->is_paged ? node : node->next; node;
		 node = node->next)
	{
		if (node->is_never_covered)
			return;
		node->covers_qual = node->covers_rest = site;
		if (node->widest == NULL)
			node->widest = site;
	}
	if (pipeline->sink->covers_transitions)
		dj_node_of(pipeline->sink->node)->covers_rest = site;
}

const DjSite *
dj_covering_site(const ExprState *state, DjKind kind)
{
	const PlanState *parent = state->parent;
	const DjNode *node =
		dj_find_node((DjQuery *) parent->state->es_jit, parent);

	if (node == NULL)
		return NULL;
	if (node->is_join || IsA(parent, HashState))
		return node->covers_rest;
	if (state == parent->qual)
		return node->covers_qual;
	return (IsA(parent, AggState)
				? kind == DJ_KIND_TRANSITION
				: parent->ps_ProjInfo != NULL &&
					  state == &parent->ps_ProjInfo->pi_state)
			   ? node->covers_rest
			   : NULL;
}
