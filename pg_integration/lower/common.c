/*
 * common.c
 *		Costly parts that occur more than once in a description.
 *
 * Equal trees are not enough to go by.  Each call is a tree of its own, and
 * the nodes of a pipeline have their own numbers for one column.
 */
#include "postgres.h"

#include "lower/common.h"

/*
 * Sharing makes the kernel's shape depend on which constants are equal, which
 * a few instructions are not worth.
 */
#define MIN_COST 20

/* Each use is compared with all before it. */
#define MAX_USES 500

#define NOT_SHARED (DJ_TREE_USER_CODE | DJ_TREE_MUST_RUN | DJ_TREE_FREE_IT)

static bool
have_same_value(const DjTree *a, const DjScope *a_scope, const DjTree *b,
				const DjScope *b_scope)
{
	ListCell *a_cell;
	ListCell *b_cell;

	if (a->op != b->op || a->size != b->size || a->oid != b->oid)
		return false;
	if (a->op == DJ_OP_COLUMN)
	{
		DjColumn a_column = dj_resolve_column(a_scope, a);
		DjColumn b_column = dj_resolve_column(b_scope, b);

		return a_column.input == b_column.input &&
			   a_column.number == b_column.number;
	}
	if (a->op == DJ_OP_ONCE || (a->operands == NIL && a->op != DJ_OP_CALL))
		return a == b;

	if (a->type.kind != b->type.kind || a->type.length != b->type.length ||
		a->collation != b->collation || a->compute != b->compute ||
		a->signature != b->signature ||
		(a->op != DJ_OP_CALL && a->number != b->number) ||
		list_length(a->operands) != list_length(b->operands))
		return false;
	forboth (a_cell, a->operands, b_cell, b->operands)
		if (!have_same_value(lfirst(a_cell), a_scope, lfirst(b_cell), b_scope))
			return false;
	return true;
}

DjUse *
dj_note_use(DjPrinter *printer, const DjScope *scope, const DjTree *tree,
			bool within_repeat)
{
	DjUse *use;
	ListCell *cell;

	if (tree->cost < MIN_COST || (tree->flags & NOT_SHARED) ||
		list_length(printer->uses) == MAX_USES)
		return NULL;
	use = palloc(sizeof(DjUse));
	*use = (DjUse) {tree, *scope, printer->body.len, .first = use};
	foreach (cell, printer->uses)
	{
		DjUse *other = lfirst(cell);

		if (other->first == other &&
			have_same_value(other->tree, &other->scope, tree, scope))
		{
			use->first = other;
			other->recurs |= !within_repeat;
			break;
		}
	}
	printer->uses = lappend(printer->uses, use);
	return use;
}

/* An init plan may run a user's code too. */
static bool
may_change_time_zone(const DjPrinter *printer)
{
	ListCell *cell;

	foreach (cell, printer->recipes)
	{
		const DjTree *tree = ((const DjRecipe *) lfirst(cell))->tree;

		if (tree != NULL && tree->op == DJ_OP_PARAMETER)
			return true;
	}
	return (printer->flags & DJ_TREE_USER_CODE) != 0;
}

typedef struct Marking
{
	const char *body;
	int copied; /* of the body */
	StringInfoData text;
	List *open; /* uses, the innermost last */
} Marking;

static void
copy_up_to(Marking *marking, int offset)
{
	for (;;)
	{
		const DjUse *use = marking->open ? llast(marking->open) : NULL;
		bool ends = use != NULL && use->end <= offset;
		int next = ends ? use->end : offset;

		appendBinaryStringInfo(&marking->text, marking->body + marking->copied,
							   next - marking->copied);
		marking->copied = next;
		if (!ends)
			return;
		appendStringInfoChar(&marking->text, ')');
		marking->open = list_delete_last(marking->open);
	}
}

void
dj_mark_common_parts(DjPrinter *printer)
{
	int unstable = may_change_time_zone(printer) ? DJ_TREE_USES_TIME_ZONE : 0;
	int operations = printer->operations;
	Marking marking = {printer->body.data};
	int count = 0;
	ListCell *cell;

	foreach (cell, printer->uses)
	{
		DjUse *use = lfirst(cell);

		if (!use->first->recurs || (use->tree->flags & unstable))
			continue;
		if (count == 0)
			initStringInfo(&marking.text);
		if (use->first->number == 0)
			use->first->number = ++count;
		copy_up_to(&marking, use->start);
		appendStringInfo(&marking.text, " (common %d", use->first->number);
		marking.open = lappend(marking.open, use);
		if (++operations > DJ_MAX_OPERATIONS ||
			printer->deepest + list_length(marking.open) >= DJ_MAX_NESTING)
			return;
	}
	if (count == 0)
		return;
	copy_up_to(&marking, printer->body.len);
	printer->body = marking.text;
}
