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

#endif /* DJ_SINK_SORT_SORTER_H */
