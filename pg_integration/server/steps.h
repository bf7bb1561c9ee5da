/*
 * steps.h
 *		Which of the interpreter's steps belong to which node, and running
 *		them.
 *
 * The interpreter has checked privileges and read the catalog when it built
 * its steps, and they hold its caches and subplans.  Whoever runs those very
 * steps does what it would have done, however much has changed since.
 */
#ifndef DJ_SERVER_STEPS_H
#define DJ_SERVER_STEPS_H

#include "server/compat.h"

/* Where the interpreter keeps a value. */
typedef struct DjCell
{
	Datum *value;
	bool *isnull;
} DjCell;

/* The steps of one node are those of its operands, and then from "own" on. */
typedef struct DjSpan
{
	const Node *node;
	List *operands; /* the spans that always run first, in order */
	int own;
	int end;
	DjCell result;
} DjSpan;

/* One of a projection's results. */
typedef struct DjAssignment
{
	int position;
	Expr *expr; /* NULL for a dropped column */
} DjAssignment;

/* Returns NIL if the steps are not as expected. */
extern List *dj_find_spans(ExprState *state);

/* Whether the node's own steps only run built-in, immutable code. */
extern bool dj_span_is_immutable(ExprState *state, const DjSpan *span);

/* Whether the node's step reads what its plan node has worked out. */
extern bool dj_reads_plan_node(const Node *node);

/* Of a window function, its place among its plan node's results. */
static inline int
dj_window_number(const ExprState *state, const DjSpan *span)
{
	return state->steps[span->own].d.window_func.wfstate->wfuncno;
}

static inline SubPlanState *
dj_subquery_of(const ExprState *state, const DjSpan *span)
{
	return state->steps[span->end - 1].d.subplan.sstate;
}

/*
 * Whether one of its node's subplans runs it.  It then gets a row that is
 * deformed already, and perhaps in a slot that holds no tuple.
 */
extern bool dj_belongs_to_subplan(const ExprState *state);

/* How many steps deform slots.  They come first. */
extern int dj_count_fetches(ExprState *state);

/* A state that has spans can run any one of them, or its fetches. */
extern bool dj_can_run_steps(const ExprState *state);
extern void dj_run_steps(ExprState *state, int from, int to,
						 ExprContext *econtext);

/* In the order of evaluation.  NIL if it evaluates anything else. */
extern List *dj_find_assignments(ExprState *state);

#endif /* DJ_SERVER_STEPS_H */
