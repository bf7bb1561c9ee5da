/*
 * presort_merge.c
 *		Giving a Sort's parent the rows that were hashed in front of the Sort.
 */
#include "postgres.h"

#include "deformjit/Format.h"

#include "server/states.h"
#include "sink/aggregate/presort.h"

/* Stands in for the transitions of a later pass. */
typedef struct Pass
{
	ExprState state;
	ExprState *transitions;
	DjPresort *presort;
} Pass;

/* Adds one of our states to the same state of the node's current set. */
static void
merge_state(DjPresort *presort, int transno, void *group, DJTransition *into)
{
	DjStates *states = &presort->states;
	AggState *node = states->node;
	const DJTransition *ours = (DJTransition *) group + transno;

	if (presort->values[transno] != NULL)
		dj_values_feed(presort->values[transno],
					   dj_presorted_group(presort, group)->number, into);
	if (ours->isnull || presort->values[transno] != NULL ||
		dj_is_presorted(&node->pertrans[transno]))
		return;

	switch (dj_natural_accumulator(&node->pertrans[transno]))
	{
		case DJ_ACCUMULATOR_Count:
		case DJ_ACCUMULATOR_Sum:
			*into = (DJTransition) {ours->value +
									(into->isnull ? 0 : into->value)};
			break;
		case DJ_ACCUMULATOR_Average:
			for (int i = 0; i < 2; i++)
				((int64 *) (into->value + DJ_ARRAY_DATA))[i] +=
					((const int64 *) (ours->value + DJ_ARRAY_DATA))[i];
			break;
		case DJ_ACCUMULATOR_ExactSum:
		case DJ_ACCUMULATOR_ExactSquares:
			dj_combine_sums(node, transno, into, ours->value);
			break;
		default:
			dj_advance_state(node, transno, into,
							 &(DJArgument) {ours->value, false});
	}
}

static void
merge_into_set(DjPresort *presort, void *group, int set)
{
	DjStates *states = &presort->states;
	AggState *node = states->node;
	DJTransition *into = (DJTransition *) *dj_current_states(node, false, set);

	dj_select_set(node, false, set);
	for (int i = 0; i < node->numtrans; i++)
		merge_state(presort, i, group, &into[i]);
	for (int i = 0; i < states->num_sums; i++)
	{
		const DJSumLayout *layout = &states->sums[i];

		dj_merge_sum(node, layout, dj_states_sum(states, group, layout),
					 &into[layout->accumulator]);
	}
}

static void
merge(DjPresort *presort, void *group)
{
	AggState *node = presort->states.node;
	MemoryContext old =
		MemoryContextSwitchTo(presort->sink.memory->ecxt_per_tuple_memory);

	for (int set = 0; node != NULL && set < dj_unhashed_sets_now(node); set++)
		merge_into_set(presort, group, set);
	dj_reset_memory(MemoryContextSwitchTo(old));
}

/* Returns the states of the rows that this one stands for, once in a pass. */
static void *
claim(DjPresort *presort, TupleTableSlot *row, int pass)
{
	DjTable *table = &presort->table;
	MemoryContext old =
		MemoryContextSwitchTo(presort->sink.memory->ecxt_per_tuple_memory);
	const DJEntry *entry;
	void *group;

	slot_getsomeattrs(row, table->keys[table->num_keys - 1].column + 1);
	entry = dj_table_find(
		table, dj_table_set_key(table, row->tts_values, row->tts_isnull));
	dj_reset_memory(MemoryContextSwitchTo(old));
	if (entry == NULL)
		return NULL;

	group = dj_table_payload(table, entry);
	if (dj_rows_held(presort, group) == 0 ||
		dj_presorted_group(presort, group)->pass == pass)
		return NULL;
	dj_presorted_group(presort, group)->pass = pass;
	return group;
}

/* The Sort is about to return the row. */
void
dj_presort_note_row(DjPresort *presort, TupleTableSlot *row)
{
	presort->due = claim(presort, row, 1);
}

/* The parent has dealt with that row, and now gets those that it stood for. */
void
dj_presort_merge_due(DjPresort *presort)
{
	Instrumentation *instrument = presort->sort->ss.ps.instrument;

	if (instrument != NULL)
	{
		uint64 rows = dj_rows_held(presort, presort->due);

		instrument->tuplecount += (double) rows;
		dj_node_of(&presort->sort->ss.ps)->rows_hashed += rows;
	}
	merge(presort, presort->due);
	presort->merged++;
	presort->due = NULL;
}

static Datum
run_pass(ExprState *state, ExprContext *econtext, bool *isnull)
{
	Pass *pass = (Pass *) state;
	DjPresort *presort = pass->presort;
	AggState *node = presort->states.node;
	void *group;

	/* Their own kernel is described from what the node has in that place. */
	*dj_transitions(node) = pass->transitions;
	dj_run_transitions(pass->transitions, econtext);
	*dj_transitions(node) = state;

	if (presort->holding > 0 &&
		(group = claim(presort, econtext->ecxt_outertuple,
					   dj_current_pass(node))) != NULL)
		merge(presort, group);
	return (Datum) 0;
}

/* Has the parent's later passes get the hashed rows too. */
void
dj_presort_join_passes(DjPresort *presort)
{
	AggState *node = presort->states.node;

	for (int i = 2; node != NULL && i <= dj_last_pass(node); i++)
	{
		Pass *pass =
			MemoryContextAlloc(node->ss.ps.state->es_query_cxt, sizeof(Pass));

		*pass = (Pass) {{.type = T_ExprState, .evalfunc = run_pass},
						*dj_transitions_of_pass(node, i),
						presort};
		*dj_transitions_of_pass(node, i) = &pass->state;
	}
	presort->joins_passes = true;
}
