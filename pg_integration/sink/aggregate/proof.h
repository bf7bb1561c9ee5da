/*
 * proof.h
 *		What the order of an aggregate's input provably cannot change.
 */
#ifndef DJ_SINK_AGGREGATE_PROOF_H
#define DJ_SINK_AGGREGATE_PROOF_H

#include "lower/proof.h"
#include "server/aggregate.h"

extern Bitmapset *dj_shown_columns(const Plan *plan);
extern bool dj_ignores_input_order(const AggState *node, int transno);
extern bool dj_ignores_repeats(const AggState *node, int transno);
extern bool dj_can_keep_values(const AggState *node, int transno);

#endif /* DJ_SINK_AGGREGATE_PROOF_H */
