/*
 * loop.c
 *		A nested loop over a Materialize node as a stage.
 *
 * Once the server has stored all the inner rows, a copy of them is the one
 * chain of a table without keys, which every outer row probes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/tuplestore.h"

#include "server/hashjoin.h"
#include "stage/join/loop.h"
#include "stage/join/probe.h"

/* This many pairs take the interpreter as long as a scanned row. */
#define PAIRS_PER_ROW 2

typedef struct Loop
{
	DjProbe probe;
	MaterialState *inner;
	bool is_copied;
} Loop;

/* The stored rows and their copy must together keep to work_mem. */
static bool
copy_rows(Loop *loop)
{
	Tuplestorestate *store = loop->inner->tuplestorestate;
	TupleTableSlot *slot = loop->inner->ss.ps.ps_ResultTupleSlot;
	MemoryContext memory =
		AllocSetContextCreate(loop->inner->ss.ps.state->es_query_cxt,
							  "deformjit inner rows", ALLOCSET_SMALL_SIZES);
	Size limit = (Size) work_mem * 1024 / 2;
	DJLink *link = &loop->probe.base.start;

	/* The loop rewinds the store for each row, wherever that has been left. */
	tuplestore_rescan(store);
	while (memory->mem_allocated <= limit &&
		   tuplestore_gettupleslot(store, true, false, slot))
	{
		DJPartner *partner = dj_make_partner(memory, slot);

		*link = (DJLink) partner;
		link = &partner->next;
	}
	ExecClearTuple(slot);
	if (memory->mem_allocated <= limit)
		return true;
	MemoryContextDelete(memory);
	return false;
}

static bool
open_loop(DjStage *stage, DjPipeline *pipeline)
{
	Loop *loop = stage->state;

	if (unlikely(!loop->is_copied))
	{
		if (!loop->inner->eof_underlying)
			return false;
		if (!tuplestore_in_memory(loop->inner->tuplestorestate) ||
			!copy_rows(loop))
		{
			dj_site_stop(&pipeline->site,
						 "a nested loop's rows take over half of work_mem");
			return false;
		}
		loop->is_copied = true;
	}
	dj_probe_open(&loop->probe, stage, pipeline);
	return true;
}

static void
count_loops(DjStage *stage, uint64 entered, uint64 left)
{
	Loop *loop = stage->state;
	Instrumentation *inner = loop->inner->ss.ps.instrument;

	dj_probe_count(stage, entered, left);
	inner->nloops += (double) entered;
	inner->ntuples += (double) loop->probe.base.candidates;
	loop->probe.base.candidates = 0;
}

static void
describe(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	static const DjStageMethods methods = {open_loop, count_loops};
	JoinState *join = (JoinState *) node;

	script->is_ahead = false;
	dj_pipeline_add_stage(pipeline, &methods, node, dj_node_of(node)->source,
						  DJ_STAGE_COUNTS);
	dj_script_open(script, "probe");
	dj_script_word(script, dj_join_word(join));
	dj_script_partner(script, ExecGetResultType(innerPlanState(node)));
	dj_describe_flag(script, "unique", join->single_match);
	dj_finish_probe(pipeline, script, join);
	dj_pipeline_add_output(pipeline, node);
}

bool
dj_make_loop_passage(DjNode *node)
{
	MaterialState *inner = (MaterialState *) innerPlanState(node->state);
	Loop *loop;

	if (!IsA(inner, MaterialState) || !(inner->eflags & EXEC_FLAG_REWIND) ||
		!bms_is_empty(inner->ss.ps.plan->extParam) ||
		((NestLoop *) node->state->plan)->nestParams != NIL)
		return false;

	loop = palloc0(sizeof(Loop));
	dj_probe_init(&loop->probe, (JoinState *) node->state);
	loop->inner = inner;
	node->source = loop;
	node->passage = describe;
	node->is_join = true;
	node->fan_out = inner->ss.ps.plan->plan_rows / PAIRS_PER_ROW;
	return true;
}
