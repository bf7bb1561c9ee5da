/*
 * print.c
 *		Writing a kernel's description from trees.
 *
 * Rare cases are rescued in the largest parts of a tree that make no call, so
 * that numerics stay unpacked and there are few cold blocks.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "deformjit/Qualifiers.h"

#include "lower/common.h"
#include "lower/print.h"
#include "server/compat.h"

/* A rescue computes its body again, so these stay outside it. */
#define NOT_REPEATABLE (DJ_TREE_CALLS | DJ_TREE_OPAQUE)

typedef struct Input
{
	const char *name;
	DjInputForm form;
	TupleDesc desc;
	int columns;
	DjType types[DJ_MAX_COLUMNS];
} Input;

/* Where in an expression the printer is. */
typedef struct Place
{
	DjPrinter *printer;
	const DjScope *scope;
	DjRescue *rescue; /* whose body this is, or NULL */
	int operands;	  /* of the rescue, not counting "it" */
	List **columns;	  /* that its body has named, in order */
	bool within_with;
	bool within_repeat; /* of a common part */
} Place;

static void print(Place place, const DjTree *tree);

void
dj_printer_init(DjPrinter *printer, bool calls_when_rare)
{
	*printer = (DjPrinter) {CurrentMemoryContext, calls_when_rare};
	MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "deformjit printer", ALLOCSET_DEFAULT_SIZES));
	initStringInfo(&printer->body);
}

/* The first reason is the one that is shown. */
void
dj_refuse(DjPrinter *printer, const char *reason)
{
	if (printer->refusal == NULL)
		printer->refusal = reason;
}

int
dj_add_input(DjPrinter *printer, const char *name, DjInputForm form,
			 TupleDesc desc)
{
	Input *input = palloc0(sizeof(Input));

	input->name = name;
	input->form = form;
	input->desc = desc;
	if (form < DJ_INPUT_PARTNER &&
		list_length(printer->inputs) == DJ_MAX_INPUTS)
		dj_refuse(printer, "too many inputs");
	printer->inputs = lappend(printer->inputs, input);
	return list_length(printer->inputs) - 1;
}

void
dj_word(DjPrinter *printer, const char *word)
{
	if (++printer->operations > DJ_MAX_OPERATIONS)
		dj_refuse(printer, psprintf("more than %d operators and operands",
									DJ_MAX_OPERATIONS));
	appendStringInfoChar(&printer->body, ' ');
	appendStringInfoString(&printer->body, word);
}

void
dj_open(DjPrinter *printer, const char *words)
{
	/* A type inside the list may be one more. */
	if (++printer->depth >= DJ_MAX_NESTING)
		dj_refuse(printer, psprintf("expressions nested more than %d deep",
									DJ_MAX_NESTING));
	printer->deepest = Max(printer->deepest, printer->depth);
	dj_word(printer, "(");
	appendStringInfoString(&printer->body, words);
}

void
dj_open_section(DjPrinter *printer, const char *words)
{
	printer->depth++;
	appendStringInfoString(&printer->body, "\n(");
	appendStringInfoString(&printer->body, words);
}

void
dj_close(DjPrinter *printer)
{
	printer->depth--;
	appendStringInfoChar(&printer->body, ')');
}

static void
print_numbered(DjPrinter *printer, const char *prefix, int number)
{
	dj_word(printer, prefix);
	appendStringInfo(&printer->body, "%d", number);
}

/*
 * Equal constants get an argument each, or the kernel's shape would depend on
 * their values.  Whatever is computed is computed once.
 */
static void
print_argument(DjPrinter *printer, DjRecipe recipe)
{
	ListCell *cell;

	if (recipe.tree != NULL && recipe.tree->op == DJ_OP_ONCE)
	{
		foreach (cell, printer->recipes)
		{
			if (((DjRecipe *) lfirst(cell))->tree != recipe.tree)
				continue;
			print_numbered(printer, "$", foreach_current_index(cell) + 1);
			return;
		}
	}
	printer->recipes =
		lappend(printer->recipes,
				memcpy(palloc(sizeof(recipe)), &recipe, sizeof(recipe)));
	print_numbered(printer, "$", list_length(printer->recipes));
}

/* One that dj_instantiate is given, for a section of the caller's own. */
void
dj_print_address(DjPrinter *printer, int number)
{
	print_argument(printer, (DjRecipe) {.address = number});
}

static void
note_rescued_column(Place place, const DjTree *tree, DjColumn column)
{
	DjRescue *rescue = place.rescue;
	int code = column.input * (DJ_MAX_COLUMNS + 1) + column.number;
	int position = place.operands + (rescue->it >= 0);
	ListCell *cell;

	*place.columns = list_append_unique_int(*place.columns, code);
	rescue->count = position + list_length(*place.columns);
	if (list_member_ptr(rescue->given, tree))
		return;
	foreach (cell, *place.columns)
		if (lfirst_int(cell) == code)
			rescue->positions = lappend_int(
				rescue->positions, position + foreach_current_index(cell));
	rescue->given = dj_append(rescue->given, tree);
}

static void
print_column(Place place, const DjTree *tree)
{
	DjColumn column = dj_resolve_column(place.scope, tree);
	Input *input = list_nth(place.printer->inputs, column.input);
	int index = column.number - 1;

	/* A dropped column has no type.  The interpreter raises the error. */
	if (column.number > (input->desc ? input->desc->natts : DJ_MAX_COLUMNS) ||
		(input->desc &&
		 TupleDescAttr(input->desc, index)->atttypid != tree->oid))
	{
		dj_refuse(place.printer, psprintf("column %d does not match the plan",
										  column.number));
		return;
	}
	input->types[index] = tree->type;
	if (input->desc != NULL && tree->type.kind == DJ_NUMERIC &&
		tree->oid == NUMERICOID)
		input->types[index] =
			dj_type(tree->oid, TupleDescAttr(input->desc, index)->atttypmod);
	input->columns = Max(input->columns, column.number);
	dj_word(place.printer, input->name);
	appendStringInfo(&place.printer->body, ".%d", column.number);
	if (place.rescue != NULL)
		note_rescued_column(place, tree, column);
}

/* Whether the operators that stand for "call" itself have rare cases. */
static bool
has_rare_cases_above(const DjTree *tree, const DjTree *call)
{
	ListCell *cell;

	if (list_member_ptr(call->operands, tree) ||
		!(tree->flags & DJ_TREE_HAS_RARE_CASES))
		return false;
	foreach (cell, tree->operands)
		if (has_rare_cases_above(lfirst(cell), call))
			return true;
	return dj_has_own_rare_cases(tree);
}

static bool
needs_rescue(const DjTree *tree)
{
	if (!(tree->flags & NOT_REPEATABLE))
		return (tree->flags & DJ_TREE_HAS_RARE_CASES) != 0;
	return tree->op == DJ_OP_INLINE &&
		   has_rare_cases_above(tree->inlined, tree);
}

/*
 * Collects what is evaluated before the body: the calls, and all that could
 * fail or be noticed before them.  In (a * b) + f(x), that is both sides.
 */
static List *
lift_operands(List *lifted, const DjTree *tree)
{
	int last = list_length(tree->operands) - 1;

	if (!(tree->flags & NOT_REPEATABLE))
		return lifted;
	if (tree->op != DJ_OP_INLINE)
		return dj_append(lifted, tree);
	while (!(dj_operand(tree, last)->flags & NOT_REPEATABLE))
		last--;
	for (int i = 0; i < last; i++)
		if (dj_operand(tree, i)->flags &
			(NOT_REPEATABLE | DJ_TREE_HAS_RARE_CASES | DJ_TREE_LAZY))
			lifted = dj_append(lifted, dj_operand(tree, i));
	return lift_operands(lifted, dj_operand(tree, last));
}

static void
print_rescue(Place place, const DjTree *tree)
{
	DjRescue *rescue = palloc0(sizeof(DjRescue));
	List *columns = NIL;
	Place body = {place.printer, place.scope, rescue, 0, &columns};

	body.within_repeat = place.within_repeat;
	rescue->body = tree;
	rescue->given = lift_operands(NIL, tree);
	body.operands = list_length(rescue->given);
	for (int i = 0; i < body.operands; i++)
		rescue->positions = lappend_int(rescue->positions, i);
	rescue->it = tree->flags & DJ_TREE_FREE_IT ? body.operands : -1;
	rescue->count = body.operands + (rescue->it >= 0);

	dj_open(place.printer, "rescue");
	print_argument(place.printer,
				   (DjRecipe) {NULL, rescue, place.scope->origin});
	print(body, tree);
	for (int i = 0; i < body.operands; i++)
		print(place, list_nth(rescue->given, i));
	if (rescue->it >= 0)
		dj_word(place.printer, "it");
	dj_close(place.printer);
}

static void
write_qualifier(StringInfo text, const DjTree *tree)
{
	DJWord word = dj_word_of(tree->number);

	if (word != DJ_NO_WORD)
		appendStringInfo(text, " %s", dj_word_spelling(word));
	if (tree->op == DJ_OP_Scaled || tree->op == DJ_OP_Round ||
		tree->op == DJ_OP_RoundQuotient || tree->op == DJ_OP_Precision)
		appendStringInfo(text, " %u", dj_scale_of(tree->number));
}

static void
print_list(Place place, const DjTree *tree)
{
	DjPrinter *printer = place.printer;
	ListCell *cell;

	dj_open(printer, tree->op == DJ_OP_CALL && tree->strict
						 ? "strict-call"
						 : dj_op_spelling(tree->op));
	if (tree->op == DJ_OP_CALL || tree->op == DJ_OP_NULL ||
		tree->op == DJ_OP_Cast)
		dj_write_type(&printer->body, tree->type, "");
	if (tree->op > DJ_OP_ONCE)
		write_qualifier(&printer->body, tree);
	if (tree->op == DJ_OP_CALL)
		print_argument(printer, (DjRecipe) {tree, NULL, place.scope->origin});
	foreach (cell, tree->operands)
	{
		print(place, lfirst(cell));
		place.within_with |= tree->op == DJ_OP_WITH;
	}
	dj_close(printer);
}

static void
print(Place place, const DjTree *tree)
{
	DjPrinter *printer = place.printer;
	DjUse *use;

	if (printer->refusal != NULL)
		return;
	for (int i = 0; i < place.operands; i++)
	{
		if (!dj_is_given(tree, list_nth(place.rescue->given, i),
						 place.within_with))
			continue;
		print_numbered(printer, "$$", i + 1);
		return;
	}
	if (place.rescue == NULL && printer->calls_when_rare && needs_rescue(tree))
	{
		print_rescue(place, tree);
		return;
	}

	use = dj_note_use(printer, place.scope, tree, place.within_repeat);
	place.within_repeat |= use != NULL && use->first != use;
	switch (tree->op)
	{
		case DJ_OP_REFUSED:
			dj_refuse(printer, dj_why_refused(tree));
			break;
		case DJ_OP_COLUMN:
			print_column(place, tree);
			break;
		case DJ_OP_CONSTANT:
		case DJ_OP_PARAMETER:
		case DJ_OP_ADDRESS:
		case DJ_OP_ONCE:
			print_argument(printer,
						   (DjRecipe) {tree, NULL, place.scope->origin});
			break;
		case DJ_OP_TRUE:
		case DJ_OP_FALSE:
		case DJ_OP_IT:
			dj_word(printer, dj_op_spelling(tree->op));
			break;
		case DJ_OP_INLINE:
			print(place, tree->inlined);
			break;
		default:
			print_list(place, tree);
			break;
	}
	if (use != NULL)
		use->end = printer->body.len;
}

void
dj_print(DjPrinter *printer, const DjScope *scope, const DjTree *tree)
{
	printer->flags |= tree->flags;
	print((Place) {printer, scope}, tree);
}

void
dj_print_each(DjPrinter *printer, const DjScope *scope, List *trees)
{
	ListCell *cell;

	foreach (cell, trees)
		dj_print(printer, scope, lfirst(cell));
}

static void
write_argument(StringInfo text, const DjTree *tree)
{
	DjTypeKind kind = tree ? tree->type.kind : DJ_NO_TYPE;

	if (tree == NULL || tree->op == DJ_OP_CALL || tree->op == DJ_OP_ADDRESS)
		dj_write_type(text, (DjType) {DJ_INT8}, " constant");
	else if (tree->op != DJ_OP_CONSTANT)
		dj_write_type(text, tree->type, " lazy");
	else if ((kind == DJ_TEXT || kind == DJ_NUMERIC) &&
			 VARATT_IS_EXTENDED(DatumGetPointer(tree->value)))
		dj_write_type(text, tree->type, "");
	else
		dj_write_type(text, tree->type, " constant");
}

static void
write_program(const DjPrinter *printer, const char *kernel, DjProgram *program)
{
	static const char *const forms[] = {"page", "tuple", "values", "partner"};
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	appendStringInfo(&text, "(kernel %s)%s", kernel,
					 printer->calls_when_rare ? "\n(rare call)" : "");
	foreach (cell, printer->inputs)
	{
		const Input *input = lfirst(cell);

		if (input->form == DJ_INPUT_COMPUTED)
			continue;
		appendStringInfo(&text, "\n(input %s %s", input->name,
						 forms[input->form]);
		dj_write_columns(&text,
						 input->form == DJ_INPUT_VALUES ? NULL : input->desc,
						 input->types, input->columns);
		appendStringInfoChar(&text, ')');
		if (input->form != DJ_INPUT_PARTNER)
			program->columns[foreach_current_index(cell)] = input->columns;
	}

	program->num_arguments = list_length(printer->recipes);
	program->recipes = palloc(program->num_arguments * sizeof(DjRecipe));
	if (printer->recipes != NIL)
	{
		appendStringInfoString(&text, "\n(arguments");
		foreach (cell, printer->recipes)
		{
			const DjRecipe *recipe = lfirst(cell);

			program->recipes[foreach_current_index(cell)] = *recipe;
			write_argument(&text, recipe->tree);
		}
		appendStringInfoChar(&text, ')');
	}
	appendStringInfo(&text, "%s\n", printer->body.data);
	program->description = text.data;
	program->length = text.len;
}

const DjProgram *
dj_printer_finish(DjPrinter *printer, const char *kernel, DjQuery *query,
				  DjProgramKey *key)
{
	DjProgram draft = {printer->refusal, .flags = printer->flags};
	const DjProgram *program;

	if (draft.refusal == NULL)
	{
		dj_mark_common_parts(printer);
		write_program(printer, kernel, &draft);
	}
	program = dj_keep_program(query, key, &draft);
	MemoryContextDelete(MemoryContextSwitchTo(printer->caller));
	return program;
}
