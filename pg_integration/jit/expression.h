/*
 * expression.h
 *		Kernels in place of an ExprState's interpreter.
 */
#ifndef DJ_EXPRESSION_H
#define DJ_EXPRESSION_H

#include "kernel/site.h"

extern bool dj_expression_is_trivial(const ExprState *state);
extern void dj_expression_attach(ExprState *state);

#endif /* DJ_EXPRESSION_H */
