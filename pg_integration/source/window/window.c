/*
 * window.c
 *		Window functions over sorted rows, without a tuplestore.
 *
 * The node copies each row into a store, and out again for every function.  We
 * keep the few rows that are in reach, and leave a Sort's where they are.  The
 * node's projection and conditions still make the output.
 *
 * Errors, notices and row counts show how far the input has been read.  So we
 * ask for each row just when the node would, between the same calls.
 */
#include "postgres.h"

#include "lower/proof.h"
#include "sink/sort/keys.h"
#include "source/window/functions.h"
#include "source/window/window.h"

/* The function with each number has the reader that many after these. */
enum
{
	READS_CURRENT,
	READS_PREVIOUS,
	READS_FRAME,
	FIRST_FUNCTION_READER
};

typedef enum FrameEnd
{
	NO_FRAME, /* nothing depends on where it ends */
	ENDS_WITH_ROW,
	ENDS_WITH_PEERS,
	ENDS_WITH_PARTITION
} FrameEnd;

typedef struct Window
{
	DjWindowRows rows;
	DjSite site; /* has no kernel, and counts the rows */
	FrameEnd frame;
	bool has_ranks;
	int64 reach; /* of lag */

	int64 position;
	MinimalTuple current;
	int64 frame_end; /* the aggregates have had the rows before it */
	int64 rank;
	int64 dense_rank;

	int num_functions;
	DjWindowFunction functions[FLEXIBLE_ARRAY_MEMBER];
} Window;

static void
start_partition(Window *window)
{
	WindowAggState *node = window->rows.node;

	node->status = WINDOWAGG_RUN;
	window->position = window->frame_end = window->dense_rank = 0;
	if (node->numaggs == 0)
		return;
	dj_reset_memory(node->aggcontext);
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind == DJ_WINDOW_AGGREGATE)
			dj_window_start(&window->functions[i]);
}

/* After a failed condition, the node reads the rest of the partition at once.
 */
static pg_noinline void
pass_through(Window *window)
{
	DjWindowRows *rows = &window->rows;

	if (rows->node->status == WINDOWAGG_PASSTHROUGH)
		dj_window_has_row(rows, PG_INT64_MAX);
	else
	{
		dj_window_skip_partition(rows);
		if (rows->is_unseen)
			window->position = rows->fetched;
	}
}

/* Returns false at the end of the input. */
static inline bool
move_to_next_row(Window *window)
{
	DjWindowRows *rows = &window->rows;
	WindowAggState *node = rows->node;

	if (unlikely(dj_window_is_fresh(node)))
	{
		dj_window_is_fresh(node) = false;
		if (!dj_window_first_partition(rows))
			return false;
	}
	else
	{
		dj_window_release(rows, window->position++ - window->reach);
		if (unlikely(node->status != WINDOWAGG_RUN))
			pass_through(window);
		if (likely(dj_window_has_row(rows, window->position)))
			return true;
		if (!dj_window_next_partition(rows))
			return false;
	}
	start_partition(window);
	return true;
}

static inline bool
is_peer(Window *window, int reader, int64 position)
{
	DjWindowRows *rows = &window->rows;

	return rows->order.count == 0 ||
		   dj_window_keys_match(rows, &rows->order, window->current,
								dj_window_row(rows, reader, position));
}

static inline void
update_ranks(Window *window)
{
	if (window->position == 0 ||
		(window->frame == ENDS_WITH_PEERS
			 ? window->position == window->frame_end
			 : !is_peer(window, READS_PREVIOUS, window->position - 1)))
	{
		window->rank = window->position + 1;
		window->dense_rank++;
	}
}

static inline void
compute_plain(Window *window, int number)
{
	DjWindowFunction *function = &window->functions[number];
	DjWindowRows *rows = &window->rows;
	int64 other = window->position + function->offset;

	if (function->kind == DJ_WINDOW_SHIFT)
	{
		dj_window_shift(
			function, rows,
			other >= 0 && dj_window_has_row(rows, other)
				? dj_window_row(rows, FIRST_FUNCTION_READER + number, other)
				: NULL,
			window->current);
		return;
	}
	*function->isnull = false;
	if (function->kind == DJ_WINDOW_ROW_NUMBER)
	{
		*function->value = Int64GetDatum(window->position + 1);
		return;
	}

	/* Here the node asks for the rows that it compares. */
	if (window->position > 0 && rows->order.count > 0)
		dj_window_has_row(rows, window->position);
	*function->value = Int64GetDatum(
		function->kind == DJ_WINDOW_RANK ? window->rank : window->dense_rank);
}

static void
advance_aggregates(Window *window, MinimalTuple tuple)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind == DJ_WINDOW_AGGREGATE)
			dj_window_advance(&window->functions[i], &window->rows, tuple);
	dj_reset_memory(window->rows.node->tmpcontext->ecxt_per_tuple_memory);
}

/* For a row that lies past the frame of the one before. */
static void
extend_frame(Window *window)
{
	DjWindowRows *rows = &window->rows;
	bool needs_peers = window->frame == ENDS_WITH_PEERS;
	int64 end = window->position;

	/* The node still has a later frame's first row from ending the last. */
	if (end == 0)
		dj_window_has_row(rows, 0);
	advance_aggregates(window, window->current);
	while (dj_window_has_row(rows, ++end) && window->frame != ENDS_WITH_ROW &&
		   (!needs_peers || is_peer(window, READS_FRAME, end)))
		advance_aggregates(window, dj_window_row(rows, READS_FRAME, end));

	window->frame_end = end;
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind == DJ_WINDOW_AGGREGATE)
			dj_window_finish(&window->functions[i], rows->node,
							 end > window->position + 1);

	/* After its aggregates, the node goes over the peers again. */
	if (needs_peers && rows->node->numaggs > 0)
		dj_window_has_row(rows, end);
}

static inline void
compute_functions(Window *window)
{
	if (window->has_ranks)
		update_ranks(window);
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind != DJ_WINDOW_AGGREGATE)
			compute_plain(window, i);
	if (window->frame != NO_FRAME && window->position == window->frame_end)
		extend_frame(window);
}

/* For a row that fails the condition, as the rest of its partition would. */
static void
stop_computing(Window *window)
{
	WindowAggState *node = window->rows.node;

	node->status = !node->use_pass_through ? WINDOWAGG_DONE
				   : node->top_window	   ? WINDOWAGG_PASSTHROUGH_STRICT
										   : WINDOWAGG_PASSTHROUGH;
	for (int i = 0; i < window->num_functions; i++)
	{
		*window->functions[i].value = 0;
		*window->functions[i].isnull = true;
	}
}

static TupleTableSlot *
fetch(DjNode *source)
{
	Window *window = source->source;
	WindowAggState *node = window->rows.node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	while (node->status != WINDOWAGG_DONE && move_to_next_row(window))
	{
		bool computes = node->status == WINDOWAGG_RUN;
		TupleTableSlot *row;

		CHECK_FOR_INTERRUPTS();
		dj_site_credit(&window->site, 1);
		dj_reset_memory(econtext->ecxt_per_tuple_memory);
		window->current =
			dj_window_row(&window->rows, READS_CURRENT, window->position);
		if (computes)
			compute_functions(window);
		econtext->ecxt_outertuple = ExecStoreMinimalTuple(
			window->current, node->ss.ss_ScanTupleSlot, false);
		row = econtext->ecxt_scantuple = ExecProject(node->ss.ps.ps_ProjInfo);

		if (computes && !ExecQual(node->runcondition, econtext))
			stop_computing(window);

		/* A window above needs the rows that fail, and drops them itself. */
		if (node->status != WINDOWAGG_RUN &&
			node->status != WINDOWAGG_PASSTHROUGH)
			continue;
		if (!computes || ExecQual(node->ss.ps.qual, econtext))
			return row;
		InstrCountFiltered1(node, 1);
	}
	node->status = WINDOWAGG_DONE;
	return NULL;
}

/* Past a failed condition, the node still projects the rows that it has read.
 */
static bool
has_silent_outputs(const Plan *plan)
{
	ListCell *cell;

	foreach (cell, plan->targetlist)
	{
		const Expr *output = lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(output, WindowFunc) && !dj_never_fails(plan, output))
			return false;
	}
	return true;
}

/* Whether nothing would show if more rows were read, or fewer. */
static bool
reads_unseen(const WindowAggState *node)
{
	const PlanState *input = outerPlanState(node);

	return IsA(input, SortState) && input->instrument == NULL &&
		   dj_sort_keys((const Sort *) input->plan) != NULL &&
		   (node->runcondition == NULL ||
			has_silent_outputs(node->ss.ps.plan));
}

static FrameEnd
find_frame_end(const DjWindowRows *rows)
{
	const WindowAggState *node = rows->node;
	FrameEnd end = ENDS_WITH_PARTITION;

	if (node->frameOptions & FRAMEOPTION_END_CURRENT_ROW)
		end = (node->frameOptions & FRAMEOPTION_ROWS) ? ENDS_WITH_ROW
			  : rows->order.count > 0				  ? ENDS_WITH_PEERS
													  : ENDS_WITH_PARTITION;

	/* The node reads a row's peers even if no function needs them. */
	return node->numaggs > 0 || (end == ENDS_WITH_PEERS && !rows->is_unseen)
			   ? end
			   : NO_FRAME;
}

static const char *
plan_window(Window *window, WindowAggState *node)
{
	int options = node->frameOptions;
	const char *refusal;

	if (!(options & FRAMEOPTION_START_UNBOUNDED_PRECEDING) ||
		(options & (FRAMEOPTION_END_OFFSET | FRAMEOPTION_EXCLUSION)))
		return "a frame that moves, or leaves rows out";
	if (dj_window_keeps_stale_values(node) &&
		!has_silent_outputs(node->ss.ps.plan))
		return "this minor release projects stale values past a run condition";
	if ((refusal = dj_window_functions(node, window->functions)) != NULL)
		return refusal;
	if (!dj_window_rows_init(&window->rows, node,
							 FIRST_FUNCTION_READER + node->numfuncs))
		return "a key has a user's order, or a type that may hold one";

	window->rows.is_unseen = reads_unseen(node);
	window->num_functions = node->numfuncs;
	window->frame = find_frame_end(&window->rows);
	for (int i = 0; i < node->numfuncs; i++)
	{
		const DjWindowFunction *function = &window->functions[i];

		window->has_ranks |= function->kind == DJ_WINDOW_RANK ||
							 function->kind == DJ_WINDOW_DENSE_RANK;
		window->reach = Max(window->reach, -function->offset);
	}
	return NULL;
}

void
dj_window_source(DjNode *source)
{
	WindowAggState *node = (WindowAggState *) source->state;
	DjQuery *query = (DjQuery *) node->ss.ps.state->es_jit;
	Window *window = palloc0(offsetof(Window, functions) +
							 node->numfuncs * sizeof(DjWindowFunction));
	const char *obstacle =
		dj_sort_enabled ? plan_window(window, node) : "deformjit.sort is off";

	dj_site_init(&window->site, query, DJ_KIND_SORT, source->state, NULL);
	if (obstacle != NULL)
	{
		dj_site_stop(&window->site, obstacle);
		return;
	}
	source->source = window;
	source->fetch = fetch;
}
