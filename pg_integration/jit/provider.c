/*
 * provider.c
 *		Where the server enters deformjit.
 *
 * The server loads this library while it starts the first query that is worth
 * JIT.  That is early enough for the ExecutorRun hook to see the same query.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "btree/btree.h"
#include "inspect/explain.h"
#include "inspect/workers.h"
#include "jit/cut.h"
#include "jit/expression.h"
#include "jit/llvmjit.h"
#include "server/compat.h"
#include "server/explain.h"
#include "server/instrument.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

static ExecutorRun_hook_type next_run_hook;

/* Returns NULL if the query is llvmjit's.  It keeps its first engine. */
static DjQuery *
find_query(EState *estate)
{
	if (estate->es_jit != NULL)
		return dj_is_our_context(estate->es_jit) ? (DjQuery *) estate->es_jit
												 : NULL;
	if (dj_engine == DJ_ENGINE_LLVMJIT && dj_llvmjit_load() != NULL)
		return NULL;
	return dj_query_create(estate);
}

static bool
compile_expr(ExprState *state)
{
	EState *estate = state->parent->state;
	DjQuery *query;

	if (estate->es_jit == NULL && dj_is_point_query(estate))
		return false;
	query = find_query(estate);
	if (query == NULL)
		return dj_llvmjit_if_loaded()->compile_expr(state);
	if (dj_expression_is_trivial(state))
		return false;
	dj_expression_attach(state);
	return true;
}

/* Our own context is released with the query's memory; see site.c. */
static void
release_context(JitContext *context)
{
	if (!dj_is_our_context(context))
	{
		dj_llvmjit_if_loaded()->release_context(context);
		return;
	}
	dj_before_executor_ends(((DjQuery *) context)->estate);
	dj_llvmjit_release((DjQuery *) context);
	dj_prepare_to_release(context);
}

static void
reset_after_error(void)
{
	if (dj_llvmjit_if_loaded() != NULL)
		dj_llvmjit_if_loaded()->reset_after_error();
}

/* A cursor comes here for every FETCH.  Nodes that have run are left alone. */
static void
executor_run(DJ_RUN_PARAMETERS)
{
	const int needed = PGJIT_PERFORM | PGJIT_EXPR;
	EState *estate = desc->estate;
	bool reports = dj_report_number(estate->es_jit_flags) != 0;
	DjQuery *query;

	if (unlikely(reports))
		dj_discount_waits_in(desc->planstate);
	if ((estate->es_jit_flags & needed) == needed && jit_enabled &&
		!desc->already_executed && !dj_is_point_query(estate) &&
		dj_is_the_provider() && (query = find_query(estate)) != NULL &&
		query->nodes == NULL)
		dj_cut_plan(query, desc->planstate);
	(next_run_hook ? next_run_hook : standard_ExecutorRun)(DJ_RUN_ARGUMENTS);
	if (unlikely(reports))
		dj_report_to_leader(estate);
}

void
_PG_init(void)
{
	/*
	 * A warning about a setting looks for a cancel request.  After an error
	 * here, the server would keep the library half started and use no JIT.
	 */
	HOLD_INTERRUPTS();
	dj_define_settings();
	dj_btree_init();
	dj_watch_catalog();
	MarkGUCPrefixReserved("deformjit");
	dj_register_explain_option();
	next_run_hook = ExecutorRun_hook;
	ExecutorRun_hook = executor_run;
	RESUME_INTERRUPTS();
}

void
_PG_jit_provider_init(JitProviderCallbacks *callbacks)
{
	callbacks->compile_expr = compile_expr;
	callbacks->release_context = release_context;
	callbacks->reset_after_error = reset_after_error;
	dj_stats_log_at_exit();
	dj_provider_initialized = true;
}
