/*
 * pages.c
 *		Mapping a growing sort's memory many pages at a time.
 *
 * A large sort gets fresh memory from the system, and would take a fault for
 * each page.  This is only advice: it changes no byte, and may fail.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <unistd.h>

#include "sink/sort/pages.h"

/* It stays in the cache from being cleared until it is filled. */
#define STEP ((Size) 128 * 1024)

/* Smaller sorts mostly get memory that the process has had before. */
#define SMALLEST_BLOCK ((Size) 512 * 1024)

static void
map_pages(uintptr_t start, uintptr_t end)
{
#ifdef MADV_POPULATE_WRITE
	uintptr_t page = sysconf(_SC_PAGESIZE);

	start = TYPEALIGN(page, start);
	if (start < end)
		(void) madvise((void *) start, end - start, MADV_POPULATE_WRITE);
#endif
}

/* A context that has grown has put the tuple at the start of a new block. */
void
dj_map_tuples(DjSortPages *pages, MemoryContext context, MinimalTuple latest)
{
	const Size most_for_headers = 256;
	uintptr_t start = (uintptr_t) latest;

	if (context->mem_allocated != pages->allocated)
	{
		bool is_large =
			pages->allocated > 0 &&
			context->mem_allocated >= pages->allocated + SMALLEST_BLOCK;

		pages->block_end =
			is_large ? start + (context->mem_allocated - pages->allocated) -
						   most_for_headers
					 : 0;
		pages->allocated = context->mem_allocated;
	}
	map_pages(start, Min(start + STEP, pages->block_end));
	pages->mapped =
		start + STEP < pages->block_end ? start + STEP : UINTPTR_MAX;
}

void
dj_map_rows(const Tuplesortstate *sort)
{
	int count = Min(DJ_ROWS_PER_MAPPING, sort->capacity - sort->num_rows);
	const SortTuple *next = sort->rows + sort->num_rows;

	if (sort->phase == DJ_SORT_LOADING &&
		sort->num_rows * sizeof(SortTuple) >= SMALLEST_BLOCK)
		map_pages((uintptr_t) next, (uintptr_t) (next + count));
}
