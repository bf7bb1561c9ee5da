/*
 * pages.h
 *		Mapping a growing sort's memory many pages at a time.
 */
#ifndef DJ_SINK_SORT_PAGES_H
#define DJ_SINK_SORT_PAGES_H

#include "nodes/memnodes.h"

#include "server/tuplesort.h"

/* Rows between two calls of dj_map_ahead.  A power of two. */
#define DJ_ROWS_PER_MAPPING 4096

/* Starts as zeros. */
typedef struct DjSortPages
{
	Size allocated; /* by the context for tuples, at the last row */
	uintptr_t block_end;
	uintptr_t mapped; /* how much of the block */
} DjSortPages;

extern void dj_map_tuples(DjSortPages *pages, MemoryContext context,
						  MinimalTuple latest);
extern void dj_map_rows(const Tuplesortstate *sort);

/* To be called with each new tuple of the sort, before it is put. */
static inline void
dj_map_ahead(DjSortPages *pages, const Tuplesortstate *sort,
			 MinimalTuple tuple)
{
	MemoryContext context = dj_sort_base(sort)->tuplecontext;

	if (unlikely(context->mem_allocated != pages->allocated ||
				 (uintptr_t) tuple >= pages->mapped))
		dj_map_tuples(pages, context, tuple);
	if (unlikely(sort->num_rows % DJ_ROWS_PER_MAPPING == 0))
		dj_map_rows(sort);
}

#endif /* DJ_SINK_SORT_PAGES_H */
