/*
 * tids.c
 *		A btree's matches as a sorted list, in place of a bitmap.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "catalog/pg_am_d.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "server/tids.h"

#define ST_SORT sort_items
#define ST_ELEMENT_TYPE uint64
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Sorting this many is cheap however they lie. */
#define FEW_MATCHES 128

TIDBitmap *
dj_tids_to_bitmap(DjTids *tids)
{
	TIDBitmap *bitmap = tbm_create(work_mem * 1024L, NULL);

	for (; tids->next < tids->count; tids->next++)
	{
		ItemPointerData tid;

		ItemPointerSet(&tid, (BlockNumber) (tids->items[tids->next] >> 16),
					   (OffsetNumber) tids->items[tids->next]);
		tbm_add_tuples(bitmap, &tid, 1, false);
	}
	return bitmap;
}

/* With many matches to a page, a bitmap is the faster. */
static int
longest_list(const BitmapHeapScanState *node)
{
	uint64 pages = ((HeapScanDesc) node->ss.ss_currentScanDesc)->rs_nblocks;
	uint64 exact = (uint64) tbm_calculate_entries(work_mem * 1024L);

	return (int) Min(Min(Max(4 * pages, FEW_MATCHES), exact),
					 MaxAllocSize / 4 / sizeof(uint64));
}

static inline bool
append(DjTids *tids, const ItemPointerData *tid, int longest,
	   MemoryContext memory)
{
	if (tids->count >= longest || tid->ip_posid < FirstOffsetNumber ||
		tid->ip_posid > MaxHeapTuplesPerPage)
		return false;
	if (unlikely(tids->count == tids->capacity))
	{
		int capacity = Max(2 * tids->capacity, FEW_MATCHES);

		tids->items =
			tids->items
				? repalloc(tids->items, capacity * sizeof(uint64))
				: MemoryContextAlloc(memory, capacity * sizeof(uint64));
		tids->capacity = capacity;
	}
	tids->items[tids->count++] =
		(uint64) ItemPointerGetBlockNumberNoCheck(tid) << 16 | tid->ip_posid;
	return true;
}

/* The bitmap of a list that grows too long gets the same TIDs, in order. */
TIDBitmap *
dj_find_matches(BitmapHeapScanState *node, DjTids *tids, DjScout *scout,
				const DjBuffers *table)
{
	PlanState *child = outerPlanState(node);
	BitmapIndexScanState *index = (BitmapIndexScanState *) child;
	int longest = longest_list(node);
	TIDBitmap *bitmap = NULL;
	uint64 count = 0;
	ItemPointer tid;

	tids->count = tids->next = 0;
	if (!IsA(child, BitmapIndexScanState) ||
		index->biss_RelationDesc->rd_rel->relam != BTREE_AM_OID ||
		index->biss_NumArrayKeys != 0 || child->plan->plan_rows > longest)
		return (TIDBitmap *) MultiExecProcNode(child);

	if (child->chgParam != NULL ||
		(index->biss_NumRuntimeKeys != 0 && !index->biss_RuntimeKeysReady))
		ExecReScan(child);
	if (child->instrument != NULL)
		InstrStartNode(child->instrument);

	dj_scout_search(scout, index->biss_ScanDesc, index->biss_ScanKeys,
					index->biss_NumScanKeys, table);

	/* A btree expects a scan that returns single matches to have its table. */
	index->biss_ScanDesc->heapRelation = node->ss.ss_currentRelation;
	for (;
		 (tid = index_getnext_tid(index->biss_ScanDesc, ForwardScanDirection));
		 count++)
	{
		if (count == 0)
			dj_scout_review(scout, index->biss_ScanDesc);
		if (bitmap == NULL &&
			append(tids, tid, longest, child->state->es_query_cxt))
			continue;
		if (bitmap == NULL)
			bitmap = dj_tids_to_bitmap(tids);
		tbm_add_tuples(bitmap, tid, 1, false);
	}
	index->biss_ScanDesc->heapRelation = NULL;
	dj_scout_review(scout, index->biss_ScanDesc);

	if (bitmap == NULL)
		sort_items(tids->items, tids->count);
	if (child->instrument != NULL)
		InstrStopNode(child->instrument, (double) count);
	return bitmap;
}
