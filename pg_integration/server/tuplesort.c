/*
 * tuplesort.c
 *		Doing a tuplesort's work on the rows that it holds in memory.
 *
 * The server's quicksort starts by comparing each row with the next, and does
 * no more if they are in order.  We sort during the first of those
 * comparisons, and say that the rest are ties.  Its heaps never pass the first
 * row of the array as the left operand, so they can be told apart.
 *
 * A merge keeps the server's heap.  Each row that it reads gets a key, which
 * its "datum1" then points to.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "server/tuplesort.h"

typedef struct Hook
{
	DjSortCallback callback;
	DjMergeCallback encode;
	void *context;
	int comparisons_due;
	int num_merge_keys;
	DjMergeKey *merge_keys;

	/* What the sort had. */
	SortTupleComparator compare;
	void (*read)(Tuplesortstate *, SortTuple *, LogicalTape *, unsigned int);
	bool has_only_key;
	SortSupportData first_key;

	/* The sort points here, which is how the hook is found. */
	SortSupportData keys[FLEXIBLE_ARRAY_MEMBER];
} Hook;

static Hook *
hook_of(const Tuplesortstate *sort)
{
	return (Hook *) ((char *) dj_sort_base(sort)->sortKeys -
					 offsetof(Hook, keys));
}

static void
stop_abbreviating(SortSupport key)
{
	if (key->abbrev_converter != NULL)
		key->comparator = key->abbrev_full_comparator;
	key->abbrev_converter = NULL;
	key->abbrev_abort = NULL;
	key->abbrev_full_comparator = NULL;
}

static inline DjMergeKey *
merge_key_of(const SortTuple *row)
{
	return (DjMergeKey *) DatumGetPointer(row->datum1);
}

/* The row either replaces the top of the heap, or is its tape's first. */
static DjMergeKey *
find_merge_key(Hook *hook, Tuplesortstate *sort, LogicalTape *tape)
{
	if (likely(sort->num_rows > 0 && merge_key_of(sort->rows)->tape == tape))
		return merge_key_of(sort->rows);
	if (sort->capacity > hook->num_merge_keys)
	{
		Assert(sort->num_rows == 0);
		if (hook->merge_keys != NULL)
			pfree(hook->merge_keys);
		hook->merge_keys =
			MemoryContextAlloc(dj_sort_base(sort)->maincontext,
							   sort->capacity * sizeof(DjMergeKey));
		hook->num_merge_keys = sort->capacity;
	}
	return &hook->merge_keys[sort->num_rows];
}

static void
read_tape(Tuplesortstate *sort, SortTuple *row, LogicalTape *tape,
		  unsigned int length)
{
	Hook *hook = hook_of(sort);
	DjMergeKey *key;

	hook->read(sort, row, tape, length);
	if (sort->phase == DJ_SORT_DONE_ON_TAPE)
		return;
	key = find_merge_key(hook, sort, tape);
	key->tape = tape;
	key->datum1 = row->datum1;
	row->datum1 = PointerGetDatum(key);
	hook->encode(hook->context, row->tuple, key);
}

void
dj_hook_sort(Tuplesortstate *sort, DjSortCallback callback,
			 DjMergeCallback encode, void *context)
{
	Size key_bytes = dj_sort_base(sort)->nKeys * sizeof(SortSupportData);
	Hook *hook = MemoryContextAlloc(dj_sort_base(sort)->maincontext,
									offsetof(Hook, keys) + key_bytes);

	*hook = (Hook) {.callback = callback,
					.encode = encode,
					.context = context,
					.read = dj_sort_base(sort)->readtup,
					.compare = dj_sort_base(sort)->comparetup,
					.has_only_key = dj_sort_base(sort)->onlyKey != NULL,
					.first_key = dj_sort_base(sort)->sortKeys[0]};
	dj_sort_base(sort)->sortKeys =
		memcpy(hook->keys, dj_sort_base(sort)->sortKeys, key_bytes);
	stop_abbreviating(hook->keys);

	/* Either of these would choose a quicksort that does not call us. */
	dj_sort_base(sort)->onlyKey = NULL;
	dj_sort_base(sort)->haveDatum1 = false;
	dj_sort_base(sort)->comparetup = dj_intercept_comparison;
	if (encode != NULL)
		dj_sort_base(sort)->readtup = read_tape;
}

static void
unhook(Tuplesortstate *sort)
{
	Hook *hook = hook_of(sort);

	dj_sort_base(sort)->onlyKey = hook->has_only_key ? hook->keys : NULL;
	dj_sort_base(sort)->haveDatum1 = true;
	dj_sort_base(sort)->comparetup = hook->compare;
	dj_sort_base(sort)->readtup = hook->read;
}

static pg_noinline int
compare_unexpected(const SortTuple *a, const SortTuple *b,
				   Tuplesortstate *sort)
{
	Hook *hook = hook_of(sort);

	if (a != sort->rows)
	{
		/* A merge reads each "datum1" anew from its tape. */
		if (sort->is_merging)
			unhook(sort);
		return hook->compare(a, b, sort);
	}
	hook->callback(hook->context, sort);
	hook->comparisons_due = sort->num_rows - 2;
	return 0;
}

static pg_noinline int
compare_past_words(const SortTuple *a, const SortTuple *b,
				   Tuplesortstate *sort)
{
	SortTuple left = *a;
	SortTuple right = *b;

	left.datum1 = merge_key_of(a)->datum1;
	right.datum1 = merge_key_of(b)->datum1;
	return hook_of(sort)->compare(&left, &right, sort);
}

static inline int
compare_merged(const SortTuple *a, const SortTuple *b, Tuplesortstate *sort)
{
	const DjMergeKey *x = merge_key_of(a);
	const DjMergeKey *y = merge_key_of(b);
	int count = Min(x->count, y->count);

	for (int i = 0; i < count; i++)
		if (x->words[i] != y->words[i])
			return 2 * (x->words[i] > y->words[i]) - 1;
	return x->is_whole && y->is_whole ? 0 : compare_past_words(a, b, sort);
}

int
dj_intercept_comparison(const SortTuple *a, const SortTuple *b,
						Tuplesortstate *sort)
{
	Hook *hook = hook_of(sort);

	if (sort->is_merging && hook->encode != NULL)
		return compare_merged(a, b, sort);
	if (unlikely(hook->comparisons_due == 0))
		return compare_unexpected(a, b, sort);
	hook->comparisons_due--;
	return 0;
}

SortTupleComparator
dj_sort_comparator(const Tuplesortstate *sort)
{
	return hook_of(sort)->compare;
}

/* A sample decides whether abbreviations tell enough rows apart. */
static void
abbreviate(Tuplesortstate *sort, SortSupport key)
{
	int sample = Min(sort->num_rows / 16, 1000);

	for (int i = 0; i < sample; i++)
		if (!sort->rows[i].isnull1)
			key->abbrev_converter(sort->rows[i].datum1, key);
	if (key->abbrev_abort(sample, key))
	{
		stop_abbreviating(key);
		return;
	}
	for (int i = 0; i < sort->num_rows; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!sort->rows[i].isnull1)
			sort->rows[i].datum1 =
				key->abbrev_converter(sort->rows[i].datum1, key);
	}
}

/* Removes the hook, and has the server sort the rows after all. */
void
dj_leave_sort_to_server(Tuplesortstate *sort)
{
	Hook *hook = hook_of(sort);
	DjSortPhase phase = sort->phase;

	unhook(sort);
	if (hook->first_key.abbrev_converter != NULL && !sort->bounded)
	{
		hook->keys[0] = hook->first_key;
		abbreviate(sort, hook->keys);
	}
	sort->phase = DJ_SORT_LOADING;
	tuplesort_performsort(sort);
	sort->phase = phase;
}

#if PG_VERSION_NUM < 160000
static void
adopt_tuple(Tuplesortstate *sort, SortTuple *row, void *tuple)
{
	*row = (SortTuple) {tuple};
	sort->free_memory -= (int64) GetMemoryChunkSpace(tuple);
}
#endif

static pg_noinline void
put_by_server(Tuplesortstate *sort, MinimalTuple tuple)
{
#if PG_VERSION_NUM >= 170000
	tuplesort_puttuple_common(sort, &(SortTuple) {tuple}, false,
							  MAXALIGN(tuple->t_len));
#elif PG_VERSION_NUM >= 160000
	tuplesort_puttuple_common(sort, &(SortTuple) {tuple}, false);
#else
	void (*copy)(Tuplesortstate *, SortTuple *, void *) = sort->copytup;

	/* The server only passes the slot on to this function. */
	sort->copytup = adopt_tuple;
	tuplesort_puttupleslot(sort, (TupleTableSlot *) tuple);
	sort->copytup = copy;
#endif
}

/* The server does more than this only if the array or the memory is full. */
void
dj_put_sort_tuple(Tuplesortstate *sort, MinimalTuple tuple)
{
	int64 size =
		(int64) (PG_VERSION_NUM >= 170000 ? MAXALIGN(tuple->t_len)
										  : GetMemoryChunkSpace(tuple));

	if (unlikely(sort->num_rows >= sort->capacity - 1 ||
				 size > sort->free_memory))
	{
		put_by_server(sort, tuple);
		return;
	}
	sort->rows[sort->num_rows++] = (SortTuple) {tuple};
	sort->free_memory -= size;
#if PG_VERSION_NUM >= 170000
	sort->tuple_memory += size;
#endif
}

#define TEST_ROWS 9
#define TEST_KILOBYTES 77

static void
reverse_rows(void *calls, Tuplesortstate *sort)
{
	++*(int *) calls;
	for (int i = 0, j = sort->num_rows - 1; i < j; i++, j--)
	{
		SortTuple row = sort->rows[i];

		sort->rows[i] = sort->rows[j];
		sort->rows[j] = row;
	}
}

/* For a sort that has one row.  It follows no pointer before it is sure. */
static bool
has_known_layout(const Tuplesortstate *sort, MemoryContext parent)
{
#if PG_VERSION_NUM >= 170000
	if (sort->tuple_memory !=
		MAXALIGN(SizeofMinimalTupleHeader) + MAXALIGN(sizeof(int32)))
		return false;
#endif
	return sort->phase == DJ_SORT_LOADING && !sort->bounded &&
		   sort->memory_limit == (int64) TEST_KILOBYTES * 1024 &&
		   sort->num_rows == 1 && sort->capacity >= 1024 && sort->may_grow &&
		   !sort->is_merging && dj_sort_base(sort)->nKeys == 1 &&
		   dj_sort_base(sort)->haveDatum1 &&
		   dj_sort_base(sort)->maincontext == parent->firstchild &&
		   dj_sort_base(sort)->onlyKey != NULL &&
		   dj_sort_base(sort)->onlyKey == dj_sort_base(sort)->sortKeys &&
		   sort->rows[0].datum1 == Int32GetDatum(-1) &&
		   GetMemoryChunkSpace(sort->rows) <
			   (Size) (sort->memory_limit - sort->free_memory);
}

static bool
test_sort(Tuplesortstate *sort, TupleTableSlot *slot)
{
	int64 memory = sort->free_memory;
	int64 row_size;
	int calls = 0;

	tuplesort_puttupleslot(sort, slot);
	if (!has_known_layout(sort, CurrentMemoryContext))
		return false;
	row_size = memory - sort->free_memory;

	dj_hook_sort(sort, reverse_rows, NULL, &calls);
	for (int i = 1; i < TEST_ROWS; i++)
	{
		MemoryContext old =
			MemoryContextSwitchTo(dj_sort_base(sort)->tuplecontext);

		slot->tts_values[0] = Int32GetDatum(i);
		dj_put_sort_tuple(sort, ExecCopySlotMinimalTuple(slot));
		MemoryContextSwitchTo(old);
	}
	tuplesort_performsort(sort);
	return calls == 1 && hook_of(sort)->comparisons_due == 0 &&
		   sort->free_memory == memory - row_size * TEST_ROWS &&
		   sort->phase == DJ_SORT_DONE_IN_MEMORY &&
		   sort->rows[TEST_ROWS - 1].datum1 == Int32GetDatum(-1) &&
		   tuplesort_skiptuples(sort, 3, true) && sort->position == 3;
}

bool
dj_knows_tuplesort(void)
{
	static int answer = -1;

	if (unlikely(answer < 0))
	{
		TupleDesc desc = CreateTemplateTupleDesc(1);
		TupleTableSlot *slot;
		Tuplesortstate *sort;

		TupleDescInitBuiltinEntry(desc, 1, "key", INT4OID, -1, 0);
		slot = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
		slot->tts_values[0] = Int32GetDatum(-1);
		slot->tts_isnull[0] = false;
		sort = tuplesort_begin_heap(desc, 1, &(AttrNumber) {1},
									&(Oid) {Int4LessOperator},
									&(Oid) {InvalidOid}, &(bool) {false},
									TEST_KILOBYTES, NULL, TUPLESORT_NONE);
		answer = test_sort(sort, ExecStoreVirtualTuple(slot));
		tuplesort_end(sort);
		ExecDropSingleTupleTableSlot(slot);
	}
	return answer;
}
