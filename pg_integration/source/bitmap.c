/*
 * bitmap.c
 *		Bitmap heap scans, a page at a time.
 *
 * Pages whose rows must meet the index's condition again have pipelines of
 * their own, which start with that.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "server/bitmap.h"
#include "server/heap.h"
#include "source/bitmap.h"
#include "source/table.h"
#include "stage/scan.h"

typedef struct BitmapSource
{
	DjBitmapScan scan;
	bool is_ours;	/* this pass */
	DjBatch *batch; /* of the present page */
	DjBatch exact;
	DjBatch *rechecked; /* made when it is first needed */
} BitmapSource;

static void
describe_rechecked(DjPipeline *pipeline, DjScript *script)
{
	PlanState *node = pipeline->source;

	dj_script_input(script, DJ_INPUT_PAGE, dj_scanned_desc(node));
	dj_describe_rechecked_scan(pipeline, script, node,
							   ((BitmapHeapScan *) node->plan)->bitmapqualorig,
							   ((BitmapHeapScanState *) node)->bitmapqualorig);
}

static DjBatch *
choose_batch(BitmapSource *source)
{
	static const DjSourceMethods methods = {describe_rechecked,
											.filters = true};
	DjNode *node = source->exact.node;

	if (!source->scan.needs_recheck ||
		source->scan.node->bitmapqualorig == NULL)
		return &source->exact;
	if (source->rechecked == NULL)
	{
		source->rechecked = dj_query_alloc(
			(DjQuery *) node->state->state->es_jit, sizeof(DjBatch));
		dj_batch_init(source->rechecked, node, &methods,
					  dj_scanned_desc(node->state));
		dj_batch_start(source->rechecked);
	}
	return source->rechecked;
}

static bool
turn_page(BitmapSource *source)
{
	DJPage *page;
	int count;

	if (!dj_bitmap_turn_page(&source->scan, dj_batch_demand(source->batch)))
		return false;
	source->batch = choose_batch(source);
	page = &source->batch->page;
	count = dj_heap_page(source->scan.heap, &page->data, &page->visible);
	page->next = page->data;
	dj_batch_enter(source->batch, 0, count);
	return true;
}

static bool
begin_pass(BitmapSource *source)
{
	source->is_ours = dj_bitmap_take_over(&source->scan);
	if (!source->is_ours)
		return false;
	dj_batch_start(&source->exact);
	if (source->rechecked != NULL)
		dj_batch_start(source->rechecked);
	return true;
}

static TupleTableSlot *
end_pass(BitmapSource *source)
{
	dj_batch_finish(&source->exact);
	if (source->rechecked != NULL)
		dj_batch_finish(source->rechecked);
	if (source->exact.pass == 1)
	{
		dj_bitmap_free_memory(&source->scan);
		dj_report_reads(&source->scan.buffers);
	}
	return dj_output_end(source->exact.node->state);
}

static inline bool
passes_recheck(BitmapHeapScanState *state, TupleTableSlot *slot)
{
	state->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
	if (ExecQualAndReset(state->bitmapqualorig, state->ss.ps.ps_ExprContext))
		return true;
	InstrCountFiltered2(state, 1);
	return false;
}

static TupleTableSlot *
fetch(DjNode *node)
{
	BitmapSource *source = node->source;
	BitmapHeapScanState *state = source->scan.node;
	Relation table = state->ss.ss_currentRelation;

	if (!(source->is_ours && dj_bitmap_has_started(state)) &&
		!begin_pass(source))
		return node->stock(node->state);

	for (;;)
	{
		DjBatch *batch = source->batch;
		HeapScanDesc heap = source->scan.heap;
		TupleTableSlot *slot;
		bool passed;
		int from;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(state->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
		if (batch->page.first == batch->end && !turn_page(source))
			return end_pass(source);

		batch = source->batch;
		from = batch->page.first;
		row = dj_batch_next(batch, &passed);
		dj_heap_count_fetches(table, batch->page.first - from);
		if (row < 0)
			continue;
		slot = dj_heap_store_line(state->ss.ss_ScanTupleSlot, table,
								  heap->rs_cbuf, heap->rs_cblock,
								  batch->page.visible[row]);
		if ((passed || batch == &source->exact ||
			 passes_recheck(state, slot)) &&
			(slot = dj_output_row(batch, slot, passed)) != NULL)
			return slot;
	}
}

static TupleTableSlot *
fetch_first(DjNode *node)
{
	BitmapHeapScanState *state = (BitmapHeapScanState *) node->state;
	BitmapSource *source = dj_query_alloc(
		(DjQuery *) state->ss.ps.state->es_jit, sizeof(BitmapSource));

	source->scan.node = state;
	source->scan.scout.is_eager =
		((DjQuery *) state->ss.ps.state->es_jit)->eager;
	dj_buffers_init(&source->scan.buffers, state->ss.ss_currentRelation);
	dj_batch_init(&source->exact, node, &dj_table_methods,
				  dj_scanned_desc(node->state));
	source->batch = &source->exact;
	node->source = source;
	node->fetch = fetch;
	return fetch(node);
}

void
dj_bitmap_source(DjNode *node)
{
	if (dj_can_scan_table(node, true))
		node->fetch = fetch_first;
}
