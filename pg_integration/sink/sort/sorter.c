/*
 * sorter.c
 *		What the sinks of Sort and Incremental Sort nodes share.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "sink/sort/sorter.h"

/* No kernel is looked for, so fewer rows pay for the start. */
#define SHARE_OF_LOOKUP_ROWS 4
#define FEWEST_ROWS 32

void
dj_sorter_init(DjSorter *sorter, PlanState *node)
{
	bool is_eager = ((DjQuery *) node->state->es_jit)->eager;

	sorter->node = node;
	sorter->countdown = is_eager ? 1 : dj_lookup_rows / SHARE_OF_LOOKUP_ROWS;
	sorter->fewest_rows = is_eager ? 0 : FEWEST_ROWS;
}

/* It must run in the query's memory. */
bool
dj_sorter_prepare(DjSorter *sorter)
{
	PlanState *node = sorter->node;
	DjQuery *query = (DjQuery *) node->state->es_jit;

	if (sorter->site != NULL)
		return false;
	if (!dj_knows_tuplesort() || !dj_knows_quicksort())
		sorter->refusal = "this server sorts in a way that is not known";
	else if ((sorter->keys = dj_sort_keys((const Sort *) node->plan)) == NULL)
		sorter->refusal =
			"a key has a user's order, or a type that may hold one";
	else
		sorter->form = dj_tuple_form(ExecGetResultType(outerPlanState(node)));

	sorter->site = dj_query_alloc(query, sizeof(DjSite));
	dj_site_init(sorter->site, query, DJ_KIND_SORT, node, NULL);
	if (sorter->refusal != NULL)
		dj_site_stop(sorter->site, sorter->refusal);
	return sorter->keys != NULL;
}
