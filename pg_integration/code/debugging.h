/*
 * debugging.h
 *		jit_dump_bitcode and jit_profiling_support.
 */
#ifndef DJ_DEBUGGING_H
#define DJ_DEBUGGING_H

#include "code/shape.h"

extern void dj_announce_kernel(const DjShape *shape, DjCode *code);

#endif /* DJ_DEBUGGING_H */
