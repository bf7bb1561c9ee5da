/*
 * runs.h
 *		What index and index-only scans have in common.
 *
 * A run is some matches that follow each other, and go to a kernel as a page.
 * The index moves only as their rows are consumed, so each returned row leaves
 * the scan as the server would have.
 */
#ifndef DJ_SOURCE_RUNS_H
#define DJ_SOURCE_RUNS_H

#include "miscadmin.h"

#include "server/index.h"
#include "server/scout.h"
#include "source/table.h"

typedef struct DjRuns
{
	DjBatch batch;
	IndexScanDesc scan;
	ScanDirection order;
	DjScout scout;
	DjMatches matches; /* from the run's first row on */
	int taken;		   /* rows of the run that the index has returned */
} DjRuns;

typedef struct DjRunMethods
{
	/* Returns the length of the next run, or 0 at the end. */
	int (*find)(DjRuns *runs, int most);

	/* The index has moved on by this many of the run's matches. */
	void (*moved)(DjRuns *runs, int matches);
	TupleTableSlot *(*store)(DjRuns *runs, int row);
} DjRunMethods;

/* "size" is that of a struct that begins with DjRuns. */
static inline void *
dj_make_runs(DjNode *node, Size size, ScanDirection order)
{
	DjQuery *query = (DjQuery *) node->state->state->es_jit;
	DjRuns *runs = node->source = dj_query_alloc(query, size);

	runs->order = ScanDirectionIsBackward(order) ? BackwardScanDirection
												 : ForwardScanDirection;
	runs->scout.is_eager = query->eager;
	dj_batch_init(&runs->batch, node, &dj_table_methods,
				  dj_scanned_desc(node->state));
	return runs;
}

/* Starts a run.  Returns NULL at the end. */
static inline ItemPointer
dj_next_match(DjRuns *runs)
{
	ItemPointer tid;

	CHECK_FOR_INTERRUPTS();
	tid = index_getnext_tid(runs->scan, runs->order);
	if (runs->scout.trail != NULL)
		dj_scout_review(&runs->scout, runs->scan);
	return tid;
}

/* Returns the node's next row, or NULL at the end. */
static pg_attribute_always_inline TupleTableSlot *
dj_next_of_runs(DjRuns *runs, const DjRunMethods *methods)
{
	DjBatch *batch = &runs->batch;
	TupleTableSlot *output = NULL;

	while (output == NULL)
	{
		bool passed;
		int from;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(
			batch->node->state->ps_ExprContext->ecxt_per_tuple_memory);
		if (batch->page.first == batch->end)
		{
			int count =
				methods->find(runs, (int) Min(2 * dj_batch_demand(batch) + 1,
											  MaxHeapTuplesPerPage));

			if (count == 0)
				break;
			runs->taken = 1;
			dj_batch_enter(batch, 0, count);
		}
		row = dj_batch_next(batch, &passed);
		for (from = runs->taken; runs->taken < batch->page.first;
			 runs->taken++)
			dj_index_take(runs->scan, runs->order, runs->matches, runs->taken);
		methods->moved(runs, runs->taken - from);
		if (row >= 0)
			output = dj_output_row(batch, methods->store(runs, row), passed);
	}
	return output;
}

#endif /* DJ_SOURCE_RUNS_H */
