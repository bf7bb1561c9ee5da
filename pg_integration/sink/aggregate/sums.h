/*
 * sums.h
 *		Adding interpreted rows to the exact sums of hashed groups.
 */
#ifndef DJ_SINK_AGGREGATE_SUMS_H
#define DJ_SINK_AGGREGATE_SUMS_H

#include "sink/aggregate/states.h"

/* Runs a node's transitions on the row in its temporary ExprContext. */
extern void dj_run_keeping_sums(DjStates *states, ExprState *transitions);

#endif /* DJ_SINK_AGGREGATE_SUMS_H */
