/*
 * loop.c
 *		A nested loop over a Materialize node.
 *
 * Once the server has stored all the inner rows, a copy of them is the one
 * chain of a table without keys, which every outer row probes.  That is a
 * stage on the way to a sink, and for any other parent a kernel that stops at
 * each result.  Whoever has begun an outer row finishes it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/tuplestore.h"

#include "pipeline/rows.h"
#include "server/hashjoin.h"
#include "stage/join/loop.h"
#include "stage/join/output.h"

/* This many pairs take the interpreter as long as a scanned row. */
#define PAIRS_PER_ROW 2

/* After a rescan, this many outer rows pay for copying the inner ones anew. */
#define ROWS_PER_COPY 8

typedef struct Loop
{
	DjProbe probe;
	MaterialState *inner;
	MemoryContext copies; /* of its rows; NULL while there are none */
	DJLink first;
	int unpaid_rows;
	bool is_too_large;

	DjPipeline *own_rows;
	DJLink next;	  /* of the outer row that their kernel is at, or 0 */
	bool is_in_stock; /* the node's own code is asking for rows */
	bool was_stopped; /* and has been told that there are none */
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
	DJLink *link = &loop->first;

	*link = 0;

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
		loop->copies = memory;
	else
		MemoryContextDelete(memory);
	return loop->copies != NULL;
}

/* The node is about to have the inner rows computed with other parameters. */
static void
forget_rows(Loop *loop)
{
	if (loop->copies != NULL)
		MemoryContextDelete(loop->copies);
	loop->copies = NULL;
	loop->unpaid_rows = ROWS_PER_COPY;
}

static bool
open_loop(DjStage *stage, DjPipeline *pipeline)
{
	Loop *loop = stage->state;

	if (unlikely(loop->copies == NULL))
	{
		if (!loop->inner->eof_underlying || loop->unpaid_rows > 0)
			return false;
		if (loop->is_too_large ||
			!tuplestore_in_memory(loop->inner->tuplestorestate) ||
			!copy_rows(loop))
		{
			loop->is_too_large = true;
			dj_site_stop(&pipeline->site,
						 "a nested loop's rows take over half of work_mem");
			return false;
		}
	}
	loop->probe.base.start = loop->first;
	loop->probe.base.resumes = false;
	dj_probe_open(&loop->probe, stage, pipeline);
	return true;
}

static void
count_loops(DjStage *stage, uint64 entered, uint64 left)
{
	Loop *loop = stage->state;
	Instrumentation *inner = loop->inner->ss.ps.instrument;

	dj_probe_count(stage, entered, left);
	if (!loop->probe.base.resumes)
		inner->nloops += (double) entered;
	inner->ntuples += (double) loop->probe.base.candidates;
	loop->probe.base.candidates = 0;
}

static void
describe_stage(DjPipeline *pipeline, DjScript *script, PlanState *node,
			   bool yields)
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
	dj_describe_flag(script, "yields", yields);
	dj_finish_probe(pipeline, script, join);
}

static void
describe_passage(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	describe_stage(pipeline, script, node, false);
	dj_pipeline_add_output(pipeline, node);
}

/* An outer row is deformed once for all its results. */
static void
describe_own_rows(DjPipeline *pipeline, DjScript *script)
{
	dj_describe_outer_row(pipeline, script, false);
	describe_stage(pipeline, script, pipeline->source, true);
}

/*
 * Counts the outer rows.  The node's own code seldom returns between two of
 * them, so it is made to once the kernel can run.
 */
static bool
before_row(DjNode *node)
{
	static const DjSourceMethods source = {describe_own_rows};
	Loop *loop = node->source;
	DjPipeline *pipeline = loop->own_rows;

	if (unlikely(loop->inner->ss.ps.chgParam != NULL))
		forget_rows(loop);
	else if (unlikely(loop->unpaid_rows > 0))
		loop->unpaid_rows--;
	if (unlikely(pipeline == NULL))
	{
		pipeline = loop->own_rows = dj_output_pipeline(&source, node->state);
		pipeline->weight = dj_weight_of(node->fan_out);
		node->covers_rest = &pipeline->site;
		return true;
	}
	pipeline->site.covered_by = node->widest;
	loop->was_stopped = dj_site_tick(&pipeline->site, pipeline->weight) &&
						loop->is_in_stock && dj_pipeline_open(pipeline);
	return !loop->was_stopped;
}

/* A rescan has the node need a row, and so ends the kernel's too. */
static inline bool
has_result(Loop *loop)
{
	DJProbe *probe = &loop->probe.base;
	DJStatus status = dj_probe_to_result(&loop->probe, loop->own_rows);

	if (unlikely(status > DJ_DONE))
		elog(ERROR, "deformjit cannot give back a row of a nested loop");
	loop->next = probe->partner ? probe->partner->next : 0;
	((NestLoopState *) loop->probe.node)->nl_NeedNewOuter = loop->next == 0;
	return status == DJ_DONE;
}

static TupleTableSlot *
fetch(DjNode *node)
{
	Loop *loop = node->source;
	NestLoopState *join = (NestLoopState *) node->state;
	TupleTableSlot *row;

	if (loop->next != 0 && !join->nl_NeedNewOuter)
	{
		CHECK_FOR_INTERRUPTS();
		loop->probe.base.start = loop->next;
		loop->probe.base.resumes = true;
		if (has_result(loop))
			return dj_output_result(loop->own_rows);
	}
	loop->next = 0;

	for (;;)
	{
		loop->is_in_stock = false;
		while (loop->copies != NULL && join->nl_NeedNewOuter &&
			   innerPlanState(join)->chgParam == NULL &&
			   loop->own_rows->site.state == DJ_SITE_RUNNING)
		{
			CHECK_FOR_INTERRUPTS();
			row = ExecProcNode(outerPlanState(join));
			if (TupIsNull(row))
				return NULL;

			/* A wider kernel may have had the stage in the meantime. */
			join->js.ps.ps_ExprContext->ecxt_outertuple = row;
			dj_pipeline_open(loop->own_rows);
			dj_bind_row(loop->own_rows, row);
			if (has_result(loop))
				return dj_output_result(loop->own_rows);
		}

		loop->is_in_stock = true;
		row = node->stock(node->state);
		if (likely(!loop->was_stopped))
			return row;
		loop->was_stopped = false;
	}
}

void
dj_add_loop(DjQuery *query, DjNode *node)
{
	MaterialState *inner = (MaterialState *) innerPlanState(node->state);
	Loop *loop;

	if (!IsA(inner, MaterialState) || !(inner->eflags & EXEC_FLAG_REWIND) ||
		((NestLoop *) node->state->plan)->nestParams != NIL)
		return;

	loop = palloc0(sizeof(Loop));
	dj_probe_init(&loop->probe, (JoinState *) node->state);
	loop->inner = inner;
	node->source = loop;
	node->fetch = fetch;
	node->before_row = before_row;
	node->is_join = true;
	node->fan_out = inner->ss.ps.plan->plan_rows / PAIRS_PER_ROW;
	dj_make_node(query, outerPlanState(node->state))->watcher = node;
}

bool
dj_make_loop_passage(DjNode *node)
{
	if (node->fetch != fetch)
		return false;
	node->passage = describe_passage;
	return true;
}
