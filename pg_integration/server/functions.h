/*
 * functions.h
 *		The server's table of built-in functions, and the interpreter's calls.
 */
#ifndef DJ_SERVER_FUNCTIONS_H
#define DJ_SERVER_FUNCTIONS_H

#include "utils/fmgrtab.h"

#include "server/compat.h"

/* Returns NULL unless fmgr finds the function without asking the catalog. */
static inline const FmgrBuiltin *
dj_builtin(Oid function)
{
	const FmgrBuiltin *builtin;

	if (function > fmgr_last_builtin_oid ||
		fmgr_builtin_oid_index[function] == InvalidOidBuiltinMapping)
		return NULL;
	builtin = &fmgr_builtins[fmgr_builtin_oid_index[function]];
	return builtin->foid == function ? builtin : NULL;
}

/*
 * The next call of a function from step "*next" on, or NULL.  It skips those
 * that track_functions counts.
 */
static inline FmgrInfo *
dj_next_call(ExprState *state, Oid function, int *next)
{
	while (state != NULL && *next < state->steps_len)
	{
		ExprEvalStep *step = &state->steps[(*next)++];
		ExprEvalOp op = ExecEvalStepOp(state, step);
		bool strict;
		FunctionCallInfo call = dj_hash_step(state, step, &strict);

		if ((op >= EEOP_FUNCEXPR && op < EEOP_FUNCEXPR_FUSAGE) ||
			op == EEOP_NULLIF)
			call = step->d.func.fcinfo_data;
		else if (op == EEOP_SCALARARRAYOP)
			call = step->d.scalararrayop.fcinfo_data;
		if (call != NULL && call->flinfo->fn_oid == function)
			return call->flinfo;
	}
	return NULL;
}

#endif /* DJ_SERVER_FUNCTIONS_H */
