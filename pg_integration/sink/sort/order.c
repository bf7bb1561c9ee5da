/*
 * order.c
 *		Putting a tuplesort's rows in the order that it would.
 *
 * Where a quicksort leaves ties depends only on how the rows compare.  If one
 * word says that, we sort by it as the server would.  Otherwise we sort in any
 * way, a word at a time.  If that finds a tie, the rows go back to their first
 * places and are sorted as the server would, by the ranks that they got.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "sink/sort/merge.h"
#include "sink/sort/order.h"

StaticAssertDecl(sizeof(DjSortItem) == sizeof(SortTuple) &&
					 offsetof(DjSortItem, row) == offsetof(SortTuple, tuple) &&
					 offsetof(DjSortItem, word) ==
						 offsetof(SortTuple, datum1) &&
					 offsetof(DjSortItem, isnull) ==
						 offsetof(SortTuple, isnull1),
				 "an item must lie over a SortTuple");

/* Strings that share more words than this are compared instead. */
#define MOST_ROUNDS 5

static inline int
compare_values(const DjSortItem *a, const DjSortItem *b, SortSupport key)
{
	return ApplySortComparator(a->word, a->word_is_null, b->word,
							   b->word_is_null, key);
}

#define ST_SORT sort_values
#define ST_ELEMENT_TYPE DjSortItem
#define ST_COMPARE(a, b, key) compare_values(a, b, key)
#define ST_COMPARE_ARG_TYPE SortSupportData
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void sort_group(DjSortOrder *order, DjSortItem *items, int count,
					   int key, int rounds);

static void
mark_ties(DjSortOrder *order, DjSortItem *items, int count)
{
	for (int i = 1; i < count; i++)
	{
		items[i].is_tied = true;
		order->has_seen_ties =
			order->has_seen_ties ||
			(!order->is_all_keys &&
			 (order->rows.are_values ||
			  !dj_same_tuples((MinimalTuple) DatumGetPointer(items[0].row),
							  (MinimalTuple) DatumGetPointer(items[i].row))));
	}
}

/* For items that have their words.  Those with equal ones go on from "key". */
static void
sort_encoded(DjSortOrder *order, DjSortItem *items, int count, int key,
			 int rounds)
{
	const int ahead = 16;

	dj_sort_words(&order->sorter, items, count, false);
	for (int start = 0, end = 1; end <= count; end++)
	{
		if (end + ahead < count &&
			items[end + ahead - 1].word == items[end + ahead].word)
		{
			__builtin_prefetch(DatumGetPointer(items[end + ahead - 1].row));
			__builtin_prefetch(DatumGetPointer(items[end + ahead].row));
		}
		if (end < count && items[end].word == items[start].word)
			continue;
		if (end - start > 1)
			sort_group(order, items + start, end - start, key, rounds);
		start = end;
	}
}

static void
sort_by_comparator(DjSortOrder *order, DjSortItem *items, int count, int key)
{
	const DjSortedRows *rows = &order->rows;
	SortSupport comparator = &rows->comparators[key];

	for (int i = 0; i < count; i++)
		items[i].word = dj_read_key(rows, &rows->keys[key], &items[i],
									&items[i].word_is_null);
	sort_values(items, count, comparator);
	for (int start = 0, end = 1; end <= count; end++)
	{
		CHECK_FOR_INTERRUPTS();
		if (end < count &&
			compare_values(&items[start], &items[end], comparator) == 0)
			continue;
		if (end - start > 1)
			sort_group(order, items + start, end - start, key + 1, 0);
		start = end;
	}
}

/* The items are equal before "key", which has had "rounds" words already. */
static void
sort_group(DjSortOrder *order, DjSortItem *items, int count, int key,
		   int rounds)
{
	int next;

	if (key == order->rows.num_keys)
	{
		mark_ties(order, items, count);
		return;
	}
	check_stack_depth();
	next = rounds < MOST_ROUNDS
			   ? dj_encode_keys(&order->rows, key, items, count)
			   : -1;
	if (next < 0)
		sort_by_comparator(order, items, count, key);
	else
		sort_encoded(order, items, count, next, next == key ? rounds + 1 : 0);
}

/* Each exchange brings an item home.  Those of a window overlap in time. */
static void
restore_places(DjSortItem *items, int count)
{
	const int window = 32;

	for (int start = 0; start < count;)
	{
		int end = Min(start + window, count);

		CHECK_FOR_INTERRUPTS();
		for (int i = start; i < end; i++)
		{
			DjSortItem item = items[i];

			items[i] = items[item.place];
			items[item.place] = item;
			__builtin_prefetch(&items[items[i].place], 1);
		}
		while (start < count && items[start].place == (uint32) start)
			start++;
	}
}

/* Returns false, having moved nothing, if the first key has no encoding. */
static bool
sort_items(DjSortOrder *order, DjSortItem *items, int count)
{
	int next = dj_encode_keys(&order->rows, 0, items, count);

	if (next < 0)
		return false;
	if (next == order->rows.num_keys)
	{
		dj_sort_words(&order->sorter, items, count, !order->is_all_keys);
		return true;
	}

	for (int i = 0; i < count; i++)
	{
		items[i].place = i;
		items[i].is_tied = false;
	}
	order->has_seen_ties = false;
	sort_encoded(order, items, count, next, next == 0);
	if (order->has_seen_ties)
	{
		for (int i = 0; i < count; i++)
			items[i].word = items[i].is_tied ? items[i - 1].word : (uint64) i;
		restore_places(items, count);
		dj_sort_words(&order->sorter, items, count, true);
	}
	return true;
}

/* Makes an item what the server's comparator expects. */
static inline void
restore_first_key(const DjSortedRows *rows, DjSortItem *item)
{
	bool isnull;

	item->word = dj_read_key(rows, rows->keys, item, &isnull);
	item->isnull = isnull;
}

/* The server's first step.  It costs less than a survey. */
static bool
is_in_order(const DjSortedRows *rows, Tuplesortstate *sort)
{
	SortTupleComparator compare = dj_sort_comparator(sort);
	DjSortItem *items = (DjSortItem *) sort->rows;
	bool is_varlena = rows->form->fields[rows->keys[0].column].length < 0;

	for (int i = 0; i < sort->num_rows; i++)
	{
		CHECK_FOR_INTERRUPTS();
		restore_first_key(rows, &items[i]);
		if ((is_varlena && !items[i].isnull && dj_is_toasted(items[i].word)) ||
			(i > 0 && compare(&sort->rows[i - 1], &sort->rows[i], sort) > 0))
			return false;
	}
	return true;
}

/* A DjSortCallback. */
static void
sort_rows(void *context, Tuplesortstate *sort)
{
	DjSortOrder *order = context;
	DjSortedRows *rows = &order->rows;
	DjSortItem *items = (DjSortItem *) sort->rows;
	int count = sort->num_rows;
	bool has_no_tuples = !dj_sort_base(sort)->tuples;

	rows->comparators = dj_sort_base(sort)->sortKeys;
	for (int i = 0; has_no_tuples && i < count; i++)
		items[i].row = items[i].word;
	order->has_declined =
		!is_in_order(rows, sort) && !sort_items(order, items, count);
	for (int i = 0; (rows->are_values || order->has_declined) && i < count;
		 i++)
	{
		restore_first_key(rows, &items[i]);
		if (has_no_tuples)
			items[i].row = 0;
	}

	if (!order->has_declined)
	{
		dj_site_credit(order->site, count);
		return;
	}
	dj_site_stop(
		order->site,
		rows->keys[0].kind == DJ_KEY_OPAQUE
			? "the first key has no encoding, and many values"
			: "the first key is toasted, or differs only in far digits");
	dj_leave_sort_to_server(sort);
}

/* A DjMergeCallback. */
static void
encode_merged(void *context, MinimalTuple tuple, DjMergeKey *key)
{
	dj_encode_for_merge(&((DjSortOrder *) context)->rows, tuple, key);
}

void
dj_sort_order_init(DjSortOrder *order, DjSite *site, const DjTupleForm *form,
				   bool are_values, const DjSortKey *keys, int num_keys)
{
	Bitmapset *plain = NULL;

	for (int i = 0; i < num_keys; i++)
		if (keys[i].kind == DJ_KEY_SIGNED || keys[i].kind == DJ_KEY_UNSIGNED)
			plain = bms_add_member(plain, keys[i].column);
	*order =
		(DjSortOrder) {.rows = {form, are_values, num_keys, keys},
					   .sorter = {CurrentMemoryContext},
					   .site = site,
					   .is_all_keys = bms_num_members(plain) == form->count};
}

void
dj_sort_order_attach(DjSortOrder *order, Tuplesortstate *sort)
{
	bool merges =
		!order->rows.are_values && order->rows.keys[0].kind != DJ_KEY_OPAQUE;

	if (!order->has_declined && !dj_sort_is_hooked(sort) &&
		!sort->is_merging && sort->phase != DJ_SORT_KEEPING_BEST)
		dj_hook_sort(sort, sort_rows, merges ? encode_merged : NULL, order);
}
