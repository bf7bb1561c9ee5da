/*
 * states.c
 *		The states of one group, as kernels and the server share them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"

#include "server/compat.h"
#include "server/states.h"
#include "sink/aggregate/states.h"
#include "sink/aggregate/table.h"

static inline void
select_context(const DjStates *states)
{
	states->node->curaggcontext = states->context;
	states->node->current_set = 0;
}

/* The server comes to the sets without keys first, in memory of their own. */
static void
advance(DJAggregation *base, uint64_t accumulator, uint64_t first_set,
		void *const *groups)
{
	DjStates *states = (DjStates *) base;
	AggState *node = states->node;
	int transno = (int) accumulator;
	int num_keyed = states->num_sets - states->num_empty;

	select_context(states);
	if (!dj_accept_operands(node, transno, base->operands))
		return;
	for (int set = Max((int) first_set, num_keyed); set < states->num_sets;
		 set++)
	{
		if (groups[set] == states->nobody)
			continue;
		dj_select_set(node, false, set - num_keyed);
		dj_advance_state(node, transno, (DJTransition *) groups[set] + transno,
						 base->operands);
		select_context(states);
	}
	for (int set = (int) first_set; set < num_keyed; set++)
	{
		if (groups[set] == states->nobody ||
			(states->divert != NULL &&
			 states->divert(states, transno, groups[set])))
			continue;
		dj_advance_state(node, transno, (DJTransition *) groups[set] + transno,
						 base->operands);
	}
}

/* The caller may change the options, until they are prepared. */
void
dj_states_init(DjStates *states, AggState *node, ExprContext *context)
{
	states->base.advance = advance;
	states->base.holds = dj_datum_holds;
	states->node = node;
	states->context = context;
	states->exact_sums = true;
	states->num_sets = 1;
}

/* Chooses the accumulators, and tells the sink what they may run. */
void
dj_states_prepare(DjStates *states, DjSink *sink)
{
	AggState *node = states->node;
	int operands = 1;

	states->count = (node ? node->numtrans : 0) + states->before_sort;
	states->accumulators = palloc(states->count * sizeof(DjAccumulator));
	for (int i = 0; i < states->count - states->before_sort; i++)
	{
		states->accumulators[i] =
			dj_choose_accumulator(node, i, states->exact_sums);
		sink->runs_user_code |=
			node->pertrans[i].aggref->aggfnoid >= FirstGenbkiObjectId;
		operands = Max(operands, dj_operand_count(&node->pertrans[i]));
	}
	states->base.operands = palloc(operands * sizeof(DJArgument));
}

/* Writes the sink's (accumulate ...). */
void
dj_states_describe(DjStates *states, DjScript *script)
{
	AggState *node = states->node;

	if (states->count > DJ_MAX_ACCUMULATORS)
		dj_script_refuse(script, psprintf("more than %d aggregate states",
										  DJ_MAX_ACCUMULATORS));
	if (node != NULL)
		dj_script_enter(script, node->phase->evaltrans, node->tmpcontext);
	dj_script_open(script, "accumulate");
	for (int i = 0; i < states->count; i++)
	{
		/* A sort gets a row with each value of a presorted DISTINCT. */
		if (states->before_sort &&
			(i == states->count - 1 || dj_is_presorted(&node->pertrans[i])))
		{
			dj_script_open(script, "count");
			dj_script_close(script);
		}
		else
			dj_describe_accumulator(script, node, i, states->accumulators[i]);
	}
	dj_script_close(script);
}

/* The server changes such an array in place, so it can lie in the group. */
static bool
is_inline_array(const DjStates *states, int transno)
{
	return states->accumulators[transno] == DJ_ACCUMULATOR_Average;
}

/* In "initial", an array's state is its offset. */
static void
lay_out(DjStates *states)
{
	int numtrans = states->count - states->before_sort;
	Size end = states->count * sizeof(DJTransition);

	if (states->num_sums > 0)
		end += dj_sum_end(&states->sums[states->num_sums - 1]);
	states->size = end;
	for (int i = 0; i < numtrans; i++)
		if (is_inline_array(states, i))
			states->size += MAXALIGN(
				VARSIZE(DatumGetPointer(states->node->pertrans[i].initValue)));

	states->initial = palloc0(states->size);
	states->all_inline = states->is_contained = true;
	for (int i = 0; i < numtrans; i++)
	{
		const AggStatePerTransData *trans = &states->node->pertrans[i];
		DJTransition *state = (DJTransition *) states->initial + i;

		state->isnull = state->unset = trans->initValueIsNull;
		if (is_inline_array(states, i))
		{
			const char *array = DatumGetPointer(trans->initValue);

			memcpy(states->initial + end, array, VARSIZE(array));
			state->value = end;
			end += MAXALIGN(VARSIZE(array));
		}
		else if (!state->isnull)
			state->value = trans->initValue;
		states->all_inline &= state->isnull || trans->transtypeByVal;
		states->is_contained &=
			is_inline_array(states, i) ||
			dj_is_exact_sum(states->accumulators[i]) ||
			(trans->transtypeByVal && trans->aggtranstype != INTERNALOID);
	}
}

/*
 * Points a pipeline at the states.  Returns false, having stopped it, if its
 * sums are unlike those of the first kernel.
 */
bool
dj_states_adopt_anew(DjStates *states, DjPipeline *pipeline)
{
	const DJImage *image = pipeline->site.image;
	Size bytes = image->header->sum_count * sizeof(DJSumLayout);

	if (states->initial == NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(pipeline->source->state->es_query_cxt);

		states->num_sums = (int) image->header->sum_count;
		states->sums = memcpy(palloc(bytes), image->sums, bytes);
		lay_out(states);
		MemoryContextSwitchTo(old);
	}
	else if (bytes != states->num_sums * sizeof(DJSumLayout) ||
			 memcmp(states->sums, image->sums, bytes) != 0)
	{
		dj_site_stop(&pipeline->site,
					 "its sums are unlike those of the node's other kernels");
		return false;
	}
	states->adopted = pipeline;
	pipeline->frame->base.run->sink = states;
	pipeline->frame->state_context = states->context->ecxt_per_tuple_memory;
	return true;
}

/* Makes "size" bytes the states of a new group. */
void
dj_states_start(const DjStates *states, void *group)
{
	memcpy(group, states->initial, states->size);
	for (int i = 0;
		 !states->all_inline && i < states->count - states->before_sort; i++)
	{
		DJTransition *state = (DJTransition *) group + i;

		if (is_inline_array(states, i))
			state->value += PointerGetDatum(group);
		else if (!state->isnull && !states->node->pertrans[i].transtypeByVal)
		{
			select_context(states);
			dj_start_state(states->node, i, state);
		}
	}
}

/* Moves a group's exact sums into the server's states. */
void
dj_states_merge_sums(const DjStates *states, void *group)
{
	AggState *node = states->node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	for (int i = 0; i < states->num_sums; i++)
	{
		const DJSumLayout *layout = &states->sums[i];
		DJSum *sum = dj_states_sum(states, group, layout);

		if (sum->count == 0)
			continue;
		select_context(states);
		dj_merge_sum(node, layout, sum,
					 (DJTransition *) group + layout->accumulator);
		dj_states_clear_sum(layout, sum);
	}
	MemoryContextSwitchTo(old);
}
