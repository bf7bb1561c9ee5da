/*
 * window.c
 *		Window functions over sorted rows, without a tuplestore.
 *
 * The node copies each row into a store, and out again for every function.  We
 * keep the few rows that are in reach, and leave a Sort's where they are.  The
 * node's projection and conditions still make the output.
 *
 * The node reads ahead to the end of the partition once its store spills.  We
 * cannot tell when it would, so the input must be one that shows no sign of
 * how far it has been read.
 */
#include "postgres.h"

#include "access/heaptoast.h"

#include "sink/aggregate/proof.h"
#include "sink/sort/keys.h"
#include "source/window/functions.h"
#include "source/window/window.h"

/* Fewer rows of one frame than this are never set aside. */
#define FEW_ROWS 4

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
	int64 reach; /* of lag, and at least the row before */

	int64 position;
	int64 start;	 /* of the partition */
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

	window->start = window->frame_end = window->position;
	window->dense_rank = 0;
	if (node->numaggs == 0)
		return;
	dj_reset_memory(node->aggcontext);
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind == DJ_WINDOW_AGGREGATE)
			dj_window_start(&window->functions[i]);
}

/* Returns false at the end of the input. */
static inline bool
move_to_next_row(Window *window)
{
	DjWindowRows *rows = &window->rows;

	window->position++;
	dj_window_release(rows, window->position - window->reach);
	if (likely(dj_window_has_row(rows, window->position)))
	{
		if (unlikely(window->position == 0))
			start_partition(window);
		return true;
	}
	if (rows->fetched == window->position)
		return false;
	rows->end = PG_INT64_MAX;
	start_partition(window);
	return true;
}

static inline bool
is_peer(const Window *window, int64 position)
{
	const DjWindowRows *rows = &window->rows;

	return rows->order.count == 0 ||
		   dj_window_keys_match(rows, &rows->order,
								dj_window_row(rows, window->position),
								dj_window_row(rows, position));
}

static inline void
update_ranks(Window *window)
{
	if (window->position == window->start ||
		(window->frame == ENDS_WITH_PEERS
			 ? window->position == window->frame_end
			 : !is_peer(window, window->position - 1)))
	{
		window->rank = window->position - window->start + 1;
		window->dense_rank++;
	}
}

static inline void
compute_plain(Window *window, DjWindowFunction *function)
{
	DjWindowRows *rows = &window->rows;
	int64 other = window->position + function->offset;

	if (function->kind == DJ_WINDOW_SHIFT)
	{
		dj_window_shift(function, rows,
						other >= window->start &&
								dj_window_has_row(rows, other)
							? dj_window_row(rows, other)
							: NULL,
						dj_window_row(rows, window->position));
		return;
	}
	*function->isnull = false;
	*function->value =
		Int64GetDatum(function->kind == DJ_WINDOW_RANK ? window->rank
					  : function->kind == DJ_WINDOW_DENSE_RANK
						  ? window->dense_rank
						  : window->position - window->start + 1);
}

static void
advance_aggregates(void *context, MinimalTuple tuple)
{
	Window *window = context;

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

	do
	{
		advance_aggregates(window, dj_window_row(rows, end++));
		if (unlikely(end - window->position > FEW_ROWS &&
					 dj_window_is_full(rows)) &&
			end == rows->fetched && rows->end == PG_INT64_MAX)
		{
			end += dj_window_set_aside(
				rows,
				needs_peers ? dj_window_row(rows, window->position) : NULL,
				advance_aggregates, window);
			break;
		}
	} while (dj_window_has_row(rows, end) && window->frame != ENDS_WITH_ROW &&
			 (!needs_peers || is_peer(window, end)));

	window->frame_end = end;
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind == DJ_WINDOW_AGGREGATE)
			dj_window_finish(&window->functions[i], rows->node,
							 end > window->position + 1);
}

static inline void
compute_functions(Window *window)
{
	if (window->has_ranks)
		update_ranks(window);
	for (int i = 0; i < window->num_functions; i++)
		if (window->functions[i].kind != DJ_WINDOW_AGGREGATE)
			compute_plain(window, &window->functions[i]);
	if (window->frame != NO_FRAME && window->position == window->frame_end)
		extend_frame(window);
}

static TupleTableSlot *
fetch(DjNode *source)
{
	Window *window = source->source;
	WindowAggState *node = window->rows.node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	if (unlikely(dj_window_is_fresh(node)))
	{
		dj_window_is_fresh(node) = false;
		dj_window_rows_start(&window->rows);
		window->position = -1;
	}
	while (node->status != WINDOWAGG_DONE && move_to_next_row(window))
	{
		TupleTableSlot *row;

		CHECK_FOR_INTERRUPTS();
		dj_site_credit(&window->site, 1);
		dj_reset_memory(econtext->ecxt_per_tuple_memory);
		compute_functions(window);
		econtext->ecxt_outertuple = ExecStoreMinimalTuple(
			dj_window_row(&window->rows, window->position),
			node->ss.ss_ScanTupleSlot, false);
		row = econtext->ecxt_scantuple = ExecProject(node->ss.ps.ps_ProjInfo);

		if (!ExecQual(node->runcondition, econtext))
		{
			if (!node->use_pass_through)
				break;
			dj_window_skip_partition(&window->rows);
			window->position = window->rows.end - 1;
		}
		else if (ExecQual(node->ss.ps.qual, econtext))
			return row;
		else
			InstrCountFiltered1(node, 1);
	}
	node->status = WINDOWAGG_DONE;
	return NULL;
}

/* Whether reading on, after a first row, has no effects and cannot fail. */
static bool
is_silent(const Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Sort:
			return dj_sort_keys((const Sort *) plan) != NULL;
		case T_IncrementalSort:
			return dj_sort_keys((const Sort *) plan) != NULL &&
				   is_silent(outerPlan(plan));
		case T_MergeAppend:
			foreach (cell, ((const MergeAppend *) plan)->mergeplans)
				if (!is_silent(lfirst(cell)))
					return false;
			return true;
		case T_GatherMerge:
			return is_silent(outerPlan(plan)) &&
				   dj_never_fails(plan, plan->targetlist);
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexorderby == NIL &&
				   dj_never_fails(plan,
								  ((const IndexScan *) plan)->indexqualorig) &&
				   dj_never_fails(plan, plan->qual) &&
				   dj_never_fails(plan, plan->targetlist);
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexorderby == NIL &&
				   dj_never_fails(
					   plan, ((const IndexOnlyScan *) plan)->recheckqual) &&
				   dj_never_fails(plan, plan->qual) &&
				   dj_never_fails(plan, plan->targetlist);
		case T_SeqScan:
			return dj_never_fails(plan, plan->qual) &&
				   dj_never_fails(plan, plan->targetlist);
		default:
			return false;
	}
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

static FrameEnd
find_frame_end(const WindowAggState *node)
{
	const PlanState *input = outerPlanState(node);
	bool is_ordered = ((const WindowAgg *) node->ss.ps.plan)->ordNumCols > 0;
	FrameEnd end = ENDS_WITH_PARTITION;

	if (node->frameOptions & FRAMEOPTION_END_CURRENT_ROW)
		end = (node->frameOptions & FRAMEOPTION_ROWS) ? ENDS_WITH_ROW
			  : is_ordered							  ? ENDS_WITH_PEERS
													  : ENDS_WITH_PARTITION;

	/* The node reads a row's peers even if no function needs them. */
	return node->numaggs > 0 ||
				   (end == ENDS_WITH_PEERS &&
					(!IsA(input, SortState) || input->instrument != NULL))
			   ? end
			   : NO_FRAME;
}

/* Rows in reach cannot be set aside, and a width that varies is a guess. */
static double
row_allowance(const Window *window, const Plan *input)
{
	double estimate = 4.0 * (input->plan_width + 64);

	return window->rows.form->fixed_size >= 0
			   ? estimate
			   : Max(estimate, TOAST_TUPLE_THRESHOLD);
}

static const char *
plan_window(Window *window, WindowAggState *node)
{
	const Plan *input = outerPlan(node->ss.ps.plan);
	int options = node->frameOptions;
	const char *refusal;
	int64 ahead = 0;

	if (!(options & FRAMEOPTION_START_UNBOUNDED_PRECEDING) ||
		(options & (FRAMEOPTION_END_OFFSET | FRAMEOPTION_EXCLUSION)))
		return "a frame that moves, or leaves rows out";
	if (node->runcondition != NULL && node->use_pass_through &&
		!(node->top_window && has_silent_outputs(node->ss.ps.plan)))
		return "rows past the window's condition are still computed";
	if ((refusal = dj_window_functions(node, window->functions)) != NULL)
		return refusal;
	if (!dj_window_rows_init(&window->rows, node))
		return "a key has a user's order, or a type that may hold one";
	if (!is_silent(input))
		return "the window's input is neither sorted nor a plain scan";

	window->num_functions = node->numfuncs;
	window->frame = find_frame_end(node);
	window->reach = 1;
	for (int i = 0; i < node->numfuncs; i++)
	{
		const DjWindowFunction *function = &window->functions[i];

		window->has_ranks |= function->kind == DJ_WINDOW_RANK ||
							 function->kind == DJ_WINDOW_DENSE_RANK;
		window->reach = Max(window->reach, -function->offset);
		ahead = Max(ahead, function->offset);
	}
	if ((double) (window->reach + ahead - 1) * row_allowance(window, input) >
		work_mem * 1024.0)
		return "lag or lead over more rows than fit in work_mem";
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
