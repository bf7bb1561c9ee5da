/*
 * node.c
 *		A kernel for one plan node's current row, or for its table's pages.
 */
#include "postgres.h"

#include "lower/borrow.h"
#include "lower/node.h"

int
dj_flags_of(List *trees)
{
	int flags = 0;
	ListCell *cell;

	foreach (cell, trees)
		flags |= ((const DjTree *) lfirst(cell))->flags;
	return flags;
}

const char *
dj_why_not_ahead(const DjTree *tree)
{
	const DjTree *call = dj_find_call(tree, 0);

	return call ? psprintf("%s, which cannot run ahead of its row",
						   dj_describe_call(call))
				: dj_why_refused(tree);
}

List *
dj_leading_clauses(DjSite *site, List *clauses, const char **refusal)
{
	int count = 0;
	const char *why = NULL;

	while (count < list_length(clauses) &&
		   (why = dj_why_not_ahead(list_nth(clauses, count))) == NULL)
		count++;
	*refusal = count == 0 ? why : NULL;
	if (count > 0 && why != NULL)
		site->reason =
			psprintf("covers the first %d of %d clauses; the next has %s",
					 count, list_length(clauses), why);
	return list_truncate(clauses, count);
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
dj_reads_tuple(const DjSite *site, ExprContext *econtext, DjSource source,
			   int columns)
{
	const Plan *plan = site->node->plan;
	const TupleTableSlot *slot;
	DjSlotBinding binding = {.columns = columns};

	if (columns == 0 || source == DJ_SOURCE_AGGREGATES ||
		!dj_may_deform(site->query) || may_be_null_row(plan, source) ||
		is_read_many_times(plan, source))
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
	int columns;
	bool is_input;
	DjInputForm form;
	TupleDesc desc;
} Source;

static void
add_sections(const DjNodeKernel *kernel, DjProgramKey *key, Source *sources)
{
	for (int i = 0; i < DJ_MAX_SECTIONS; i++)
	{
		const DjSection *section = &kernel->sections[i];
		ListCell *cell;

		if (section->words == NULL)
			continue;
		appendStringInfo(&key->bytes, "(%s", section->words);
		foreach (cell, section->forms)
			appendStringInfo(&key->bytes, " %s", (const char *) lfirst(cell));
		appendStringInfoChar(&key->bytes, ')');
		dj_key_add_trees(key, section->trees);
		foreach (cell, section->trees)
			for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
				sources[source].columns =
					Max(sources[source].columns,
						((const DjTree *) lfirst(cell))->columns[source]);
	}
}

static void
add_source(const DjNodeKernel *kernel, DjProgramKey *key, DjSource source,
		   Source *use)
{
	ExprContext *econtext = kernel->origin.econtext;
	DjSlotBinding slot;

	use->is_input = kernel->page ? source == DJ_SOURCE_SCAN : use->columns > 0;
	if (!use->is_input)
		return;
	use->desc = kernel->page;
	use->form =
		kernel->page ? DJ_INPUT_PAGE
		: !kernel->prefers_values &&
				dj_reads_tuple(kernel->site, econtext, source, use->columns)
			? DJ_INPUT_TUPLE
			: DJ_INPUT_VALUES;
	if (kernel->page == NULL && source != DJ_SOURCE_AGGREGATES)
	{
		dj_bind_slot(&slot, source, econtext);
		use->desc = slot.desc;
	}
	dj_key_add_int(key, use->form);
	if (use->desc != NULL)
		dj_key_add_layout(key, use->desc, use->columns);
}

static const DjProgram *
print_kernel(const DjNodeKernel *kernel, DjProgramKey *key,
			 const Source *sources)
{
	static const char *const names[] = {"scan", "outer", "inner", "agg"};
	DjPrinter printer;
	DjScope scope = {0};

	dj_printer_init(&printer, kernel->calls_when_rare);
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
	{
		if (sources[source].is_input)
			scope.inputs[source] =
				dj_add_input(&printer, names[source], sources[source].form,
							 sources[source].desc);
		else if (sources[source].columns > 0)
			dj_refuse(&printer, "a column that is not on the page");
	}
	for (int i = 0; i < DJ_MAX_SECTIONS; i++)
	{
		const DjSection *section = &kernel->sections[i];
		ListCell *cell;

		if (section->words == NULL)
			continue;
		dj_open_section(&printer, section->words);
		foreach (cell, section->trees)
		{
			if (section->forms != NIL)
				dj_open(&printer,
						list_nth(section->forms, foreach_current_index(cell)));
			dj_print(&printer, &scope, lfirst(cell));
			if (section->forms != NIL)
				dj_close(&printer);
		}
		dj_close(&printer);
	}
	return dj_printer_finish(&printer, kernel->kernel, kernel->site->query,
							 key);
}

const char *
dj_describe_node(const DjNodeKernel *kernel, StringInfo description,
				 DjFrame **frame)
{
	DjQuery *query = kernel->site->query;
	Source sources[DJ_NUM_SOURCES] = {0};
	const DjProgram *program;
	DjProgramKey key;

	dj_key_init(&key, kernel->kernel);
	dj_key_add_int(&key, kernel->calls_when_rare);
	add_sections(kernel, &key, sources);
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
		add_source(kernel, &key, source, &sources[source]);
	if ((program = dj_find_program(query, &key)) == NULL)
		program = print_kernel(kernel, &key, sources);
	if (program->refusal != NULL)
		return program->refusal;

	appendBinaryStringInfo(description, program->description, program->length);
	*frame = dj_instantiate(query, program, &kernel->origin, &kernel->address);
	if (kernel->page != NULL)
		(*frame)->base.inputs[0].defaults = dj_column_defaults(kernel->page);
	for (DjSource source = 0; kernel->page == NULL && source < DJ_NUM_SOURCES;
		 source++)
		if (sources[source].is_input)
			dj_frame_bind_input(*frame, kernel->site, source,
								sources[source].columns,
								sources[source].form == DJ_INPUT_TUPLE,
								kernel->origin.econtext);
	return NULL;
}
