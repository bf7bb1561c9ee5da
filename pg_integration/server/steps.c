/*
 * steps.c
 *		Running some of the interpreter's steps, and asking what they do.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "server/functions.h"
#include "server/steps.h"

#if PG_VERSION_NUM >= 180000
#define DONE EEOP_DONE_RETURN
#else
#define DONE EEOP_DONE
#endif

/* The server exports none of these, but leaves them in a state it readies. */
static struct
{
	ExprStateEvalFunc run;
	intptr_t jump;
	intptr_t done;
	int threading;
} interpreter;

/*
 * The interpreter starts at its first step and stops at DONE, so for this call
 * the first is a jump and the one after the last is DONE.  An error leaves
 * them so, but it also ends the plan.
 */
void
dj_run_steps(ExprState *state, int from, int to, ExprContext *econtext)
{
	ExprEvalStep *steps = state->steps;
	intptr_t first = steps[0].opcode;
	int target = steps[0].d.jump.jumpdone;
	intptr_t after = steps[to].opcode;
	bool ignored;

	if (from > 0)
	{
		steps[0].opcode = interpreter.jump;
		steps[0].d.jump.jumpdone = from;
	}
	steps[to].opcode = interpreter.done;
	interpreter.run(state, econtext, &ignored);
	steps[to].opcode = after;
	if (from > 0)
	{
		steps[0].opcode = first;
		steps[0].d.jump.jumpdone = target;
	}
}

static bool
runs_only_what_it_is_told(void)
{
	NullableDatum cells[3] = {{0}};
	ExprEvalStep steps[lengthof(cells) + 2] = {
		[lengthof(cells)] = {EEOP_JUMP,
							 .d.jump.jumpdone = lengthof(cells) + 1},
		{DONE}};
	ExprState state = {.steps = steps, .steps_len = lengthof(steps)};
	ExprContext econtext = {T_ExprContext};

	for (size_t i = 0; i < lengthof(cells); i++)
		steps[i] = (ExprEvalStep) {EEOP_CONST, &cells[i].value,
								   &cells[i].isnull, .d.constval.value = 1};
	ExecReadyInterpretedExpr(&state);
	interpreter.run = (ExprStateEvalFunc) state.evalfunc_private;
	interpreter.jump = steps[lengthof(cells)].opcode;
	interpreter.done = steps[lengthof(cells) + 1].opcode;
	interpreter.threading = state.flags & EEO_FLAG_DIRECT_THREADED;
	dj_run_steps(&state, 1, 2, &econtext);
	return cells[0].value == 0 && cells[1].value == 1 && cells[2].value == 0;
}

/* The shortest expressions have functions of their own, and plain opcodes. */
bool
dj_can_run_steps(const ExprState *state)
{
	static bool works;

	if (interpreter.run == NULL)
		works = runs_only_what_it_is_told();
	return works &&
		   (state->flags & EEO_FLAG_DIRECT_THREADED) == interpreter.threading;
}

bool
dj_belongs_to_subplan(const ExprState *state)
{
	ListCell *cell;

	foreach (cell, state->parent->subPlan)
	{
		const SubPlanState *plan = lfirst(cell);

		if (state == plan->testexpr ||
#if PG_VERSION_NUM < 180000
			list_member_ptr(plan->args, state) ||
#endif
			(plan->projLeft != NULL && state == &plan->projLeft->pi_state))
			return true;
	}
	return false;
}

int
dj_count_fetches(ExprState *state)
{
	int count = 0;
	ExprEvalOp op;

	while ((op = ExecEvalStepOp(state, &state->steps[count])) >=
			   EEOP_INNER_FETCHSOME &&
		   op < EEOP_INNER_VAR)
		count++;
	return count;
}

bool
dj_reads_plan_node(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_Aggref:
		case T_WindowFunc:
		case T_GroupingFunc:
#if PG_VERSION_NUM >= 170000
		case T_MergeSupportFunc:
#endif
#if PG_VERSION_NUM >= 180000
		case T_ReturningExpr:
#endif
			return true;
		default:
			return false;
	}
}

static bool
is_immutable(const FmgrInfo *function)
{
	return dj_builtin(function->fn_oid) != NULL &&
		   func_volatile(function->fn_oid) == PROVOLATILE_IMMUTABLE;
}

static bool
step_is_immutable(ExprState *state, ExprEvalStep *step, const Node *node)
{
	ExprEvalOp op = ExecEvalStepOp(state, step);

	if ((op >= EEOP_FUNCEXPR && op <= EEOP_FUNCEXPR_STRICT_FUSAGE) ||
		(op >= EEOP_DISTINCT && op <= EEOP_NULLIF))
		return is_immutable(step->d.func.finfo);
	if (op >= EEOP_SBSREF_SUBSCRIPTS && op <= EEOP_SBSREF_FETCH)
		return IsA(node, SubscriptingRef) &&
			   ((const SubscriptingRef *) node)->refcontainertype <
				   FirstGenbkiObjectId;
	switch (op)
	{
		case EEOP_IOCOERCE:
			return is_immutable(step->d.iocoerce.finfo_out) &&
				   is_immutable(step->d.iocoerce.finfo_in);
		case EEOP_ROWCOMPARE_STEP:
			return is_immutable(step->d.rowcompare_step.finfo);
		case EEOP_MINMAX:
			return is_immutable(step->d.minmax.finfo);
		case EEOP_SCALARARRAYOP:
			return is_immutable(step->d.scalararrayop.finfo);
		case EEOP_HASHED_SCALARARRAYOP:
			return is_immutable(step->d.hashedscalararrayop.finfo) &&
				   dj_builtin(step->d.hashedscalararrayop.saop->hashfuncid);
		case EEOP_ARRAYCOERCE:
			return step->d.arraycoerce.elemexprstate == NULL;
		case EEOP_CASE_TESTVAL:
		case EEOP_MAKE_READONLY:
		case EEOP_ARRAYEXPR:
		case EEOP_ROW:
		case EEOP_ROWCOMPARE_FINAL:
		case EEOP_FIELDSELECT:
		case EEOP_DOMAIN_TESTVAL:
		case EEOP_DOMAIN_NOTNULL:
		case EEOP_DOMAIN_CHECK:
		case EEOP_CONVERT_ROWTYPE:
		case EEOP_AGGREF:
		case EEOP_GROUPING_FUNC:
			return true;
		default:
			/* Columns, constants, logic, jumps and tests. */
			return op <= EEOP_BOOLTEST_IS_NOT_FALSE;
	}
}

bool
dj_span_is_immutable(ExprState *state, const DjSpan *span)
{
	for (int i = span->own; i < span->end; i++)
		if (!step_is_immutable(state, &state->steps[i], span->node))
			return false;
	return true;
}

static Expr *
copied_column(const ExprState *state, const ExprEvalStep *step, ExprEvalOp op)
{
	Form_pg_attribute column = TupleDescAttr(
		state->resultslot->tts_tupleDescriptor, step->d.assign_var.resultnum);

	return (Expr *) makeVar(op == EEOP_ASSIGN_OUTER_VAR ? OUTER_VAR : 1,
							(AttrNumber) (step->d.assign_var.attnum + 1),
							column->atttypid, column->atttypmod,
							column->attcollation, 0);
}

/* After its targets, if it has any, an update fills in the other columns. */
List *
dj_find_assignments(ExprState *state)
{
	List *targets = (List *) state->expr;
	List *assignments = NIL;

	for (int i = 0; i < state->steps_len; i++)
	{
		ExprEvalStep *step = &state->steps[i];
		ExprEvalOp op = ExecEvalStepOp(state, step);
		int number = list_length(assignments);
		DjAssignment *assignment;

		if (op < EEOP_ASSIGN_INNER_VAR || op > EEOP_ASSIGN_TMP_MAKE_RO)
			continue;
		assignment = palloc0(sizeof(DjAssignment));
		assignment->position = op < EEOP_ASSIGN_TMP
								   ? step->d.assign_var.resultnum
								   : step->d.assign_tmp.resultnum;
		if (number < list_length(targets))
			assignment->expr =
				list_nth_node(TargetEntry, targets, number)->expr;
		else if (op < EEOP_ASSIGN_TMP)
			assignment->expr = copied_column(state, step, op);
		assignments = lappend(assignments, assignment);
	}
	return list_length(assignments) < list_length(targets) ? NIL : assignments;
}
