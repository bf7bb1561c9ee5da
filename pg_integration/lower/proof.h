/*
 * proof.h
 *		What can be proved of a plan's expressions.
 */
#ifndef DJ_LOWER_PROOF_H
#define DJ_LOWER_PROOF_H

#include "nodes/plannodes.h"

extern bool dj_equality_is_bytewise(Oid equality, Oid collation);
extern bool dj_has_one_form(const Plan *plan, const void *expr);
extern bool dj_column_has_one_form(const Plan *plan, AttrNumber column);
extern bool dj_never_fails(const Plan *plan, const void *expr);
extern bool dj_repeats_unseen(const Plan *plan, const void *expr);

#endif /* DJ_LOWER_PROOF_H */
