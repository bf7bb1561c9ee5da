/*
 * llvmjit.h
 *		The server's own JIT provider, behind ours.
 *
 * This is the only way in which LLVM ever enters a backend.
 */
#ifndef DJ_LLVMJIT_H
#define DJ_LLVMJIT_H

#include "kernel/query.h"

extern const JitProviderCallbacks *dj_llvmjit_load(void);
extern const JitProviderCallbacks *dj_llvmjit_if_loaded(void);
extern bool dj_llvmjit_take_over(DjQuery *query, ExprState *state,
								 ExprContext *econtext, Datum *result,
								 bool *isnull);
extern void dj_llvmjit_release(DjQuery *query);

#endif /* DJ_LLVMJIT_H */
