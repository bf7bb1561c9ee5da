/*
 * lookup.c
 *		A nested loop with parameters as a stage.
 *
 * The kernel takes the place of the loop.  It gives the parameters their
 * values, and asks the inner plan for rows just when the server would have.
 * That plan may be anything, and runs its own kernels.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "server/hashjoin.h"
#include "stage/join/probe.h"
#include "stage/lookup.h"
#include "stage/lookup_loop.h"

typedef struct Lookup
{
	DJLookup base;
	DjProbe probe;
	DjLookups loop;
	DjSlotBinding binding;
	bool reads_tuples;
	bool was_offered; /* the sink's flag, as it holds for outer rows */
} Lookup;

static void
start(DJLookup *base)
{
	dj_start_lookup(&((Lookup *) base)->loop);
}

static int32_t
next(DJLookup *base, uint64_t columns)
{
	Lookup *lookup = (Lookup *) base;
	MemoryContext old =
		MemoryContextSwitchTo(lookup->loop.inner->state->es_query_cxt);
	const HeapTupleHeaderData *tuple = NULL;
	TupleTableSlot *row;

	CHECK_FOR_INTERRUPTS();
	row = dj_next_answer(&lookup->loop.repeat, lookup->loop.inner);
	MemoryContextSwitchTo(old);
	if (TupIsNull(row))
		return false;

	if (row->tts_nvalid < (int) columns && lookup->reads_tuples)
		tuple = dj_bound_tuple(&lookup->binding, row);
	if (tuple == NULL || HeapTupleHeaderGetNatts(tuple) < columns)
	{
		tuple = NULL;
		slot_getsomeattrs(row, (int) columns);
	}
	base->partner = (DJInput) {tuple, NULL, (const DJDatum *) row->tts_values,
							   row->tts_isnull};
	return true;
}

static bool
open_lookup(DjStage *stage, DjPipeline *pipeline)
{
	Lookup *lookup = stage->state;

	dj_probe_open(&lookup->probe, stage, pipeline);
	pipeline->frame->base.run->stages[stage->index].state = lookup;
	return true;
}

static void
count_rejected(DjStage *stage, uint64 entered, uint64 left)
{
	DjStage as_probe = *stage;

	as_probe.state = &((Lookup *) stage->state)->probe;
	dj_probe_count(&as_probe, entered, left);
}

static void
describe(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	static const DjStageMethods methods = {open_lookup, count_rejected};
	JoinState *join = (JoinState *) node;
	Lookup *lookup = dj_node_of(node)->source;
	ListCell *cell;

	script->is_ahead = false;
	dj_script_runs_user_code(script);
	dj_pipeline_add_stage(pipeline, &methods, node, lookup, DJ_STAGE_COUNTS);
	dj_script_open(script, "lookup");
	dj_script_word(script, dj_join_word(join));
	dj_script_partner(script, ExecGetResultType(innerPlanState(node)));
	dj_describe_flag(script, "unique", join->single_match);
	dj_script_open(script, "keys");
	foreach (cell, ((NestLoop *) node->plan)->nestParams)
		dj_script_column(script,
						 lfirst_node(NestLoopParam, cell)->paramval->varattno);
	dj_script_close(script);
	dj_finish_probe(pipeline, script, join);
	dj_pipeline_add_output(pipeline, node);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	return dj_next_joined_row(&((Lookup *) node->source)->loop);
}

/*
 * A few outer rows, for which no kernel is made, may have a million partners.
 * So the rows that the loop joins are offered to a kernel of their own.
 */
static TupleTableSlot *
fetch_for_sink(DjNode *node)
{
	Lookup *lookup = node->source;
	TupleTableSlot *row;

	node->sink->was_offered = lookup->was_offered;
	row = fetch(node);
	lookup->was_offered = node->sink->was_offered;
	node->sink->was_offered = false;
	return row;
}

void
dj_add_lookups(DjNode *node)
{
	Lookup *lookup;

	if (((NestLoop *) node->state->plan)->nestParams == NIL ||
		(node->sink == NULL && dj_is_cheap_input(outerPlanState(node->state))))
		return;
	lookup = palloc0(sizeof(Lookup));
	dj_lookups_init(&lookup->loop, (NestLoopState *) node->state);
	node->source = lookup;
	node->fetch = fetch;
}

bool
dj_make_lookup_passage(DjNode *node)
{
	Lookup *lookup = node->source;
	TupleDesc desc;

	if (node->fetch != fetch)
		return false;
	dj_probe_init(&lookup->probe, (JoinState *) node->state);
	lookup->base = (DJLookup) {.probe = &lookup->probe.base,
							   .keys = lookup->loop.keys,
							   .start = start,
							   .next = next};
	desc = ExecGetResultType(lookup->loop.inner);
	lookup->binding = (DjSlotBinding) {offsetof(ExprContext, ecxt_innertuple),
									   desc->natts, desc};
	lookup->reads_tuples =
		dj_may_deform((DjQuery *) node->state->state->es_jit);

	node->passage = describe;
	node->fetch = fetch_for_sink;
	node->is_join = node->is_never_covered = true;
	return true;
}
