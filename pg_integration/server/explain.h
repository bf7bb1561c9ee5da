/*
 * explain.h
 *		An option of our own for EXPLAIN, which servers allow from 18.
 */
#ifndef DJ_SERVER_EXPLAIN_H
#define DJ_SERVER_EXPLAIN_H

#include "commands/explain.h"

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

typedef void (*DjNodeExplainer)(PlanState *node, ExplainState *es);

/* Has EXPLAIN (ANALYZE, DEFORMJIT) call "explain" for each node, if it can. */
extern void dj_add_explain_option(DjNodeExplainer explain);

#endif /* DJ_SERVER_EXPLAIN_H */
