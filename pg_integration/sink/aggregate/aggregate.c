/*
 * aggregate.c
 *		Aggregate kernels, between an Agg node and its input.
 *
 * The Agg node runs unchanged, but sees few rows: the first of each group, and
 * those that a kernel hands back.  So creating groups, spilling, finalising,
 * HAVING and the order of the output all stay the server's.  When it asks its
 * child for the next row, it has placed the last one, and a kernel can
 * then add the following rows of that group to the same states.
 *
 * Heap scans below the node, directly or through Appends, each feed a kernel
 * from their pages.  Any other row meets a kernel for single rows.
 */
#include "postgres.h"

#include "executor/nodeAgg.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"

#include "jit/expression.h"
#include "lower/transitions.h"
#include "server/compat.h"
#include "server/memory.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/groups.h"
#include "sink/aggregate/lower.h"
#include "source/heap.h"

/*
 * A group costs us about what a few of its rows save.  Up to SMALL_TABLE
 * groups that does not matter.
 */
#define ROWS_PER_HASHED_GROUP 6
#define ROWS_PER_SORTED_GROUP 3
#define SMALL_TABLE 4096

/* Rows that the server takes between two reviews of whether kernels pay. */
#define REVIEW_INTERVAL 32
#define SORTED_REVIEW_INTERVAL 1024
#define SORTED_PAUSE (32 * SORTED_REVIEW_INTERVAL)

typedef struct DjAggregate DjAggregate;

/* A kernel, and where its rows come from. */
typedef struct Feed
{
	DjSite site;
	DjFrame *frame;
	DjAggregate *aggregate;

	/* For pages only. */
	DjScanSink sink;
	DjScan *scan;
	List *appends; /* between the scan and the Agg node, if instrumented */
} Feed;

struct DjAggregate
{
	AggState *node;
	ExecProcNodeMtd stock_node;
	ExecProcNodeMtd stock_child;
	Feed rows;
	DjGroups groups;

	bool row_was_offered; /* the child's row has met a kernel, or will soon */
	bool paused;
	uint64 absorbed;
	uint64 passed_on;
	uint64 next_review;
};

static const char *
lower_feed(DjSite *site, StringInfo description)
{
	Feed *feed = (Feed *) site;

	return dj_lower_aggregate(site, feed->scan ? feed->scan->node : NULL,
							  description, &feed->frame);
}

static bool
has_keys(const DjAggregate *aggregate)
{
	return aggregate->groups.num_keys > 0;
}

/* Without hashing, the states exist once the node has had its first row. */
static bool
has_started(const DjAggregate *aggregate)
{
	return !TupIsNull(aggregate->node->ss.ss_ScanTupleSlot);
}

static DJTransition *
current_states(const DjAggregate *aggregate)
{
	const AggState *node = aggregate->node;

	return (DJTransition *) (node->aggstrategy == AGG_HASHED
								 ? node->hash_pergroup[0]
								 : node->pergroups[0]);
}

static inline void
prepare_frame(Feed *feed)
{
	DjAggregate *aggregate = feed->aggregate;
	DjGroups *groups = &aggregate->groups;

	dj_groups_lend(groups, feed->site.image, &feed->frame->base);
	if (unlikely(groups->single == NULL) && !has_keys(aggregate) &&
		has_started(aggregate))
	{
		dj_groups_propose(groups, &feed->frame->base);
		dj_groups_confirm(groups, current_states(aggregate));
		feed->frame->base.group = groups->single;
	}
}

/* A kernel has stopped at a row, which now goes to the server. */
static void
pass_on(Feed *feed, DJStatus status)
{
	DjAggregate *aggregate = feed->aggregate;

	if (status == DJ_HANDED_BACK)
		dj_site_hand_back(&feed->site, 1);
	else if (has_keys(aggregate))
		dj_groups_propose(&aggregate->groups, &feed->frame->base);
}

static bool
tick(Feed *feed, int rows)
{
	if (likely(feed->site.state == DJ_SITE_RUNNING))
		return true;

	/* The transitions wait for whichever kernel is being sought now. */
	if (feed->site.countdown <= rows)
		dj_expression_cover(feed->aggregate->node->phase->evaltrans,
							&feed->site);
	return dj_site_tick(&feed->site, rows);
}

static bool
absorb_page(DjScanSink *sink, DJPage *page, bool *passed)
{
	Feed *feed = (Feed *) ((char *) sink - offsetof(Feed, sink));
	DjAggregate *aggregate = feed->aggregate;
	ExprContext *econtext = aggregate->node->tmpcontext;
	int first = page->first;
	bool is_new_page = feed->scan->selector == NULL;
	bool ready;
	MemoryContext old;
	DJStatus status;
	ListCell *cell;

	if (aggregate->paused)
		return false;
	ready = is_new_page ? tick(feed, page->count - first)
						: feed->site.state == DJ_SITE_RUNNING;
	aggregate->row_was_offered = ready || feed->site.state == DJ_SITE_WAITING;
	if (!ready)
		return false;

	dj_frame_set_parameters(feed->frame);
	prepare_frame(feed);
	feed->frame->base.page = page;
	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	status = dj_frame_call(feed->frame, &feed->site);
	MemoryContextSwitchTo(old);

	feed->site.rows += page->first - first + (status != DJ_DONE);
	feed->site.pages += is_new_page;
	aggregate->absorbed += page->absorbed;
	foreach (cell, feed->appends)
		((PlanState *) lfirst(cell))->instrument->tuplecount += page->absorbed;
	if (status != DJ_DONE)
		pass_on(feed, status);
	*passed = status == DJ_NEW_GROUP && has_keys(aggregate);
	ResetExprContext(econtext);
	return true;
}

static inline bool
absorb_row(DjAggregate *aggregate, TupleTableSlot *slot)
{
	Feed *feed = &aggregate->rows;
	ExprContext *econtext = aggregate->node->tmpcontext;
	MemoryContext old;
	DJStatus status;

	econtext->ecxt_outertuple = slot;
	if (!tick(feed, 1))
		return false;
	prepare_frame(feed);
	if (unlikely(feed->frame->base.group == NULL) && !has_keys(aggregate))
		return false;

	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	status = dj_frame_run_row(feed->frame, &feed->site, econtext);
	MemoryContextSwitchTo(old);
	if (unlikely(status != DJ_DONE))
		pass_on(feed, status);
	dj_reset_memory(econtext->ecxt_per_tuple_memory);
	return status == DJ_DONE;
}

/*
 * Our groups take only the memory that the server leaves unused, so they do
 * not make it spill.  The margin is for their next growth.
 */
static bool
hashing_pays(const DjAggregate *aggregate)
{
	const AggState *node = aggregate->node;
	const Plan *plan = node->ss.ps.plan;
	double groups = (double) node->hash_ngroups_current;
	double rows = (double) (aggregate->absorbed + aggregate->passed_on);
	Size memory;

	if (node->hash_spill_mode)
		return false;
	memory = MemoryContextMemAllocated(node->hash_metacxt, true) +
			 MemoryContextMemAllocated(
				 node->hashcontext->ecxt_per_tuple_memory, true) +
			 dj_hash_entry_memory(node);
	if (aggregate->groups.context != NULL)
		memory += MemoryContextMemAllocated(aggregate->groups.context, false);
	if (memory + memory / 4 > node->hash_mem_limit)
		return false;

	return groups <= SMALL_TABLE || rows >= groups * ROWS_PER_HASHED_GROUP ||
		   outerPlan(plan)->plan_rows >=
			   Max(groups, ((const Agg *) plan)->numGroups) *
				   ROWS_PER_HASHED_GROUP;
}

static pg_noinline void
review(DjAggregate *aggregate)
{
	if (aggregate->node->aggstrategy == AGG_HASHED)
	{
		aggregate->paused = !hashing_pays(aggregate);
		aggregate->next_review = aggregate->passed_on + REVIEW_INTERVAL;
		if (aggregate->paused)
			dj_groups_flush(&aggregate->groups);
		return;
	}

	/* Sorted groups may get larger, so try again after a pause. */
	aggregate->paused =
		!aggregate->paused && aggregate->rows.site.state == DJ_SITE_RUNNING &&
		aggregate->absorbed <
			aggregate->passed_on * (ROWS_PER_SORTED_GROUP - 1) &&
		aggregate->passed_on >= SORTED_REVIEW_INTERVAL;
	aggregate->next_review =
		aggregate->paused ? SORTED_PAUSE : SORTED_REVIEW_INTERVAL;
	aggregate->absorbed = aggregate->passed_on = 0;
}

/* The server has dealt with the last row that it was given. */
static inline void
resume(DjAggregate *aggregate)
{
	const AggState *node = aggregate->node;
	DjGroups *groups = &aggregate->groups;

	/* The row has no states after a rescan, nor always in spill mode. */
	if (groups->pending != NULL)
	{
		if (node->aggstrategy == AGG_HASHED ? !node->hash_spill_mode
											: has_started(aggregate))
			dj_groups_confirm(groups, current_states(aggregate));
		else
			dj_groups_flush(groups);
	}
	if (has_keys(aggregate) && aggregate->passed_on >= aggregate->next_review)
		review(aggregate);
}

/*
 * A full hash table grows at the next lookup, even that of a known group, and
 * the order of the output depends on its size.
 */
static void
make_up_for_lookups(const AggState *node)
{
	tuplehash_hash *table = node->perhash[0].hashtable->hashtab;

	if (table->members >= table->grow_threshold)
		tuplehash_grow(table, table->size * 2);
}

/* Stands in for the function of the Agg node's child. */
static TupleTableSlot *
exec_input(PlanState *child)
{
	DjAggregate *aggregate = dj_node_of(child)->consumer;
	uint64 absorbed_before;

	resume(aggregate);
	absorbed_before = aggregate->absorbed;
	for (;;)
	{
		TupleTableSlot *slot;

		aggregate->row_was_offered = aggregate->paused;
		slot = aggregate->stock_child(child);
		if (TupIsNull(slot))
		{
			if (aggregate->node->aggstrategy == AGG_HASHED &&
				aggregate->absorbed > absorbed_before)
				make_up_for_lookups(aggregate->node);
			dj_groups_flush(&aggregate->groups);
			aggregate->paused = false;
			aggregate->absorbed = aggregate->passed_on =
				aggregate->next_review = 0;
			return slot;
		}
		if (aggregate->row_was_offered || !absorb_row(aggregate, slot))
		{
			/* The row may end a sorted group, which is then finalised. */
			if (aggregate->groups.single != NULL && has_keys(aggregate))
				dj_groups_end_single(&aggregate->groups);
			aggregate->passed_on++;
			return slot;
		}
		aggregate->absorbed++;
		if (unlikely(child->instrument != NULL))
			child->instrument->tuplecount++;
	}
}

static void
init_feed(Feed *feed, DjAggregate *aggregate)
{
	PlanState *node = &aggregate->node->ss.ps;

	feed->aggregate = aggregate;
	dj_site_init(&feed->site, (DjQuery *) node->state->es_jit,
				 DJ_KIND_AGGREGATE, node, lower_feed);
	dj_expression_cover(aggregate->node->phase->evaltrans, &feed->site);
}

static void
attach_to_scans(DjAggregate *aggregate, PlanState *node, List *appends)
{
	DjQuery *query = (DjQuery *) node->state->es_jit;
	DjScan *scan = dj_query_node(query, node)->scan;
	Feed *feed;

	if (IsA(node, AppendState))
	{
		AppendState *append = (AppendState *) node;

		if (node->instrument != NULL)
			appends = lappend(list_copy(appends), node);
		for (int i = 0; append->as_nasyncplans == 0 && i < append->as_nplans;
			 i++)
			attach_to_scans(aggregate, append->appendplans[i], appends);
	}
	if (scan == NULL)
		return;

	feed = dj_query_alloc(query, sizeof(Feed));
	feed->sink.absorb = absorb_page;
	feed->scan = scan;
	feed->appends = appends;
	init_feed(feed, aggregate);
	feed->site.input = node;
	scan->sink = &feed->sink;
	scan->qual.site.covered_by = &feed->site;
	if (node->ps_ProjInfo != NULL)
		dj_expression_cover(&node->ps_ProjInfo->pi_state, &feed->site);
}

/* Waits until now because setting up a parallel join replaces its function. */
static void
attach_to_input(DjAggregate *aggregate)
{
	PlanState *child = outerPlanState(aggregate->node);
	MemoryContext old = MemoryContextSwitchTo(child->state->es_query_cxt);

	/* A sorted node stops between groups, where a page kernel would not. */
	if (aggregate->node->aggstrategy != AGG_SORTED || !has_keys(aggregate))
		attach_to_scans(aggregate, child, NIL);
	MemoryContextSwitchTo(old);

	aggregate->stock_child = child->ExecProcNodeReal;
	dj_query_node(aggregate->rows.site.query, child)->consumer = aggregate;
	ExecSetExecProcNode(child, exec_input);
}

static TupleTableSlot *
exec_first(PlanState *node)
{
	DjAggregate *aggregate = dj_node_of(node)->aggregate;

	if (aggregate->stock_child == NULL)
		attach_to_input(aggregate);

	/* The node above may have put a function in front of this one. */
	if (node->ExecProcNodeReal == exec_first)
		ExecSetExecProcNode(node, aggregate->stock_node);
	return aggregate->stock_node(node);
}

void
dj_aggregate_attach(DjQuery *query, AggState *node)
{
	DjAggregate *aggregate = dj_query_alloc(query, sizeof(DjAggregate));
	const char *obstacle = dj_aggregate_enabled
							   ? dj_find_aggregate_obstacle(node)
							   : "deformjit.aggregate is off";

	aggregate->node = node;
	init_feed(&aggregate->rows, aggregate);
	if (obstacle != NULL)
	{
		dj_site_stop(&aggregate->rows.site, obstacle);
		return;
	}

	dj_groups_init(&aggregate->groups, node);
	aggregate->stock_node = node->ss.ps.ExecProcNodeReal;
	dj_query_node(query, &node->ss.ps)->aggregate = aggregate;
	ExecSetExecProcNode(&node->ss.ps, exec_first);
}
