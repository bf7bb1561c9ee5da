/*
 * index.c
 *		Index scans, a run of matches at a time.
 *
 * A run is the matches that follow each other on one heap page.  They are
 * checked under one lock, and go to the kernel as a page.  Most of a scan's
 * time is waiting for memory, so the rows of the next few matches are fetched
 * side by side.  The index moves only as rows are consumed, and each returned
 * row leaves the scan as the server would have.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "server/heap.h"
#include "server/index.h"
#include "server/visibility.h"
#include "source/index.h"
#include "source/table.h"

/* About as many pages as a processor can wait for at once. */
#define MAX_PREFETCH 24

typedef struct IndexSource
{
	DjBatch batch;
	IndexScanDesc scan;
	TupleTableSlot *slot;
	ScanDirection order;
	bool sees_matches;
	bool is_moving; /* forward, and we were the last to move it */
	DjBuffers buffers;

	DjMatches matches; /* from the run's first row on */
	int taken;		   /* rows of the run that the index has returned */
	int prefetched;	   /* matches after those */
	BlockNumber block;
	OffsetNumber lines[MaxHeapTuplesPerPage];
} IndexSource;

/* Each step waits once for all of the rows, instead of once for each. */
static void
prefetch_rows(IndexSource *source, int most)
{
	const char *pages[MaxHeapTuplesPerPage];
	BlockNumber last = InvalidBlockNumber;
	const char *page = NULL;
	int blocks = 0;
	int count = 0;

	for (; count < most; count++)
	{
		const ItemPointerData *tid = dj_match_tid(source->matches, count);

		if (ItemPointerGetBlockNumberNoCheck(tid) != last)
		{
			if (blocks++ == MAX_PREFETCH)
				break;
			last = ItemPointerGetBlockNumberNoCheck(tid);
			page = dj_prefetch_block(&source->buffers, last);
		}
		if ((pages[count] = page) != NULL)
			dj_prefetch_line(page, tid->ip_posid);
	}
	for (int i = 0; i < count; i++)
		if (pages[i] != NULL)
			dj_prefetch_row(pages[i],
							dj_match_tid(source->matches, i)->ip_posid);
	source->prefetched = count;
}

static Buffer
pin_block(IndexSource *source, BlockNumber block)
{
	Buffer *buffer = dj_index_heap_buffer(source->scan);

	if (BufferIsValid(*buffer))
	{
		if (block == source->block)
			return *buffer;
		ReleaseBuffer(*buffer);
		*buffer = InvalidBuffer;
	}
	if (!TTS_EMPTY(source->slot))
		ExecClearTuple(source->slot);
	*buffer = dj_read_buffer(&source->buffers, block,
							 *dj_guess_of(&source->buffers, block), NULL);
	source->block = block;
	heap_page_prune_opt(source->buffers.relation, *buffer);
	return *buffer;
}

/* Returns the length of the run that starts at the index's last match. */
static int
list_run(IndexSource *source, Buffer buffer, int most)
{
	IndexScanDesc scan = source->scan;
	Page page = BufferGetPage(buffer);
	bool all_dead = false;
	int count = 0;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	source->lines[0] =
		dj_find_version(scan->heapRelation, buffer, page, scan->xs_heaptid,
						scan->xs_snapshot, &all_dead);
	if (source->lines[0] == InvalidOffsetNumber)
		dj_index_note_dead(scan, all_dead);
	else
		for (count = 1; count < most; count++)
		{
			const ItemPointerData *tid = dj_match_tid(source->matches, count);

			if (ItemPointerGetBlockNumberNoCheck(tid) != source->block)
				break;
			source->lines[count] =
				dj_find_version(scan->heapRelation, buffer, page, *tid,
								scan->xs_snapshot, NULL);
			if (source->lines[count] == InvalidOffsetNumber)
				break;
		}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return count;
}

static inline TupleTableSlot *
store_row(IndexSource *source, int row)
{
	IndexScanDesc scan = source->scan;

	ItemPointerSetOffsetNumber(&scan->xs_heaptid, source->lines[row]);
	return dj_heap_store_line(source->slot, scan->heapRelation,
							  *dj_index_heap_buffer(scan), source->block,
							  source->lines[row]);
}

/* A lossy index has runs of one row. */
static pg_noinline bool
passes_recheck(IndexSource *source)
{
	IndexScanState *node = (IndexScanState *) source->batch.node->state;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	econtext->ecxt_scantuple = store_row(source, 0);
	if (ExecQualAndReset(node->indexqualorig, econtext))
		return true;
	InstrCountFiltered2(node, 1);
	return false;
}

/* Returns false at the end. */
static bool
find_run(IndexSource *source)
{
	DjBatch *batch = &source->batch;
	IndexScanDesc scan = source->scan;
	int ahead =
		(int) Min(2 * dj_batch_demand(batch) + 1, MaxHeapTuplesPerPage);
	ItemPointer tid;

	while ((tid = index_getnext_tid(scan, source->order)) != NULL)
	{
		int most = 1;
		Buffer buffer;
		int count;

		if (source->sees_matches)
		{
			source->matches = dj_index_matches(scan, source->order);
			most = Min(source->matches.count, ahead);
			if (source->prefetched <= 0)
				prefetch_rows(source, most);
			source->prefetched--;
		}
		buffer = pin_block(source, ItemPointerGetBlockNumber(tid));
		count = list_run(source, buffer, most);
		CHECK_FOR_INTERRUPTS();
		if (count == 0)
			continue;

		pgstat_count_heap_fetch(scan->indexRelation);
		if (unlikely(scan->xs_recheck) && !passes_recheck(source))
			continue;
		source->taken = 1;
		batch->page.data = batch->page.next = BufferGetPage(buffer);
		dj_batch_enter(batch, 0, count);
		return true;
	}
	return false;
}

/* Moves the index past the rows that the batch has consumed. */
static inline void
catch_up(IndexSource *source)
{
	for (; source->taken < source->batch.page.first; source->taken++)
	{
		dj_index_take(source->scan, source->order, source->matches,
					  source->taken);
		pgstat_count_heap_fetch(source->scan->indexRelation);
		source->prefetched--;
	}
}

static void
begin_pass(IndexSource *source)
{
	source->scan = dj_index_scan((IndexScanState *) source->batch.node->state);
	source->is_moving = true;
	source->prefetched = 0;
	if (BufferIsValid(*dj_index_heap_buffer(source->scan)))
		source->block =
			BufferGetBlockNumber(*dj_index_heap_buffer(source->scan));
	dj_batch_start(&source->batch);
}

static TupleTableSlot *
end_pass(IndexSource *source)
{
	IndexScanState *node = (IndexScanState *) source->batch.node->state;

	source->is_moving = false;
	node->iss_ReachedEnd = true;
	dj_batch_finish(&source->batch);
	if (source->batch.pass == 1)
		dj_report_reads(&source->buffers);
	return dj_output_end(&node->ss.ps);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	IndexSource *source = node->source;
	DjBatch *batch = &source->batch;
	PlanState *state = node->state;

	if (unlikely(!ScanDirectionIsForward(state->state->es_direction)))
	{
		source->is_moving = false;
		return node->stock(state);
	}
	if (!source->is_moving ||
		!BufferIsValid(*dj_index_heap_buffer(source->scan)))
		begin_pass(source);

	for (;;)
	{
		TupleTableSlot *output;
		bool passed;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(state->ps_ExprContext->ecxt_per_tuple_memory);
		if (batch->page.first == batch->end && !find_run(source))
			return end_pass(source);
		row = dj_batch_next(batch, &passed);
		catch_up(source);
		if (row >= 0 &&
			(output = dj_output_row(batch, store_row(source, row), passed)))
			return output;
	}
}

static TupleTableSlot *
fetch_first(DjNode *node)
{
	IndexScanState *state = (IndexScanState *) node->state;
	IndexSource *source = dj_query_alloc(
		(DjQuery *) state->ss.ps.state->es_jit, sizeof(IndexSource));

	source->slot = state->ss.ss_ScanTupleSlot;
	source->order = ScanDirectionIsBackward(
						((IndexScan *) state->ss.ps.plan)->indexorderdir)
						? BackwardScanDirection
						: ForwardScanDirection;
	source->sees_matches = dj_can_see_matches(state->iss_RelationDesc);
	dj_buffers_init(&source->buffers, state->ss.ss_currentRelation);
	dj_batch_init(&source->batch, node, &dj_table_methods,
				  dj_scanned_desc(node->state));
	source->batch.page.visible = source->lines;
	node->source = source;
	node->fetch = fetch;
	return fetch(node);
}

/* A search for nearest neighbours may have to put its rows in order again. */
void
dj_index_source(DjNode *node)
{
	if (((IndexScanState *) node->state)->iss_NumOrderByKeys == 0 &&
		dj_can_scan_table(node, true))
		node->fetch = fetch_first;
}
