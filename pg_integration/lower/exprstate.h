/*
 * exprstate.h
 *		An ExprState as a kernel that takes one row.
 */
#ifndef DJ_LOWER_EXPRSTATE_H
#define DJ_LOWER_EXPRSTATE_H

#include "lower/lowering.h"

/* The refusal for what no compiler would speed up. */
extern const char dj_too_simple[];

extern bool dj_lower_qual(DjLowering *lowering, ExprState *state);
extern void dj_lower_outputs(DjLowering *lowering, ExprState *state);

#endif /* DJ_LOWER_EXPRSTATE_H */
