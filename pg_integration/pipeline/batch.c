/*
 * batch.c
 *		Running pipelines over the rows of a page.
 *
 * A "select" stage looks ahead, so it must not enter the server.  It marks
 * such rows as undecided, and the kernel runs again on each of them in its
 * turn.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "kernel/plan.h"
#include "pipeline/batch.h"

/* Fewer rows than this are not worth a call of a kernel that selects. */
#define MIN_AHEAD 8

/* A join may go on needing its first row.  Then a page is selected once. */
#define MAX_RETRIES 8

static DjPipeline *
add_pipeline(DjBatch *batch, const DjSourceMethods *methods, DjSink *sink,
			 DjHint *hint)
{
	PlanState *source = batch->node->state;
	DjPipeline *pipeline = dj_pipeline_create(methods, source, sink, hint);

	pipeline->is_paged = true;
	if (sink != NULL)
		pipeline->weight = dj_weigh_row(batch->node);
	if (sink != NULL || hint != NULL)
		pipeline->site.input = source;
	if (batch->num_pipelines > 0 && batch->pipelines[0]->sink != NULL)
		pipeline->site.covered_by = &batch->pipelines[0]->site;
	return batch->pipelines[batch->num_pipelines++] = pipeline;
}

void
dj_batch_init(DjBatch *batch, DjNode *node, const DjSourceMethods *methods,
			  TupleDesc table)
{
	DjPipeline *widest = NULL;

	batch->node = node;
	batch->defaults = dj_column_defaults(table);
	if (node->sink != NULL && !node->sink->stops && !node->sink->is_abandoned)
		widest = add_pipeline(batch, methods, node->sink, NULL);
	if (node->hint != NULL)
	{
		node->hint->batch = batch;
		add_pipeline(batch, methods, NULL, node->hint);
	}
	batch->filters = node->state->qual != NULL || methods->filters;
	if (batch->filters)
		dj_cover_nodes(add_pipeline(batch, methods, NULL, NULL));
	if (widest != NULL)
		dj_cover_nodes(widest);
}

/* The source begins, or begins again. */
void
dj_batch_start(DjBatch *batch)
{
	batch->last_demand = batch->consumed + batch->page.first;
	batch->ticked -= batch->last_demand;
	batch->consumed = batch->page.first = batch->page.count = batch->end = 0;
	batch->candidates = 0;
	batch->pass++;
}

/* Whether the kernel has been found before, for the plan or a sibling. */
static bool
is_known(const DjPipeline *pipeline)
{
	const DjPipeline *sibling = pipeline->sink->latest;

	return sibling != NULL ? sibling->site.image != NULL
						   : dj_node_had_kernel(pipeline->site.query,
												pipeline->sink->node->plan);
}

/*
 * A sink takes all rows, so these pay for its kernel in advance, and are as
 * good as seen when a look is cheap.
 */
void
dj_batch_expect(DjBatch *batch, double rows)
{
	DjPipeline *widest = batch->pipelines[0];
	DjSink *sink = widest ? widest->sink : NULL;

	if (sink == NULL || widest->site.state != DJ_SITE_COLD ||
		rows < dj_lookup_rows / 4.0)
		return;
	widest->site.ahead = (uint64) (rows * widest->weight);

	/* Partitions that are each too small to look add up in the first that
	 * does. */
	if (sink->latest != NULL && sink->latest->site.state == DJ_SITE_WAITING &&
		rows < dj_lookup_rows)
		dj_site_tick(&sink->latest->site, (int) rows);
	if (is_known(widest) ||
		(sink->latest == NULL && sink->passed_on >= (uint64) dj_lookup_rows &&
		 dj_can_afford_look()))
		dj_site_look_soon(&widest->site);
}

static void
free_lists(DjBatch *batch)
{
	if (batch->page.selection != NULL)
		pfree(batch->page.selection);
	batch->page.selection = NULL;
	batch->num_lists = 0;
}

/* A thousand partitions must not each keep their lists, unless they rescan. */
void
dj_batch_finish(DjBatch *batch)
{
	if (batch->pass == 1)
		free_lists(batch);
	batch->is_simple = false;
	if (batch->node->sink != NULL)
		batch->node->sink->was_offered = false;
}

static inline bool
has_sink(const DjBatch *batch)
{
	const DjPipeline *widest = batch->pipelines[0];

	return widest != NULL && widest->sink != NULL && !widest->sink->closed &&
		   widest->site.state != DJ_SITE_STOPPED;
}

/* The source is about to return a row that is not simple. */
void
dj_batch_return(DjBatch *batch)
{
	if (batch->retries)
		batch->page.count = batch->page.first;
}

static ExprContext *
memory_of(const DjPipeline *pipeline)
{
	return pipeline->sink ? pipeline->sink->memory
						  : pipeline->source->ps_ExprContext;
}

static inline DJStatus
call(const DjBatch *batch, DjPipeline *pipeline, DJPage *page)
{
	pipeline->frame->base.page = page;
	pipeline->frame->base.inputs[0].defaults = batch->defaults;
	return dj_pipeline_call(pipeline, memory_of(pipeline));
}

static inline void
count(DjPipeline *pipeline, const DJPage *page, int from, int to)
{
	if (unlikely(pipeline->is_instrumented))
		dj_pipeline_count(pipeline, page, from, to);
}

static void
begin_kernel(DjBatch *batch, DjPipeline *pipeline, int rows)
{
	DJPage *page = &batch->page;

	if (batch->num_lists < pipeline->num_selects)
	{
		free_lists(batch);
		batch->num_lists = pipeline->num_selects;
		page->selection = MemoryContextAlloc(
			pipeline->source->state->es_query_cxt,
			(Size) batch->num_lists * MaxHeapTuplesPerPage * sizeof(uint32));
	}
	batch->current = pipeline;
	page->count = page->first + rows;
	page->selected = -1;
	pipeline->frame->base.run->stride = MaxHeapTuplesPerPage;
	pipeline->site.rows += rows;
	if (pipeline->site.pages++ == 0 && pipeline->sink != NULL)
		dj_note_node_kernel(pipeline->site.query, pipeline->sink->node->plan);
	if (pipeline->sink != NULL)
		return;

	call(batch, pipeline, page);
	batch->candidates += page->selected;
	if (pipeline->program->flags & DJ_TREE_USES_TIME_ZONE)
		batch->time_zone = session_timezone;
	batch->is_simple = pipeline->is_whole && !pipeline->is_instrumented &&
					   batch->time_zone == NULL && !batch->retries;
}

/*
 * Decides what to do with the next rows.  Work ahead of demand grows with
 * demand: it is at most what has been asked for, in this pass or the last.
 */
static pg_noinline void
choose(DjBatch *batch)
{
	DJPage *page = &batch->page;
	int64 consumed = batch->consumed + page->first;
	int news = (int) (consumed - batch->ticked);
	int rest = batch->end - page->first;
	int ahead = (int) Min(rest, Max(consumed, batch->last_demand));
	int rows = rest;

	batch->ticked = consumed;
	batch->time_zone = NULL;
	batch->current = NULL;
	batch->is_simple = batch->retries = false;
	if (batch->node->sink != NULL)
		batch->node->sink->was_offered = has_sink(batch);
	for (int i = 0; i < batch->num_pipelines; i++)
	{
		DjPipeline *pipeline = batch->pipelines[i];
		DjSite *site = &pipeline->site;
		bool is_eager = site->query->eager;

		if (pipeline->sink != NULL && pipeline->sink->closed)
			continue;
		if (!dj_site_tick(site, Max(news, is_eager) * pipeline->weight))
		{
			/* A sink's first rows may be enough to make its node spill. */
			if ((site->state == DJ_SITE_COLD && pipeline->sink != NULL) ||
				pipeline->weight > 1)
				rows = (int) Min(rows,
								 (site->countdown - 1) / pipeline->weight + 1);
			continue;
		}
		if (pipeline->sink == NULL && !is_eager &&
			ahead < Min(rest, MIN_AHEAD))
			rows = Min(rows, MIN_AHEAD);
		else if (dj_pipeline_open(pipeline))
		{
			if (pipeline->sink != NULL)
				batch->attempts = 0;
			begin_kernel(batch, pipeline,
						 pipeline->sink || is_eager ? rest : ahead);
			return;
		}
		else if (pipeline->sink != NULL && batch->attempts < MAX_RETRIES)
		{
			batch->attempts++;
			batch->retries = true;
		}
	}
	page->count = page->first + rows;
	batch->candidates += rows;
	batch->is_simple = !batch->filters && !batch->retries;
}

/* Runs the kernel on one row whose turn has come. */
static pg_noinline DJStatus
run_in_turn(DjBatch *batch, DjPipeline *pipeline, int row)
{
	DJRun *run = pipeline->frame->base.run;
	DJStageRun lists[DJ_MAX_STAGES];
	uint32 selection[DJ_MAX_STAGES];
	DJPage page = batch->page;
	DJStatus status;

	memcpy(lists, run->stages, pipeline->num_selects * sizeof(DJStageRun));
	page.selection = selection;
	page.selected = -1;
	page.first = row;
	page.count = row + 1;
	run->stride = 1;
	run->in_turn = true;
	status = call(batch, pipeline, &page);
	run->in_turn = false;

	if (pipeline->sink == NULL)
		status = page.selected == 0				 ? DJ_REJECTED
				 : (selection[0] & DJ_UNDECIDED) ? DJ_HANDED_BACK
												 : DJ_DONE;
	if (status == DJ_HANDED_BACK)
		dj_site_hand_back(&pipeline->site, 1);
	else if (pipeline->sink != NULL || status == DJ_REJECTED)
		count(pipeline, &page, row, row + 1);
	run->stride = MaxHeapTuplesPerPage;
	memcpy(run->stages, lists, pipeline->num_selects * sizeof(DJStageRun));
	return status;
}

/* Returns a row that the sink's kernel has left, or -1 if it is done. */
static int
run_to_sink(DjBatch *batch, DjPipeline *pipeline)
{
	DJPage *page = &batch->page;

	while (page->first < page->count)
	{
		int from = page->first;
		DJStatus status = call(batch, pipeline, page);

		count(pipeline, page, from, page->first);
		if (status == DJ_DONE)
			break;
		if (run_in_turn(batch, pipeline, page->first++) == DJ_DONE)
			continue;

		/* The sink must be opened again after the server has had a row. */
		pipeline->site.rows -= page->count - page->first;
		page->count = page->first;
		return page->first - 1;
	}
	return -1;
}

/* Returns a selected row, or -1 if there is none left. */
static inline int
next_selected(DjBatch *batch, DjPipeline *pipeline, bool *passed)
{
	DJPage *page = &batch->page;

	while (page->cursor < page->selected)
	{
		uint32 entry = page->selection[page->cursor++];
		int row = (int) (entry >> DJ_ROW_SHIFT);
		DJStatus status = DJ_DONE;

		count(pipeline, page, page->first, row);
		page->first = row + 1;
		if (unlikely(entry & DJ_UNDECIDED))
			status = run_in_turn(batch, pipeline, row);
		*passed = status == DJ_DONE && pipeline->is_whole;
		if (status != DJ_REJECTED)
			return row;
	}
	count(pipeline, page, page->first, page->count);
	page->first = page->count;
	return -1;
}

/*
 * Returns the next row for the source to return, or -1 at the end of the page.
 * Sets *passed if it is known to pass the qual.
 */
int
dj_batch_next(DjBatch *batch, bool *passed)
{
	DJPage *page = &batch->page;
	int row = -1;

	while (row < 0)
	{
		DjPipeline *pipeline;

		if (page->first == batch->end)
			return -1;
		if (page->first == page->count ||
			!dj_is_present_time_zone(batch->time_zone))
			choose(batch);
		pipeline = batch->current;
		*passed = false;
		row = pipeline == NULL ? page->first++
			  : pipeline->sink != NULL
				  ? run_to_sink(batch, pipeline)
				  : next_selected(batch, pipeline, passed);
	}
	return row;
}
