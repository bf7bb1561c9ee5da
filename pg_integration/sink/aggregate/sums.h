/*
 * sums.h
 *		Adding a kernel's exact sums to the server's aggregate states.
 */
#ifndef DJ_AGGREGATE_SUMS_H
#define DJ_AGGREGATE_SUMS_H

#include "nodes/execnodes.h"

#include "deformjit/ABI.h"

extern void dj_merge_sum(AggState *node, const DJSumLayout *layout,
						 const DJSum *sum, DJTransition *state);

#endif /* DJ_AGGREGATE_SUMS_H */
