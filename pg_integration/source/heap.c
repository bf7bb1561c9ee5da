/*
 * heap.c
 *		Sequential scans, a page at a time.
 *
 * The server still turns the pages, and so keeps pruning, visibility,
 * serializable conflicts, synchronised and parallel scans and read-ahead to
 * itself.  We only choose among the visible rows of the current page.  Each
 * returned row leaves the scan descriptor and the slot as the server would
 * have, so that its code can take over at any time, as it does going backward.
 *
 * A kernel looks ahead, so it neither calls a function nor raises an error. It
 * marks doubtful rows, and they meet the stock qual when their turn comes.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "jit/expression.h"
#include "lower/lowering.h"
#include "lower/node.h"
#include "server/compat.h"
#include "server/heap.h"
#include "server/memory.h"
#include "source/heap.h"

/* Saves looking the node up for each row.  Only valid while it matches. */
static const PlanState *last_node;
static DjScan *last_scan;

static const char *
lower_scan(DjSite *site, StringInfo description)
{
	DjScan *scan = (DjScan *) site;
	List *clauses = site->node->plan->qual;
	DjLowering lowering = {site->query};
	const char *refusal;
	List *leading =
		dj_leading_clauses(site, dj_lower_each(&lowering, clauses), &refusal);
	DjNodeKernel kernel = {"scan",
						   site,
						   {NULL, site->node->ps_ExprContext},
						   RelationGetDescr(scan->node->ss.ss_currentRelation),
						   .sections = {{"where", leading}}};

	scan->qual.is_whole = list_length(leading) == list_length(clauses);
	return refusal ? refusal
				   : dj_describe_node(&kernel, description, &scan->qual.frame);
}

/* Pages that were read one after another usually lie so in shared buffers. */
static void
enter_page(DjScan *scan, int first)
{
	HeapScanDesc heap = scan->heap;
	Relation table = scan->node->ss.ss_currentRelation;
	DJPage *page = &scan->page;

	scan->rows_read = pgstat_should_count_relation(table)
						  ? &DJ_TUPLES_RETURNED(table)
						  : &scan->uncounted;

	page->data = BufferGetPage(heap->rs_cbuf);
	page->next = page->data + BLCKSZ;
	page->visible = heap->rs_vistuples;
	page->first = first;
	page->count = (int) heap->rs_ntuples;
	scan->on_page = true;
	scan->selector = NULL;

	for (size_t offset = 0;
		 offset < SizeOfPageHeaderData + page->count * sizeof(ItemIdData);
		 offset += 64)
		__builtin_prefetch(page->next + offset);
}

/* Moves to the next unread row's page.  Returns false at the end. */
static pg_noinline bool
find_page(DjScan *scan)
{
	ScanState *node = &scan->node->ss;
	HeapScanDesc heap;

	/* A parallel scan gets its descriptor before it runs. */
	if (node->ss_currentScanDesc == NULL)
		node->ss_currentScanDesc = table_beginscan(
			node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);
	heap = scan->heap = (HeapScanDesc) node->ss_currentScanDesc;
	scan->is_simple = false;

	if (heap->rs_inited)
	{
		/* After going backward, take up the page where the server left it. */
		if (!scan->on_page &&
			(int) heap->rs_cindex + 1 < (int) heap->rs_ntuples)
		{
			enter_page(scan, (int) heap->rs_cindex + 1);
			return true;
		}
		heap->rs_cindex = heap->rs_ntuples - 1;
	}
	else
	{
		scan->pass++;
		scan->candidates = 0;
	}

	scan->on_page = false;
	if (!table_scan_getnextslot(&heap->rs_base, ForwardScanDirection,
								scan->slot))
		return false;

	/* That fetched the page's first row, which is yet to be considered. */
	enter_page(scan, 0);
	(*scan->rows_read)--;
	return true;
}

/* Tells a kernel whether the selection is its own. */
static void
hand_page_to(DjScan *scan, const void *selector)
{
	if (scan->page.selection == NULL)
		scan->page.selection = dj_query_alloc(
			scan->qual.site.query, MaxHeapTuplesPerPage * sizeof(uint32));
	if (scan->selector != selector)
		scan->page.selected = -1;
}

static void
run_selector(DjScan *scan, DjSelector *selector)
{
	DJPage *page = &scan->page;
	int undecided = 0;

	hand_page_to(scan, selector);
	selector->frame->base.page = page;
	dj_frame_call(selector->frame, &selector->site);
	scan->selector = selector;
	scan->selection_is_whole = selector->is_whole;
	scan->time_zone = selector->frame->time_zone;

	for (int i = 0; i < page->selected; i++)
		undecided += (page->selection[i] & DJ_UNDECIDED) != 0;
	selector->site.rows += page->count - page->first;
	selector->site.pages++;
	selector->kept += page->selected;
	scan->candidates += page->selected;
	if (undecided > 0)
		dj_site_hand_back(&selector->site, undecided);
}

/* Chooses how the rest of the page is filtered. */
static pg_noinline void
select_rows(DjScan *scan)
{
	DjSite *site = &scan->qual.site;
	int rows = scan->page.count - scan->page.first;
	DjSelector *selector =
		scan->narrower ? scan->narrower->choose(scan->narrower, rows) : NULL;

	if (selector == NULL && dj_site_tick(site, rows))
		selector = &scan->qual;
	if (selector != NULL)
	{
		dj_frame_set_parameters(selector->frame);
		run_selector(scan, selector);
		return;
	}

	/* The page itself stands for "every row". */
	scan->selector = &scan->page;
	scan->time_zone = NULL;
	scan->candidates += rows;
}

/* Accounts for the rows before "row", of which "absorbed" passed the qual. */
static inline void
skip_to(DjScan *scan, int from, int row, int absorbed)
{
	Instrumentation *instrument = scan->node->ss.ps.instrument;
	bool stops = row < scan->page.count;

	scan->page.first = row + stops;
	*scan->rows_read += row + stops - from;
	if (unlikely(instrument != NULL))
	{
		instrument->nfiltered1 += row - from - absorbed;
		instrument->tuplecount += absorbed;
	}
}

/*
 * Returns the next row of the page that the parent may want, or the page's
 * count.  Sets *passed if it is known to pass the qual.
 */
static inline int
next_candidate(DjScan *scan, bool *passed)
{
	DJPage *page = &scan->page;
	int from = page->first;
	int row = from;

	*passed = false;
	if (scan->sink != NULL)
	{
		int selected = page->selected;

		hand_page_to(scan, scan->sink);
		page->absorbed = 0;
		if (scan->sink->absorb(scan->sink, page, passed))
		{
			scan->selector = scan->sink;
			row = page->first;
			skip_to(scan, from, row, page->absorbed);
			return row;
		}
		page->selected = selected;
		if (scan->selector == scan->sink)
			scan->selector = NULL;
	}

	if (unlikely(scan->selector == NULL ||
				 !dj_is_present_time_zone(scan->time_zone)))
	{
		const PlanState *node = &scan->node->ss.ps;

		select_rows(scan);
		scan->is_simple =
			scan->sink == NULL && node->instrument == NULL &&
			scan->time_zone == NULL &&
			(scan->selector == &scan->page ? node->qual == NULL
										   : scan->selection_is_whole);
	}
	if (scan->selector != page)
	{
		uint32 entry = page->cursor < page->selected
						   ? page->selection[page->cursor++]
						   : (uint32) page->count << DJ_ROW_SHIFT;

		row = (int) (entry >> DJ_ROW_SHIFT);
		*passed = scan->selection_is_whole && !(entry & DJ_UNDECIDED);
	}
	skip_to(scan, from, row, 0);
	return row;
}

/* Does what heap_getnextslot would have done on reaching this row. */
static pg_attribute_always_inline TupleTableSlot *
store_row(DjScan *scan, int row)
{
	HeapScanDesc heap = scan->heap;
	TupleTableSlot *slot = scan->slot;
	BufferHeapTupleTableSlot *buffer_slot = (BufferHeapTupleTableSlot *) slot;
	Page page = (Page) scan->page.data;
	OffsetNumber line = heap->rs_vistuples[row];
	ItemId item = PageGetItemId(page, line);

	heap->rs_cindex = row;
	heap->rs_ctup.t_data = (HeapTupleHeader) PageGetItem(page, item);
	heap->rs_ctup.t_len = ItemIdGetLength(item);
	ItemPointerSetOffsetNumber(&heap->rs_ctup.t_self, line);

	/* The parent may have cleared or materialized the slot. */
	if (unlikely(buffer_slot->buffer != heap->rs_cbuf ||
				 buffer_slot->base.tuple != &heap->rs_ctup))
		return ExecStoreBufferHeapTuple(&heap->rs_ctup, slot, heap->rs_cbuf);

	slot->tts_nvalid = 0;
	slot->tts_tableOid = heap->rs_ctup.t_tableOid;
	ItemPointerSet(&slot->tts_tid, heap->rs_cblock, line);
	buffer_slot->base.off = 0;
	return slot;
}

static pg_noinline TupleTableSlot *
next_row(PlanState *node)
{
	DjScan *scan = dj_node_of(node)->scan;
	ExprContext *econtext = node->ps_ExprContext;
	ProjectionInfo *projection = node->ps_ProjInfo;

	last_node = node;
	last_scan = scan;
	if (unlikely(!ScanDirectionIsForward(node->state->es_direction)))
	{
		scan->on_page = scan->is_simple = false;
		return scan->stock(node);
	}

	for (;;)
	{
		TupleTableSlot *slot;
		bool passed;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(econtext->ecxt_per_tuple_memory);

		/* A rescan clears rs_inited, and may have changed the parameters. */
		if (unlikely(!scan->on_page || !scan->heap->rs_inited ||
					 scan->page.first >= scan->page.count) &&
			!find_page(scan))
			return projection ? ExecClearTuple(projection->pi_state.resultslot)
							  : NULL;

		row = next_candidate(scan, &passed);
		if (row == scan->page.count)
			continue;
		slot = econtext->ecxt_scantuple = store_row(scan, row);
		if (passed || ExecQual(node->qual, econtext))
			return projection ? ExecProject(projection) : slot;
		InstrCountFiltered1(node, 1);
	}
}

static pg_noinline TupleTableSlot *
project_row(PlanState *node)
{
	dj_reset_memory(node->ps_ExprContext->ecxt_per_tuple_memory);
	return ExecProject(node->ps_ProjInfo);
}

/* next_row, cut down to the common case: one more certain row of the page. */
static TupleTableSlot *
exec_scan(PlanState *node)
{
	DjScan *scan = last_scan;
	DJPage *page;
	TupleTableSlot *slot;
	int row;

	if (unlikely(node != last_node || !scan->is_simple ||
				 !scan->heap->rs_inited ||
				 !ScanDirectionIsForward(node->state->es_direction) ||
				 INTERRUPTS_PENDING_CONDITION()))
		return next_row(node);

	page = &scan->page;
	row = page->first;
	if (scan->selector != page)
	{
		if (page->cursor == page->selected ||
			(page->selection[page->cursor] & DJ_UNDECIDED))
			return next_row(node);
		row = (int) (page->selection[page->cursor++] >> DJ_ROW_SHIFT);
	}
	else if (row == page->count)
		return next_row(node);

	*scan->rows_read += row + 1 - page->first;
	page->first = row + 1;
	slot = store_row(scan, row);
	return node->ps_ProjInfo ? project_row(node) : slot;
}

static const char *
find_obstacle(const DjQuery *query, const SeqScanState *node)
{
	if (!dj_scan_enabled)
		return "deformjit.scan is off";
	if (!dj_may_deform(query))
		return "jit_tuple_deforming is off";
	return dj_heap_obstacle(node->ss.ss_currentRelation,
							query->estate->es_snapshot);
}

void
dj_scan_attach(DjQuery *query, SeqScanState *node)
{
	PlanState *state = &node->ss.ps;
	const char *obstacle = find_obstacle(query, node);
	DjScan *scan = dj_query_alloc(query, sizeof(DjScan));

	dj_site_init(&scan->qual.site, query, DJ_KIND_SCAN, state, lower_scan);
	if (obstacle != NULL)
	{
		dj_site_stop(&scan->qual.site, obstacle);
		return;
	}
	if (state->qual == NULL)
		dj_site_stop(&scan->qual.site, "batched, but with no qual to compile");

	last_node = NULL;
	scan->node = node;
	scan->slot = node->ss.ss_ScanTupleSlot;
	scan->stock = state->ExecProcNodeReal;
	dj_query_node(query, state)->scan = scan;
	dj_expression_cover(state->qual, &scan->qual.site);
	ExecSetExecProcNode(state, exec_scan);
}
