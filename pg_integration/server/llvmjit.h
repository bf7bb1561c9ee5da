/*
 * llvmjit.h
 *		Having the stock provider compile one expression of a query of ours.
 */
#ifndef DJ_SERVER_LLVMJIT_H
#define DJ_SERVER_LLVMJIT_H

#include "jit/jit.h"
#include "nodes/execnodes.h"
#include "utils/resowner.h"

/*
 * Compiles without deforming, into *context, which is made under "owner" if it
 * is NULL.  Once state->evalfunc has been called, that is the code itself, and
 * evalfunc_private is free again.
 */
extern bool dj_compile_beside_us(const JitProviderCallbacks *llvmjit,
								 ExprState *state, ResourceOwner owner,
								 JitContext **context);

#endif /* DJ_SERVER_LLVMJIT_H */
