/*
 * explain.c
 *		Adding to what EXPLAIN prints, as far as each version allows.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "tcop/tcopprot.h"

#include "server/explain.h"

static DjRemarker remarker;

#if PG_VERSION_NUM >= 180000

static int extension_id;
static DjNodeExplainer explainer;
static explain_per_node_hook_type next_node_hook;
static explain_validate_options_hook_type next_validate_hook;

/* Any pointer will do to say that the option is on. */
static void
set_option(ExplainState *es, DefElem *option, ParseState *pstate)
{
	SetExplainExtensionState(es, extension_id,
							 defGetBoolean(option) ? es : NULL);
}

static void
validate_options(ExplainState *es, List *options, ParseState *pstate)
{
	if (next_validate_hook != NULL)
		next_validate_hook(es, options, pstate);
	if (GetExplainExtensionState(es, extension_id) != NULL && !es->analyze)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("EXPLAIN option DEFORMJIT requires ANALYZE"));
}

static void
explain_node(PlanState *node, List *ancestors, const char *relationship,
			 const char *plan_name, ExplainState *es)
{
	if (next_node_hook != NULL)
		next_node_hook(node, ancestors, relationship, plan_name, es);
	if (es->analyze && es->costs)
		remarker(node->state, node, es);
	if (GetExplainExtensionState(es, extension_id) != NULL)
		explainer(node, es);
}

void
dj_add_explain_option(DjNodeExplainer explain)
{
	explainer = explain;
	extension_id = GetExplainExtensionId("deformjit");
	RegisterExtensionExplainOption("deformjit", set_option);
	next_validate_hook = explain_validate_options_hook;
	explain_validate_options_hook = validate_options;
	next_node_hook = explain_per_node_hook;
	explain_per_node_hook = explain_node;
}

void
dj_add_explain_remarks(DjRemarker remark)
{
	remarker = remark;
}

void
dj_before_executor_ends(EState *estate)
{
}

#else

static ExplainOneQuery_hook_type next_query_hook;

/* The innermost statement that is being explained. */
static struct Explained
{
	ExplainState *es;
	const char *text;
} explained;

#if PG_VERSION_NUM < 170000
static void
standard_ExplainOneQuery(Query *query, int options, IntoClause *into,
						 ExplainState *es, const char *text,
						 ParamListInfo parameters,
						 QueryEnvironment *environment)
{
	BufferUsage before = pgBufferUsage;
	BufferUsage buffers = {0};
	instr_time start;
	instr_time time;
	PlannedStmt *plan;

	INSTR_TIME_SET_CURRENT(start);
	plan = pg_plan_query(query, text, options, parameters);
	INSTR_TIME_SET_CURRENT(time);
	INSTR_TIME_SUBTRACT(time, start);
	BufferUsageAccumDiff(&buffers, &pgBufferUsage, &before);
	ExplainOnePlan(plan, into, es, text, parameters, environment, &time,
				   es->buffers ? &buffers : NULL);
}
#endif

static void
explain_query(Query *query, int options, IntoClause *into, ExplainState *es,
			  const char *text, ParamListInfo parameters,
			  QueryEnvironment *environment)
{
	struct Explained outer = explained;

	explained = (struct Explained) {es, text};
	PG_TRY();
	{
		(next_query_hook ? next_query_hook : standard_ExplainOneQuery)(
			query, options, into, es, text, parameters, environment);
	}
	PG_FINALLY();
	{
		explained = outer;
	}
	PG_END_TRY();
}

void
dj_add_explain_option(DjNodeExplainer explain)
{
}

void
dj_add_explain_remarks(DjRemarker remark)
{
	remarker = remark;
	next_query_hook = ExplainOneQuery_hook;
	ExplainOneQuery_hook = explain_query;
}

/* The plan has been printed by now, and its group is still open. */
void
dj_before_executor_ends(EState *estate)
{
	if (unlikely(explained.es != NULL) &&
		explained.text == estate->es_sourceText && explained.es->analyze &&
		explained.es->costs)
		remarker(estate, NULL, explained.es);
}

#endif
