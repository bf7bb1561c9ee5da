/*
 * sorter.h
 *		What the sinks of Sort and Incremental Sort nodes share.
 */
#ifndef DJ_SINK_SORT_SORTER_H
#define DJ_SINK_SORT_SORTER_H

#include "sink/sort/order.h"

typedef struct DjSorter
{
	PlanState *node;
	int64 countdown; /* rows until it is worth looking at the keys */
	int fewest_rows; /* of one sort that we take over */

	/* Known from then on. */
	DjSite *site; /* has no kernel, and counts the rows that we sort */
	const char *refusal;
	DjSortKey *keys; /* NULL if there is a refusal */
	DjTupleForm *form;
} DjSorter;

extern void dj_sorter_init(DjSorter *sorter, PlanState *node);

/* Returns whether this call has found the keys. */
extern bool dj_sorter_prepare(DjSorter *sorter);

/* Whether the sort's first key alone puts the row after its bound. */
static inline bool
dj_is_out_of_bounds(const Tuplesortstate *sort, const DjSortKey *first,
					TupleTableSlot *row)
{
	const SortTuple *bound = dj_sort_bound(sort);
	Datum value;
	bool isnull;

	if (bound == NULL)
		return false;
	value = slot_getattr(row, first->column + 1, &isnull);
	return ApplySortComparator(value, isnull, bound->datum1, bound->isnull1,
							   dj_sort_base(sort)->sortKeys) < 0;
}

#endif /* DJ_SINK_SORT_SORTER_H */
