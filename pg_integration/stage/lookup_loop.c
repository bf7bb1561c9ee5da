/*
 * lookup_loop.c
 *		A nested loop with parameters, for the rows that no kernel takes.
 *
 * It joins as the node would, and keeps its place in the node's own flags.
 * The gain is in starting the inner plan, which is most of a look-up's work.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "stage/lookup_loop.h"

#define FEW_STARTS 32

void
dj_lookups_init(DjLookups *lookups, NestLoopState *join)
{
	EState *estate = join->js.ps.state;
	List *keys = ((NestLoop *) join->js.ps.plan)->nestParams;
	Bitmapset *changed = NULL;
	ListCell *cell;

	lookups->join = join;
	lookups->inner = innerPlanState(join);
	lookups->starts_until_planned =
		((DjQuery *) estate->es_jit)->eager ? 1 : FEW_STARTS;
	lookups->keys = palloc(list_length(keys) * sizeof(DJArgument));
	lookups->parameters = palloc(list_length(keys) * sizeof(ParamExecData *));
	foreach (cell, keys)
	{
		int number = lfirst_node(NestLoopParam, cell)->paramno;

		lookups->parameters[lookups->num_keys++] =
			&estate->es_param_exec_vals[number];
		changed = bms_add_member(changed, number);
	}
	lookups->restart = dj_plan_restart(lookups->inner, changed);
}

/* Readies the inner plan for "keys".  The caller must ask for a row next. */
void
dj_start_lookup(DjLookups *lookups)
{
	bool is_same = true;
	MemoryContext old;

	/* A parameter from further out has changed. */
	if (unlikely(lookups->inner->chgParam != NULL))
		dj_forget_answers(&lookups->repeat);
	for (int i = 0; i < lookups->num_keys; i++)
	{
		ParamExecData *parameter = lookups->parameters[i];
		DJArgument key = lookups->keys[i];

		is_same &=
			parameter->value == key.value && parameter->isnull == key.isnull;
		parameter->value = key.value;
		parameter->isnull = key.isnull;
	}
	old = MemoryContextSwitchTo(lookups->inner->state->es_query_cxt);
	if (unlikely(lookups->starts_until_planned > 0) &&
		--lookups->starts_until_planned == 0)
		lookups->repeat = dj_plan_repeat(lookups->join);
	if (!dj_try_repeat(&lookups->repeat, lookups->keys, lookups->num_keys,
					   is_same))
		dj_restart(&lookups->restart);
	MemoryContextSwitchTo(old);
}

static inline bool
take_outer_row(DjLookups *lookups)
{
	NestLoopState *join = lookups->join;
	TupleTableSlot *row = ExecProcNode(outerPlanState(join));
	ListCell *cell;

	if (TupIsNull(row))
		return false;
	join->js.ps.ps_ExprContext->ecxt_outertuple = row;
	join->nl_NeedNewOuter = join->nl_MatchedOuter = false;
	foreach (cell, ((NestLoop *) join->js.ps.plan)->nestParams)
	{
		DJArgument *key = &lookups->keys[foreach_current_index(cell)];
		bool isnull;

		key->value = slot_getattr(
			row, lfirst_node(NestLoopParam, cell)->paramval->varattno,
			&isnull);
		key->isnull = isnull;
	}
	dj_start_lookup(lookups);
	return true;
}

/* Returns whether the next inner row, or the lack of one, makes a pair. */
static inline bool
take_inner_row(DjLookups *lookups)
{
	NestLoopState *join = lookups->join;
	ExprContext *econtext = join->js.ps.ps_ExprContext;
	bool is_anti = join->js.jointype == JOIN_ANTI;

	econtext->ecxt_innertuple =
		dj_next_answer(&lookups->repeat, lookups->inner);
	if (TupIsNull(econtext->ecxt_innertuple))
	{
		econtext->ecxt_innertuple = join->nl_NullInnerTupleSlot;
		join->nl_NeedNewOuter = true;
		return !join->nl_MatchedOuter &&
			   (is_anti || join->js.jointype == JOIN_LEFT);
	}
	if (!ExecQual(join->js.joinqual, econtext))
	{
		InstrCountFiltered1(join, 1);
		return false;
	}
	join->nl_MatchedOuter = true;
	join->nl_NeedNewOuter = is_anti || join->js.single_match;
	return !is_anti;
}

TupleTableSlot *
dj_next_joined_row(DjLookups *lookups)
{
	PlanState *state = &lookups->join->js.ps;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(state->ps_ExprContext->ecxt_per_tuple_memory);
		if (lookups->join->nl_NeedNewOuter && !take_outer_row(lookups))
			return NULL;
		if (!take_inner_row(lookups))
			continue;
		if (ExecQual(state->qual, state->ps_ExprContext))
			return ExecProject(state->ps_ProjInfo);
		InstrCountFiltered2(state, 1);
	}
}
