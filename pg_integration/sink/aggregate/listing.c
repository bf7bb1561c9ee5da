/*
 * listing.c
 *		Returning hashed groups in their node's place.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "sink/aggregate/hashed.h"

/* Ends a pass over the input or a batch, and tells EXPLAIN what it took. */
void
dj_hashed_list(DjHashed *hashed)
{
	AggState *node = hashed->states.node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	dj_note_hash_memory(node, dj_hash_memory(node));
	dj_note_hash_batches(node, dj_spill_finish_writing(&hashed->spill),
						 hashed->spill.tapes);
	if (dj_budget_groups(&hashed->budget) > hashed->budget.most_groups)
		dj_note_spill(node);
	for (int i = 0; i < hashed->num_sets; i++)
		dj_groups_list(&hashed->sets[i], !dj_has_spilled(node));
	hashed->set = 0;
	hashed->position = 0;
	MemoryContextSwitchTo(old);
}

/* Puts the next group where the node's qual and projection look for it. */
static inline bool
next_group(DjHashed *hashed)
{
	AggState *node = hashed->states.node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *slot = dj_first_row(node);
	MemoryContext old;

	while (hashed->set == hashed->num_sets ||
		   hashed->position == dj_groups_count(&hashed->sets[hashed->set]))
	{
		hashed->position = 0;
		if (hashed->set < hashed->num_sets)
			hashed->set++;
		else if (!dj_hashed_read_batch(hashed))
			return false;
	}
	if (hashed->position == 0)
		dj_start_hashed_output(node, hashed->set);

	dj_reset_memory(econtext->ecxt_per_tuple_memory);
	old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	dj_compute_results(&hashed->states, hashed->results,
					   dj_groups_read(&hashed->sets[hashed->set],
									  hashed->position++, slot->tts_values,
									  slot->tts_isnull));
	MemoryContextSwitchTo(old);
	return true;
}

TupleTableSlot *
dj_hashed_produce(DjSink *sink, PlanState *state, ExecProcNodeMtd stock)
{
	DjHashed *hashed = (DjHashed *) sink;
	AggState *node = hashed->states.node;

	/* The node has yet to end, or has been rescanned. */
	if (!dj_has_ended(node) || !hashed->owns_groups)
	{
		TupleTableSlot *row;

		if (unlikely(hashed->has_owned) && !hashed->owns_groups)
		{
			for (int i = 0; i < hashed->num_sets; i++)
				dj_order_hand_back(&hashed->sets[i].order);
			hashed->has_owned = false;
		}
		row = stock(state);
		if (!TupIsNull(row))
			return row;
		hashed->set = 0;
		hashed->position = 0;

		/* We may have only the rows that it spilled. */
		if (!hashed->owns_groups && !dj_hashed_read_batch(hashed))
			return row;
	}

	while (next_group(hashed))
	{
		CHECK_FOR_INTERRUPTS();
		if (ExecQual(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered1(state, 1);
	}
	return NULL;
}
