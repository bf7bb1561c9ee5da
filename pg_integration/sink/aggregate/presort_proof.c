/*
 * presort_proof.c
 *		Whether hashing in front of a Sort leaves its parent's results the
 *		same.
 */
#include "postgres.h"

#include "access/transam.h"

#include "sink/aggregate/presort.h"
#include "sink/aggregate/proof.h"

/* The Sort below, and those that the parent does itself. */
static List *
list_sorts(const DjPresort *presort)
{
	const Plan *parent = presort->sink.node->plan;
	List *sorts = list_make1(presort->sort->ss.ps.plan);
	ListCell *cell;

	foreach (cell, IsA(parent, Agg) ? ((const Agg *) parent)->chain : NIL)
		sorts = lappend(sorts, outerPlan(lfirst(cell)));
	return sorts;
}

static Bitmapset *
add_keys(Bitmapset *keys, const Sort *sort)
{
	for (int i = 0; i < sort->numCols; i++)
		keys = bms_add_member(keys, sort->sortColIdx[i]);
	return keys;
}

/* Rows that agree in these columns, from 1, are in the same groups. */
Bitmapset *
dj_presort_keys(const DjPresort *presort)
{
	Bitmapset *keys = NULL;
	ListCell *cell;

	foreach (cell, list_sorts(presort))
		keys = add_keys(keys, lfirst_node(Sort, cell));
	return keys;
}

static const char *
check_aggregates(DjPresort *presort, AggState *node)
{
	const Plan *plan = node->ss.ps.plan;
	int kept = 0;

	if (DO_AGGSPLIT_COMBINE(node->aggsplit))
		return "the rows are partial results";
	for (int i = 0; i < node->numtrans; i++)
	{
		const AggStatePerTransData *trans = &node->pertrans[i];
		const Aggref *aggref = trans->aggref;

		if (!dj_never_fails(plan, aggref->args) ||
			!dj_never_fails(plan, aggref->aggfilter))
			return "an aggregate's argument could raise an error, and the order decides which";
		if (dj_is_presorted(trans) ? !dj_ignores_repeats(node, i)
								   : !dj_ignores_input_order(node, i) &&
										 !dj_can_keep_values(node, i))
			return "an aggregate's result depends on the order of its input";
		kept += !dj_is_presorted(trans) && !dj_ignores_input_order(node, i);
	}

	presort->values = palloc0(node->numtrans * sizeof(DjValues *));
	for (int i = 0; i < node->numtrans; i++)
		if (!dj_is_presorted(&node->pertrans[i]) &&
			!dj_ignores_input_order(node, i))
			presort->values[i] =
				dj_values_create(node, i, presort->limit / 4 * 3 / kept);
	if (kept > 0)
		presort->limit /= 4;
	return NULL;
}

/*
 * With fewer rows, the Sort may put another of a group first.  What the parent
 * returns of that row must be the same in all.
 */
const char *
dj_presort_obstacle(DjPresort *presort)
{
	const Sort *sort = (const Sort *) presort->sort->ss.ps.plan;
	const Plan *parent = presort->sink.node->plan;
	Bitmapset *shown = dj_shown_columns(parent);
	Bitmapset *keys = add_keys(NULL, sort);
	ListCell *cell;

	foreach (cell, list_sorts(presort))
		for (int i = 0; i < lfirst_node(Sort, cell)->numCols; i++)
			if (lfirst_node(Sort, cell)->sortOperators[i] >=
				FirstGenbkiObjectId)
				return "the order is a user's";
	if (IsA(parent, Unique) && !bms_is_subset(presort->columns, keys))
		return "DISTINCT ON returns whichever row the sort puts first";
	shown = bms_union(shown, dj_presort_keys(presort));
	for (int column = 0; (column = bms_next_member(shown, column)) > 0;)
		if (!dj_column_has_one_form(&sort->plan, (AttrNumber) column))
			return "equal keys can look different, and the sort decides which is shown";

	/* A key that the planner knows to be constant need not be sorted by. */
	if (IsA(parent, Agg))
		for (int i = 0; i < ((const Agg *) parent)->numCols; i++)
			if (!bms_is_member(((const Agg *) parent)->grpColIdx[i], keys))
				return "a key that the sort leaves out";
	return presort->states.node
			   ? check_aggregates(presort, presort->states.node)
			   : NULL;
}
