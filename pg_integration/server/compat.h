/*
 * compat.h
 *		The small differences between server versions.
 */
#ifndef DJ_COMPAT_H
#define DJ_COMPAT_H

#include "executor/execExpr.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/guc.h"
#include "utils/pg_locale.h"

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "deformjit supports PostgreSQL 15 to 18"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define DJ_PRIVILEGES_PARAMETERS                                              \
	List *range_table, List *privileges, bool report
#define DJ_PRIVILEGES_ARGUMENTS range_table, privileges, report
#define DJ_WALKER(function) (function)
#define dj_pending_count(relation, name) ((relation)->pgstat_info->counts.name)
#else
#define DJ_PRIVILEGES_PARAMETERS List *range_table, bool report
#define DJ_PRIVILEGES_ARGUMENTS range_table, report
#define DJ_WALKER(function) ((bool (*)())(function))
#define dj_pending_count(relation, name)                                      \
	((relation)->pgstat_info->t_counts.t_##name)
#endif

#if PG_VERSION_NUM >= 170000
#define dj_prepare_to_release(context) ((void) 0)
#else
#include "utils/resowner_private.h"

/*
 * Our contexts live and die with the query's memory, and need no owner.  But
 * after our callback the server makes an owner forget the context, so have one
 * remember it just then.
 */
static inline void
dj_prepare_to_release(JitContext *context)
{
	static ResourceOwner owner;

	if (owner == NULL)
		owner = ResourceOwnerCreate(NULL, "deformjit");
	ResourceOwnerEnlargeJIT(owner);
	ResourceOwnerRememberJIT(owner, PointerGetDatum(context));
	context->resowner = owner;
}
#endif

#if PG_VERSION_NUM >= 180000

#define DJ_RUN_PARAMETERS                                                     \
	QueryDesc *desc, ScanDirection direction, uint64 count
#define DJ_RUN_ARGUMENTS desc, direction, count
#define dj_run_to_completion(desc) ExecutorRun(desc, ForwardScanDirection, 0)
#define dj_is_old_or_new(var)                                                 \
	((var)->varreturningtype != VAR_RETURNING_DEFAULT)
#define dj_collation_is_c(collation)                                          \
	(pg_newlocale_from_collation(collation)->collate_is_c)

/* A virtual column is stored as NULL, and NOT VALID promises nothing. */
static inline bool
dj_expects_not_null(TupleDesc desc, int column)
{
	return TupleDescCompactAttr(desc, column)->attnullability ==
			   ATTNULLABLE_VALID &&
		   TupleDescAttr(desc, column)->attgenerated !=
			   ATTRIBUTE_GENERATED_VIRTUAL;
}

/* The keys, if this is the expression that hashes one side of a hash join. */
static inline List *
dj_hashed_keys(ExprState *state)
{
	PlanState *node = state->parent;
	HashState *hash;

	if (IsA(node, HashJoinState))
	{
		if (((HashJoinState *) node)->hj_OuterHash == state)
			return ((HashJoin *) node->plan)->hashkeys;
		node = innerPlanState(node);
	}
	if (!IsA(node, HashState))
		return NIL;
	hash = (HashState *) node;
	return hash->hash_expr == state ? ((Hash *) node->plan)->hashkeys : NIL;
}

/* The call that a step makes to hash a key, or NULL for any other step. */
static inline FunctionCallInfo
dj_hash_step(ExprState *state, ExprEvalStep *step, bool *strict)
{
	ExprEvalOp op = ExecEvalStepOp(state, step);

	*strict = op == EEOP_HASHDATUM_FIRST_STRICT ||
			  op == EEOP_HASHDATUM_NEXT32_STRICT;
	if (*strict || op == EEOP_HASHDATUM_FIRST || op == EEOP_HASHDATUM_NEXT32)
		return step->d.hashdatum.fcinfo_data;
	return NULL;
}

#else

#define DJ_RUN_PARAMETERS                                                     \
	QueryDesc *desc, ScanDirection direction, uint64 count, bool once
#define DJ_RUN_ARGUMENTS desc, direction, count, once
#define dj_run_to_completion(desc)                                            \
	ExecutorRun(desc, ForwardScanDirection, 0, true)
#define dj_is_old_or_new(var) false
#define dj_collation_is_c(collation) lc_collate_is_c(collation)
#define dj_expects_not_null(desc, column)                                     \
	(TupleDescAttr(desc, column)->attnotnull)

/* Each key of a hash join is an ordinary expression. */
#define dj_hashed_keys(state) NIL
#define dj_hash_step(state, step, strict) (*(strict) = false, NULL)

#endif

#endif /* DJ_COMPAT_H */
