/*
 * cut.h
 *		Cutting a plan into pipelines.
 */
#ifndef DJ_JIT_CUT_H
#define DJ_JIT_CUT_H

#include "kernel/query.h"

extern bool dj_is_point_query(const EState *estate);
extern void dj_cut_plan(DjQuery *query, PlanState *root);

#endif /* DJ_JIT_CUT_H */
