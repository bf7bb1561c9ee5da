/*
 * tuplesort.h
 *		Doing a tuplesort's work on the rows that it holds in memory.
 *
 * The server still counts the memory, so it spills at the same row and merges
 * the same runs.  Where ties fall depends on that.
 */
#ifndef DJ_SERVER_TUPLESORT_H
#define DJ_SERVER_TUPLESORT_H

#include "access/htup_details.h"
#include "utils/logtape.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"

typedef enum DjSortPhase
{
	DJ_SORT_LOADING,
	DJ_SORT_KEEPING_BEST,
	DJ_SORT_WRITING_RUNS,
	DJ_SORT_DONE_IN_MEMORY,
	DJ_SORT_DONE_ON_TAPE
} DjSortPhase;

/* The start of the private Tuplesortstate.  dj_knows_tuplesort tests it. */
#if PG_VERSION_NUM >= 160000

struct Tuplesortstate
{
	TuplesortPublic base;
	DjSortPhase phase;
	bool bounded;
	bool unused_flag;
	int unused_bound;
#if PG_VERSION_NUM >= 170000
	int64 tuple_memory;
#endif
	int64 free_memory;
	int64 memory_limit;
	int64 unused[4];
	SortTuple *rows;
	int num_rows;
	int capacity;
	bool may_grow;
	bool is_merging;
	void *unused_for_tapes[12];
	int position;
};

#define dj_sort_base(sort) (&(sort)->base)

#else

typedef struct SortTuple
{
	void *tuple;
	Datum datum1;
	bool isnull1;
	int srctape;
} SortTuple;

typedef int (*SortTupleComparator)(const SortTuple *a, const SortTuple *b,
								   Tuplesortstate *sort);

struct Tuplesortstate
{
	DjSortPhase phase;
	int nKeys;
	int sortopt;
	bool bounded;
	bool unused_flag;
	int unused_bound;
	bool tuples;
	int64 free_memory;
	int64 memory_limit;
	int64 unused[3];
	MemoryContext maincontext;
	MemoryContext sortcontext;
	MemoryContext tuplecontext;
	void *unused_tapes;
	SortTupleComparator comparetup;
	void (*copytup)(Tuplesortstate *sort, SortTuple *row, void *source);
	void *unused_method;
	void (*readtup)(Tuplesortstate *sort, SortTuple *row, LogicalTape *tape,
					unsigned int length);
	bool haveDatum1;
	SortTuple *rows;
	int num_rows;
	int capacity;
	bool may_grow;
	bool is_merging;
	void *unused_for_tapes[12];
	int position;
	int64 unused_for_marks[6];
	SortSupport sortKeys;
	SortSupport onlyKey;
};

#define dj_sort_base(sort) (sort)

#endif

/* Nothing else here may be used unless this is true. */
extern bool dj_knows_tuplesort(void);

/*
 * Puts the sort's two or more rows in the order that its quicksort would.  It
 * may overwrite their "datum1", unless that is all there is of a row.
 */
typedef void (*DjSortCallback)(void *context, Tuplesortstate *sort);

/* Of two rows in a merge, the first word in which they differ decides. */
typedef struct DjMergeKey
{
	LogicalTape *tape; /* that the row came from */
	Datum datum1;

	/* For a callback to fill in. */
	int count;
	bool is_whole; /* two such rows are tied if no word decides */
	uint64 words[21];
} DjMergeKey;

typedef void (*DjMergeCallback)(void *context, MinimalTuple tuple,
								DjMergeKey *key);

/*
 * Has "callback" stand in for each quicksort.  The sort abbreviates no more
 * keys, and must be neither merging nor keeping its best rows.  Without
 * "encode", which needs a sort of tuples, a merge removes the hook.
 */
extern void dj_hook_sort(Tuplesortstate *sort, DjSortCallback callback,
						 DjMergeCallback encode, void *context);
extern int dj_intercept_comparison(const SortTuple *a, const SortTuple *b,
								   Tuplesortstate *sort);

static inline bool
dj_sort_is_hooked(const Tuplesortstate *sort)
{
	return dj_sort_base(sort)->comparetup == dj_intercept_comparison;
}

/* For a callback, once it has made each "datum1" the value of the first key.
 */
extern SortTupleComparator dj_sort_comparator(const Tuplesortstate *sort);
extern void dj_leave_sort_to_server(Tuplesortstate *sort);

/* Whether the caller may make the tuples.  A bounded heap would need their
 * "datum1". */
static inline bool
dj_sort_takes_tuples(const Tuplesortstate *sort)
{
	return dj_sort_is_hooked(sort) && !sort->bounded &&
		   !(dj_sort_base(sort)->sortopt & TUPLESORT_ALLOWBOUNDED);
}

/* The tuple must be a chunk of its own length in the sort's "tuplecontext". */
extern void dj_put_sort_tuple(Tuplesortstate *sort, MinimalTuple tuple);

/*
 * The last of the best rows so far, or NULL.  A row that does not come before
 * it is dropped and changes nothing.  Meanwhile the sort's keys are reversed.
 */
static inline const SortTuple *
dj_sort_bound(const Tuplesortstate *sort)
{
	return sort->phase == DJ_SORT_KEEPING_BEST ? &sort->rows[0] : NULL;
}

/*
 * A forward fetch from a sort of tuples in memory, or else NULL.  "width"
 * is a guess at that of their data.
 */
static inline MinimalTuple
dj_next_sorted_tuple(Tuplesortstate *sort, Size width)
{
	const int burst = 32;

	if (sort->phase != DJ_SORT_DONE_IN_MEMORY ||
		sort->position >= sort->num_rows)
		return NULL;

	/* A prefetch waits for its address to be translated.  A burst's overlap.
	 */
	if (sort->position % burst == 0)
	{
		int end =
			(int) Min((int64) sort->position + burst + burst, sort->num_rows);

		for (int64 i = (int64) sort->position + burst; i < end; i++)
		{
			const char *later = sort->rows[i].tuple;

			__builtin_prefetch(later);
			__builtin_prefetch(later +
							   Min(SizeofMinimalTupleHeader + width, 64));
		}
	}
	return sort->rows[sort->position++].tuple;
}

#endif /* DJ_SERVER_TUPLESORT_H */
