/*
 * merge.c
 *		A merge join as the start of a pipeline.
 *
 * A kernel runs the join's loop, and has us fetch, mark and restore just when
 * the server would.  It takes its results to a sink, or else stops at each.
 * The server starts each pass, and goes on wherever no kernel is ready.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "server/compat.h"
#include "server/hashjoin.h"
#include "server/mergejoin.h"
#include "stage/join/merge.h"
#include "stage/join/output.h"
#include "stage/join/probe.h"

/* A kernel fetches this many rows between two looks at its site. */
#define MAX_FUEL 512

typedef struct Input
{
	DjNode *node;
	DjSlotBinding binding; /* of the columns that the join reads */
} Input;

typedef struct Merge
{
	DJMerge base;
	DjProbe probe;
	MergeJoinState *join;
	MemoryContext memory; /* in which the inputs run */
	Input outer;
	Input inner;
	Input marked; /* whose slot may have another descriptor */
	bool reads_tuples;

	DjPipeline *to_sink; /* may be NULL */
	DjPipeline *to_parent;
	bool is_open_to_parent;
	bool has_state; /* and so the node's is out of date */
	DjMergePause pause;
} Merge;

static pg_attribute_always_inline void
bind_row(const Merge *merge, Input *input, TupleTableSlot *row, DJInput *to)
{
	int columns = input->binding.columns;
	const HeapTupleHeaderData *tuple = NULL;

	if (row->tts_nvalid < columns && merge->reads_tuples)
		tuple = dj_bound_tuple(&input->binding, row);
	if (tuple != NULL && HeapTupleHeaderGetNatts(tuple) >= columns)
	{
		to->tuple = tuple;
		return;
	}
	slot_getsomeattrs(row, columns);
	*to = (DJInput) {NULL, NULL, (const DJDatum *) row->tts_values,
					 row->tts_isnull};
}

static pg_attribute_always_inline void
bind_side(const Merge *merge, Input *input, TupleTableSlot *row,
		  DJMergeSide *side)
{
	side->has_row = !TupIsNull(row);
	if (likely(side->has_row))
		bind_row(merge, input, row, &side->row);
}

static pg_attribute_always_inline TupleTableSlot *
fetch_row(const Merge *merge, Input *input, DJMergeSide *side)
{
	MemoryContext old = MemoryContextSwitchTo(merge->memory);
	PlanState *state = input->node->state;
	TupleTableSlot *row =
		likely(state->instrument == NULL && state->chgParam == NULL)
			? dj_produce_row(input->node)
			: ExecProcNode(state);

	MemoryContextSwitchTo(old);
	bind_side(merge, input, row, side);
	return row;
}

static void
next_outer(DJMerge *base)
{
	Merge *merge = (Merge *) base;

	merge->join->mj_OuterTupleSlot =
		fetch_row(merge, &merge->outer, &base->outer);
}

static void
next_inner(DJMerge *base)
{
	Merge *merge = (Merge *) base;

	merge->join->mj_InnerTupleSlot =
		fetch_row(merge, &merge->inner, &base->inner);
}

static inline void
move_mark(const Merge *merge, void (*move)(PlanState *))
{
	MemoryContext old = MemoryContextSwitchTo(merge->memory);

	move(merge->inner.node->state);
	MemoryContextSwitchTo(old);
}

/* The mark lets a Materialize node forget the rows before it. */
static void
mark_and_skip_inner(DJMerge *base)
{
	move_mark((Merge *) base, ExecMarkPos);
	next_inner(base);
}

static void
mark(DJMerge *base)
{
	Merge *merge = (Merge *) base;
	MergeJoinState *join = merge->join;

	move_mark(merge, ExecMarkPos);
	ExecCopySlot(join->mj_MarkedTupleSlot, join->mj_InnerTupleSlot);
	bind_row(merge, &merge->marked, join->mj_MarkedTupleSlot, &base->marked);
}

static void
restore(DJMerge *base)
{
	Merge *merge = (Merge *) base;

	move_mark(merge, ExecRestrPos);
	merge->join->mj_InnerTupleSlot = merge->join->mj_MarkedTupleSlot;
	base->inner.row = base->marked;
	base->inner.has_row = true;
}

static int32_t
compare(DJMerge *base, uint64_t key)
{
	return ApplySortComparator(
		base->outer.keys[key], false, base->inner.keys[key], false,
		&dj_merge_clause(((Merge *) base)->join, (int) key)->order);
}

static void
fail(DJMerge *base)
{
	elog(ERROR, "mergejoin input data is out of order");
}

/* The column that one side of a key is, or NULL. */
static const Var *
key_column(const MergeJoinState *join, int key, int side)
{
	const Expr *expr = dj_merge_clause(join, key)->sides[side]->expr;

	while (IsA(expr, RelabelType))
		expr = ((const RelabelType *) expr)->arg;
	return IsA(expr, Var) && ((const Var *) expr)->varattno > 0
			   ? (const Var *) expr
			   : NULL;
}

/* Whether the key's order is that of its columns as signed integers. */
static bool
is_integer_key(const MergeJoinState *join, int key)
{
	const MergeJoin *plan = (const MergeJoin *) join->js.ps.plan;
	Oid types[2];

	if (plan->mergeFamilies[key] >= FirstGenbkiObjectId)
		return false;
	op_input_types(list_nth_node(OpExpr, plan->mergeclauses, key)->opno,
				   &types[0], &types[1]);
	for (int side = 0; side < 2; side++)
	{
		Oid type = types[side];
		bool is_integer =
			type == INT2OID || type == INT4OID || type == INT8OID;
		bool is_time = type == DATEOID || type == TIMEOID ||
					   type == TIMESTAMPOID || type == TIMESTAMPTZOID;

		if (!(is_integer || (is_time && types[0] == types[1])) ||
			dj_type(key_column(join, key, side)->vartype, -1).kind !=
				dj_type(type, -1).kind)
			return false;
	}
	return true;
}

static void
describe_keys(DjScript *script, const MergeJoinState *join)
{
	static const char *const orders[2][2] = {{"asc", "asc-nulls-first"},
											 {"desc", "desc-nulls-first"}};

	dj_script_enter(script, &join->js.ps.ps_ProjInfo->pi_state,
					join->js.ps.ps_ExprContext);
	dj_script_open(script, "keys");
	for (int i = 0; i < join->mj_NumClauses; i++)
	{
		const SortSupportData *order = &dj_merge_clause(join, i)->order;

		dj_script_open(script,
					   orders[order->ssup_reverse][order->ssup_nulls_first]);
		dj_script_expr(script, key_column(join, i, 0));
		dj_script_expr(script, key_column(join, i, 1));
		if (!is_integer_key(join, i))
			dj_script_word(script, "called");
		dj_script_close(script);
	}
	dj_script_close(script);
}

static bool
open_merge(DjStage *stage, DjPipeline *pipeline)
{
	Merge *merge = stage->state;

	dj_probe_open(&merge->probe, stage, pipeline);
	pipeline->frame->base.run->stages[stage->index].state = merge;
	return true;
}

static void
count_rejected(DjStage *stage, uint64 entered, uint64 left)
{
	DJMerge *merge = stage->state;

	stage->node->instrument->nfiltered1 += (double) merge->rejected;
	merge->rejected = 0;
}

static bool
count_columns(Node *expr, void *context)
{
	Merge *merge = context;

	if (expr != NULL && IsA(expr, Var))
	{
		const Var *var = (const Var *) expr;
		Input *input = var->varno == OUTER_VAR ? &merge->outer : &merge->inner;

		input->binding.columns = Max(input->binding.columns, var->varattno);
	}
	return expression_tree_walker(expr, DJ_WALKER(count_columns), context);
}

static void
describe(DjPipeline *pipeline, DjScript *script)
{
	static const DjStageMethods methods = {open_merge, count_rejected};
	PlanState *node = pipeline->source;
	Merge *merge = dj_node_of(node)->source;
	MergeJoinState *join = merge->join;
	const MergeJoin *plan = (const MergeJoin *) node->plan;

	count_columns((Node *) list_make4(plan->mergeclauses, plan->join.joinqual,
									  plan->join.plan.qual,
									  plan->join.plan.targetlist),
				  merge);
	merge->marked.binding.columns = merge->inner.binding.columns;
	dj_script_runs_user_code(script);
	dj_pipeline_add_stage(pipeline, &methods, node, merge, DJ_STAGE_COUNTS);
	dj_script_open(script, "merge");
	dj_script_word(script, dj_join_word(&join->js));
	dj_script_partner(script, ExecGetResultType(outerPlanState(node)));
	dj_script_set_row(script, ExecGetResultType(outerPlanState(node)), NULL);
	dj_script_partner(script, ExecGetResultType(innerPlanState(node)));
	dj_describe_flag(script, "unique", join->js.single_match);
	dj_describe_flag(script, "unmarked", join->mj_SkipMarkRestore);
	describe_keys(script, join);
	dj_finish_probe(pipeline, script, &join->js);
	if (!pipeline->is_stored)
		dj_pipeline_add_output(pipeline, node);
}

static pg_noinline void
take_state(Merge *merge)
{
	MergeJoinState *join = merge->join;
	DJMerge *base = &merge->base;

	dj_take_merge_state(join, base);
	bind_side(merge, &merge->outer, join->mj_OuterTupleSlot, &base->outer);
	bind_side(merge, &merge->inner, join->mj_InnerTupleSlot, &base->inner);
	if (!TTS_EMPTY(join->mj_MarkedTupleSlot))
		bind_row(merge, &merge->marked, join->mj_MarkedTupleSlot,
				 &base->marked);
	merge->has_state = true;
}

static inline bool
is_running(const DjPipeline *pipeline)
{
	return pipeline != NULL && pipeline->site.state == DJ_SITE_RUNNING &&
		   !pipeline->sink->closed;
}

/* Counts rows of either input, for the kernels that could have had them. */
static inline void
tick(Merge *merge, const DjPipeline *taker, int rows)
{
	DjPipeline *to_sink = merge->to_sink;

	if (to_sink != NULL && !to_sink->sink->closed)
		dj_site_tick(&to_sink->site, rows * to_sink->weight);
	if (taker == NULL || taker == merge->to_parent)
		dj_site_tick(&merge->to_parent->site, rows);
}

/* Returns a kernel that is open, or NULL. */
static pg_attribute_always_inline DjPipeline *
choose(Merge *merge)
{
	if (is_running(merge->to_sink))
	{
		merge->is_open_to_parent = false;
		if (dj_pipeline_open(merge->to_sink))
			return merge->to_sink;
	}
	if (!is_running(merge->to_parent))
		return NULL;
	if (unlikely(!merge->is_open_to_parent))
		merge->is_open_to_parent = dj_pipeline_open(merge->to_parent);
	return merge->to_parent;
}

/* Returns whether the kernel has stopped at a result. */
static inline bool
run(Merge *merge, DjPipeline *pipeline)
{
	int fuel = (int) Min(Max(pipeline->site.countdown, 1), MAX_FUEL);
	DJStatus status;

	if (unlikely(!merge->has_state))
		take_state(merge);
	merge->base.fuel = fuel;
	merge->base.has_ended = false;
	status = pipeline == merge->to_parent
				 ? dj_output_call(pipeline)
				 : dj_pipeline_call(pipeline, pipeline->sink->memory);

	/* Its rows have no NOT NULL to break, and the sink does not stop. */
	if (unlikely(status > DJ_DONE))
		elog(ERROR, "deformjit cannot give back a row of a merge join");
	if (unlikely(pipeline->is_instrumented))
		dj_pipeline_count(pipeline, NULL, 0, 1);
	fuel -= (int) merge->base.fuel;
	pipeline->site.rows += fuel;
	*merge->probe.base.rows += fuel;
	tick(merge, pipeline, fuel);
	return status == DJ_DONE;
}

/*
 * A join with few results could keep all its rows from a kernel that has
 * become ready, so its own code is then made to return.
 */
static bool
before_row(DjNode *node)
{
	Merge *merge = node->source;

	if (merge->has_state)
		return true;
	tick(merge, NULL, 1);
	return choose(merge) == NULL ||
		   !dj_interrupt_merge(merge->join, &merge->pause);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	Merge *merge = node->source;
	MergeJoinState *join = merge->join;

	/* It has been rescanned. */
	if (unlikely(join->mj_JoinState == DJ_MERGE_STARTS))
		merge->has_state = false;
	for (;;)
	{
		DjPipeline *pipeline = choose(merge);
		TupleTableSlot *row;

		CHECK_FOR_INTERRUPTS();
		if (pipeline != NULL && (merge->has_state || dj_merge_step(join) >= 0))
		{
			if (run(merge, pipeline))
				return dj_output_result(pipeline);
			if (merge->base.has_ended)
				return NULL;
			continue;
		}

		if (merge->has_state)
			dj_give_merge_state(join, &merge->base);
		merge->has_state = false;
		row = node->stock(node->state);
		if (likely(!merge->pause.is_pending))
			return row;
		dj_resume_merge(join, &merge->pause);
	}
}

static Input
make_input(PlanState *state)
{
	return (Input) {dj_node_of(state), {.desc = ExecGetResultType(state)}};
}

static TupleTableSlot *
fetch_first(DjNode *node)
{
	static const DjSourceMethods methods = {describe};
	PlanState *state = node->state;
	MergeJoinState *join = (MergeJoinState *) state;
	DjQuery *query = (DjQuery *) state->state->es_jit;
	Merge *merge = dj_query_alloc(query, sizeof(Merge));
	DJDatum *keys =
		dj_query_alloc(query, 2 * sizeof(DJDatum) * join->mj_NumClauses);

	merge->base = (DJMerge) {
		.outer.keys = keys,
		.inner.keys = keys + join->mj_NumClauses,
		.next_outer = next_outer,
		.next_inner = next_inner,
		.skip_inner = join->mj_ExtraMarks ? mark_and_skip_inner : next_inner,
		.mark = mark,
		.restore = restore,
		.compare = compare,
		.fail = fail};
	dj_probe_init(&merge->probe, &join->js);
	merge->join = join;
	merge->memory = state->state->es_query_cxt;
	merge->outer = make_input(outerPlanState(state));
	merge->inner = merge->marked = make_input(innerPlanState(state));
	merge->reads_tuples = dj_may_deform(query);

	merge->to_parent = dj_output_pipeline(&methods, state);
	node->covers_rest = &merge->to_parent->site;
	if (node->sink != NULL && !node->sink->stops)
	{
		merge->to_sink = dj_pipeline_create(&methods, state, node->sink, NULL);
		merge->to_sink->weight = dj_weigh_row(node);
		dj_cover_nodes(merge->to_sink);
		node->widest = &merge->to_sink->site;
		merge->to_parent->site.covered_by = node->widest;
	}
	node->source = merge;
	node->fetch = fetch;
	return fetch(node);
}

static const char *
find_obstacle(const MergeJoinState *join)
{
	const char *word = dj_join_word(&join->js);
	bool ends_at_match =
		join->js.single_match || join->js.jointype == JOIN_ANTI;

	if (!dj_join_enabled)
		return "deformjit.join is off";
	if (word == NULL || !dj_knows_merge_join(join) ||
		(join->mj_SkipMarkRestore && !ends_at_match))
		return "an unknown kind of join";
	if (join->mj_NumClauses == 0 || join->mj_ConstFalseJoin)
		return "a merge join on a constant condition";

	/* Some releases of 16 and 17 go on to the next inner row. */
	if (strcmp(word, "right-anti") == 0 && join->js.single_match)
		return "a right anti join with a unique inner side";

	/* The server computes them again for each mark, which could show. */
	for (int i = 0; i < join->mj_NumClauses; i++)
		if (key_column(join, i, 0) == NULL || key_column(join, i, 1) == NULL)
			return "a merge join's key that its input has not computed";
	return NULL;
}

void
dj_merge_source(DjQuery *query, DjNode *node)
{
	PlanState *state = node->state;
	const char *obstacle = find_obstacle((MergeJoinState *) state);

	if (obstacle != NULL)
	{
		dj_note_obstacle(query, DJ_KIND_JOIN, state, obstacle);
		return;
	}
	node->is_join = true;
	node->fetch = fetch_first;
	node->before_row = before_row;
	dj_make_node(query, outerPlanState(state))->watcher = node;
	dj_make_node(query, innerPlanState(state))->watcher = node;
}
