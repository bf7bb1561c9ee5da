/*
 * heap.h
 *		What page scans rely on in the server's heap scans.
 */
#ifndef DJ_SERVER_HEAP_H
#define DJ_SERVER_HEAP_H

#include "access/heapam.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "nodes/execnodes.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "server/buffers.h"
#include "server/compat.h"

/* Why a page's rows cannot be read ahead of their turn, or NULL. */
static inline const char *
dj_heap_obstacle(Relation table, Snapshot snapshot)
{
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		return "the table is not a heap";

	/* With any other snapshot the server does not collect visible rows. */
	if (!IsMVCCSnapshot(snapshot))
		return "the snapshot is not an ordinary one";
	if (IsCatalogRelation(table))
		return "rows of a catalog can change in place";
#if PG_VERSION_NUM < 170000
	if (OldSnapshotThresholdActive())
		return "old_snapshot_threshold needs a test at every row";
#endif
	return NULL;
}

StaticAssertDecl(sizeof(((HeapScanDesc) 0)->rs_vistuples[0]) == sizeof(uint16),
				 "a page's list of visible rows has changed");

/* A parallel scan gets its descriptor before it runs. */
static inline HeapScanDesc
dj_heap_scan(ScanState *node)
{
	if (node->ss_currentScanDesc == NULL)
		node->ss_currentScanDesc = table_beginscan(
			node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);
	return (HeapScanDesc) node->ss_currentScanDesc;
}

/* False after a rescan, and after the last row. */
static inline bool
dj_heap_has_started(HeapScanDesc scan)
{
	return scan->rs_inited;
}

/* The row after the one that the server returned last, or -1 if there is none.
 */
static inline int
dj_heap_rest_of_page(HeapScanDesc scan)
{
	int row = (int) scan->rs_cindex + 1;

	return row < (int) scan->rs_ntuples ? row : -1;
}

extern bool dj_heap_can_turn_page(HeapScanDesc scan);
extern bool dj_heap_turn_page(HeapScanDesc scan, DjBuffers *buffers,
							  TupleTableSlot *slot);

/* Has the server fetch, and count, the first row of the next page with any. */
static inline bool
dj_heap_next_page(HeapScanDesc scan, TupleTableSlot *slot)
{
	if (scan->rs_inited)
		scan->rs_cindex = scan->rs_ntuples - 1;
	return table_scan_getnextslot(&scan->rs_base, ForwardScanDirection, slot);
}

/* Returns the number of visible rows. */
static inline int
dj_heap_page(HeapScanDesc scan, const char **data, const uint16 **visible)
{
	*data = BufferGetPage(scan->rs_cbuf);
	*visible = scan->rs_vistuples;
	return (int) scan->rs_ntuples;
}

/* The statistic to add visible rows to.  It lasts until a flush. */
static inline int64 *
dj_heap_rows_read(HeapScanDesc scan, int64 *otherwise)
{
	Relation table = scan->rs_base.rs_rd;

	if (!pgstat_should_count_relation(table))
		return otherwise;
	return &dj_pending_count(table, tuples_returned);
}

/* Counts visible rows: for the table of a bitmap scan, or for an index. */
static inline void
dj_heap_count_fetches(Relation table, int rows)
{
	if (pgstat_should_count_relation(table))
		dj_pending_count(table, tuples_fetched) += rows;
}

/* Does what heap_getnextslot would have done on reaching this row. */
static pg_attribute_always_inline TupleTableSlot *
dj_heap_store_row(HeapScanDesc scan, const char *data, int row,
				  TupleTableSlot *slot)
{
	BufferHeapTupleTableSlot *buffer_slot = (BufferHeapTupleTableSlot *) slot;
	Page page = (Page) data;
	OffsetNumber line = scan->rs_vistuples[row];
	ItemId item = PageGetItemId(page, line);

	scan->rs_cindex = row;
	scan->rs_ctup.t_data = (HeapTupleHeader) PageGetItem(page, item);
	scan->rs_ctup.t_len = ItemIdGetLength(item);
	ItemPointerSetOffsetNumber(&scan->rs_ctup.t_self, line);

	/* The parent may have cleared or materialized the slot. */
	if (unlikely(buffer_slot->buffer != scan->rs_cbuf ||
				 buffer_slot->base.tuple != &scan->rs_ctup))
		return ExecStoreBufferHeapTuple(&scan->rs_ctup, slot, scan->rs_cbuf);

	slot->tts_nvalid = 0;
	slot->tts_tableOid = scan->rs_ctup.t_tableOid;
	ItemPointerSet(&slot->tts_tid, scan->rs_cblock, line);
	buffer_slot->base.off = 0;
	return slot;
}

/* Stores a row of a pinned page, for a scan that finds rows by their TID. */
static inline TupleTableSlot *
dj_heap_store_line(TupleTableSlot *slot, Relation table, Buffer buffer,
				   BlockNumber block, OffsetNumber line)
{
	HeapTuple tuple = &((BufferHeapTupleTableSlot *) slot)->base.tupdata;
	Page page = BufferGetPage(buffer);
	ItemId item = PageGetItemId(page, line);

	tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	tuple->t_tableOid = RelationGetRelid(table);
	ItemPointerSet(&tuple->t_self, block, line);
	return ExecStoreBufferHeapTuple(tuple, slot, buffer);
}

/* These two take a page of shared buffers that is not pinned, and so any. */
static inline void
dj_prefetch_line(const char *page, OffsetNumber line)
{
	__builtin_prefetch(page + SizeOfPageHeaderData +
					   (line - 1) * sizeof(ItemIdData));
}

static inline void
dj_prefetch_row(const char *page, OffsetNumber line)
{
	ItemIdData item;

	if (line < FirstOffsetNumber || line > MaxHeapTuplesPerPage)
		return;
	item = ((const PageHeaderData *) page)->pd_linp[line - 1];
	__builtin_prefetch(page + item.lp_off);
	__builtin_prefetch(page + item.lp_off +
					   Min(item.lp_len, 2 * DJ_CACHE_LINE) / 2);
	__builtin_prefetch(page + item.lp_off +
					   Min(item.lp_len, 2 * DJ_CACHE_LINE) - 1);
}

#endif /* DJ_SERVER_HEAP_H */
