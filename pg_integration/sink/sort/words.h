/*
 * words.h
 *		Sorting rows by one unsigned word each.
 */
#ifndef DJ_SINK_SORT_WORDS_H
#define DJ_SINK_SORT_WORDS_H

/* Lies in place of a SortTuple, so that sorting needs no second array. */
typedef struct DjSortItem
{
	Datum row; /* a MinimalTuple, or the value of a row's only column */
	uint64 word;
	bool isnull; /* of that value */
	bool word_is_null;
	bool is_tied; /* with the item before */
	uint32 place; /* in the input */
} DjSortItem;

/* Starts as zeros, but for the context. */
typedef struct DjWordSorter
{
	MemoryContext context;
	DjSortItem *scratch;
	int capacity; /* of each half of it */
	int attempt;  /* the most items that are worth trying to distribute */
} DjWordSorter;

/* With "as_server", ties fall as they do in the server's quicksort. */
extern void dj_sort_words(DjWordSorter *sorter, DjSortItem *items, int count,
						  bool as_server);

/* Whether that holds for the server that is running. */
extern bool dj_knows_quicksort(void);

#endif /* DJ_SINK_SORT_WORDS_H */
