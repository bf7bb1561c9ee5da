/*
 * nbtree.h
 *		How the btree differs among PostgreSQL 15 to 18.
 */
#ifndef DJ_SERVER_NBTREE_H
#define DJ_SERVER_NBTREE_H

#include "access/nbtree.h"
#include "access/relscan.h"
#include "pgstat.h"
#include "utils/snapmgr.h"

/* The root, locked for reading, or InvalidBuffer if the index is empty. */
static inline Buffer
dj_read_root(Relation index)
{
#if PG_VERSION_NUM >= 160000
	return _bt_getroot(index, NULL, BT_READ);
#else
	return _bt_getroot(index, BT_READ);
#endif
}

static inline void
dj_test_for_old_snapshot(Snapshot snapshot, Relation index, Page page)
{
#if PG_VERSION_NUM < 170000
	TestForOldSnapshot(snapshot, index, page);
#endif
}

static inline Size
dj_max_item_size(Page page)
{
#if PG_VERSION_NUM >= 180000
	return BTMaxItemSize;
#else
	return BTMaxItemSize(page);
#endif
}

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

#endif /* DJ_SERVER_NBTREE_H */
