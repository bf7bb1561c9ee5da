/*
 * lookup.c
 *		The first fetch of a forward index scan.
 *
 * The server has no way to continue from a leaf that we have found, so this
 * also reads that leaf, and leaves the scan as _bt_first would. Further rows
 * and pages, killing items, marks and changes of direction are all stock.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "btree/descent.h"
#include "btree/lookup.h"
#include "kernel/site.h"
#include "server/nbtree_scan.h"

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

/*
 * The stock code descends by the index's order, but tests each item with the
 * key's operator.  We use the order for both, so the two must be known to
 * agree.
 */
static bool
order_decides(Relation index, ScanKey key)
{
	Oid left = index->rd_opcintype[key->sk_attno - 1];
	Oid right = OidIsValid(key->sk_subtype) ? key->sk_subtype : left;
	Oid member;

	if (key->sk_flags & (SK_SEARCHNULL | SK_SEARCHNOTNULL))
		return true;
	/* Local times are out of order where the clocks change. */
	if (left != right && (left == TIMESTAMPTZOID || right == TIMESTAMPTZOID))
		return false;
	/* Arrays, records and ranges use the operators of whatever they hold. */
	if (left != ANYENUMOID && get_typtype(left) == TYPTYPE_PSEUDO)
		return false;

	/* Nothing is known of an extension's, even in a built-in family. */
	member = GetSysCacheOid4(
		AMOPSTRATEGY, Anum_pg_amop_oid,
		ObjectIdGetDatum(index->rd_opfamily[key->sk_attno - 1]),
		ObjectIdGetDatum(left), ObjectIdGetDatum(right),
		Int16GetDatum(key->sk_strategy));
	return OidIsValid(member) && member < FirstUnpinnedObjectId;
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
	{
		if (lookup->keys[i].sk_flags & (SK_SEARCHARRAY | SK_ROW_HEADER))
			return "the scan has an array key or a row comparison";
		if (!order_decides(lookup->index, &lookup->keys[i]))
			return "an operator of the scan may disagree with the index's order";
	}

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

/* Reads the matches on a locked leaf into the scan, and unlocks it. */
static void
read_leaf(const Lookup *lookup, IndexScanDesc scan, Buffer buffer,
		  OffsetNumber start)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber stop;

	PredicateLockPage(lookup->index, BufferGetBlockNumber(buffer),
					  scan->xs_snapshot);
	stop = find_stop(lookup, page, start);
	dj_position_scan(scan, buffer, start, stop,
					 stop == dj_page_end(page) &&
						 continues_right(lookup, page));
}

static bool
fetch_first(Lookup *lookup, IndexScanDesc scan)
{
	DjSearchKey *lower = lookup->lower.key;
	Buffer buffer = InvalidBuffer;
	OffsetNumber start;

	if (!dj_prepare_scan_keys(scan))
		return btgettuple(scan, ForwardScanDirection);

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
	return dj_return_first_item(scan);
}

/* Every scan of the index in this backend comes here, ours or not. */
static bool
get_tuple(IndexScanDesc scan, ScanDirection direction)
{
	dlist_iter iter;

	if (dj_scan_is_positioned(scan) || !ScanDirectionIsForward(direction) ||
		scan->parallel_scan || dj_btree_mode == DJ_BTREE_OFF)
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

	if (!dj_divert_fetches(index, get_tuple))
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
