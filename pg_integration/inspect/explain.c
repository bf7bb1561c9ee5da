/*
 * explain.c
 *		EXPLAIN (ANALYZE, DEFORMJIT), where the server lets options be added.
 */
#include "postgres.h"

#include "inspect/explain.h"
#include "server/compat.h"

#ifdef DJ_HAVE_EXPLAIN_OPTIONS

#include "commands/defrem.h"
#include "commands/explain.h"
#include "commands/explain_format.h"
#include "commands/explain_state.h"

#include "inspect/report.h"

static int extension_id;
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
explain_as_text(ExplainState *es, const DjSite *site)
{
	const char *reason = dj_site_reason(site);

	ExplainIndentText(es);
	appendStringInfo(es->str, "Deformjit %s", dj_kind_names[site->kind]);
	if (site->input != NULL)
		appendStringInfo(es->str, " with %s", dj_node_name(site->input));
	appendStringInfoChar(es->str, ':');
	if (site->rows > 0)
		appendStringInfo(es->str, " rows=" UINT64_FORMAT, site->rows);
	if (site->pages > 0)
		appendStringInfo(
			es->str, " pages=" UINT64_FORMAT " rows_per_batch=%.1f",
			site->pages, (double) site->rows / (double) site->pages);
	if (site->rows > 0)
		appendStringInfo(es->str, " handed_back=" UINT64_FORMAT,
						 site->handed_back);
	else
		appendStringInfoString(es->str, " no kernel");
	if (reason != NULL)
		appendStringInfo(es->str, " (%s)", reason);
	appendStringInfoChar(es->str, '\n');
}

static void
explain_as_properties(ExplainState *es, const DjSite *site)
{
	const char *reason = dj_site_reason(site);

	ExplainOpenGroup("Kernel", NULL, true, es);
	ExplainPropertyText("Kind", dj_kind_names[site->kind], es);
	if (site->input != NULL)
		ExplainPropertyText("With", dj_node_name(site->input), es);
	ExplainPropertyUInteger("Rows", NULL, site->rows, es);
	ExplainPropertyUInteger("Pages", NULL, site->pages, es);
	if (site->pages > 0)
		ExplainPropertyFloat("Rows per Batch", NULL,
							 (double) site->rows / (double) site->pages, 1,
							 es);
	ExplainPropertyUInteger("Handed Back", NULL, site->handed_back, es);
	if (reason != NULL)
		ExplainPropertyText("Reason", reason, es);
	ExplainCloseGroup("Kernel", NULL, true, es);
}

static void
explain_node(PlanState *node, List *ancestors, const char *relationship,
			 const char *plan_name, ExplainState *es)
{
	ListCell *cell;

	if (next_node_hook != NULL)
		next_node_hook(node, ancestors, relationship, plan_name, es);
	if (GetExplainExtensionState(es, extension_id) == NULL)
		return;

	ExplainOpenGroup("Deformjit", "Deformjit", false, es);
	foreach (cell, dj_reportable_sites(node->state, node))
	{
		if (es->format == EXPLAIN_FORMAT_TEXT)
			explain_as_text(es, lfirst(cell));
		else
			explain_as_properties(es, lfirst(cell));
	}
	ExplainCloseGroup("Deformjit", "Deformjit", false, es);
}

void
dj_register_explain_option(void)
{
	extension_id = GetExplainExtensionId("deformjit");
	RegisterExtensionExplainOption("deformjit", set_option);
	next_validate_hook = explain_validate_options_hook;
	explain_validate_options_hook = validate_options;
	next_node_hook = explain_per_node_hook;
	explain_per_node_hook = explain_node;
}

#else

void
dj_register_explain_option(void)
{
}

#endif
