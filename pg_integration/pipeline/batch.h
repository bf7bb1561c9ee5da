/*
 * batch.h
 *		Running pipelines over the rows of a page.
 *
 * A source finds pages and stores rows.  This decides which rows it returns.
 */
#ifndef DJ_PIPELINE_BATCH_H
#define DJ_PIPELINE_BATCH_H

#include "pipeline/node.h"

/* To a sink, to the rows that a join wants, and to those that pass the qual.
 */
#define DJ_MAX_PIPELINES 3

typedef struct DjBatch
{
	DJPage page; /* its rows from "first" to "count" have had one choice */
	int end;	 /* of all its rows */
	DjPipeline *current; /* whose selection the page has; NULL for every row */
	const pg_tz *time_zone; /* in which that holds; NULL for any */
	bool is_simple;			/* its certain rows need no qual or counting */
	bool retries; /* a sink may be ready once the server has had a row */
	int attempts; /* to open it, since that last succeeded */

	DjNode *node;
	bool filters;
	const DJDefault *defaults;
	int num_pipelines;
	DjPipeline *pipelines[DJ_MAX_PIPELINES]; /* the widest first */
	int num_lists; /* that the selection has room for */

	uint64 pass;	   /* counts the starts of the source, from 1 */
	int64 consumed;	   /* in this pass, less "page.first" */
	int64 ticked;	   /* how many of them the sites know of */
	int64 last_demand; /* consumed in the pass before */
	uint64 candidates; /* selected in this pass */
} DjBatch;

extern void dj_batch_init(DjBatch *batch, DjNode *node,
						  const DjSourceMethods *methods, TupleDesc table);
extern void dj_batch_start(DjBatch *batch);
extern void dj_batch_expect(DjBatch *batch, double rows);
extern int dj_batch_next(DjBatch *batch, bool *passed);
extern void dj_batch_return(DjBatch *batch);
extern void dj_batch_finish(DjBatch *batch);

/* Work ahead of demand grows with demand, in this pass or the last. */
static inline int64
dj_batch_demand(const DjBatch *batch)
{
	return Max(batch->consumed + batch->page.first, batch->last_demand);
}

/* The caller sets the page's "data", "next" and "visible". */
static inline void
dj_batch_enter(DjBatch *batch, int first, int end)
{
	batch->consumed += batch->page.first - first;
	batch->page.first = batch->page.count = first;
	batch->end = end;
	batch->is_simple = false;
}

/* dj_batch_next for a simple page and a certain row.  Returns -1 for others.
 */
static inline int
dj_batch_next_certain(DjBatch *batch)
{
	DJPage *page = &batch->page;
	int row = page->first;

	if (batch->current != NULL)
	{
		if (page->cursor == page->selected ||
			(page->selection[page->cursor] & DJ_UNDECIDED))
			return -1;
		row = (int) (page->selection[page->cursor++] >> DJ_ROW_SHIFT);
	}
	else if (row == page->count)
		return -1;
	page->first = row + 1;
	return row;
}

#endif /* DJ_PIPELINE_BATCH_H */
