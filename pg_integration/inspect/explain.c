/*
 * explain.c
 *		What we add to EXPLAIN ANALYZE, with its option DEFORMJIT and without.
 */
#include "postgres.h"

#include "inspect/explain.h"
#include "inspect/report.h"
#include "pipeline/place.h"
#include "server/explain.h"

static void
explain_as_text(ExplainState *es, const DjSite *site)
{
	const char *reason = dj_site_reason(site);

	appendStringInfoSpaces(es->str, 2 * es->indent);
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
explain_node(PlanState *node, ExplainState *es)
{
	ListCell *cell;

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

/* A Sort is shown with rows that it has never had, so that must be said. */
static void
remark(EState *estate, PlanState *node, ExplainState *es)
{
	const DjQuery *query = (const DjQuery *) estate->es_jit;
	uint64 rows = 0;

	if (!dj_is_our_context(estate->es_jit))
		return;
	if (node != NULL && dj_find_node(query, node) != NULL)
		rows = dj_node_of(node)->rows_hashed;
	for (int i = 0; node == NULL && i < query->num_nodes; i++)
		rows += query->nodes[i] ? query->nodes[i]->rows_hashed : 0;
	if (rows > 0)
		ExplainPropertyUInteger("Rows Hashed Instead of Sorted", NULL, rows,
								es);
}

void
dj_register_explain_option(void)
{
	dj_add_explain_remarks(remark);
	dj_add_explain_option(explain_node);
}
