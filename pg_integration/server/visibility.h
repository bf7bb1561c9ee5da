/*
 * visibility.h
 *		Which rows of a heap page a snapshot sees.
 *
 * We settle only what hint bits already say.  The server is asked about the
 * rest, and so sets the same hints as without us.
 */
#ifndef DJ_SERVER_VISIBILITY_H
#define DJ_SERVER_VISIBILITY_H

#include "access/heapam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"

/* A serializable transaction looks for conflicts at each row. */
static inline bool
dj_can_list_rows(Snapshot snapshot)
{
	return snapshot->snapshot_type == SNAPSHOT_MVCC &&
		   !IsolationIsSerializable();
}

/* Committed before any transaction that the snapshot doubts, and not deleted.
 */
static inline bool
dj_is_surely_visible(const HeapTupleHeaderData *tuple, TransactionId horizon)
{
	uint16 hints = tuple->t_infomask & (HEAP_XMIN_FROZEN | HEAP_XMAX_INVALID);

	return hints == (HEAP_XMIN_FROZEN | HEAP_XMAX_INVALID) ||
		   (hints == (HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID) &&
			(int32) (HeapTupleHeaderGetRawXmin(tuple) - horizon) < 0);
}

/*
 * For a locked buffer: the line of the visible version that an index entry
 * leads to, or InvalidOffsetNumber.  Sets *all_dead, if it is not NULL, as
 * heap_hot_search_buffer does, but only when there is no such version.
 */
static inline OffsetNumber
dj_find_version(Relation table, Buffer buffer, Page page, ItemPointerData tid,
				Snapshot snapshot, bool *all_dead)
{
	OffsetNumber line = ItemPointerGetOffsetNumberNoCheck(&tid);
	HeapTupleData found;

	if (likely(line >= FirstOffsetNumber &&
			   line <= PageGetMaxOffsetNumber(page) &&
			   ItemIdIsNormal(PageGetItemId(page, line))))
	{
		HeapTupleHeader tuple =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, line));

		if (likely(!HeapTupleHeaderIsHeapOnly(tuple) &&
				   dj_is_surely_visible(tuple, snapshot->xmin)))
			return line;
	}
	return heap_hot_search_buffer(&tid, table, buffer, snapshot, &found,
								  all_dead, true)
			   ? ItemPointerGetOffsetNumber(&tid)
			   : InvalidOffsetNumber;
}

/* Prunes a pinned page, and returns the number of lines put in "visible". */
extern int dj_list_rows(Relation table, Buffer buffer, BlockNumber block,
						Snapshot snapshot, OffsetNumber *visible);

#endif /* DJ_SERVER_VISIBILITY_H */
