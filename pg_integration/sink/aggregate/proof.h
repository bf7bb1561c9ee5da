/*
 * proof.h
 *		What the order of an aggregate's input provably cannot change.
 */
#ifndef DJ_SINK_AGGREGATE_PROOF_H
#define DJ_SINK_AGGREGATE_PROOF_H

#include "server/aggregate.h"

extern bool dj_equality_is_bytewise(Oid equality, Oid collation);
extern bool dj_has_one_form(const Plan *plan, const void *expr);
extern bool dj_column_has_one_form(const Plan *plan, AttrNumber column);
extern bool dj_never_fails(const Plan *plan, const void *expr);
extern bool dj_repeats_unseen(const Plan *plan, const void *expr);
extern bool dj_ignores_input_order(const AggState *node, int transno);
extern bool dj_ignores_repeats(const AggState *node, int transno);
extern bool dj_can_keep_values(const AggState *node, int transno);

#endif /* DJ_SINK_AGGREGATE_PROOF_H */
