/*
 * index.c
 *		Index scans, a run of matches at a time.
 *
 * A run is the matches that follow each other on one heap page.  They are
 * checked under one lock, and go to the kernel as a page.  Most of a scan's
 * time is waiting for memory, so the rows of the next few matches are fetched
 * side by side.
 */
#include "postgres.h"

#include "server/heap.h"
#include "server/visibility.h"
#include "source/index.h"
#include "source/runs.h"

/* About as many pages as a processor can wait for at once. */
#define MAX_PREFETCH 24

typedef struct IndexSource
{
	DjRuns runs;
	TupleTableSlot *slot;
	bool sees_matches;
	bool is_moving; /* forward, and we were the last to move it */
	DjBuffers buffers;
	int prefetched; /* matches after those that the index has returned */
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
		const ItemPointerData *tid = dj_match_tid(source->runs.matches, count);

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
							dj_match_tid(source->runs.matches, i)->ip_posid);
	source->prefetched = count;
}

static Buffer
pin_block(IndexSource *source, BlockNumber block)
{
	Buffer *buffer = dj_index_heap_buffer(source->runs.scan);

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
	IndexScanDesc scan = source->runs.scan;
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
			const ItemPointerData *tid =
				dj_match_tid(source->runs.matches, count);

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
store_row(DjRuns *runs, int row)
{
	IndexSource *source = (IndexSource *) runs;
	IndexScanDesc scan = source->runs.scan;

	ItemPointerSetOffsetNumber(&scan->xs_heaptid, source->lines[row]);
	return dj_heap_store_line(source->slot, scan->heapRelation,
							  *dj_index_heap_buffer(scan), source->block,
							  source->lines[row]);
}

/* A lossy index has runs of one row. */
static pg_noinline bool
passes_recheck(IndexSource *source)
{
	IndexScanState *node = (IndexScanState *) source->runs.batch.node->state;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	econtext->ecxt_scantuple = store_row(&source->runs, 0);
	if (ExecQualAndReset(node->indexqualorig, econtext))
		return true;
	InstrCountFiltered2(node, 1);
	return false;
}

static int
find_run(DjRuns *runs, int ahead)
{
	IndexSource *source = (IndexSource *) runs;
	IndexScanDesc scan = runs->scan;
	ItemPointer tid;

	while ((tid = dj_next_match(runs)) != NULL)
	{
		int most = 1;
		Buffer buffer;
		int count;

		if (source->sees_matches)
		{
			source->runs.matches = dj_index_matches(scan, source->runs.order);
			most = Min(source->runs.matches.count, ahead);
			if (source->prefetched <= 0)
				prefetch_rows(source, most);
			source->prefetched--;
		}
		buffer = pin_block(source, ItemPointerGetBlockNumber(tid));
		count = list_run(source, buffer, most);
		if (count == 0)
			continue;

		pgstat_count_heap_fetch(scan->indexRelation);
		if (unlikely(scan->xs_recheck) && !passes_recheck(source))
			continue;
		runs->batch.page.data = runs->batch.page.next = BufferGetPage(buffer);
		return count;
	}
	return 0;
}

static inline void
count_fetches(DjRuns *runs, int matches)
{
	dj_heap_count_fetches(runs->scan->indexRelation, matches);
	((IndexSource *) runs)->prefetched -= matches;
}

static void
begin_pass(IndexSource *source)
{
	IndexScanState *node = (IndexScanState *) source->runs.batch.node->state;

	source->runs.scan = dj_index_scan(node);
	if (source->sees_matches)
		dj_scout_search(&source->runs.scout, source->runs.scan,
						node->iss_ScanKeys, node->iss_NumScanKeys,
						&source->buffers);
	source->is_moving = true;
	source->prefetched = 0;
	if (BufferIsValid(*dj_index_heap_buffer(source->runs.scan)))
		source->block =
			BufferGetBlockNumber(*dj_index_heap_buffer(source->runs.scan));
	dj_batch_start(&source->runs.batch);
}

static TupleTableSlot *
end_pass(IndexSource *source)
{
	IndexScanState *node = (IndexScanState *) source->runs.batch.node->state;

	source->is_moving = false;
	node->iss_ReachedEnd = true;
	dj_batch_finish(&source->runs.batch);
	if (source->runs.batch.pass == 1)
		dj_report_reads(&source->buffers);
	return dj_output_end(&node->ss.ps);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	static const DjRunMethods methods = {find_run, count_fetches, store_row};
	IndexSource *source = node->source;
	PlanState *state = node->state;
	TupleTableSlot *row;

	if (unlikely(!ScanDirectionIsForward(state->state->es_direction)))
	{
		source->is_moving = false;
		return node->stock(state);
	}
	if (!source->is_moving ||
		!BufferIsValid(*dj_index_heap_buffer(source->runs.scan)))
		begin_pass(source);
	row = dj_next_of_runs(&source->runs, &methods);
	return row != NULL ? row : end_pass(source);
}

static TupleTableSlot *
fetch_first(DjNode *node)
{
	IndexScanState *state = (IndexScanState *) node->state;
	IndexSource *source =
		dj_make_runs(node, sizeof(IndexSource),
					 ((IndexScan *) state->ss.ps.plan)->indexorderdir);

	source->slot = state->ss.ss_ScanTupleSlot;
	source->sees_matches = dj_can_see_matches(state->iss_RelationDesc);
	dj_buffers_init(&source->buffers, state->ss.ss_currentRelation);
	source->runs.batch.page.visible = source->lines;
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
