/*
 * explain.c
 *		An option of our own for EXPLAIN, which servers allow from 18.
 */
#include "postgres.h"

#include "commands/defrem.h"

#include "server/explain.h"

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

#else

void
dj_add_explain_option(DjNodeExplainer explain)
{
}

#endif
