/*
 * lowering.h
 *		The plan's expressions as trees.
 */
#ifndef DJ_LOWER_LOWERING_H
#define DJ_LOWER_LOWERING_H

#include "lower/tree.h"

/*
 * Lowers a whole expression, or finds that it has been.  A lowering is set up
 * as (DjLowering) {query, interpreter}.
 */
extern const DjTree *dj_lower(DjLowering *lowering, const void *expr);

/* A tree for each expression. */
extern List *dj_lower_each(DjLowering *lowering, List *exprs);

/* The rest is for parts of an expression. */

/* expr.c */
extern const DjTree *dj_lower_part(DjLowering *lowering, const void *node);
extern List *dj_lower_parts(DjLowering *lowering, List *nodes);
extern const DjTree *dj_null(DjLowering *lowering, DjType type);

static inline DjSource
dj_source_of(const Var *var)
{
	return var->varno == INNER_VAR	 ? DJ_SOURCE_INNER
		   : var->varno == OUTER_VAR ? DJ_SOURCE_OUTER
									 : DJ_SOURCE_SCAN;
}

/* calls.c; "expr" is the node that the function sees as its call. */
extern const DjTree *dj_function(DjLowering *lowering, Oid oid, Oid collation,
								 List *operands, DjType result,
								 const void *expr);
extern bool dj_is_quiet_type(Oid type);
extern FmgrInfo *dj_interpreters_call(ExprState *interpreter,
									  const DjTree *call);

/* constants.c */
extern const DjTree *dj_lower_param(DjLowering *lowering, const Param *param);
extern const DjTree *dj_lower_clock(DjLowering *lowering,
									const SQLValueFunction *clock);
extern const DjTree *dj_once(DjLowering *lowering, DjTree call);
extern bool dj_compute_constant(const void *recipe, bool ahead,
								NullableDatum *result);

/* subqueries.c */
extern const DjTree *dj_lower_subquery(DjLowering *lowering,
									   const SubPlan *node);

/* arrays.c */
extern const DjTree *dj_lower_array_test(DjLowering *lowering,
										 const ScalarArrayOpExpr *test);

#endif /* DJ_LOWER_LOWERING_H */
