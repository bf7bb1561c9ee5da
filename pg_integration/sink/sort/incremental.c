/*
 * incremental.c
 *		The sink of an Incremental Sort.
 *
 * The node gets every row, and decides where each batch ends.  We only stand
 * in for the quicksorts of its two tuplesorts.
 */
#include "postgres.h"

#include "sink/sort/sort.h"
#include "sink/sort/sorter.h"

/* The node may make a tuplesort at any row, and a merge unhooks one. */
#define ROWS_BETWEEN_LOOKS 16

typedef struct Incremental
{
	DjSink sink;
	DjSorter sorter;
	DjSortOrder by_all_keys;
	DjSortOrder by_later_keys;
} Incremental;

static pg_noinline void
attach(Incremental *sort)
{
	IncrementalSortState *node = (IncrementalSortState *) sort->sink.node;
	const IncrementalSort *plan = (const IncrementalSort *) node->ss.ps.plan;
	DjSorter *sorter = &sort->sorter;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

	if (dj_sorter_prepare(sorter))
	{
		dj_sort_order_init(&sort->by_all_keys, sorter->site, sorter->form,
						   false, sorter->keys, plan->sort.numCols);
		dj_sort_order_init(&sort->by_later_keys, sorter->site, sorter->form,
						   false, sorter->keys + plan->nPresortedCols,
						   plan->sort.numCols - plan->nPresortedCols);
	}
	MemoryContextSwitchTo(old);

	sorter->countdown = sorter->keys ? ROWS_BETWEEN_LOOKS : PG_INT64_MAX;
	if (sorter->keys == NULL || node->bounded)
		return;
	if (node->fullsort_state != NULL)
		dj_sort_order_attach(&sort->by_all_keys, node->fullsort_state);
	if (node->prefixsort_state != NULL)
		dj_sort_order_attach(&sort->by_later_keys, node->prefixsort_state);
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	Incremental *sort = (Incremental *) sink;

	if (unlikely(--sort->sorter.countdown <= 0))
		attach(sort);
	return false;
}

DjSink *
dj_incremental_sort_sink(IncrementalSortState *node)
{
	static const DjSinkMethods methods = {.take = take};
	Incremental *sort = palloc0(sizeof(Incremental));

	sort->sink = (DjSink) {.methods = &methods,
						   .kind = DJ_KIND_SORT,
						   .node = &node->ss.ps,
						   .stops = true,
						   .closed = true};
	dj_sorter_init(&sort->sorter, &node->ss.ps);
	return &sort->sink;
}
