/*
 * exprstate.h
 *		An ExprState as a kernel that takes one row.
 */
#ifndef DJ_LOWER_EXPRSTATE_H
#define DJ_LOWER_EXPRSTATE_H

#include "lower/node.h"

/* The refusal for what no compiler would speed up. */
extern const char dj_too_simple[];

/* These fill in the kernel's sections and return NULL, or return a refusal. */
extern const char *dj_lower_qual(DjNodeKernel *kernel, bool *has_all_clauses);
extern const char *dj_lower_outputs(DjNodeKernel *kernel);

#endif /* DJ_LOWER_EXPRSTATE_H */
