/*
 * script.c
 *		What a source, its stages and a sink say about their kernel.
 */
#include "postgres.h"

#include "lower/lowering.h"
#include "pipeline/script.h"

typedef enum ItemKind
{
	ITEM_INPUT,
	ITEM_RESULTS,
	ITEM_PARTNER,
	ITEM_WORD,
	ITEM_SECTION,
	ITEM_OPEN,
	ITEM_CLOSE,
	ITEM_NUMBER,
	ITEM_TREE
} ItemKind;

typedef struct Piece
{
	ItemKind kind;
	int number;			/* a number, a form, or a tree's origin */
	const void *object; /* a word, a tree or a descriptor */
	const DjColumn *columns;
	int partner;
} Piece;

static void
add(DjScript *script, ItemKind kind, int number, const void *object)
{
	Piece *item = palloc(sizeof(Piece));

	*item = (Piece) {kind, number, object, script->columns, script->partner};
	script->items = lappend(script->items, item);
	dj_key_add_int(&script->key, number << 4 | kind);
}

/* It leaves what it makes in the current memory, which should be brief. */
void
dj_script_init(DjScript *script, DjQuery *query, int never_ahead)
{
	*script = (DjScript) {.query = query, .never_ahead = never_ahead};
	dj_key_init(&script->key, "pipeline");
}

/* The first reason is the one that is shown. */
void
dj_script_refuse(DjScript *script, const char *reason)
{
	if (script->refusal == NULL)
		script->refusal = reason;
}

/* For code that no tree shows, such as a transition function. */
void
dj_script_runs_user_code(DjScript *script)
{
	script->flags |= DJ_TREE_USER_CODE;
	dj_key_add_int(&script->key, -1);
}

void
dj_script_input(DjScript *script, DjInputForm form, TupleDesc desc)
{
	add(script, ITEM_INPUT, form, desc);
	dj_key_add_layout(&script->key, desc, desc->natts);
	script->num_inputs++;
	script->row = desc;
	script->reads_pages = script->is_ahead = form == DJ_INPUT_PAGE;
}

int
dj_script_results(DjScript *script)
{
	add(script, ITEM_RESULTS, script->num_inputs, NULL);
	return script->num_inputs++;
}

void
dj_script_partner(DjScript *script, TupleDesc desc)
{
	script->partner = script->num_inputs++;
	add(script, ITEM_PARTNER, script->partner, desc);
	dj_key_add_layout(&script->key, desc, desc->natts);
}

void
dj_script_set_row(DjScript *script, TupleDesc row, const DjColumn *columns)
{
	script->row = row;
	script->columns = columns;
	dj_key_add_int(&script->key, columns ? row->natts : -1);
	if (columns != NULL)
		appendBinaryStringInfo(&script->key.bytes, (const char *) columns,
							   (int) (row->natts * sizeof(DjColumn)));
}

static DjColumn
find_column(const DjColumn *columns, int number)
{
	return columns ? columns[number - 1] : (DjColumn) {0, number};
}

DjColumn
dj_script_find_column(const DjScript *script, int number)
{
	return find_column(script->columns, number);
}

void
dj_script_enter(DjScript *script, ExprState *interpreter,
				ExprContext *econtext)
{
	if (script->num_origins == lengthof(script->origins))
		dj_script_refuse(script, "too many nodes in one pipeline");
	else
		script->origins[script->num_origins++] =
			(DjOrigin) {interpreter, econtext};
}

const DjTree *
dj_script_lower(DjScript *script, const void *expr)
{
	DjLowering lowering = {
		script->query, script->origins[script->num_origins - 1].interpreter};

	return dj_lower(&lowering, expr);
}

/* A stage has at most one. */
const DjTree *
dj_script_address(DjScript *script, void *address)
{
	int number = Min(script->num_addresses, DJ_MAX_STAGES - 1);

	script->addresses[number] = address;
	script->num_addresses++;
	return dj_tree(
		&(DjLowering) {script->query},
		(DjTree) {.op = DJ_OP_ADDRESS, .type = {DJ_INT8}, .number = number});
}

static void
add_word(DjScript *script, ItemKind kind, const char *word)
{
	add(script, kind, (int) strlen(word), word);
	appendStringInfoString(&script->key.bytes, word);
}

void
dj_script_section(DjScript *script, const char *word)
{
	add_word(script, ITEM_SECTION, word);
}

void
dj_script_open(DjScript *script, const char *word)
{
	add_word(script, ITEM_OPEN, word);
}

void
dj_script_word(DjScript *script, const char *word)
{
	add_word(script, ITEM_WORD, word);
}

void
dj_script_close(DjScript *script)
{
	add(script, ITEM_CLOSE, 0, NULL);
}

void
dj_script_number(DjScript *script, int number)
{
	add(script, ITEM_NUMBER, number, NULL);
}

void
dj_script_tree(DjScript *script, const DjTree *tree)
{
	if (dj_why_refused(tree) != NULL)
		dj_script_refuse(script, dj_why_refused(tree));
	if (tree->flags & DJ_TREE_NEEDS_SLOTS)
		dj_script_refuse(script, "a system column or a whole row");
	add(script, ITEM_TREE, Max(script->num_origins - 1, 0), tree);
	dj_key_add_tree(&script->key, tree);
	script->flags |= tree->flags;
	if (script->is_ahead)
		script->ahead_flags |= tree->flags;
}

/* "number" is the row's, from 1. */
void
dj_script_column(DjScript *script, int number)
{
	Form_pg_attribute column = TupleDescAttr(script->row, number - 1);

	dj_script_tree(
		script,
		dj_tree(&(DjLowering) {script->query},
				(DjTree) {.op = DJ_OP_COLUMN,
						  .source = DJ_SOURCE_OUTER,
						  .number = number,
						  .type = dj_type(column->atttypid, column->atttypmod),
						  .oid = column->atttypid}));
}

static DjColumn
resolve(const DjScope *scope, DjSource source, int number)
{
	const Piece *item = scope->context;

	return source == DJ_SOURCE_INNER ? (DjColumn) {item->partner, number}
									 : find_column(item->columns, number);
}

static void
print_item(DjPrinter *printer, const Piece *item)
{
	const char *name;

	switch (item->kind)
	{
		case ITEM_INPUT:
			dj_add_input(printer, "in", item->number,
						 (TupleDesc) item->object);
			break;
		case ITEM_RESULTS:
			name = psprintf("r%d", item->number);
			dj_add_input(printer, name, DJ_INPUT_COMPUTED, NULL);
			dj_word(printer, name);
			break;
		case ITEM_PARTNER:
			name = psprintf("p%d", item->number);
			dj_add_input(printer, name, DJ_INPUT_PARTNER,
						 (TupleDesc) item->object);
			dj_word(printer, name);
			break;
		case ITEM_WORD:
			dj_word(printer, item->object);
			break;
		case ITEM_SECTION:
			dj_open_section(printer, item->object);
			break;
		case ITEM_OPEN:
			dj_open(printer, item->object);
			break;
		case ITEM_CLOSE:
			dj_close(printer);
			break;
		case ITEM_NUMBER:
			dj_word(printer, psprintf("%d", item->number));
			break;
		case ITEM_TREE:
			dj_print(printer,
					 &(DjScope) {.origin = item->number,
								 .resolve = resolve,
								 .context = (void *) item},
					 item->object);
			break;
	}
}

/* For a script without a refusal.  The program may still be one. */
const DjProgram *
dj_script_finish(DjScript *script)
{
	const DjProgram *program = dj_find_program(script->query, &script->key);
	DjPrinter printer;
	ListCell *cell;

	if (program != NULL)
		return program;
	dj_printer_init(&printer, true);
	printer.flags = script->flags & DJ_TREE_USER_CODE;
	foreach (cell, script->items)
		print_item(&printer, lfirst(cell));
	return dj_printer_finish(&printer, "pipeline", script->query,
							 &script->key);
}
