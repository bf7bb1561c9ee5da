/*
 * llvmjit.c
 *		The server's own JIT provider, behind ours.
 *
 * Its contexts belong to a resource owner.  If the query fails, that owner
 * releases them through our callback, which passes them on.  Otherwise we
 * release them with the query.  Either way it happens once.
 */
#include "postgres.h"

#include <dlfcn.h>

#include "fmgr.h"

#include "jit/llvmjit.h"
#include "server/llvmjit.h"

static JitProviderCallbacks callbacks;

const JitProviderCallbacks *
dj_llvmjit_if_loaded(void)
{
	return callbacks.compile_expr != NULL ? &callbacks : NULL;
}

/* Returns NULL, after one warning, if it cannot be loaded. */
const JitProviderCallbacks *
dj_llvmjit_load(void)
{
	static bool tried;
	JitProviderInit initialize;

	if (tried)
		return dj_llvmjit_if_loaded();
	tried = true;

	/* The server's loader would fail the query if LLVM is missing. */
	if (dlopen(dj_llvmjit_path(), RTLD_NOW | RTLD_GLOBAL) == NULL)
	{
		ereport(
			WARNING,
			errmsg(
				"deformjit.engine needs llvmjit, which could not be loaded: %s",
				dlerror()));
		return NULL;
	}
	initialize = (JitProviderInit) load_external_function(
		dj_llvmjit_path(), "_PG_jit_provider_init", true, NULL);
	initialize(&callbacks);
	return &callbacks;
}

/*
 * Has llvmjit compile an expression, without deforming, and evaluate the
 * current row.  That leaves its code in state->evalfunc, and evalfunc_private
 * free again.
 */
bool
dj_llvmjit_take_over(DjQuery *query, ExprState *state, ExprContext *econtext,
					 Datum *result, bool *isnull)
{
	JitInstrumentation *instr;

	if (dj_llvmjit_load() == NULL ||
		!dj_compile_beside_us(&callbacks, state, query->owner,
							  &query->llvmjit_context))
		return false;
	*result = state->evalfunc(state, econtext, isnull);

	instr = &query->llvmjit_context->instr;
	InstrJitAgg(&query->base.instr, instr);
	memset(instr, 0, sizeof(*instr));
	return true;
}

void
dj_llvmjit_release(DjQuery *query)
{
	JitContext *context = query->llvmjit_context;

	query->llvmjit_context = NULL;
	if (context != NULL)
		jit_release_context(context);
}
