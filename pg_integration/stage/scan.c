/*
 * scan.c
 *		The stages that a node's qual and target list become.
 */
#include "postgres.h"

#include "lower/node.h"
#include "stage/scan.h"

static void
count_filtered(DjStage *stage, uint64 entered, uint64 left)
{
	stage->node->instrument->nfiltered1 += (double) (entered - left);
}

static void
count_rechecked(DjStage *stage, uint64 entered, uint64 left)
{
	stage->node->instrument->nfiltered2 += (double) (entered - left);
}

/* A node's qual, or its recheck of an index's condition. */
typedef struct Filter
{
	PlanState *node;
	List *clauses;
	ExprState *interpreter;
	const DjStageMethods *methods;
} Filter;

static void
describe_clauses(DjPipeline *pipeline, DjScript *script, const Filter *filter,
				 List *clauses, int from, int to)
{
	if (from == to)
		return;
	dj_pipeline_add_stage(pipeline, filter->methods, filter->node, NULL,
						  script->is_ahead ? DJ_STAGE_SELECTS
										   : DJ_STAGE_COUNTS);
	dj_script_open(script, script->is_ahead ? "select" : "filter");
	for (int i = from; i < to; i++)
		dj_script_tree(script, list_nth(clauses, i));
	dj_script_close(script);
}

/* Without a sink, the source decides the later clauses itself. */
static void
describe_filter(DjPipeline *pipeline, DjScript *script, const Filter *filter)
{
	int count = list_length(filter->clauses);
	const char *why_not = NULL;
	List *clauses = NIL;
	int ahead = 0;
	ListCell *cell;

	if (count > 0)
		dj_script_enter(script, filter->interpreter,
						filter->node->ps_ExprContext);
	foreach (cell, filter->clauses)
	{
		const DjTree *clause = dj_script_lower(script, lfirst(cell));

		clauses = dj_append(clauses, clause);
		if (why_not == NULL)
			why_not =
				!script->is_ahead || (clause->flags & script->never_ahead)
					? "its turn to wait for"
					: dj_why_not_ahead(clause);
		ahead += why_not == NULL;
	}
	describe_clauses(pipeline, script, filter, clauses, 0, ahead);
	pipeline->is_whole = ahead == count;
	if (pipeline->is_whole)
		return;

	script->is_ahead = false;
	if (pipeline->sink != NULL)
		describe_clauses(pipeline, script, filter, clauses, ahead, count);
	else if (ahead == 0 || pipeline->hint != NULL)
		dj_script_refuse(script, why_not);
	else
		pipeline->site.reason =
			psprintf("covers the first %d of %d clauses; the next has %s",
					 ahead, count, why_not);
}

static bool
is_column(const TargetEntry *target)
{
	return IsA(target->expr, Var) &&
		   ((const Var *) target->expr)->varattno > 0;
}

/* Columns that are only passed on are read where they are first needed. */
void
dj_describe_projection(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	static const DjStageMethods methods = {0};
	List *targets = node->plan->targetlist;
	DjColumn *columns = palloc(list_length(targets) * sizeof(DjColumn));
	DjColumn computed = {0, 0};
	ListCell *cell;

	foreach (cell, targets)
	{
		const TargetEntry *target = lfirst(cell);

		if (is_column(target))
		{
			const Var *var = (const Var *) target->expr;

			columns[foreach_current_index(cell)] =
				var->varno == INNER_VAR
					? (DjColumn) {script->partner, var->varattno}
					: dj_script_find_column(script, var->varattno);
			continue;
		}
		if (computed.number++ == 0)
		{
			script->is_ahead = false;
			dj_pipeline_add_stage(pipeline, &methods, node, NULL,
								  DJ_STAGE_PASSES);
			dj_script_enter(script, &node->ps_ProjInfo->pi_state,
							node->ps_ExprContext);
			dj_script_open(script, "project");
			computed.input = dj_script_results(script);
		}
		dj_script_expr(script, target->expr);
		columns[foreach_current_index(cell)] = computed;
	}
	if (computed.number > 0)
		dj_script_close(script);
	dj_script_set_row(script, ExecGetResultType(node), columns);
}

void
dj_describe_scan(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	static const DjStageMethods methods = {NULL, count_filtered};

	describe_filter(pipeline, script,
					&(Filter) {node, node->plan->qual, node->qual, &methods});
	if (pipeline->sink == NULL && pipeline->hint == NULL)
		return;
	if (node->ps_ProjInfo != NULL)
		dj_describe_projection(pipeline, script, node);
	dj_pipeline_add_output(pipeline, node);
}

void
dj_describe_rechecked_scan(DjPipeline *pipeline, DjScript *script,
						   PlanState *node, List *clauses,
						   ExprState *interpreter)
{
	static const DjStageMethods methods = {NULL, count_rechecked};

	describe_filter(pipeline, script,
					&(Filter) {node, clauses, interpreter, &methods});
	if (pipeline->is_whole || pipeline->sink != NULL)
		dj_describe_scan(pipeline, script, node);
}

void
dj_describe_append(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	dj_pipeline_add_output(pipeline, node);
}
