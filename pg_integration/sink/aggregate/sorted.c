/*
 * sorted.c
 *		Returning the groups of sorted input in their node's place.
 *
 * Groups of a few rows cost more to start and end than to fill.  Here the
 * kernel gets a group's first row too, so that an exact sum never needs the
 * server's state.  Rows are read, and results computed, in the node's order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/node.h"
#include "sink/aggregate/neighbours.h"
#include "sink/aggregate/proof.h"
#include "sink/aggregate/results.h"
#include "sink/aggregate/stream.h"

typedef struct DjSorted
{
	/* The next group's first row, which is still in the input's slot. */
	TupleTableSlot *next;

	/* Of the first row, from 0: the keys, and what else is returned. */
	int *columns;
	int num_columns;
	int width; /* of the input, up to the last of those */

	bool copies_row;
	DjSortedKeys keys;
	DjResult *results;
	const void *results_for; /* the stream's group, when they were planned */
} DjSorted;

/* The node keeps the sorts of its aggregates to itself. */
bool
dj_can_produce_sorted(const AggState *node)
{
	const Agg *plan = (const Agg *) node->ss.ps.plan;

	for (int i = 0; i < node->numtrans; i++)
		if (!dj_only_advances(&node->pertrans[i]))
			return false;
	return plan->groupingSets == NIL && plan->numCols > 0;
}

/* The node's copy gives short headers to values, and functions can tell. */
static bool
copy_may_differ(const AggState *node, TupleDesc input)
{
	if (node->ss.ps.outeropsfixed && node->ss.ps.outerops != &TTSOpsVirtual)
		return false;
	for (int i = 0; i < input->natts; i++)
		if (TupleDescAttr(input, i)->attlen == -1)
			return true;
	return false;
}

static pg_noinline DjSorted *
make_sorted(const AggState *node)
{
	const Agg *plan = (const Agg *) node->ss.ps.plan;
	TupleDesc input = dj_first_row(node)->tts_tupleDescriptor;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	Bitmapset *kept = dj_shown_columns(&plan->plan);
	DjSorted *sorted = palloc0(sizeof(DjSorted));

	sorted->keys =
		dj_sorted_keys(plan->numCols, plan->grpColIdx, plan->grpOperators,
					   plan->grpCollations, dj_group_equality(node));
	for (int i = 0; i < plan->numCols; i++)
		kept = bms_add_member(kept, plan->grpColIdx[i]);
	sorted->columns = palloc(bms_num_members(kept) * sizeof(int));
	for (int column = 0; (column = bms_next_member(kept, column)) > 0;)
	{
		sorted->columns[sorted->num_columns++] = column - 1;
		sorted->width = column;
		sorted->copies_row |= !TupleDescAttr(input, column - 1)->attbyval;
	}
	sorted->copies_row |= copy_may_differ(node, input);
	MemoryContextSwitchTo(old);
	return sorted;
}

/* Returns the row as the node's aggregates would see it. */
static inline TupleTableSlot *
keep_first_row(const DjSorted *sorted, TupleTableSlot *first,
			   TupleTableSlot *row)
{
	if (sorted->copies_row)
	{
		if (TTS_IS_MINIMALTUPLE(row) && TTS_IS_MINIMALTUPLE(first))
			ExecCopySlot(first, row);
		else
			ExecForceStoreHeapTuple(ExecCopySlotHeapTuple(row), first, true);
		return TTS_IS_VIRTUAL(row) ? first : row;
	}

	if (unlikely(TTS_EMPTY(first)))
		ExecStoreAllNullTuple(first);
	slot_getsomeattrs(row, sorted->width);
	for (int i = 0; i < sorted->num_columns; i++)
	{
		int column = sorted->columns[i];

		first->tts_values[column] = row->tts_values[column];
		first->tts_isnull[column] = row->tts_isnull[column];
	}
	return row;
}

static inline void
interpret_row(AggState *node, TupleTableSlot *row)
{
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	node->tmpcontext->ecxt_outertuple = row;
	dj_run_transitions(*dj_transitions(node), node->tmpcontext);
	dj_reset_memory(MemoryContextSwitchTo(old));
}

static inline void
start_states(DjStream *stream)
{
	AggState *node = stream->states.node;
	DJTransition *states = (DJTransition *) *dj_current_states(node, false, 0);

	stream->is_pending = false;
	if (stream->group != NULL)
	{
		dj_states_start(&stream->states, stream->group);
		return;
	}
	dj_select_set(node, false, 0);
	for (int i = 0; i < node->numtrans; i++)
		dj_start_state(node, i, &states[i]);
}

/* Returns the first row of the group after it, if there is one. */
static inline TupleTableSlot *
fill_group(DjStream *stream, TupleTableSlot *row)
{
	AggState *node = stream->states.node;
	PlanState *input = outerPlanState(node);

	start_states(stream);
	row = keep_first_row(stream->sorted, dj_first_row(node), row);
	if (!dj_offer_again(input, row))
		interpret_row(node, row);
	for (;;)
	{
		row = ExecProcNode(input);
		if (TupIsNull(row))
			return NULL;
		if (!dj_are_neighbours_equal(&stream->sorted->keys, node->tmpcontext,
									 dj_first_row(node), row))
			return row;
		interpret_row(node, row);
	}
}

static inline void
compute_results(DjStream *stream)
{
	DjSorted *sorted = stream->sorted;
	AggState *node = stream->states.node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

	/* The first kernel says which sums are held apart. */
	if (unlikely(sorted->results == NULL ||
				 sorted->results_for != stream->group))
	{
		sorted->results = dj_plan_results(&stream->states);
		sorted->results_for = stream->group;
	}
	MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	econtext->ecxt_outertuple = dj_first_row(node);
	dj_compute_results(&stream->states, sorted->results,
					   *dj_current_states(node, false, 0));
	MemoryContextSwitchTo(old);
}

TupleTableSlot *
dj_sorted_produce(DjSink *sink, PlanState *state, ExecProcNodeMtd stock)
{
	DjStream *stream = (DjStream *) sink;
	AggState *node = stream->states.node;
	DjSorted *sorted;

	if (unlikely(stream->sorted == NULL))
		stream->sorted = make_sorted(node);
	sorted = stream->sorted;

	while (!dj_has_ended(node))
	{
		CHECK_FOR_INTERRUPTS();
		dj_restart_context(state->ps_ExprContext);
		dj_restart_context(stream->states.context);

		/* It begins, or has been rescanned. */
		if (!dj_has_first_row(node))
			sorted->next = ExecProcNode(outerPlanState(node));
		if (TupIsNull(sorted->next))
		{
			dj_end_output(node);
			break;
		}
		sorted->next = fill_group(stream, sorted->next);
		if (sorted->next == NULL)
			dj_end_output(node);

		compute_results(stream);
		if (ExecQual(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered1(state, 1);
	}
	return NULL;
}
