/*
 * words.c
 *		Sorting rows by one unsigned word each.
 *
 * The server's quicksort is not stable, so its ties can only be had by making
 * its moves: the same pivots, and the same exchanges in a three-way partition.
 * We find those without a branch for each comparison.  A range that fits the
 * cache is then distributed into buckets instead, which is right if it turns
 * out to hold no tie.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sink/sort/words.h"

/* The server's thresholds for insertion, and for the size of its sample. */
#define FEWEST_PARTITIONED 7
#define FEWEST_FOR_THREE 8
#define FEWEST_FOR_NINE 41

#define BLOCK 128
#define MOST_DISTRIBUTED 2048
#define FEWEST_DISTRIBUTED 12

static inline void
exchange(DjSortItem *a, DjSortItem *b)
{
	DjSortItem item = *a;

	*a = *b;
	*b = item;
}

static void
exchange_ranges(DjSortItem *a, DjSortItem *b, ptrdiff_t count)
{
	for (ptrdiff_t i = 0; i < count; i++)
		exchange(&a[i], &b[i]);
}

static inline void
insert_each(DjSortItem *items, int count)
{
	for (int i = 1; i < count; i++)
	{
		DjSortItem item;
		int at = i;

		if (items[i - 1].word <= items[i].word)
			continue;
		item = items[i];
		do
			items[at] = items[at - 1];
		while (--at > 0 && items[at - 1].word > item.word);
		items[at] = item;
	}
}

/*
 * Copies the items so that each is within a few places of its own.  Buckets
 * that overflow are spread again through "spare", which may be "from".
 */
static void
distribute(const DjSortItem *from, DjSortItem *to, int count,
		   DjSortItem *spare)
{
	uint16 ends[2 * MOST_DISTRIBUTED];
	uint64 least = from[0].word;
	uint64 greatest = least;
	int shift;
	int buckets;
	int fullest = 0;

	for (int i = 1; i < count; i++)
	{
		least = Min(least, from[i].word);
		greatest = Max(greatest, from[i].word);
	}
	shift = pg_leftmost_one_pos64((greatest - least) | 1) -
			(int) pg_ceil_log2_32(count);
	shift = Max(shift, 0);
	buckets = (int) ((greatest - least) >> shift) + 1;

	memset(ends, 0, buckets * sizeof(uint16));
	for (int i = 0; i < count; i++)
		ends[(from[i].word - least) >> shift]++;
	for (int i = 0, start = 0; i < buckets; i++)
	{
		int size = ends[i];

		fullest = Max(fullest, size);
		ends[i] = (uint16) start;
		start += size;
	}
	for (int i = 0; i < count; i++)
		to[ends[(from[i].word - least) >> shift]++] = from[i];

	if (shift == 0 || fullest < FEWEST_DISTRIBUTED)
		return;
	for (int i = 0, start = 0; i < buckets; start = ends[i++])
		if (ends[i] - start >= FEWEST_DISTRIBUTED)
			distribute(memcpy(spare, to + start,
							  (ends[i] - start) * sizeof(DjSortItem)),
					   to + start, ends[i] - start, spare);
}

/* Changes nothing if it returns false.  Ties make the next attempt smaller. */
static bool
try_to_distribute(DjWordSorter *sorter, DjSortItem *items, int count,
				  bool as_server)
{
	DjSortItem *sorted = sorter->scratch;
	bool has_ties = false;

	distribute(items, sorted, count, sorted + sorter->capacity);
	insert_each(sorted, count);
	if (as_server)
	{
		for (int i = 1; i < count; i++)
			has_ties |= sorted[i - 1].word == sorted[i].word;
		sorter->attempt =
			has_ties ? Max(count / 2, FEWEST_DISTRIBUTED)
					 : Min(sorter->attempt + count / 4, sorter->capacity);
	}
	if (!has_ties)
		memcpy(items, sorted, count * sizeof(DjSortItem));
	return !has_ties;
}

/* Which of equal words this gives is part of where ties fall. */
static inline DjSortItem *
median(DjSortItem *a, DjSortItem *b, DjSortItem *c)
{
	bool first_is_less = a->word < b->word;
	bool is_monotonic = first_is_less ? b->word < c->word : b->word > c->word;
	DjSortItem *end = (a->word < c->word) == first_is_less ? c : a;

	return is_monotonic ? b : end;
}

static DjSortItem *
choose_pivot(DjSortItem *items, int count)
{
	DjSortItem *middle = items + count / 2;
	DjSortItem *last = items + count - 1;
	ptrdiff_t step = count / 8;

	if (count < FEWEST_FOR_THREE)
		return middle;
	if (count < FEWEST_FOR_NINE)
		return median(items, middle, last);
	return median(median(items, items + step, items + 2 * step),
				  median(middle - step, middle, middle + step),
				  median(last - 2 * step, last - step, last));
}

/*
 * One end of a partition, which moves inward.  Items that equal the pivot are
 * gathered at the very end, in the order in which they are met.
 */
typedef struct Side
{
	DjSortItem *equal;	/* where the next of those goes */
	DjSortItem *unseen; /* the next item to be classified */

	/* The items of the latest block that do not belong on this side. */
	DjSortItem *block;
	int first;
	int count;
	bool has_equal;
	uint8 misfits[BLOCK];
} Side;

/* "step" is 1 on the left and -1 on the right. */
static pg_attribute_always_inline void
classify(Side *side, int step, int size, uint64 pivot)
{
	const DjSortItem *item = side->block = side->unseen;
	bool has_equal = false;
	Size count = 0;

	for (int i = 0; i < size; i++, item += step)
	{
		side->misfits[count] = (uint8) i;
		count += step > 0 ? item->word >= pivot : item->word <= pivot;
		has_equal |= item->word == pivot;
	}
	side->unseen += (ptrdiff_t) step * size;
	side->first = 0;
	side->count = (int) count;
	side->has_equal = has_equal;
}

static inline bool
has_misfits(const Side *side)
{
	return side->first < side->count;
}

static inline void
exchange_misfits(Side *left, Side *right, uint64 pivot)
{
	if (!left->has_equal && !right->has_equal)
	{
		int pairs =
			Min(left->count - left->first, right->count - right->first);
		const uint8 *lefts = left->misfits + left->first;
		const uint8 *rights = right->misfits + right->first;
		DjSortItem *low = left->block;
		DjSortItem *high = right->block;

		for (int i = 0; i < pairs; i++)
			exchange(low + lefts[i], high - rights[i]);
		left->first += pairs;
		right->first += pairs;
		return;
	}

	/* The right side moves only while the left waits at a greater item. */
	while (has_misfits(left))
	{
		DjSortItem *low = left->block + left->misfits[left->first];
		DjSortItem *high = NULL;

		while (low->word != pivot)
		{
			if (!has_misfits(right))
				return;
			high = right->block - right->misfits[right->first++];
			if (high->word != pivot)
				break;
			exchange(high, right->equal--);
		}
		exchange(low, low->word == pivot ? left->equal++ : high);
		left->first++;
	}
}

/* For the items from "low" to "high".  Returns where the two sides meet. */
static inline DjSortItem *
finish_partition(Side *left, Side *right, DjSortItem *low, DjSortItem *high,
				 uint64 pivot)
{
	for (; low <= high; low++)
	{
		if (low->word == pivot)
			exchange(low, left->equal++);
		else if (low->word > pivot)
		{
			for (; high > low && high->word >= pivot; high--)
				if (high->word == pivot)
					exchange(high, right->equal--);
			if (high == low)
				break;
			exchange(low, high--);
		}
	}
	return low;
}

/* Leaves the lesser items first and the greater last, and counts them. */
static pg_noinline void
partition(DjSortItem *items, int count, int *lesser, int *greater)
{
	DjSortItem *last = items + count - 1;
	DjSortItem *middle;
	ptrdiff_t unseen;
	ptrdiff_t moved;
	uint64 pivot;
	Side left;
	Side right;

	exchange(items, choose_pivot(items, count));
	pivot = items->word;
	left.equal = left.unseen = left.block = items + 1;
	right.equal = right.unseen = right.block = last;
	left.first = left.count = right.first = right.count = 0;
	left.has_equal = right.has_equal = false;

	while ((unseen = right.unseen - left.unseen + 1) > 0)
	{
		if (!has_misfits(&left))
		{
			int size = (int) Min(
				has_misfits(&right) ? unseen : (unseen + 1) / 2, BLOCK);

			classify(&left, 1, size, pivot);
			unseen -= size;
		}
		if (!has_misfits(&right))
			classify(&right, -1, (int) Min(unseen, BLOCK), pivot);
		exchange_misfits(&left, &right, pivot);
	}
	middle = finish_partition(
		&left, &right,
		has_misfits(&left) ? left.block + left.misfits[left.first]
						   : left.unseen,
		has_misfits(&right) ? right.block - right.misfits[right.first]
							: right.unseen,
		pivot);

	*lesser = (int) (middle - left.equal);
	*greater = (int) (right.equal + 1 - middle);
	moved = Min(left.equal - items, *lesser);
	exchange_ranges(items, middle - moved, moved);
	moved = Min(last - right.equal, *greater);
	exchange_ranges(middle, last + 1 - moved, moved);
}

static inline bool
is_in_order(const DjSortItem *items, int count)
{
	for (int i = 1; i < count; i++)
		if (items[i - 1].word > items[i].word)
			return false;
	return true;
}

static void
sort_range(DjWordSorter *sorter, DjSortItem *items, int count, bool as_server)
{
	while (count >= (as_server ? FEWEST_PARTITIONED : FEWEST_DISTRIBUTED))
	{
		int lesser;
		int greater;

		CHECK_FOR_INTERRUPTS();
		if (is_in_order(items, count) ||
			(count > FEWEST_DISTRIBUTED * as_server &&
			 count <= (as_server ? sorter->attempt : sorter->capacity) &&
			 try_to_distribute(sorter, items, count, as_server)))
			return;

		/* Only the smaller part takes stack. */
		partition(items, count, &lesser, &greater);
		if (lesser <= greater)
		{
			sort_range(sorter, items, lesser, as_server);
			items += count - greater;
		}
		else
			sort_range(sorter, items + count - greater, greater, as_server);
		count = Max(lesser, greater);
	}
	insert_each(items, count);
}

void
dj_sort_words(DjWordSorter *sorter, DjSortItem *items, int count,
			  bool as_server)
{
	/* The scratch memory is outside work_mem, so it is a small share of it. */
	int wanted = Min(Min(count, work_mem), MOST_DISTRIBUTED);

	if (wanted > sorter->capacity && count >= FEWEST_DISTRIBUTED)
	{
		wanted = (int) pg_nextpower2_32(wanted);
		sorter->capacity = 0;
		if (sorter->scratch != NULL)
			pfree(sorter->scratch);
		sorter->scratch = MemoryContextAlloc(
			sorter->context, 2 * (Size) wanted * sizeof(DjSortItem));
		sorter->capacity = sorter->attempt = wanted;
	}
	sort_range(sorter, items, count, as_server);
}

static int
compare_words(const void *a, const void *b, void *unused)
{
	uint64 left = ((const DjSortItem *) a)->word;
	uint64 right = ((const DjSortItem *) b)->word;

	return (left > right) - (left < right);
}

/* qsort_arg is made from the same template as a tuplesort's quicksorts. */
bool
dj_knows_quicksort(void)
{
	static int answer = -1;

	if (unlikely(answer < 0))
	{
		DjSortItem ours[150];
		DjSortItem theirs[lengthof(ours)];
		uint32 random = 1;

		for (uint32 i = 0; i < lengthof(ours); i++)
		{
			random = random * 1664525 + 1013904223;
			ours[i] = theirs[i] =
				(DjSortItem) {.word = random >> 26, .place = i};
		}
		sort_range(&(DjWordSorter) {0}, ours, lengthof(ours), true);
		qsort_arg(theirs, lengthof(ours), sizeof(DjSortItem), compare_words,
				  NULL);
		answer = true;
		for (uint32 i = 0; i < lengthof(ours); i++)
			answer &= ours[i].place == theirs[i].place;
	}
	return answer;
}
