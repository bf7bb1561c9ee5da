/*
 * query.h
 *		What the provider keeps for one run of the executor.
 */
#ifndef DJ_QUERY_H
#define DJ_QUERY_H

#include "jit/jit.h"
#include "nodes/execnodes.h"

#include "session/settings.h"

/* In JitContext.flags, tells our contexts from llvmjit's. */
#define DJ_CONTEXT_FLAG (1 << 30)

typedef struct DjQuery
{
	JitContext base; /* es_jit points here */
	EState *estate;
	DjEngine engine;
	bool eager;
	uint64 catalog_version; /* when the executor started */

	struct DjNode **nodes; /* by plan_node_id */
	int num_nodes;
	List *pruning_appends;
	void (*before_first_row)(PlanState *state); /* see dj_await_first_row */
	struct DjSiteList *sites;
	struct DjMemory *plan_memory; /* see kernel/plan.h */
	struct DjMemory *run_memory;

	char *spare; /* for dj_query_keep */
	Size spare_size;
	Size kept;

	ResourceOwner owner; /* current when the executor started */
	JitContext *llvmjit_context;
} DjQuery;

static inline bool
dj_is_our_context(const JitContext *context)
{
	return context != NULL && (context->flags & DJ_CONTEXT_FLAG) != 0;
}

static inline bool
dj_may_deform(const DjQuery *query)
{
	return (query->base.flags & PGJIT_DEFORM) != 0;
}

/* Set once the server has taken our callbacks. */
extern bool dj_provider_initialized;

/* Grows when a function, an operator or its family may have changed. */
extern uint64 dj_catalog_version;

extern void dj_watch_catalog(void);
extern bool dj_is_the_provider(void);
extern DjQuery *dj_query_create(EState *estate);
extern void *dj_query_alloc(const DjQuery *query, Size size);
extern void *dj_query_keep(DjQuery *query, Size size);

#endif /* DJ_QUERY_H */
