/*
 * lookup.c
 *		The first fetch of a forward index scan.
 *
 * The server has no way to continue from a leaf that we have found, so this
 * also reads that leaf, and leaves the scan as _bt_first would. Further rows
 * and pages, killing items, marks and changes of direction are all stock.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "storage/predicate.h"

#include "btree/descent.h"
#include "btree/lookup.h"
#include "kernel/site.h"
#include "server/nbtree.h"

/* Where the last column of a bound comes from, if not from a scan key. */
#define BOUND_OPEN (-1)
#define BOUND_NULLS (-2) /* it only keeps the NULLs out */

/* One end of the items that a scan returns, in the index's order. */
typedef struct Bound
{
	DjSearchKey *key;
	int source;
	bool inclusive;
} Bound;

/*
 * A scan with one equality for each of its leading columns, and perhaps a
 * range of the next. Without a range, the bounds share one key.
 */
typedef struct Lookup
{
	DjSite site;
	dlist_node link;
	MemoryContextCallback forget;
	IndexScanDesc *scan;
	Relation index;
	ScanKey keys;
	int key_count;

	int equalities;
	Bound lower;
	Bound upper;
} Lookup;

/* The lookups of all running queries, spread by their index. */
static dlist_head lookups[256];

static inline dlist_head *
lookups_of(Relation index)
{
	return &lookups[RelationGetRelid(index) % lengthof(lookups)];
}

static bool
is_equality(ScanKey key)
{
	return key->sk_strategy == BTEqualStrategyNumber ||
		   (key->sk_flags & SK_SEARCHNULL);
}

/* Sorts the keys that follow the equalities. Returns false if one is left. */
static bool
find_range(Lookup *lookup)
{
	int16 options;

	lookup->lower = lookup->upper = (Bound) {NULL, BOUND_OPEN, true};
	if (lookup->equalities == lookup->key_count)
		return true;
	if (lookup->keys[lookup->key_count - 1].sk_attno != lookup->equalities + 1)
		return false;

	options = lookup->index->rd_indoption[lookup->equalities];
	*(options & INDOPTION_NULLS_FIRST ? &lookup->lower : &lookup->upper) =
		(Bound) {NULL, BOUND_NULLS, false};
	for (int i = lookup->equalities; i < lookup->key_count; i++)
	{
		ScanKey key = &lookup->keys[i];
		StrategyNumber strategy =
			options & INDOPTION_DESC
				? BTCommuteStrategyNumber(key->sk_strategy)
				: key->sk_strategy;
		Bound *bound =
			strategy > BTEqualStrategyNumber ? &lookup->lower : &lookup->upper;

		if (key->sk_attno != lookup->equalities + 1 || is_equality(key))
			return false;
		if (key->sk_flags & SK_SEARCHNOTNULL)
			continue;
		if (bound->source >= 0)
			return false;
		bound->source = i;
		bound->inclusive = strategy == BTLessEqualStrategyNumber ||
						   strategy == BTGreaterEqualStrategyNumber;
	}
	return true;
}

static const char *
make_bound_key(Lookup *lookup, Bound *bound)
{
	int columns = lookup->equalities + (bound->source != BOUND_OPEN);
	const char *reason = NULL;

	bound->key = dj_key_create(lookup->index, columns);
	for (int i = 0; i < columns && !reason; i++)
	{
		int source = i < lookup->equalities ? i : bound->source;

		if (source < 0 || (lookup->keys[source].sk_flags & SK_SEARCHNULL))
			reason = dj_key_add_column(bound->key, InvalidOid,
									   lookup->index->rd_indcollation[i]);
		else
			reason =
				dj_key_add_column(bound->key, lookup->keys[source].sk_subtype,
								  lookup->keys[source].sk_collation);
	}
	return reason;
}

static const char *
lower_lookup(DjSite *site, StringInfo text)
{
	Lookup *lookup = (Lookup *) site;
	const char *reason;

	for (int i = 0; i < lookup->key_count; i++)
		if (lookup->keys[i].sk_flags & (SK_SEARCHARRAY | SK_ROW_HEADER))
			return "the scan has an array key or a row comparison";

	lookup->equalities = 0;
	while (lookup->equalities < lookup->key_count &&
		   lookup->keys[lookup->equalities].sk_attno ==
			   lookup->equalities + 1 &&
		   is_equality(&lookup->keys[lookup->equalities]))
		lookup->equalities++;
	if (!find_range(lookup))
		return "the scan's keys are not equalities on leading columns and one range";
	if (lookup->equalities == 0 && lookup->lower.source == BOUND_OPEN)
		return "the scan starts at the beginning of the index";

	if ((reason = make_bound_key(lookup, &lookup->lower)))
		return reason;
	if (lookup->equalities == lookup->key_count)
		lookup->upper.key = lookup->lower.key;
	else if ((reason = make_bound_key(lookup, &lookup->upper)))
		return reason;
	return dj_key_describe(lookup->lower.key, lookup->upper.key, text);
}

static inline bool
set_from_scan_key(DjSearchKey *key, int column, ScanKey source)
{
	return dj_key_set(key, column, source->sk_argument,
					  source->sk_flags & SK_ISNULL);
}

static bool
set_bound(const Lookup *lookup, const Bound *bound, ScanKey keys)
{
	DjSearchKey *key = bound->key;

	key->kernel = (DJSearcher) lookup->site.image->entry;
	for (int i = 0; i < lookup->equalities; i++)
		if (!set_from_scan_key(key, i, &keys[i]))
			return false;
	if (bound->source == BOUND_NULLS)
		return dj_key_set(key, lookup->equalities, (Datum) 0, true);
	return bound->source == BOUND_OPEN ||
		   set_from_scan_key(key, lookup->equalities, &keys[bound->source]);
}

/* The first item from `start` that is past the upper bound. */
static OffsetNumber
find_stop(const Lookup *lookup, Page page, OffsetNumber start)
{
	DjSearchKey *upper = lookup->upper.key;
	OffsetNumber end = dj_page_end(page);

	upper->search.after_equal = lookup->upper.inclusive;
	if (upper == lookup->lower.key)
	{
		/* Most probes match no item or one, and the descent has seen that. */
		if (!upper->search.found)
			return start;
		if (++start == end || !dj_key_follows(upper, page, start))
			return start;
		start++;
	}
	return dj_key_search(upper, page, start, end, 0);
}

/* Whether pages to the right may hold items within the upper bound. */
static bool
continues_right(const Lookup *lookup, Page page)
{
	DjSearchKey *upper = lookup->upper.key;

	if (P_RIGHTMOST(BTPageGetOpaque(page)))
		return true;
	/* A key follows a pivot that is a copy of it without a TID. */
	return dj_key_follows(upper, page, P_HIKEY) &&
		   (lookup->upper.inclusive ||
			upper->search.low_equal < upper->search.count);
}

/* Saves a tuple's TIDs, and for an index-only scan its columns. */
static inline void
save_tuple(BTScanOpaque so, IndexTuple tuple, OffsetNumber item)
{
	BTScanPos position = &so->currPos;
	bool is_list = BTreeTupleIsPosting(tuple);
	ItemPointer tids = is_list ? BTreeTupleGetPosting(tuple) : &tuple->t_tid;
	int count = is_list ? BTreeTupleGetNPosting(tuple) : 1;

	for (int i = 0; i < count; i++)
		position->items[++position->lastItem] =
			(BTScanPosItem) {.heapTid = tids[i],
							 .indexOffset = item,
							 .tupleOffset = position->nextTupleOffset};
	if (so->currTuples)
	{
		IndexTuple copy =
			(IndexTuple) (so->currTuples + position->nextTupleOffset);
		Size size = is_list ? BTreeTupleGetPostingOffset(tuple)
							: IndexTupleSize(tuple);

		memcpy(copy, tuple, size);
		copy->t_info = (copy->t_info & ~INDEX_SIZE_MASK) | size;
		position->nextTupleOffset += MAXALIGN(size);
	}
}

/* Reads the matches on a locked leaf into the scan, and unlocks it. */
static void
read_leaf(const Lookup *lookup, IndexScanDesc scan, Buffer buffer,
		  OffsetNumber start)
{
	BTScanOpaque so = scan->opaque;
	BTScanPos position = &so->currPos;
	Page page = BufferGetPage(buffer);
	BlockNumber block = BufferGetBlockNumber(buffer);
	OffsetNumber stop;

	PredicateLockPage(lookup->index, block, scan->xs_snapshot);
	stop = find_stop(lookup, page, start);
	position->moreLeft = false;
	position->moreRight =
		stop == dj_page_end(page) && continues_right(lookup, page);
	dj_set_neighbours(position, BTPageGetOpaque(page));

	so->numKilled = 0;
	so->markItemIndex = -1;
	position->currPage = block;
	position->nextTupleOffset = 0;
	position->firstItem = position->itemIndex = 0;
	position->lastItem = -1;
	for (OffsetNumber item = start; item < stop; item++)
		if (!scan->ignore_killed_tuples ||
			!ItemIdIsDead(PageGetItemId(page, item)))
			save_tuple(so, dj_page_tuple(page, item), item);

	/* Without the pin, killing items needs the LSN to see changes by. */
	if (position->lastItem >= 0 && dj_scan_drops_pin(scan))
	{
		position->lsn = BufferGetLSNAtomic(buffer);
		position->buf = InvalidBuffer;
		_bt_relbuf(lookup->index, buffer);
	}
	else
	{
		position->lsn = InvalidXLogRecPtr;
		position->buf = buffer;
		_bt_unlockbuf(lookup->index, buffer);
	}
}

static bool
fetch_first(Lookup *lookup, IndexScanDesc scan)
{
	BTScanOpaque so = scan->opaque;
	DjSearchKey *lower = lookup->lower.key;
	Buffer buffer = InvalidBuffer;
	OffsetNumber start;

	/* For the stock code that follows. It is harmless to do this twice. */
	_bt_preprocess_keys(scan);
	if (!so->qual_ok)
		return btgettuple(scan, ForwardScanDirection);
	Assert(so->numArrayKeys == 0);

	lower->search.after_equal = !lookup->lower.inclusive;
	if (set_bound(lookup, &lookup->lower, scan->keyData) &&
		(lookup->upper.key == lower ||
		 set_bound(lookup, &lookup->upper, scan->keyData)))
		buffer = dj_descend(lower, BT_READ, scan->xs_snapshot, &start);
	lookup->site.rows++;
	if (!BufferIsValid(buffer))
	{
		dj_site_hand_back(&lookup->site, 1);
		return btgettuple(scan, ForwardScanDirection);
	}

	dj_count_descent(scan);
	read_leaf(lookup, scan, buffer, start);
	scan->xs_recheck = false;
	if (so->currPos.lastItem < 0)
		return _bt_next(scan, ForwardScanDirection);
	scan->xs_heaptid = so->currPos.items[0].heapTid;
	if (so->currTuples)
		scan->xs_itup = (IndexTuple) so->currTuples;
	return true;
}

/* Every scan of the index in this backend comes here, ours or not. */
static bool
get_tuple(IndexScanDesc scan, ScanDirection direction)
{
	dlist_iter iter;

	if (BTScanPosIsValid(((BTScanOpaque) scan->opaque)->currPos) ||
		!ScanDirectionIsForward(direction) || scan->parallel_scan ||
		dj_btree_mode == DJ_BTREE_OFF)
		return btgettuple(scan, direction);

	dlist_foreach (iter, lookups_of(scan->indexRelation))
	{
		Lookup *lookup = dlist_container(Lookup, link, iter.cur);

		if (*lookup->scan != scan)
			continue;
		if (dj_site_tick(&lookup->site, 1))
			return fetch_first(lookup, scan);
		break;
	}
	return btgettuple(scan, direction);
}

static void
forget_lookup(void *lookup)
{
	dlist_delete(&((Lookup *) lookup)->link);
}

void
dj_attach_lookup(DjQuery *query, PlanState *node, Relation index,
				 IndexScanDesc *scan, ScanKey keys, int key_count)
{
	Lookup *lookup;

	if (index->rd_indam->amgettuple == btgettuple)
		index->rd_indam->amgettuple = get_tuple;
	if (index->rd_indam->amgettuple != get_tuple)
		return;

	lookup = dj_query_alloc(query, sizeof(Lookup));
	lookup->scan = scan;
	lookup->index = index;
	lookup->keys = keys;
	lookup->key_count = key_count;
	dj_site_init(&lookup->site, query, DJ_KIND_BTREE, node, lower_lookup);

	lookup->forget.func = forget_lookup;
	lookup->forget.arg = lookup;
	MemoryContextRegisterResetCallback(query->estate->es_query_cxt,
									   &lookup->forget);
	dlist_push_head(lookups_of(index), &lookup->link);
}
