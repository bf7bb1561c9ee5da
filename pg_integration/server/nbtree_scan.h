/*
 * nbtree_scan.h
 *		Leaving a btree scan as _bt_first would, for the stock code to go on.
 *
 * This is the btree's private state.  dj_divert_fetches tests its layout.
 */
#ifndef DJ_SERVER_NBTREE_SCAN_H
#define DJ_SERVER_NBTREE_SCAN_H

#include "access/relscan.h"
#include "pgstat.h"

#include "server/nbtree.h"

static inline void
dj_count_descent(IndexScanDesc scan)
{
	pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
	if (scan->instrument)
		scan->instrument->nsearches++;
#endif
}

/* Whether the scan lets go of a leaf's pin once it has read the leaf. */
static inline bool
dj_scan_drops_pin(IndexScanDesc scan)
{
#if PG_VERSION_NUM >= 180000
	return ((BTScanOpaque) scan->opaque)->dropPin;
#else
	return IsMVCCSnapshot(scan->xs_snapshot) &&
		   RelationNeedsWAL(scan->indexRelation) && !scan->xs_want_itup;
#endif
}

/* Where a forward scan may go from its leaf. */
static inline void
dj_set_neighbours(BTScanPos position, BTPageOpaque opaque)
{
	position->nextPage = opaque->btpo_next;
#if PG_VERSION_NUM >= 170000
	position->dir = ForwardScanDirection;
#endif
#if PG_VERSION_NUM >= 180000
	position->prevPage = opaque->btpo_prev;
#endif
}

/* Saves a tuple's TIDs, and for an index-only scan its columns. */
static inline void
dj_save_index_tuple(BTScanOpaque so, IndexTuple tuple, OffsetNumber item)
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

/* Whether the scan is on a leaf, so that its next fetch is no descent. */
static inline bool
dj_scan_is_positioned(IndexScanDesc scan)
{
	return BTScanPosIsValid(((BTScanOpaque) scan->opaque)->currPos);
}

/*
 * Readies the keys for the stock code that follows, and returns false if no
 * item can match them.  It is harmless for that code to do this again.
 */
static inline bool
dj_prepare_scan_keys(IndexScanDesc scan)
{
	BTScanOpaque so = scan->opaque;

	_bt_preprocess_keys(scan);
	Assert(so->numArrayKeys == 0);
	return so->qual_ok;
}

/* Takes the items from "start" to before "stop", and unlocks their leaf. */
static inline void
dj_position_scan(IndexScanDesc scan, Buffer buffer, OffsetNumber start,
				 OffsetNumber stop, bool continues_right)
{
	BTScanOpaque so = scan->opaque;
	BTScanPos position = &so->currPos;
	Page page = BufferGetPage(buffer);

	position->moreLeft = false;
	position->moreRight = continues_right;
	dj_set_neighbours(position, BTPageGetOpaque(page));

	so->numKilled = 0;
	so->markItemIndex = -1;
	position->currPage = BufferGetBlockNumber(buffer);
	position->nextTupleOffset = 0;
	position->firstItem = position->itemIndex = 0;
	position->lastItem = -1;
	for (OffsetNumber item = start; item < stop; item++)
	{
		ItemId id = PageGetItemId(page, item);

		if (!scan->ignore_killed_tuples || !ItemIdIsDead(id))
			dj_save_index_tuple(so, (IndexTuple) PageGetItem(page, id), item);
	}

	/* Without the pin, killing items needs the LSN to see changes by. */
	if (position->lastItem >= 0 && dj_scan_drops_pin(scan))
	{
		position->lsn = BufferGetLSNAtomic(buffer);
		position->buf = InvalidBuffer;
		_bt_relbuf(scan->indexRelation, buffer);
	}
	else
	{
		position->lsn = InvalidXLogRecPtr;
		position->buf = buffer;
		_bt_unlockbuf(scan->indexRelation, buffer);
	}
}

/* The result of amgettuple, for a scan that has just been positioned. */
static inline bool
dj_return_first_item(IndexScanDesc scan)
{
	BTScanOpaque so = scan->opaque;

	scan->xs_recheck = false;
	if (so->currPos.lastItem < 0)
		return _bt_next(scan, ForwardScanDirection);
	scan->xs_heaptid = so->currPos.items[0].heapTid;
	if (so->currTuples)
		scan->xs_itup = (IndexTuple) so->currTuples;
	return true;
}

#endif /* DJ_SERVER_NBTREE_SCAN_H */
