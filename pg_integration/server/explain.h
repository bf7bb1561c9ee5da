/*
 * explain.h
 *		Adding to what EXPLAIN prints, as far as each version allows.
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

/*
 * Has EXPLAIN ANALYZE call "remark" for each node, unless it is without costs,
 * and so without the section on JIT.  Before 18 there is no place under a
 * node: it is called for the whole plan, with no node, as the executor ends.
 */
typedef void (*DjRemarker)(EState *estate, PlanState *node, ExplainState *es);

extern void dj_add_explain_remarks(DjRemarker remark);
extern void dj_before_executor_ends(EState *estate);

#endif /* DJ_SERVER_EXPLAIN_H */
