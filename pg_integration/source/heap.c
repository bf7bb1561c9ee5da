/*
 * heap.c
 *		Sequential scans, a page at a time.
 *
 * The server starts the scan, and we turn the pages from there on.  Each
 * returned row leaves the scan descriptor and the slot as the server would
 * have, so that its code can take over at any time, as it does going backward.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "server/heap.h"
#include "source/heap.h"
#include "source/table.h"

typedef struct Heap
{
	DjBatch batch;
	HeapScanDesc scan;
	TupleTableSlot *slot;
	int64 *rows_read; /* the table's statistic, or "uncounted" */
	int64 uncounted;
	DjBuffers buffers; /* set up at the second page */
	bool on_page;	   /* the batch is where the scan descriptor is */
} Heap;

static void
enter_page(Heap *heap, int first)
{
	DJPage *page = &heap->batch.page;
	int count = dj_heap_page(heap->scan, &page->data, &page->visible);

	heap->rows_read = dj_heap_rows_read(heap->scan, &heap->uncounted);
	heap->on_page = true;
	page->next = page->data + BLCKSZ;
	dj_batch_enter(&heap->batch, first, count);
}

/* The kernel fetches the next page's rows while it reads these. */
static void
look_ahead(Heap *heap)
{
	DJPage *page = &heap->batch.page;
	Buffer buffer = heap->scan->rs_cbuf;
	Buffer next =
		dj_guess_after(&heap->buffers, buffer, heap->scan->rs_cblock + 1);
	Size lines = SizeOfPageHeaderData + heap->batch.end * sizeof(ItemIdData);

	if (next != InvalidBuffer)
		page->next = dj_shared_page(next);
	dj_prefetch_bytes(page->next, lines);
	if (buffer > 0 && next == buffer + 1 && next < NBuffers)
	{
		__builtin_prefetch(GetBufferDescriptor(next), 1);
		__builtin_prefetch(page->next + BLCKSZ);
		__builtin_prefetch(page->next + 2 * BLCKSZ - 1);
	}
	else
		dj_prefetch_block(&heap->buffers, heap->scan->rs_cblock + 2);
}

static bool
turn_page(Heap *heap)
{
	if (heap->buffers.relation == NULL)
		dj_buffers_init(&heap->buffers, heap->scan->rs_base.rs_rd);
	if (!dj_heap_turn_page(heap->scan, &heap->buffers, heap->slot))
	{
		dj_report_reads(&heap->buffers);
		return false;
	}
	enter_page(heap, 0);
	look_ahead(heap);
	return true;
}

static bool
have_server_turn_page(Heap *heap)
{
	if (!dj_heap_next_page(heap->scan, heap->slot))
		return false;

	/* That fetched the page's first row, which is yet to be considered. */
	enter_page(heap, 0);
	(*heap->rows_read)--;
	return true;
}

/* Moves to the next unread row's page.  Returns false at the end. */
static pg_noinline bool
find_page(Heap *heap)
{
	HeapScanDesc scan = heap->scan =
		dj_heap_scan((ScanState *) heap->batch.node->state);
	bool is_start = !dj_heap_has_started(scan);

	/* After going backward, take up the page where the server left it. */
	if (!is_start && !heap->on_page && dj_heap_rest_of_page(scan) >= 0)
	{
		enter_page(heap, dj_heap_rest_of_page(scan));
		return true;
	}
	if (is_start)
		dj_batch_start(&heap->batch);

	heap->on_page = false;
	if (!(dj_heap_can_turn_page(scan) ? turn_page(heap)
									  : have_server_turn_page(heap)))
	{
		dj_batch_finish(&heap->batch);
		return false;
	}
	if (is_start && heap->batch.pass == 1)
		dj_batch_expect(&heap->batch,
						(double) heap->batch.end * scan->rs_nblocks);
	return true;
}

static pg_noinline TupleTableSlot *
next_row(DjNode *node)
{
	Heap *heap = node->source;
	DjBatch *batch = &heap->batch;
	PlanState *state = node->state;
	ExprContext *econtext = state->ps_ExprContext;

	if (unlikely(!ScanDirectionIsForward(state->state->es_direction)))
	{
		heap->on_page = batch->is_simple = false;
		return node->stock(state);
	}

	for (;;)
	{
		TupleTableSlot *slot;
		bool passed;
		int from;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(econtext->ecxt_per_tuple_memory);

		/* A rescan may have changed the parameters. */
		if (unlikely(!heap->on_page || !dj_heap_has_started(heap->scan) ||
					 batch->page.first == batch->end) &&
			!find_page(heap))
			return dj_output_end(state);

		from = batch->page.first;
		row = dj_batch_next(batch, &passed);
		*heap->rows_read += batch->page.first - from;
		if (row < 0)
			continue;
		slot =
			dj_heap_store_row(heap->scan, batch->page.data, row, heap->slot);
		if ((slot = dj_output_row(batch, slot, passed)) != NULL)
			return slot;
	}
}

static pg_noinline TupleTableSlot *
project_row(PlanState *state, TupleTableSlot *slot)
{
	dj_reset_memory(state->ps_ExprContext->ecxt_per_tuple_memory);
	state->ps_ExprContext->ecxt_scantuple = slot;
	return ExecProject(state->ps_ProjInfo);
}

/* next_row, cut down to the common case: one more certain row of the page. */
static TupleTableSlot *
fetch(DjNode *node)
{
	Heap *heap = node->source;
	DjBatch *batch = &heap->batch;
	PlanState *state = node->state;
	int from = batch->page.first;
	TupleTableSlot *slot;
	int row;

	if (unlikely(!batch->is_simple || !dj_heap_has_started(heap->scan) ||
				 !ScanDirectionIsForward(state->state->es_direction) ||
				 INTERRUPTS_PENDING_CONDITION() ||
				 (row = dj_batch_next_certain(batch)) < 0))
		return next_row(node);

	*heap->rows_read += row + 1 - from;
	slot = dj_heap_store_row(heap->scan, batch->page.data, row, heap->slot);
	return state->ps_ProjInfo ? project_row(state, slot) : slot;
}

/* Most partitions of a large table are never read. */
static TupleTableSlot *
fetch_first(DjNode *node)
{
	Heap *heap =
		dj_query_keep((DjQuery *) node->state->state->es_jit, sizeof(Heap));

	heap->slot = ((ScanState *) node->state)->ss_ScanTupleSlot;
	dj_batch_init(&heap->batch, node, &dj_table_methods,
				  dj_scanned_desc(node->state));
	node->source = heap;
	node->fetch = fetch;
	return next_row(node);
}

void
dj_heap_source(DjNode *node)
{
	if (dj_can_scan_table(node, false))
		node->fetch = fetch_first;
}
