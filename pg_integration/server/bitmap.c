/*
 * bitmap.c
 *		Turning the pages of a bitmap heap scan, as the server would.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "server/bitmap.h"
#include "server/heap.h"
#include "server/visibility.h"

/* How many pages ahead lines are fetched from memory, and then their rows. */
#define LINES_AHEAD 8
#define ROWS_AHEAD 4

#if PG_VERSION_NUM >= 180000

#define page_counts(node) (&(node)->stats)
#define disk_distance(node) 0

/* From the first page that may be on disk, the server's stream does better. */
#define uses_stream(scan) ((scan)->meets_disk)

static void
begin_scan(BitmapHeapScanState *node)
{
	if (node->ss.ss_currentScanDesc == NULL)
		node->ss.ss_currentScanDesc =
			table_beginscan_bm(node->ss.ss_currentRelation,
							   node->ss.ps.state->es_snapshot, 0, NULL);
	node->ss.ss_currentScanDesc->st.rs_tbmiterator = (TBMIterator) {0};
}

static void
begin_iterating(BitmapHeapScanState *node)
{
	node->ss.ss_currentScanDesc->st.rs_tbmiterator =
		tbm_begin_iterate(node->tbm, NULL, InvalidDsaPointer);
}

static void
copy_page(DjBitmapPage *page, TBMIterateResult *result)
{
	page->block = result->blockno;
	page->needs_recheck = result->recheck;
	page->count = result->lossy
					  ? -1
					  : tbm_extract_page_tuple(result, page->lines,
											   lengthof(page->lines));
}

static bool
iterate(DjBitmapScan *scan, DjBitmapPage *page)
{
	TBMIterateResult result;

	if (!tbm_iterate(&scan->heap->rs_base.st.rs_tbmiterator, &result))
		return false;
	copy_page(page, &result);
	return true;
}

static Buffer
read_ahead(DjBitmapScan *scan, BlockNumber block)
{
	scan->meets_disk = true;
	return InvalidBuffer;
}

static bool
read_from_stream(DjBitmapScan *scan, DjBitmapPage *page)
{
	void *result;

	if (scan->has_list)
	{
		if (scan->tids.next == scan->tids.count)
			return false;
		scan->node->tbm = dj_tids_to_bitmap(&scan->tids);
		scan->has_list = false;
		begin_iterating(scan->node);
	}
	scan->heap->rs_cbuf =
		read_stream_next_buffer(scan->heap->rs_read_stream, &result);
	if (!BufferIsValid(scan->heap->rs_cbuf))
		return false;
	copy_page(page, result);
	dj_note_read(&scan->buffers, page->block, scan->heap->rs_cbuf);
	return true;
}

#else

#define page_counts(node) (node)
#define disk_distance(node) ((node)->prefetch_maximum)
#define uses_stream(scan) false
#define read_from_stream(scan, page) false

static void
begin_scan(BitmapHeapScanState *node)
{
#if PG_VERSION_NUM >= 170000
	if (node->ss.ss_currentScanDesc == NULL)
		node->ss.ss_currentScanDesc =
			table_beginscan_bm(node->ss.ss_currentRelation,
							   node->ss.ps.state->es_snapshot, 0, NULL, true);
#endif
}

static void
begin_iterating(BitmapHeapScanState *node)
{
	node->tbmiterator = tbm_begin_iterate(node->tbm);
}

static bool
iterate(DjBitmapScan *scan, DjBitmapPage *page)
{
	const BitmapHeapScanState *node = scan->node;
	const TBMIterateResult *result =
		node->pstate ? tbm_shared_iterate(node->shared_tbmiterator)
					 : tbm_iterate(node->tbmiterator);

	if (result == NULL)
		return false;
	page->block = result->blockno;
	page->needs_recheck = result->recheck;
	page->count = result->ntuples;
	for (int i = 0; i < result->ntuples; i++)
		page->lines[i] = result->offsets[i];
	return true;
}

static Buffer
read_ahead(DjBitmapScan *scan, BlockNumber block)
{
	Buffer buffer;

	if (disk_distance(scan->node) == 0)
		return InvalidBuffer;
	buffer = PrefetchBuffer(scan->buffers.relation, MAIN_FORKNUM, block)
				 .recent_buffer;
	scan->meets_disk |= buffer == InvalidBuffer;
	if (buffer == InvalidBuffer || !scan->buffers.is_shared)
		return InvalidBuffer;
	return *dj_guess_of(&scan->buffers, block) = buffer;
}

#endif

/* Whether the server has returned all rows of its present page. */
static bool
is_between_pages(const BitmapHeapScanState *node)
{
	HeapScanDesc heap = (HeapScanDesc) node->ss.ss_currentScanDesc;

	/* Early minor releases make up rows for pages that they skip. */
#if PG_VERSION_NUM < 170000
	if (node->return_empty_tuples > 0)
		return false;
#elif PG_VERSION_NUM < 180000
	if (heap->rs_empty_tuples_pending > 0)
		return false;
#endif
	return heap->rs_cindex >= heap->rs_ntuples;
}

/*
 * ExecReScan for the node alone, without the system call for the table's size.
 * Returns false unless its last pass was ours, and had only a list.
 */
bool
dj_bitmap_restart(BitmapHeapScanState *node)
{
	HeapScanDesc heap = (HeapScanDesc) node->ss.ss_currentScanDesc;

	if (!node->initialized || node->tbm != NULL || node->pstate != NULL)
		return false;
	if (node->ss.ps.instrument != NULL)
		InstrEndLoop(node->ss.ps.instrument);
	ReScanExprContext(node->ss.ps.ps_ExprContext);
	if (BufferIsValid(heap->rs_cbuf))
		ReleaseBuffer(heap->rs_cbuf);
	heap->rs_cbuf = InvalidBuffer;
	heap->rs_cblock = 0;
	heap->rs_cindex = heap->rs_ntuples = 0;
	node->initialized = false;
	ExecScanReScan(&node->ss);
	return true;
}

/* The server's own rescan leaves no block, and has just taken the size. */
static void
update_size(DjBitmapScan *scan)
{
	HeapScanDesc heap = (HeapScanDesc) scan->node->ss.ss_currentScanDesc;

	if (heap->rs_cblock != InvalidBlockNumber &&
		(!scan->has_list || dj_tids_reach(&scan->tids, heap->rs_nblocks)))
		heap->rs_nblocks = RelationGetNumberOfBlocks(heap->rs_base.rs_rd);
}

/*
 * Starts a pass, or returns false if the server must return the next row. Only
 * the server can start a parallel one.
 */
bool
dj_bitmap_take_over(DjBitmapScan *scan)
{
	BitmapHeapScanState *node = scan->node;

	if (node->initialized ? !is_between_pages(node) : node->pstate != NULL)
		return false;

	/* The server may have begun to read ahead. */
	scan->meets_disk = node->initialized;
	scan->has_list = false;
	if (!node->initialized)
	{
		begin_scan(node);
		node->tbm =
			dj_find_matches(node, &scan->tids, &scan->scout, &scan->buffers);
		scan->has_list = node->tbm == NULL;
		update_size(scan);
		if (!scan->has_list)
			begin_iterating(node);
		node->initialized = true;
	}
	scan->heap = (HeapScanDesc) node->ss.ss_currentScanDesc;
	scan->next = scan->prefetched = scan->located = scan->end = 0;
	scan->is_exhausted = false;
	return true;
}

static inline DjBitmapPage *
queued(const DjBitmapScan *scan, uint32 place)
{
	return &scan->queue[place & (scan->capacity - 1)];
}

static pg_noinline void
enlarge_queue(DjBitmapScan *scan, uint32 length)
{
	DjBitmapScan old = *scan;
	uint32 capacity = pg_nextpower2_32(Max(length, LINES_AHEAD));

	scan->queue = MemoryContextAlloc(scan->node->ss.ps.state->es_query_cxt,
									 capacity * sizeof(DjBitmapPage));
	scan->capacity = capacity;
	for (uint32 place = scan->next; place != scan->end; place++)
		*queued(scan, place) = *queued(&old, place);
	if (old.queue != NULL)
		pfree(old.queue);
}

static inline bool
iterate_list(DjBitmapScan *scan, DjBitmapPage *page)
{
	page->needs_recheck = false;
	page->count = dj_tids_next_block(&scan->tids, &page->block, page->lines);
	return page->count > 0;
}

/* A wrong guess is not known yet, as checking it would wait for memory. */
static void
fill_queue(DjBitmapScan *scan, int64 demand)
{
	int distance = scan->meets_disk ? disk_distance(scan->node) + 1 : 0;
	uint32 length = (uint32) Min(4 * demand + 4, Max(distance, LINES_AHEAD));

	if (length > scan->capacity)
		enlarge_queue(scan, length);
	while (scan->end - scan->next < length && !scan->is_exhausted &&
		   !uses_stream(scan))
	{
		DjBitmapPage *page = queued(scan, scan->end);
		const char *data;

		if (!(scan->has_list ? iterate_list(scan, page) : iterate(scan, page)))
		{
			scan->is_exhausted = true;
			break;
		}
		scan->end++;
		data = dj_prefetch_block(&scan->buffers, page->block);
		if (data != NULL && page->count > 0)
		{
			dj_prefetch_line(data, page->lines[0]);
			dj_prefetch_line(data, page->lines[page->count / 2]);
			dj_prefetch_line(data, page->lines[page->count - 1]);
		}
	}
}

static void
prefetch_rows(const char *data, const DjBitmapPage *page)
{
	if (page->count < 0)
		dj_prefetch_bytes(data, BLCKSZ);
	for (int i = 0; i < page->count; i++)
		dj_prefetch_row(data, page->lines[i]);
}

static void
prefetch_queue(DjBitmapScan *scan)
{
	for (; scan->located != scan->end &&
		   (scan->meets_disk || scan->located - scan->next < ROWS_AHEAD);
		 scan->located++)
	{
		DjBitmapPage *page = queued(scan, scan->located);

		page->buffer = *dj_guess_of(&scan->buffers, page->block);
		if (page->buffer != InvalidBuffer &&
			dj_seems_to_hold(&scan->buffers, page->buffer, page->block))
			continue;
		page->buffer = page->block < scan->heap->rs_nblocks
						   ? read_ahead(scan, page->block)
						   : InvalidBuffer;
	}
	for (; scan->prefetched != scan->end &&
		   scan->prefetched - scan->next < ROWS_AHEAD;
		 scan->prefetched++)
	{
		const DjBitmapPage *page = queued(scan, scan->prefetched);

		if (page->buffer != InvalidBuffer)
			prefetch_rows(dj_shared_page(page->buffer), page);
	}
}

static void
count_page(BitmapHeapScanState *node, const DjBitmapPage *page)
{
	if (page->count < 0)
		page_counts(node)->lossy_pages++;
	else
		page_counts(node)->exact_pages++;
}

/* Pins the next page, and returns it or NULL. */
static const DjBitmapPage *
read_page(DjBitmapScan *scan, int64 demand)
{
	for (;;)
	{
		DjBitmapPage *page;

		CHECK_FOR_INTERRUPTS();
		fill_queue(scan, demand);
		prefetch_queue(scan);
		page = queued(scan, scan->next);
		if (scan->next == scan->end)
		{
			if (scan->is_exhausted || !read_from_stream(scan, page))
				return NULL;
			prefetch_rows(BufferGetPage(scan->heap->rs_cbuf), page);
			return page;
		}

		/* A later block was added after the snapshot was taken. */
		scan->next++;
		if (page->block < scan->heap->rs_nblocks)
		{
			scan->heap->rs_cbuf = dj_read_buffer(&scan->buffers, page->block,
												 page->buffer, NULL);
			return page;
		}
		if (PG_VERSION_NUM < 180000)
			count_page(scan->node, page);
	}
}

static int
list_matches(HeapScanDesc heap, const DjBitmapPage *page)
{
	Relation table = heap->rs_base.rs_rd;
	Page data = BufferGetPage(heap->rs_cbuf);
	int count = 0;

	heap_page_prune_opt(table, heap->rs_cbuf);
	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_SHARE);
	for (int i = 0; i < page->count; i++)
	{
		ItemPointerData tid;

		ItemPointerSet(&tid, page->block, page->lines[i]);
		heap->rs_vistuples[count] = dj_find_version(
			table, heap->rs_cbuf, data, tid, heap->rs_base.rs_snapshot, NULL);
		count += heap->rs_vistuples[count] != InvalidOffsetNumber;
	}
	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_UNLOCK);
	return count;
}

/*
 * Moves to the next page that has a visible row.  Returns false at the end. It
 * looks further ahead the more rows are in "demand".
 */
bool
dj_bitmap_turn_page(DjBitmapScan *scan, int64 demand)
{
	HeapScanDesc heap = scan->heap;
	TupleTableSlot *slot = scan->node->ss.ss_ScanTupleSlot;

	if (!TTS_EMPTY(slot))
		ExecClearTuple(slot);
	do
	{
		const DjBitmapPage *page;

		if (BufferIsValid(heap->rs_cbuf))
			ReleaseBuffer(heap->rs_cbuf);
		heap->rs_cbuf = InvalidBuffer;
		heap->rs_cindex = heap->rs_ntuples = 0;
		if ((page = read_page(scan, demand)) == NULL)
			return false;
		count_page(scan->node, page);
		scan->needs_recheck = page->needs_recheck;
		heap->rs_cblock = page->block;
		heap->rs_ntuples =
			page->count < 0
				? dj_list_rows(heap->rs_base.rs_rd, heap->rs_cbuf, page->block,
							   heap->rs_base.rs_snapshot, heap->rs_vistuples)
				: list_matches(heap, page);
	} while (heap->rs_ntuples == 0);
	return true;
}

/* Only at the end of a pass. */
void
dj_bitmap_free_memory(DjBitmapScan *scan)
{
	pfree(scan->queue);
	scan->queue = NULL;
	scan->capacity = 0;
	if (scan->tids.items != NULL)
		pfree(scan->tids.items);
	scan->tids = (DjTids) {0};
}
