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
#include "lower/transitions.h"
#include "server/compat.h"

/* Enough to tell a bad fit from a few odd pages. */
#define RESCUES_TOLERATED 2000

typedef struct DjExpression
{
	DjSite site;
	ExprState *state;
	ExprStateEvalFunc interpreter; /* or llvmjit's code */
	ExprContext *econtext;		   /* of the row at which it is lowered */

	ExprStateEvalFunc eval_kernel;
	DjFrame *frame;
	uint64 reviewed_rows; /* before the rescues that the frame counts */

	/* Set up when the interpreter is first needed for good. */
	bool has_deformers;
	int num_deformers;
	DjDeformSite **deformers;
	int64 rows_until_llvmjit; /* 0 for never */
} DjExpression;

static Datum eval_interpreted(ExprState *state, ExprContext *econtext,
							  bool *isnull);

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
	expr->site.delegated = true;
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

/* For the rest of the query, there is no kernel. */
static void
give_up(DjExpression *expr, const ExprContext *econtext)
{
	const DjQuery *query = expr->site.query;

	if (!expr->has_deformers)
		create_deformers(expr, econtext);
	if (query->engine == DJ_ENGINE_HYBRID &&
		expr->site.reason != dj_too_simple)
		expr->rows_until_llvmjit = query->eager ? 1 : dj_compile_rows;
	expr->state->evalfunc =
		expr->num_deformers > 0 || expr->rows_until_llvmjit > 0
			? eval_interpreted
			: expr->interpreter;
}

static pg_noinline Datum
hand_back(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	dj_site_hand_back(&expr->site, 1);
	if (expr->site.state == DJ_SITE_STOPPED)
		give_up(expr, econtext);
	return eval_interpreted(expr->state, econtext, isnull);
}

static pg_noinline void
review_rescues(DjExpression *expr, const ExprContext *econtext)
{
	if (expr->frame->rescues > (expr->site.rows - expr->reviewed_rows) / 2)
	{
		dj_site_stop(&expr->site, "dropped, because most rows are rare cases");
		give_up(expr, econtext);
	}
	expr->frame->rescues = 0;
	expr->reviewed_rows = expr->site.rows;
}

static pg_attribute_always_inline DJStatus
run_kernel(DjExpression *expr, const ExprContext *econtext)
{
	DJStatus status = dj_frame_run_row(expr->frame, &expr->site, econtext);

	if (unlikely(expr->frame->rescues > RESCUES_TOLERATED))
		review_rescues(expr, econtext);
	return status;
}

static Datum
eval_qual(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status = run_kernel(expr, econtext);

	if (unlikely(status == DJ_HANDED_BACK))
		return hand_back(expr, econtext, isnull);
	*isnull = false;
	return BoolGetDatum(status == DJ_DONE);
}

/* The kernel has the leading clauses; rows that pass them meet all again. */
static Datum
eval_leading_clauses(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	DJStatus status = run_kernel(expr, econtext);

	if (unlikely(status == DJ_HANDED_BACK))
		return hand_back(expr, econtext, isnull);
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

	expr->frame->base.values = (DJDatum *) state->resultslot->tts_values;
	expr->frame->base.isnull = state->resultslot->tts_isnull;
	if (unlikely(run_kernel(expr, econtext) != DJ_DONE))
		return hand_back(expr, econtext, isnull);
	return (Datum) 0;
}

static Datum
eval_value(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;

	expr->frame->base.values = (DJDatum *) &state->resvalue;
	expr->frame->base.isnull = isnull;
	if (unlikely(run_kernel(expr, econtext) != DJ_DONE))
		return hand_back(expr, econtext, isnull);
	return state->resvalue;
}

static Datum
eval_transitions(ExprState *state, ExprContext *econtext, bool *isnull)
{
	DjExpression *expr = state->evalfunc_private;
	AggStatePerGroup states = ((AggState *) state->parent)->all_pergroups[0];

	/* The row has been spilled. */
	if (states == NULL)
		return expr->interpreter(state, econtext, isnull);
	expr->frame->base.group->transitions = (DJTransition *) states;
	if (unlikely(run_kernel(expr, econtext) != DJ_DONE))
		return hand_back(expr, econtext, isnull);
	return (Datum) 0;
}

static const char *
lower_expression(DjSite *site, StringInfo description)
{
	DjExpression *expr = (DjExpression *) site;
	ExprState *state = expr->state;
	DjNodeKernel kernel = {.site = site,
						   .origin = {state, expr->econtext},
						   .calls_when_rare = true};
	const char *refusal;
	bool whole;

	if (site->kind == DJ_KIND_TRANSITION)
	{
		expr->eval_kernel = eval_transitions;
		refusal = dj_lower_transitions(&kernel, NIL, false);
	}
	else if (site->kind == DJ_KIND_QUAL)
	{
		kernel.kernel = "qual";
		refusal = dj_lower_qual(&kernel, &whole);
		expr->eval_kernel = whole ? eval_qual : eval_leading_clauses;
		if (refusal == NULL && !whole)
			create_deformers(expr, expr->econtext);
	}
	else
	{
		kernel.kernel = "project";
		refusal = dj_lower_outputs(&kernel);
		expr->eval_kernel = state->resultslot ? eval_projection : eval_value;
	}
	if (refusal == NULL)
		refusal = dj_describe_node(&kernel, description, &expr->frame);
	if (refusal == NULL && site->kind == DJ_KIND_TRANSITION)
	{
		expr->frame->base.group = palloc0(sizeof(DJGroup));
		expr->frame->state_context =
			dj_state_context((AggState *) state->parent);
	}
	return refusal;
}

static pg_noinline Datum
look_for_kernel(DjExpression *expr, ExprContext *econtext, bool *isnull)
{
	ExprState *state = expr->state;

	expr->econtext = econtext;
	if (dj_site_look(&expr->site))
		state->evalfunc = expr->eval_kernel;
	else if (expr->site.state == DJ_SITE_STOPPED)
		give_up(expr, econtext);
	else
		return expr->interpreter(state, econtext, isnull);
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

/* Stands in for ExecInterpExprStillValid, which would overwrite evalfunc. */
static Datum
eval_first(ExprState *state, ExprContext *econtext, bool *isnull)
{
	CheckExprStillValid(state, econtext);
	state->evalfunc = eval_counting;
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
dj_expression_attach(DjQuery *query, ExprState *state)
{
	DjExpression *expr = dj_query_alloc(query, sizeof(DjExpression));
	DjKind kind = DJ_KIND_PROJECT;

	if (state->flags & EEO_FLAG_IS_QUAL)
		kind = DJ_KIND_QUAL;
	else if (state->expr != NULL && IsA(state->expr, AggState))
		kind = DJ_KIND_TRANSITION;
	dj_site_init(&expr->site, query, kind, state->parent, lower_expression);

	ExecReadyInterpretedExpr(state);
	expr->state = state;
	expr->interpreter = (ExprStateEvalFunc) state->evalfunc_private;
	state->evalfunc = eval_first;
	state->evalfunc_private = expr;
}

/* Lets a kernel that would do this expression's work too come first. */
void
dj_expression_cover(ExprState *state, const DjSite *wider)
{
	if (state != NULL &&
		(state->evalfunc == eval_first || state->evalfunc == eval_counting))
		((DjExpression *) state->evalfunc_private)->site.covered_by = wider;
}
