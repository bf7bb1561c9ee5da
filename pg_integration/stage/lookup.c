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
#include "server/restart.h"
#include "stage/join/probe.h"
#include "stage/lookup.h"
#include "stage/repeat.h"

typedef struct Lookup
{
	DJLookup base;
	DjProbe probe;
	PlanState *inner;
	DjRestart restart;
	DjRepeat repeat;
	DjSlotBinding binding;
	bool reads_tuples;
	bool was_offered; /* the sink's flag, as it holds for outer rows */
	int num_keys;
	int numbers[FLEXIBLE_ARRAY_MEMBER]; /* of the keys' parameters */
} Lookup;

static void
start(DJLookup *base)
{
	Lookup *lookup = (Lookup *) base;
	PlanState *inner = lookup->inner;
	bool has_same_keys = true;
	MemoryContext old;

	for (int i = 0; i < lookup->num_keys; i++)
	{
		ParamExecData *parameter =
			&inner->state->es_param_exec_vals[lookup->numbers[i]];

		has_same_keys &= parameter->value == base->keys[i].value &&
						 parameter->isnull == base->keys[i].isnull;
		parameter->value = base->keys[i].value;
		parameter->isnull = base->keys[i].isnull;
	}
	if (dj_try_repeat(&lookup->repeat, has_same_keys))
		return;
	old = MemoryContextSwitchTo(inner->state->es_query_cxt);
	dj_restart(&lookup->restart);
	MemoryContextSwitchTo(old);
}

static int32_t
next(DJLookup *base, uint64_t columns)
{
	Lookup *lookup = (Lookup *) base;
	MemoryContext old =
		MemoryContextSwitchTo(lookup->inner->state->es_query_cxt);
	const HeapTupleHeaderData *tuple = NULL;
	TupleTableSlot *row;

	CHECK_FOR_INTERRUPTS();
	row = dj_next_answer(&lookup->repeat, lookup->inner);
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

	/* The server may have run the loop since, or changed other parameters. */
	lookup->repeat.state = DJ_REPEAT_UNKNOWN;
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

	lookup->repeat = dj_plan_repeat((NestLoopState *) node);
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

/*
 * A few outer rows, for which no kernel is made, may have a million partners.
 * So the rows that the server joins are offered to a kernel of their own.
 */
static TupleTableSlot *
fetch(DjNode *node)
{
	Lookup *lookup = node->source;
	TupleTableSlot *row;

	node->sink->was_offered = lookup->was_offered;
	row = node->stock(node->state);
	lookup->was_offered = node->sink->was_offered;
	node->sink->was_offered = false;
	return row;
}

bool
dj_make_lookup_passage(DjNode *node)
{
	List *parameters = ((NestLoop *) node->state->plan)->nestParams;
	PlanState *inner = innerPlanState(node->state);
	TupleDesc desc = ExecGetResultType(inner);
	Bitmapset *changed = NULL;
	Lookup *lookup;
	ListCell *cell;

	if (parameters == NIL)
		return false;
	lookup = palloc0(offsetof(Lookup, numbers) +
					 list_length(parameters) * sizeof(int));
	dj_probe_init(&lookup->probe, (JoinState *) node->state);
	lookup->base = (DJLookup) {
		.probe = &lookup->probe.base,
		.keys = palloc(list_length(parameters) * sizeof(DJArgument)),
		.start = start,
		.next = next};
	lookup->inner = inner;
	lookup->binding = (DjSlotBinding) {offsetof(ExprContext, ecxt_innertuple),
									   desc->natts, desc};
	lookup->reads_tuples = dj_may_deform((DjQuery *) inner->state->es_jit);
	foreach (cell, parameters)
	{
		int number = lfirst_node(NestLoopParam, cell)->paramno;

		lookup->numbers[lookup->num_keys++] = number;
		changed = bms_add_member(changed, number);
	}
	lookup->restart = dj_plan_restart(inner, changed);

	node->source = lookup;
	node->passage = describe;
	node->fetch = fetch;
	node->is_join = node->is_never_covered = true;
	return true;
}
