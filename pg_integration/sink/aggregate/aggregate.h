/*
 * aggregate.h
 *		Aggregate kernels, between an Agg node and its input.
 */
#ifndef DJ_AGGREGATE_AGGREGATE_H
#define DJ_AGGREGATE_AGGREGATE_H

#include "kernel/query.h"

extern void dj_aggregate_attach(DjQuery *query, AggState *node);

#endif /* DJ_AGGREGATE_AGGREGATE_H */
