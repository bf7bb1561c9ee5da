/*
 * node.c
 *		A kernel for one plan node's current row.
 */
#include "postgres.h"

#include "lower/borrow.h"
#include "lower/node.h"

const char *
dj_why_not_ahead(const DjTree *tree)
{
	const DjTree *call = dj_find_call(tree, 0);

	return call ? psprintf("%s, which cannot run ahead of its row",
						   dj_describe_call(call))
				: dj_why_refused(tree);
}

/* Whether the slot may be an outer join's virtual row of NULLs. */
static bool
may_be_null_row(const Plan *plan, DjSource source)
{
	JoinType type;

	if (!IsA(plan, NestLoop) && !IsA(plan, HashJoin) && !IsA(plan, MergeJoin))
		return false;
	type = ((const Join *) plan)->jointype;
	if (type == JOIN_LEFT || type == JOIN_ANTI)
		return source == DJ_SOURCE_INNER;
	return IS_OUTER_JOIN(type) &&
		   (source == DJ_SOURCE_OUTER || type == JOIN_FULL);
}

/* Whether one row there meets many partners, or gives many results. */
static bool
is_read_many_times(const Plan *plan, DjSource source)
{
	if (source != DJ_SOURCE_OUTER)
		return false;
	if (IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		return !((const Join *) plan)->inner_unique;
	return IsA(plan, NestLoop) || IsA(plan, ProjectSet);
}

/* Reading the tuple skips columns, but a slot's arrays can be better. */
bool
dj_reads_tuple(const DjNodeKernel *kernel, DjSource source, int columns)
{
	const DjSite *site = kernel->site;
	ExprContext *econtext = kernel->origin.econtext;
	const Plan *plan = site->node->plan;
	const TupleTableSlot *slot;
	DjSlotBinding binding = {.columns = columns};

	if (columns == 0 || source == DJ_SOURCE_AGGREGATES ||
		kernel->prefers_values || !dj_may_deform(site->query) ||
		may_be_null_row(plan, source) || is_read_many_times(plan, source))
		return false;

	/* Grouping sets make columns NULL in the arrays alone. */
	if (IsA(plan, Agg) && (((const Agg *) plan)->groupingSets != NIL ||
						   ((const Agg *) plan)->chain != NIL))
		return false;

	/* A scan's own slot is only deformed while its qual has no kernel yet. */
	dj_bind_slot(&binding, source, econtext);
	slot = dj_bound_slot(&binding, econtext);
	if (source != DJ_SOURCE_SCAN && slot->tts_nvalid >= columns)
		return false;
	return dj_bound_tuple(&binding, slot) != NULL;
}

typedef struct Source
{
	int columns; /* 0 if it is no input */
	DjInputForm form;
	TupleDesc desc;
} Source;

static Source
add_source(const DjNodeKernel *kernel, DjProgramKey *key, DjSource source)
{
	Source use = {0};
	DjSlotBinding slot;
	ListCell *cell;

	foreach (cell, kernel->trees)
		use.columns =
			Max(use.columns, ((const DjTree *) lfirst(cell))->columns[source]);
	if (use.columns == 0)
		return use;
	use.form = dj_reads_tuple(kernel, source, use.columns) ? DJ_INPUT_TUPLE
														   : DJ_INPUT_VALUES;
	dj_key_add_int(key, use.form);
	if (source != DJ_SOURCE_AGGREGATES)
	{
		dj_bind_slot(&slot, source, kernel->origin.econtext);
		use.desc = slot.desc;
	}
	if (use.desc != NULL)
		dj_key_add_layout(key, use.desc, use.columns);
	return use;
}

static const DjProgram *
print_kernel(const DjNodeKernel *kernel, DjProgramKey *key,
			 const Source *sources)
{
	static const char *const names[] = {"scan", "outer", "inner", "agg"};
	bool is_qual = kernel->site->kind == DJ_KIND_QUAL;
	DjPrinter printer;
	DjScope scope = {0};

	dj_printer_init(&printer, true);
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
		if (sources[source].columns > 0)
			scope.inputs[source] =
				dj_add_input(&printer, names[source], sources[source].form,
							 sources[source].desc);
	dj_open_section(&printer, is_qual ? "where" : "output");
	dj_print_each(&printer, &scope, kernel->trees);
	dj_close(&printer);
	return dj_printer_finish(&printer, is_qual ? "qual" : "project",
							 kernel->site->query, key);
}

const char *
dj_describe_node(const DjNodeKernel *kernel, StringInfo description,
				 DjFrame **frame)
{
	DjQuery *query = kernel->site->query;
	Source sources[DJ_NUM_SOURCES];
	const DjProgram *program;
	DjProgramKey key;

	dj_key_init(&key, "node");
	dj_key_add_int(&key, kernel->site->kind);
	dj_key_add_trees(&key, kernel->trees);
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
		sources[source] = add_source(kernel, &key, source);
	if ((program = dj_find_program(query, &key)) == NULL)
		program = print_kernel(kernel, &key, sources);
	if (program->refusal != NULL)
		return program->refusal;

	appendBinaryStringInfo(description, program->description, program->length);
	*frame = dj_instantiate(query, program, &kernel->origin, NULL);
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
		if (sources[source].columns > 0)
			dj_frame_bind_input(*frame, kernel->site, source,
								sources[source].columns,
								sources[source].form == DJ_INPUT_TUPLE,
								kernel->origin.econtext);
	return NULL;
}
