/*
 * llvmjit.c
 *		Having the stock provider compile one expression of a query of ours.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"

#include "server/llvmjit.h"

/* It takes es_jit for a context of its own, or makes one if that is NULL. */
static bool
compile(const JitProviderCallbacks *llvmjit, ExprState *state,
		ResourceOwner owner, JitContext **context)
{
	EState *estate = state->parent->state;
	MemoryContext old_memory = MemoryContextSwitchTo(estate->es_query_cxt);
	ResourceOwner old_owner = CurrentResourceOwner;
	JitContext *ours = estate->es_jit;
	int flags = estate->es_jit_flags;
	volatile bool compiled = false;

	CurrentResourceOwner = owner;
	estate->es_jit = *context;
	estate->es_jit_flags &= ~PGJIT_DEFORM;
	PG_TRY();
	{
		compiled = llvmjit->compile_expr(state);
	}
	PG_FINALLY();
	{
		*context = estate->es_jit;
		estate->es_jit = ours;
		estate->es_jit_flags = flags;
		CurrentResourceOwner = old_owner;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(old_memory);
	return compiled;
}

/* Tries it on a constant, in an executor state of its own. */
static bool
works_as_expected(const JitProviderCallbacks *llvmjit)
{
	EState *estate = CreateExecutorState();
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	PlanState *parent = &makeNode(ResultState)->ps;
	ExprState *state = ExecInitExpr((Expr *) makeBoolConst(true, false), NULL);
	JitContext *context = NULL;
	bool works;

	parent->state = estate;
	state->parent = parent;
	works = compile(llvmjit, state, CurrentResourceOwner, &context) &&
			context != NULL;
	if (works)
	{
		ExprStateEvalFunc first = state->evalfunc;
		bool isnull;

		works = DatumGetBool(ExecEvalExpr(
					state, GetPerTupleExprContext(estate), &isnull)) &&
				state->evalfunc != first;
	}
	MemoryContextSwitchTo(old);
	estate->es_jit = context;
	FreeExecutorState(estate);
	return works;
}

bool
dj_compile_beside_us(const JitProviderCallbacks *llvmjit, ExprState *state,
					 ResourceOwner owner, JitContext **context)
{
	static bool tested;
	static bool passed;

	if (!tested)
	{
		passed = works_as_expected(llvmjit);
		tested = true;
		if (!passed)
			ereport(
				LOG,
				errmsg(
					"deformjit.engine = hybrid is ignored, because this server's llvmjit is not as expected"));
	}
	return passed && compile(llvmjit, state, owner, context);
}
