/*
 * profile.c
 *		deformjit_profile: where a statement's time goes, and why.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/partition.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "inspect/expressions.h"
#include "inspect/report.h"
#include "inspect/rows.h"
#include "inspect/statement.h"
#include "session/reasons.h"

PG_FUNCTION_INFO_V1(deformjit_profile);

/* A row of the result: one node, or the like nodes of several partitions. */
typedef struct Line
{
	const DjNodeProfile *first;
	struct Line *parent;
	List *children;
	Oid partitioned; /* the table whose partition it scans, if any */
	char *likeness;	 /* equal for nodes that may be folded */

	int copies;
	int workers;
	double rows;
	double seconds;
	uint64 kernel_rows;
	uint64 handed_back;

	bool has_kind[DJ_NUM_KINDS];
	List *obstacles; /* DjSiteReports with different reasons, none routine */
} Line;

static Oid
partitioned_table_of(const PlanState *state)
{
	Relation table = dj_scanned_table(state);

	return table != NULL && table->rd_rel->relispartition
			   ? llast_oid(get_partition_ancestors(RelationGetRelid(table)))
			   : InvalidOid;
}

/*
 * Describes the nodes from here down, so that partitions which are read alike
 * come out equal.  Returns whether any of them reads a partition.
 */
static bool
describe_likeness(StringInfo text, const DjNodeProfile *node)
{
	Relation table = dj_scanned_table(node->state);
	Oid partitioned = partitioned_table_of(node->state);
	bool reads_partition = OidIsValid(partitioned);
	ListCell *cell;

	appendStringInfo(text, "(%d %u", (int) nodeTag(node->state),
					 table == NULL || reads_partition
						 ? partitioned
						 : RelationGetRelid(table));
	foreach (cell, dj_called_functions(node->state->plan))
		appendStringInfo(text, " %s", strVal(lfirst(cell)));
	appendStringInfo(text, " %d", list_length(node->state->plan->qual));
	foreach (cell, node->children)
		reads_partition |= describe_likeness(text, lfirst(cell));
	appendStringInfoChar(text, ')');
	return reads_partition;
}

/* Returns NULL if the node is not to be folded with its siblings. */
static char *
likeness_of(const DjNodeProfile *node)
{
	StringInfoData text;

	if (node->parent == NULL || (!IsA(node->parent->state, AppendState) &&
								 !IsA(node->parent->state, MergeAppendState)))
		return NULL;
	initStringInfo(&text);
	return describe_likeness(&text, node) ? text.data : NULL;
}

static void
add_obstacle(Line *line, DjSiteReport *report)
{
	ListCell *cell;

	foreach (cell, line->obstacles)
	{
		const DjSiteReport *known = lfirst(cell);

		if (strcmp(known->reason, report->reason) != 0)
			continue;

		/* A deformer has no expression to show. */
		if (known->kind == DJ_KIND_DEFORM)
			lfirst(cell) = report;
		return;
	}
	line->obstacles = lappend(line->obstacles, report);
}

static void
add_to_line(Line *line, const DjNodeProfile *node)
{
	ListCell *cell;

	line->copies++;
	line->workers = Max(line->workers, node->workers);
	line->rows += node->rows;
	line->seconds += node->seconds;

	/* An empty partition says nothing about the others. */
	if (line->first == NULL ||
		(line->first->owner == NULL && line->first->reports == NIL &&
		 (node->owner != NULL || node->reports != NIL)))
		line->first = node;
	foreach (cell, node->reports)
	{
		DjSiteReport *report = lfirst(cell);

		line->kernel_rows += report->rows;
		line->handed_back += report->handed_back;
		line->has_kind[report->kind] |= report->rows > 0;
		if (report->reason[0] != '\0' &&
			!dj_classify_reason(report->reason)->is_routine)
			add_obstacle(line, report);
	}
}

/* "line" is the node's, if one of its ancestors has been folded. */
static void
fold(List **lines, Line *parent, Line *line, const DjNodeProfile *node)
{
	char *likeness = likeness_of(node);
	ListCell *cell;

	if (likeness != NULL)
	{
		line = NULL;
		foreach (cell, parent->children)
		{
			Line *sibling = lfirst(cell);

			if (sibling->likeness && strcmp(sibling->likeness, likeness) == 0)
				line = sibling;
		}
	}
	if (line == NULL)
	{
		line = palloc(sizeof(Line));
		*line = (Line) {.parent = parent,
						.partitioned = partitioned_table_of(node->state),
						.likeness = likeness};
		*lines = lappend(*lines, line);
		if (parent != NULL)
			parent->children = lappend(parent->children, line);
	}
	add_to_line(line, node);
	foreach (cell, node->children)
	{
		int index = foreach_current_index(cell);

		fold(lines, line,
			 line->copies > 1 && index < list_length(line->children)
				 ? list_nth(line->children, index)
				 : NULL,
			 lfirst(cell));
	}
}

static int
id_of(const DjNodeProfile *node)
{
	return node->state->plan->plan_node_id;
}

static int
by_time(const ListCell *left, const ListCell *right)
{
	const Line *a = lfirst(left);
	const Line *b = lfirst(right);

	if (a->seconds != b->seconds)
		return a->seconds > b->seconds ? -1 : 1;
	return id_of(a->first) - id_of(b->first);
}

/* Adds to a list in text, which starts as NULL, unless the item is in it. */
static void
add_item(char **list, const char *separator, const char *item)
{
	if (item == NULL)
		return;
	if (*list == NULL)
		*list = pstrdup(item);
	else if (separator[0] == ',' || strstr(*list, item) == NULL)
		*list = psprintf("%s%s%s", *list, separator, item);
}

static const char *
name_of(const Line *line)
{
	if (line->copies == 1 || !OidIsValid(line->partitioned))
		return dj_node_name(line->first->state);
	return psprintf("%s on partitions of %s", dj_node_type(line->first->state),
					quote_identifier(get_rel_name(line->partitioned)));
}

static const char *
how_compiled(const Line *line)
{
	if (line->kernel_rows == 0 && line->first->owner == NULL)
		return "no";
	return line->obstacles != NIL ? "partly" : "yes";
}

static char *
kernels_of(const Line *line)
{
	const DjNodeProfile *owner = line->first->owner;
	char *kernels = NULL;

	if (owner != NULL)
		kernels = psprintf("inside node %d", id_of(owner));
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
		if (line->has_kind[kind])
			add_item(&kernels, ", ", dj_kind_names[kind]);
	return kernels;
}

typedef struct Advice
{
	char *calls;
	char *reason;
	char *expression;
	char *remedy;
} Advice;

/* A node's time is also that of the calls of the nodes inside its kernel. */
static List *
calls_within(const DjNodeProfile *node, const DjNodeProfile *owner)
{
	List *names = node == owner || node->owner == owner
					  ? dj_called_functions(node->state->plan)
					  : NIL;
	ListCell *cell;

	foreach (cell, node->children)
		names = list_concat_unique(names, calls_within(lfirst(cell), owner));
	return names;
}

static Advice
advise(const Line *line, List *context)
{
	Advice advice = {0};
	ListCell *cell;

	foreach (cell, calls_within(line->first, line->first))
		add_item(&advice.calls, ", ", strVal(lfirst(cell)));
	foreach (cell, line->obstacles)
	{
		const DjSiteReport *report = lfirst(cell);
		const DjReason *meaning = dj_classify_reason(report->reason);

		add_item(&advice.reason, "; ",
				 meaning->summary && !meaning->has_name ? meaning->summary
														: report->reason);
		add_item(&advice.expression, "; ",
				 dj_blamed_expression(context, line->first, report));
		add_item(&advice.remedy, " ", meaning->remedy);
	}
	return advice;
}

static void
put_line(FunctionCallInfo fcinfo, const Line *line, List *context,
		 double all_seconds)
{
	Advice advice = advise(line, context);
	const NullableDatum row[] = {
		dj_value(Int32GetDatum(id_of(line->first))),
		dj_value_if(
			line->parent != NULL,
			Int32GetDatum(line->parent ? id_of(line->parent->first) : 0)),
		dj_text_or_null(name_of(line)),
		dj_value(Int32GetDatum(line->copies)),
		dj_value(Int32GetDatum(line->workers)),
		dj_count((uint64) line->rows),
		dj_value(Float8GetDatum(rint(line->seconds * 1e6) / 1e3)),
		dj_value(Float8GetDatum(
			rint(1e3 * line->seconds / Max(all_seconds, 1e-9)) / 10)),
		dj_text_or_null(how_compiled(line)),
		dj_text_or_null(kernels_of(line)),
		dj_count(line->kernel_rows),
		dj_count(line->handed_back),
		dj_text_or_null(advice.calls),
		dj_text_or_null(advice.reason),
		dj_text_or_null(advice.expression),
		dj_text_or_null(advice.remedy)};

	dj_put_row(fcinfo, row, lengthof(row));
}

static void
put_profile(const DjInspection *inspection, QueryDesc *desc,
			List *from_workers)
{
	List *nodes = dj_profile_nodes(
		desc, list_concat(dj_site_reports(desc->estate), from_workers));
	List *context = dj_deparse_context(desc->plannedstmt);
	List *lines = NIL;
	double all_seconds = 0;
	ListCell *cell;

	fold(&lines, NULL, NULL, linitial(nodes));
	list_sort(lines, by_time);
	foreach (cell, lines)
		all_seconds += ((Line *) lfirst(cell))->seconds;
	foreach (cell, lines)
		put_line(inspection->fcinfo, lfirst(cell), context, all_seconds);
}

Datum
deformjit_profile(PG_FUNCTION_ARGS)
{
	DjInspection inspection = {.function = "deformjit_profile",
							   .fcinfo = fcinfo,
							   .source = text_to_cstring(PG_GETARG_TEXT_PP(0)),
							   .parameters = PG_GETARG_ARRAYTYPE_P(1),
							   .profiles = true,
							   .report = put_profile};

	InitMaterializedSRF(fcinfo, 0);
	dj_inspect_statement(&inspection);
	return (Datum) 0;
}
