/*
 * node.c
 *		Standing in for a plan node's function.
 */
#include "postgres.h"

#include "access/parallel.h"

#include "pipeline/node.h"
#include "pipeline/rows.h"
#include "server/compat.h"
#include "server/instrument.h"

/* Makes the entry if need be. */
DjNode *
dj_make_node(DjQuery *query, PlanState *state)
{
	int id = state->plan->plan_node_id;

	if (id >= query->num_nodes)
	{
		int count = 2 * id + 4;
		DjNode **nodes = dj_query_alloc(query, count * sizeof(DjNode *));

		if (query->nodes != NULL)
		{
			memcpy(nodes, query->nodes, query->num_nodes * sizeof(DjNode *));
			pfree(query->nodes);
		}
		query->nodes = nodes;
		query->num_nodes = count;
	}
	if (query->nodes[id] == NULL)
	{
		query->nodes[id] = dj_query_keep(query, sizeof(DjNode));
		query->nodes[id]->state = state;
	}
	return query->nodes[id];
}

static inline void
count_rows(const DjNode *node, int rows)
{
	if (unlikely(node->state->instrument != NULL))
		node->state->instrument->tuplecount += rows;
}

static ExecProcNodeMtd choose_function(const DjNode *node);

/* Offers a row to the kernel that starts at this node. */
static inline bool
offer(DjNode *node, TupleTableSlot *row)
{
	DjSink *sink = node->sink;

	if (sink->takes_slots && node->next == NULL)
		return false;
	if (unlikely(node->rows == NULL))
		node->rows = dj_rows_pipeline(node->state, sink);
	if (dj_offer_row(node->rows, row))
		return true;

	/* That kernel is the sink alone, so any other would be refused too. */
	if (unlikely(node->rows->site.state == DJ_SITE_STOPPED) &&
		node->next == NULL && !sink->was_opened && sink->is_optional)
	{
		sink->is_abandoned = sink->closed = true;
		ExecSetExecProcNode(node->state, choose_function(node));
	}
	return false;
}

/* So that a sink's time is its own node's, and not that of its input. */
static pg_noinline bool
offer_off_the_clock(DjNode *node, TupleTableSlot *row)
{
	Instrumentation *instrument = node->state->instrument;
	bool taken;

	if (node->rows == NULL || node->rows->site.state != DJ_SITE_RUNNING ||
		!dj_is_being_timed(node->state))
		return offer(node, row);
	InstrStopNode(instrument, 0);
	taken = offer(node, row);
	InstrStartNode(instrument);
	return taken;
}

static inline bool
send_row(DjNode *node, TupleTableSlot *row)
{
	if (node->sink->was_offered || node->sink->closed)
		return false;
	return unlikely(node->state->instrument != NULL)
			   ? offer_off_the_clock(node, row)
			   : offer(node, row);
}

/* For a row that the input of a sink has returned, and so has counted. */
bool
dj_offer_again(PlanState *state, TupleTableSlot *row)
{
	DjNode *node = dj_node_of(state);

	if (node->sink->closed || !offer(node, row))
		return false;
	count_rows(node, -1);
	return true;
}

/* For a join's outer input: returns the next row that the join must see. */
static TupleTableSlot *
exec_outer(PlanState *state)
{
	DjNode *node = dj_node_of(state);
	TupleTableSlot *row;

	if (node->watcher != NULL && !node->watcher->before_row(node->watcher))
		return NULL;
	do
		row = dj_produce_row(node);
	while (node->sink != NULL && !TupIsNull(row) && send_row(node, row));
	return row;
}

static pg_noinline TupleTableSlot *
consume_input(DjNode *node, TupleTableSlot *row)
{
	DjSink *sink = node->sink;
	const DjSinkMethods *methods = sink->methods;

	for (; !TupIsNull(row); row = dj_produce_row(node))
	{
		if (send_row(node, row))
			continue;
		if (methods->take == NULL || sink->skips_take ||
			!methods->take(sink, row))
		{
			sink->passed_on++;
			return row;
		}
		count_rows(node, 1);
	}
	if (methods->end != NULL)
		methods->end(sink);
	return row;
}

/* For a sink's input: returns the next row that the server must see. */
static TupleTableSlot *
exec_input(PlanState *state)
{
	DjNode *node = dj_node_of(state);
	DjSink *sink = node->sink;
	TupleTableSlot *row;

	if (!sink->skips_resume && sink->methods->resume != NULL &&
		(row = sink->methods->resume(sink)) != NULL)
	{
		count_rows(node, -1);
		return row;
	}
	row = dj_produce_row(node);
	if (TupIsNull(row) || !(sink->was_offered || sink->closed) ||
		!(sink->skips_take || sink->methods->take == NULL))
		return consume_input(node, row);
	sink->passed_on++;
	return row;
}

static TupleTableSlot *
exec_own(PlanState *state)
{
	return dj_produce_row(dj_node_of(state));
}

static ExecProcNodeMtd
choose_function(const DjNode *node)
{
	if (node->sink != NULL && node->next == NULL && !node->sink->is_abandoned)
		return exec_input;
	if (node->watcher != NULL || (node->next != NULL && node->next->is_join))
		return exec_outer;
	if (node->fetch != NULL ||
		(node->host != NULL && node->host->methods->produce != NULL))
		return exec_own;
	return node->stock;
}

static TupleTableSlot *exec_first(PlanState *state);

static bool
is_gather(const PlanState *state)
{
	return IsA(state, GatherState) || IsA(state, GatherMergeState);
}

/* Setting up a parallel join has replaced its function. */
static bool
own_again(PlanState *state, void *context)
{
	DjNode *node = dj_find_node(context, state);

	if (node != NULL && node->stock != NULL &&
		state->ExecProcNodeReal != exec_first &&
		state->ExecProcNodeReal != choose_function(node))
		dj_own_node(node);
	return planstate_tree_walker(state, DJ_WALKER(own_again), context);
}

static TupleTableSlot *
exec_first(PlanState *state)
{
	TupleTableSlot *row;

	ExecSetExecProcNode(state, choose_function(dj_node_of(state)));
	own_again(state, state->state->es_jit);
	row = state->ExecProcNodeReal(state);
	if (is_gather(state))
		own_again(state, state->state->es_jit);
	return row;
}

/* Stands in for the node's function, if its place needs that. */
void
dj_own_node(DjNode *node)
{
	PlanState *state = node->state;

	node->stock = state->ExecProcNodeReal;
	if ((node->host != NULL || is_gather(state)) &&
		state->state->es_plannedstmt->parallelModeNeeded &&
		!IsParallelWorker())
		ExecSetExecProcNode(state, exec_first);
	else if (choose_function(node) != node->stock)
		ExecSetExecProcNode(state, choose_function(node));
	else
		node->stock = NULL;
}

static TupleTableSlot *
exec_awaited(PlanState *state)
{
	ExecSetExecProcNode(state, state->ExecProcNodeReal);
	((DjQuery *) state->state->es_jit)->before_first_row(state);
	return state->ExecProcNode(state);
}

/* Has the query's "before_first_row" called if the node ever runs. */
void
dj_await_first_row(PlanState *state)
{
	state->ExecProcNode = exec_awaited;
}

static TupleTableSlot *
exec_unread(PlanState *state)
{
	DjNode *node = dj_node_of(state);

	state->ExecProcNode = node->entry;
	return node->unread;
}

/* Has the node return its last row, or NULL, once more and uncounted. */
void
dj_unread_row(PlanState *state, TupleTableSlot *row)
{
	DjNode *node = dj_node_of(state);

	node->unread = row;
	node->entry = state->ExecProcNode;
	state->ExecProcNode = exec_unread;
}
