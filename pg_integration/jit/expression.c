/*
 * expression.c
 *		Kernels in place of an ExprState's interpreter.
 *
 * The executor reloads evalfunc for every row, so it can change in mid-query:
 *
 *		eval_first -> eval_counting -> eval_qual, eval_projection, ...
 *								   \-> eval_interpreted, if there is no kernel
 *
 * eval_interpreted also takes the rows that a kernel hands back.
 */
#include "postgres.h"

#include "jit/expression.h"
#include "jit/llvmjit.h"
#include "lower/exprstate.h"
#include "pipeline/node.h"
#include "pipeline/rows.h"
#include "server/compat.h"
#include "session/reasons.h"
#include "sink/aggregate/aggregate.h"

typedef struct DjExpression
{
	DjSite site;
	ExprState *state;
	ExprStateEvalFunc interpreter; /* or llvmjit's code */
	ExprContext *econtext;		   /* of the row at which it is lowered */

	ExprStateEvalFunc eval_kernel;
	DjFrame *frame;
	DjPipeline *transitions; /* in place of a kernel of its own */

	/* Set up when the interpreter is first needed for good. */
	bool has_deformers;
	int num_deformers;
	DjDeformSite **deformers;
	int64 rows_until_llvmjit; /* 0 for never */
} DjExpression;

static Datum eval_interpreted(ExprState *state, ExprContext *econtext,
							  bool *isnull);

static inline DjSite *
site_of(DjExpression *expr)
{
	return expr->transitions ? &expr->transitions->site : &expr->site;
}

/* The steps that deform slots come first. */
static void
create_deformers(DjExpression *expr, const ExprContext *econtext)
{
	ExprState *state = expr->state;

	expr->has_deformers = true;
	expr->deformers = dj_query_alloc(expr->site.query,
									 DJ_NUM_SOURCES * sizeof(DjDeformSite *));
	for (int i = 0; i < Min(state->steps_len, DJ_NUM_SOURCES); i++)
	{
		ExprEvalOp op = ExecEvalStepOp(state, &state->steps[i]);
		DjSlotBinding slot;
		DjDeformSite *deformer;

		if (op != EEOP_SCAN_FETCHSOME && op != EEOP_OUTER_FETCHSOME &&
			op != EEOP_INNER_FETCHSOME)
			break;
		dj_bind_slot(&slot,
					 op == EEOP_SCAN_FETCHSOME	  ? DJ_SOURCE_SCAN
					 : op == EEOP_OUTER_FETCHSOME ? DJ_SOURCE_OUTER
												  : DJ_SOURCE_INNER,
					 econtext);
		slot.columns = state->steps[i].d.fetch.last_var;

		/* For one column, getting to the kernel costs what it would save. */
		if (slot.columns > 1 &&
			(deformer = dj_deformer_create(&expr->site, &slot, econtext)))
			expr->deformers[expr->num_deformers++] = deformer;
	}
}

static pg_noinline Datum
switch_to_llvmjit(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	ExprState *state = expr->state;
	Datum result;

	if (!dj_llvmjit_take_over(expr->site.query, state, econtext, &result,
							  isnull))
		return expr->interpreter(state, econtext, isnull);
	expr->interpreter = state->evalfunc;
	site_of(expr)->delegated = true;
	state->evalfunc = eval_interpreted;
	state->evalfunc_private = expr;
	return result;
}

static Datum
eval_interpreted(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;

	for (int i = 0; i < expr->num_deformers; i++)
		dj_deform(expr->deformers[i],
				  dj_bound_slot(&expr->deformers[i]->slot, econtext));
	if (unlikely(expr->rows_until_llvmjit > 0) &&
		--expr->rows_until_llvmjit == 0)
		return switch_to_llvmjit(expr, econtext, isnull);
	return expr->interpreter(state, econtext, isnull);
}

/* Counts the rows by which deformjit_reasons weighs the refusal. */
static Datum
eval_refused(ExprState *state, ExprContext *econtext, bool *isnull)
{
	site_of(state->evalfunc_private)->countdown--;
	return eval_interpreted(state, econtext, isnull);
}

/* For the rest of the query, there is no kernel. */
static void
give_up(DjExpression *expr, const ExprContext *econtext)
{
	const DjQuery *query = expr->site.query;
	const char *reason = site_of(expr)->reason;

	if (!expr->has_deformers)
		create_deformers(expr, econtext);
	if (query->engine == DJ_ENGINE_HYBRID &&
		strcmp(reason, dj_too_simple) != 0)
		expr->rows_until_llvmjit = query->eager ? 1 : dj_compile_rows;
	expr->state->evalfunc =
		expr->num_deformers > 0 || expr->rows_until_llvmjit > 0
			? eval_interpreted
			: expr->interpreter;
	if (!dj_classify_reason(reason)->is_routine)
		expr->state->evalfunc = eval_refused;
}

static pg_noinline Datum
hand_back(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	dj_site_hand_back(&expr->site, 1);
	if (expr->site.state == DJ_SITE_STOPPED)
		give_up(expr, econtext);
	return eval_interpreted(expr->state, econtext, isnull);
}

static Datum look_for_kernel(DjExpression *expr, ExprContext *econtext,
							 bool *isnull);

/* Starts each function that runs the kernel. */
#define RUN_KERNEL(expr, econtext, isnull, status)                            \
	do                                                                        \
	{                                                                         \
		if (unlikely(--(expr)->site.countdown <= 0))                          \
			return look_for_kernel(expr, econtext, isnull);                   \
		(status) = dj_frame_run_row((expr)->frame, &(expr)->site, econtext);  \
		if (unlikely((status) == DJ_HANDED_BACK))                             \
			return hand_back(expr, econtext, isnull);                         \
	} while (0)

static Datum
eval_qual(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status;

	RUN_KERNEL(expr, econtext, isnull, status);
	*isnull = false;
	return BoolGetDatum(status == DJ_DONE);
}

/* The kernel has the leading clauses; rows that pass them meet all again. */
static Datum
eval_leading_clauses(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status;

	RUN_KERNEL(expr, econtext, isnull, status);
	if (status == DJ_DONE)
		return eval_interpreted(state, econtext, isnull);
	*isnull = false;
	return BoolGetDatum(false);
}

/* In 18, projections and transitions are passed no "isnull". */
static Datum
eval_projection(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status;

	expr->frame->base.values = (DJDatum *) state->resultslot->tts_values;
	expr->frame->base.isnull = state->resultslot->tts_isnull;
	RUN_KERNEL(expr, econtext, isnull, status);
	return (Datum) 0;
}

static Datum
eval_value(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status;

	expr->frame->base.values = (DJDatum *) &state->resvalue;
	expr->frame->base.isnull = isnull;
	RUN_KERNEL(expr, econtext, isnull, status);
	return state->resvalue;
}

static Datum
eval_transitions(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;

	if (dj_offer_row(expr->transitions, econtext->ecxt_outertuple))
		return (Datum) 0;
	if (unlikely(expr->transitions->site.state == DJ_SITE_STOPPED))
		give_up(expr, econtext);
	return eval_interpreted(state, econtext, isnull);
}

/* A pipeline from the node's input takes over, and this site's rows with it.
 */
static Datum
start_transitions(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	AggState *node = (AggState *) expr->state->parent;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	DjSite *site;

	expr->transitions = dj_stored_rows_pipeline(outerPlanState(node),
												dj_transition_sink(node));
	MemoryContextSwitchTo(old);
	site = &expr->transitions->site;
	site->covered_by = expr->site.covered_by;
	site->countdown = 1;
	expr->site.countdown = expr->site.interval;
	expr->state->evalfunc = eval_transitions;
	return eval_transitions(expr->state, econtext, isnull);
}

static const char *
lower_expression(DjSite *site, StringInfo description)
{
	DjExpression *expr = (DjExpression *) site;
	ExprState *state = expr->state;
	DjNodeKernel kernel = {site, {state, expr->econtext}};
	const char *refusal;
	bool whole;

	if (site->kind == DJ_KIND_QUAL)
	{
		refusal = dj_lower_qual(&kernel, &whole);
		expr->eval_kernel = whole ? eval_qual : eval_leading_clauses;
		if (refusal == NULL && !whole)
			create_deformers(expr, expr->econtext);
	}
	else
	{
		refusal = dj_lower_outputs(&kernel);
		expr->eval_kernel = state->resultslot ? eval_projection : eval_value;
	}
	if (refusal == NULL)
		refusal = dj_describe_node(&kernel, description, &expr->frame);
	return refusal;
}

static Datum eval_counting(ExprState *state, ExprContext *econtext,
						   bool *isnull);

static pg_noinline Datum
look_for_kernel(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	ExprState *state = expr->state;
	DjSite *site = &expr->site;

	expr->econtext = econtext;
	site->covered_by = dj_covering_site(state, site->kind);
	if (site->kind == DJ_KIND_TRANSITION)
		return start_transitions(expr, econtext, isnull);

	state->evalfunc = dj_site_look(site) ? expr->eval_kernel : eval_counting;
	if (site->state == DJ_SITE_STOPPED)
	{
		site->interpreted--; /* as below */
		give_up(expr, econtext);
	}
	else
		site->countdown++; /* this row is about to be counted again */
	return state->evalfunc(state, econtext, isnull);
}

static Datum
eval_counting(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;

	if (unlikely(--expr->site.countdown <= 0))
		return look_for_kernel(expr, econtext, isnull);
	return expr->interpreter(state, econtext, isnull);
}

static DjKind
kind_of(const ExprState *state)
{
	if (state->flags & EEO_FLAG_IS_QUAL)
		return DJ_KIND_QUAL;
	return state->expr != NULL && IsA(state->expr, AggState)
			   ? DJ_KIND_TRANSITION
			   : DJ_KIND_PROJECT;
}

/*
 * Stands in for ExecInterpExprStillValid, which would overwrite evalfunc.  The
 * site is made only now, as most partitions' expressions never see a row.
 */
static Datum
eval_first(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjQuery *query = (DjQuery *) state->parent->state->es_jit;
	DjExpression *expr;

	CheckExprStillValid(state, econtext);
	state->evalfunc = (ExprStateEvalFunc) state->evalfunc_private;
	if (query == NULL)
		return state->evalfunc(state, econtext, isnull);

	expr = dj_query_keep(query, sizeof(DjExpression));
	dj_site_init(&expr->site, query, kind_of(state), state->parent,
				 lower_expression);
	expr->site.covered_by = dj_covering_site(state, expr->site.kind);
	expr->state = state;
	expr->interpreter = state->evalfunc;
	state->evalfunc = eval_counting;
	state->evalfunc_private = expr;
	return eval_counting(state, econtext, isnull);
}

/*
 * A lone constant, parameter or deformed column.  Beside a set-returning
 * function, a column is deformed for its first result only.
 */
bool
dj_expression_is_trivial(const ExprState *state)
{
	return state->steps_len <= (IsA(state->parent, ProjectSetState) ? 3 : 2);
}

void
dj_expression_attach(ExprState *state)
{
	ExecReadyInterpretedExpr(state);
	state->evalfunc = eval_first;
}
