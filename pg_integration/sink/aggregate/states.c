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
	dj_select_context(states->node, states->context, 0);
}

/* The server comes to the sets that are not hashed first. */
static void
advance(DJAggregation *base, uint64_t accumulator, uint64_t first_set,
		void *const *groups)
{
	DjStates *states = (DjStates *) base;
	AggState *node = states->node;
	int transno = (int) accumulator;
	int num_keyed = states->num_sets - states->num_unhashed;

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
	}
	for (int set = (int) first_set; set < num_keyed; set++)
	{
		if (groups[set] == states->nobody ||
			(states->divert != NULL &&
			 states->divert(states, transno, groups[set])))
			continue;
		dj_select_context(node, states->context, set);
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
	states->shares_context = true;
}

/* The server changes such an array in place, so it can lie in the group. */
static bool
is_inline_array(const DjStates *states, int transno)
{
	return states->accumulators[transno] == DJ_ACCUMULATOR_Average;
}

/* Chooses the accumulators, and tells the sink what they may run. */
void
dj_states_prepare(DjStates *states, DjSink *sink)
{
	AggState *node = states->node;
	int operands = 1;

	states->count = (node ? node->numtrans : 0) + states->before_sort;
	states->accumulators = palloc(states->count * sizeof(DjAccumulator));
	states->is_contained = true;
	for (int i = 0; i < states->count - states->before_sort; i++)
	{
		const AggStatePerTransData *trans = &node->pertrans[i];

		states->accumulators[i] =
			dj_choose_accumulator(node, i, states->exact_sums);
		/* A kernel keeps an extreme that is a pointer in "context". */
		if (!states->shares_context && !trans->transtypeByVal &&
			dj_is_extreme(states->accumulators[i]))
			states->accumulators[i] = DJ_ACCUMULATOR_Server;
		states->is_contained &=
			is_inline_array(states, i) ||
			dj_is_exact_sum(states->accumulators[i]) ||
			(trans->transtypeByVal && trans->aggtranstype != INTERNALOID);
		sink->runs_user_code |= trans->aggref->aggfnoid >= FirstGenbkiObjectId;
		operands = Max(operands, dj_operand_count(trans));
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
		dj_script_enter(script, *dj_transitions(node), node->tmpcontext);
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

/* In "first_states", an array's state is its offset. */
static void
lay_out(DjStates *states)
{
	int numtrans = states->count - states->before_sort;
	Size end = states->count * sizeof(DJTransition);
	char *initial;

	if (states->num_sums > 0)
		end += dj_sum_end(&states->sums[states->num_sums - 1]);
	states->size = end;
	for (int i = 0; i < numtrans; i++)
		if (is_inline_array(states, i))
			states->size += MAXALIGN(
				VARSIZE(DatumGetPointer(states->node->pertrans[i].initValue)));

	initial = palloc0(states->size);
	states->base.first_states = initial;
	states->base.states_size = states->size;
	states->all_inline = true;
	for (int i = 0; i < numtrans; i++)
	{
		const AggStatePerTransData *trans = &states->node->pertrans[i];
		DJTransition *state = (DJTransition *) initial + i;

		state->isnull = state->unset = trans->initValueIsNull;
		if (is_inline_array(states, i))
		{
			const char *array = DatumGetPointer(trans->initValue);

			memcpy(initial + end, array, VARSIZE(array));
			state->value = end;
			end += MAXALIGN(VARSIZE(array));
		}
		else if (!state->isnull)
			state->value = trans->initValue;
		states->all_inline &= state->isnull || trans->transtypeByVal;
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

	if (states->base.first_states == NULL)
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
	memcpy(group, states->base.first_states, states->size);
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

/* Moves a group's exact sums into the server's states, which "context" owns.
 */
void
dj_states_merge_sums(const DjStates *states, void *group, ExprContext *context)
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
		dj_select_context(node, context, 0);
		dj_merge_sum(node, layout, sum,
					 (DJTransition *) group + layout->accumulator);
		dj_states_clear_sum(layout, sum);
	}
	MemoryContextSwitchTo(old);
}

/* A group that the server made has such an array outside. */
static bool
holds_array(const DjStates *states, void *group, int transno)
{
	Datum value = ((DJTransition *) group)[transno].value;

	return is_inline_array(states, transno) &&
		   value - PointerGetDatum(group) < states->size;
}

/* Leaves nothing in a group but the server's array of states. */
void
dj_states_detach(const DjStates *states, void *group)
{
	dj_states_merge_sums(states, group, states->context);
	for (int i = 0; i < states->count; i++)
	{
		DJTransition *state = (DJTransition *) group + i;
		const char *array = DatumGetPointer(state->value);

		if (holds_array(states, group, i))
			state->value = PointerGetDatum(memcpy(
				MemoryContextAlloc(states->context->ecxt_per_tuple_memory,
								   VARSIZE(array)),
				array, VARSIZE(array)));
	}
}

/* No more can such a group take than one that the server has made. */
Size
dj_states_excess(const DjStates *states)
{
	Size size = 0;

	for (int i = 0; i < states->num_sums; i++)
		size += dj_merged_sum_excess(states->node, &states->sums[i]);
	return size;
}

/* No less is what dj_states_detach would allocate. */
Size
dj_states_size_in_server(const DjStates *states, void *group)
{
	const DJTransition *all = group;
	Size size = 0;

	for (int i = 0; i < states->count; i++)
		if (holds_array(states, group, i))
			size +=
				dj_least_allocation(VARSIZE(DatumGetPointer(all[i].value)));
	for (int i = 0; i < states->num_sums; i++)
	{
		const DJSumLayout *layout = &states->sums[i];

		if (all[layout->accumulator].isnull &&
			dj_states_sum(states, group, layout)->count > 0)
			size += dj_least_sum_size(states->node, layout);
	}
	return size;
}

/*
 * Moves the node's states for a set that is not hashed into a group of ours,
 * for the rest of the query.  They follow "key_size" bytes.
 */
DJEntry *
dj_states_share(DjStates *states, int set, Size key_size)
{
	AggState *node = states->node;
	MemoryContext context = node->ss.ps.state->es_query_cxt;
	AggStatePerGroup *servers = dj_current_states(node, false, set);

	if (states->shared == NULL)
		states->shared = MemoryContextAllocZero(
			context, states->num_sets * sizeof(DJEntry *));
	if (states->shared[set] == NULL)
	{
		states->shared[set] = MemoryContextAllocZero(
			context, key_size + Max(states->size, dj_states_array_size(node)));
		*servers = memcpy((char *) states->shared[set] + key_size, *servers,
						  node->numtrans * sizeof(DJTransition));
	}
	return states->shared[set];
}
