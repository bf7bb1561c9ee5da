/*
 * current.c
 *		The sink that stands in for an Agg node's transitions.
 *
 * The node has found the row's group in each grouping set, whichever way it
 * does that, and the kernel advances those states where they are.
 */
#include "postgres.h"

#include "server/hashagg.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/keys.h"

typedef struct Current
{
	DjSink sink;
	DjStates states;
	int num_hashed; /* sets; they come first */
	DjTable *tables;
} Current;

static void
prepare(DjSink *sink)
{
	Current *current = (Current *) sink;

	dj_states_prepare(&current->states, sink);
	current->tables = dj_make_keyless_tables(&current->states);
}

static void
describe(DjSink *sink, DjScript *script)
{
	Current *current = (Current *) sink;

	if (current->states.num_sets > DJ_MAX_SETS)
		dj_script_refuse(script,
						 psprintf("more than %d grouping sets", DJ_MAX_SETS));
	dj_script_open(script, "aggregate");
	for (int i = 0; i < current->states.num_sets; i++)
		dj_describe_set(script, "plain", &current->tables[i]);
	dj_states_describe(&current->states, script);
	dj_script_close(script);
}

static bool
open_current(DjSink *sink, DjPipeline *pipeline)
{
	Current *current = (Current *) sink;

	for (int i = 0; i < current->states.num_sets; i++)
	{
		bool is_hashed = i < current->num_hashed;
		AggStatePerGroup states =
			*dj_current_states(current->states.node, is_hashed,
							   is_hashed ? i : i - current->num_hashed);

		/* A row that has been spilled has none. */
		if (states == NULL)
			return false;
		current->tables[i].base.current = (DJEntry *) states - 1;
	}
	return dj_states_adopt(&current->states, pipeline);
}

/* For the transitions that the node is running now. */
DjSink *
dj_transition_sink(AggState *node)
{
	static const DjSinkMethods methods = {prepare, describe, open_current};
	Current *current = palloc0(sizeof(Current));
	DjStates *states = &current->states;

	current->sink = (DjSink) {.methods = &methods,
							  .kind = DJ_KIND_TRANSITION,
							  .node = &node->ss.ps,
							  .memory = node->tmpcontext};
	current->num_hashed = dj_hashed_sets_now(node);
	dj_states_init(states, node,
				   dj_state_context(node, current->num_hashed > 0, 0));
	states->exact_sums = false;
	states->num_unhashed = dj_unhashed_sets_now(node);
	states->num_sets = current->num_hashed + states->num_unhashed;
	states->shares_context =
		states->num_sets == 1 || states->num_unhashed == 0;
	return &current->sink;
}
