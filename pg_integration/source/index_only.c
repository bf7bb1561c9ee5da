/*
 * index_only.c
 *		Index-only scans of btrees, a run of matches at a time.
 *
 * An index stores columns as a heap does, behind another header.  So a leaf's
 * matches are copied into a heap page of our own, which any page kernel can
 * read.
 */
#include "postgres.h"

#include "access/visibilitymap.h"

#include "source/index.h"
#include "source/runs.h"

/* The line pointers, and room for any one index tuple with a heap's header. */
#define MAX_RUN 128
#define FIRST_ROW MAXALIGN(SizeOfPageHeaderData + MAX_RUN * sizeof(ItemIdData))
#define COPY_SIZE BLCKSZ

typedef struct IndexOnlySource
{
	DjRuns runs;
	char *copy;
	OffsetNumber lines[MAX_RUN];
} IndexOnlySource;

static inline IndexOnlyScanState *
state_of(const IndexOnlySource *source)
{
	return (IndexOnlyScanState *) source->runs.batch.node->state;
}

static inline bool
is_visible_to_all(IndexOnlySource *source, BlockNumber block)
{
	return VM_ALL_VISIBLE(source->runs.scan->heapRelation, block,
						  &state_of(source)->ioss_VMBuffer);
}

/* Of the match that the index has just returned. */
static bool
is_visible(IndexOnlySource *source)
{
	IndexOnlyScanState *node = state_of(source);

	if (is_visible_to_all(
			source, ItemPointerGetBlockNumber(&source->runs.scan->xs_heaptid)))
		return true;
	InstrCountTuples2(node, 1);
	if (!index_fetch_heap(source->runs.scan, node->ioss_TableSlot))
		return false;
	ExecClearTuple(node->ioss_TableSlot);
	return true;
}

/* Returns where the row ends, or 0 if there is no room for it. */
static inline Size
copy_row(char *page, Size start, int row, IndexTuple from, int columns)
{
	HeapTupleHeader to = (HeapTupleHeader) (page + start);
	bool has_nulls = IndexTupleHasNulls(from);
	Size skipped = IndexInfoFindDataOffset(from->t_info);
	Size length = IndexTupleSize(from) - skipped;
	Size header =
		MAXALIGN(SizeofHeapTupleHeader + (has_nulls ? BITMAPLEN(columns) : 0));
	Size end = start + header + MAXALIGN(length);

	if (end > COPY_SIZE)
		return 0;
	ItemIdSetNormal(PageGetItemId(page, row + 1), start, header + length);
	to->t_infomask2 = (uint16) columns;
	to->t_infomask = has_nulls ? HEAP_HASNULL : 0;
	to->t_hoff = (uint8) header;
	if (has_nulls)
		memcpy(to->t_bits, from + 1, BITMAPLEN(columns));
	for (Size i = 0; i < length; i += MAXIMUM_ALIGNOF)
		memcpy((char *) to + header + i, (char *) from + skipped + i,
			   MAXIMUM_ALIGNOF);
	return end;
}

/* A match whose heap page must be visited starts a run of its own. */
static int
copy_run(IndexOnlySource *source, int most)
{
	IndexScanDesc scan = source->runs.scan;
	BlockNumber checked = InvalidBlockNumber;
	Size end = FIRST_ROW;
	int count = 0;

	for (; count < most; count++)
	{
		BlockNumber block = ItemPointerGetBlockNumberNoCheck(
			dj_match_tid(source->runs.matches, count));

		if (count > 0 && block != checked)
		{
			if (!is_visible_to_all(source, block))
				break;
			checked = block;
		}
		end = copy_row(source->copy, end, count,
					   dj_match_tuple(scan, source->runs.matches, count),
					   scan->xs_itupdesc->natts);
		if (end == 0)
			break;
		source->lines[count] = (OffsetNumber) (count + 1);
	}
	return count;
}

static int
find_run(DjRuns *runs, int ahead)
{
	IndexOnlySource *source = (IndexOnlySource *) runs;
	DjBatch *batch = &runs->batch;

	do
	{
		if (dj_next_match(runs) == NULL)
			return 0;
	} while (!is_visible(source));

	if (source->copy == NULL)
		batch->page.data = batch->page.next = source->copy =
			MemoryContextAlloc(state_of(source)->ss.ps.state->es_query_cxt,
							   COPY_SIZE);
	runs->matches = dj_index_matches(runs->scan, runs->order);
	return copy_run(source, Min(runs->matches.count, Min(ahead, MAX_RUN)));
}

static inline void
watch_index(DjRuns *runs, int matches)
{
	dj_index_watch(runs->scan);
}

static void
begin_pass(IndexOnlySource *source)
{
	IndexOnlyScanState *node = state_of(source);

	source->runs.scan = dj_index_only_scan(node);
	dj_scout_search(&source->runs.scout, source->runs.scan,
					node->ioss_ScanKeys, node->ioss_NumScanKeys, NULL);
	dj_batch_start(&source->runs.batch);
}

/* A thousand partitions must not each keep their page. */
static TupleTableSlot *
end_pass(IndexOnlySource *source)
{
	dj_batch_finish(&source->runs.batch);
	if (source->runs.batch.pass == 1 && source->copy != NULL)
	{
		pfree(source->copy);
		source->copy = NULL;
	}
	return dj_output_end(source->runs.batch.node->state);
}

static TupleTableSlot *
store_row(DjRuns *runs, int row)
{
	IndexOnlySource *source = (IndexOnlySource *) runs;
	TupleTableSlot *slot =
		ExecClearTuple(state_of(source)->ss.ss_ScanTupleSlot);

	index_deform_tuple(source->runs.scan->xs_itup,
					   source->runs.scan->xs_itupdesc, slot->tts_values,
					   slot->tts_isnull);
	return ExecStoreVirtualTuple(slot);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	static const DjRunMethods methods = {find_run, watch_index, store_row};
	IndexOnlySource *source = node->source;
	PlanState *state = node->state;
	TupleTableSlot *row;

	if (unlikely(!ScanDirectionIsForward(state->state->es_direction)))
		return node->stock(state);
	if (source->runs.scan == NULL || dj_index_has_moved(source->runs.scan))
		begin_pass(source);
	row = dj_next_of_runs(&source->runs, &methods);
	return row != NULL ? row : end_pass(source);
}

/* An operator class may store another type than it returns, as for "name". */
static bool
is_stored_as_returned(Relation index, TupleDesc returned)
{
	TupleDesc stored = RelationGetDescr(index);

	for (int i = 0; i < stored->natts; i++)
		if (TupleDescAttr(stored, i)->attlen !=
				TupleDescAttr(returned, i)->attlen ||
			TupleDescAttr(stored, i)->attalign !=
				TupleDescAttr(returned, i)->attalign ||
			TupleDescAttr(stored, i)->attbyval !=
				TupleDescAttr(returned, i)->attbyval)
			return false;
	return true;
}

static TupleTableSlot *
fetch_stock(DjNode *node)
{
	return node->stock(node->state);
}

static TupleTableSlot *
fetch_first(DjNode *node)
{
	IndexOnlyScanState *state = (IndexOnlyScanState *) node->state;
	TupleDesc desc = dj_scanned_desc(node->state);
	IndexOnlySource *source;

	node->fetch = fetch_stock;
	if (!dj_can_see_matches(state->ioss_RelationDesc) ||
		!is_stored_as_returned(state->ioss_RelationDesc, desc))
		return fetch_stock(node);

	source =
		dj_make_runs(node, sizeof(IndexOnlySource),
					 ((IndexOnlyScan *) state->ss.ps.plan)->indexorderdir);
	source->runs.batch.page.visible = source->lines;
	node->fetch = fetch;
	return fetch(node);
}

/* Copying pays only if a kernel can take or drop the rows. */
void
dj_index_only_source(DjNode *node)
{
	if ((node->state->qual != NULL ||
		 (node->sink != NULL && !node->sink->stops)) &&
		((IndexOnlyScanState *) node->state)->ioss_NumOrderByKeys == 0 &&
		dj_can_scan_table(node, true))
		node->fetch = fetch_first;
}
