/*
 * order.h
 *		Putting a tuplesort's rows in the order that it would.
 */
#ifndef DJ_SINK_SORT_ORDER_H
#define DJ_SINK_SORT_ORDER_H

#include "kernel/site.h"
#include "server/tuplesort.h"
#include "sink/sort/encode.h"

/* For the tuplesorts that one node makes with the same keys. */
typedef struct DjSortOrder
{
	DjSortedRows rows;
	DjWordSorter sorter;
	DjSite *site;		/* counts the rows */
	bool is_all_keys;	/* so that tied rows are the same */
	bool has_declined;	/* the server has had to sort, and keeps doing so */
	bool has_seen_ties; /* between rows that differ, in the present sort */
} DjSortOrder;

extern void dj_sort_order_init(DjSortOrder *order, DjSite *site,
							   const DjTupleForm *form, bool are_values,
							   const DjSortKey *keys, int num_keys);

/* Takes over the sort's quicksorts and merges, unless that has been found not
 * to pay. */
extern void dj_sort_order_attach(DjSortOrder *order, Tuplesortstate *sort);

#endif /* DJ_SINK_SORT_ORDER_H */
