/*
 * verify.c
 *		Checks kernels against _bt_compare, and counts their comparisons.
 *
 * None of this runs unless deformjit.btree_verify is on.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "btree/descent.h"
#include "server/nbtree.h"

bool dj_btree_verify = false;

/* In this backend, from the root to the key's place on the leaf. */
static uint64 descents;
static DJSearchCounts made;
/* The high keys that a separator has answered for. */
static DJSearchCounts avoided;

static void
add_counts(DJSearchCounts *sum, const DJSearchCounts *counts)
{
	sum->tuples += counts->tuples;
	sum->columns += counts->columns;
	sum->skipped += counts->skipped;
}

static void
report_disagreement(const DjSearchKey *key, OffsetNumber item)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_INTERNAL_ERROR),
		 errmsg(
			 "btree kernel disagrees with the server on item %u of a page of index \"%s\"",
			 item, RelationGetRelationName(key->index))));
}

static void
make_stock_key(DjSearchKey *key, BTScanInsert stock, ItemPointer tid)
{
	ItemPointerSet(tid, key->search.tid >> 16, (uint16) key->search.tid);
	dj_begin_stock_key(stock, key->search.tid != 0 ? tid : NULL);
	for (uint64 i = 0; i < key->search.count; i++)
	{
		const DjKeyColumn *column = &key->columns[i];

		dj_extend_stock_key(
			stock, key->index, &column->function, column->collation,
			(NullableDatum) {column->datum, key->search.columns[i].isnull});
	}
}

/* A search of one item, which leaves the key's own results as they were. */
static bool
compare_one(DjSearchKey *key, OffsetNumber item, bool *found,
			DJSearchCounts *counts)
{
	DJSearch saved = key->search;
	bool follows;

	key->search.low = item;
	key->search.high = OffsetNumberNext(item);
	key->search.low_equal = key->search.high_equal = 0;
	key->search.counts = (DJSearchCounts) {0};
	follows = key->kernel(&key->search) > item;
	*found = key->search.found;
	*counts = key->search.counts;
	key->search = saved;
	return follows;
}

/* Compares the key with every item that was searched, both ways. */
void
dj_verify_search(DjSearchKey *key, OffsetNumber answer)
{
	const DJSearch *search = &key->search;
	BTScanInsertData stock;
	ItemPointerData tid;
	bool any_equal = false;

	make_stock_key(key, &stock, &tid);
	for (uint64 item = search->low; item < search->high; item++)
	{
		int32 order = _bt_compare(key->index, &stock,
								  unconstify(char *, search->page), item);
		bool follows = order > 0 || (order == 0 && search->after_equal);
		DJSearchCounts counts;
		bool found;

		if (follows != (item < answer) ||
			follows != compare_one(key, item, &found, &counts) ||
			found != (order == 0))
			report_disagreement(key, item);
		any_equal |= order == 0;
	}
	if (!search->after_equal && search->found != any_equal)
		report_disagreement(key, answer);
}

/* Makes the comparison with a high key that a descent has skipped. */
void
dj_verify_shortcut(DjSearchKey *key, Page page)
{
	DJSearchCounts before = key->search.counts;

	key->search.counts = (DJSearchCounts) {0};
	if (dj_key_follows(key, page, P_HIKEY))
		report_disagreement(key, P_HIKEY);
	add_counts(&avoided, &key->search.counts);
	key->search.counts = before;
}

void
dj_count_comparisons(const DjSearchKey *key)
{
	descents++;
	add_counts(&made, &key->search.counts);
}

PG_FUNCTION_INFO_V1(deformjit_btree_comparisons);

Datum
deformjit_btree_comparisons(PG_FUNCTION_ARGS)
{
	Datum values[] = {
		UInt64GetDatum(descents),
		UInt64GetDatum(made.tuples),
		UInt64GetDatum(made.columns - made.skipped),
		UInt64GetDatum(made.skipped),
		UInt64GetDatum(avoided.tuples),
		UInt64GetDatum(avoided.columns),
	};
	bool isnull[lengthof(values)] = {0};
	TupleDesc descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) !=
			TYPEFUNC_COMPOSITE ||
		descriptor->natts != lengthof(values))
		elog(ERROR, "deformjit_btree_comparisons has the wrong result type");
	PG_RETURN_DATUM(
		HeapTupleGetDatum(heap_form_tuple(descriptor, values, isnull)));
}
