/*
 * tree.c
 *		Making trees, each only once.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "lower/tree.h"
#include "server/compat.h"

#define CALL_COST 40
#define HELPER_COST 20

typedef enum RareCases
{
	NEVER,
	SOMETIMES,
	IF_NARROWING
} RareCases;

static const struct
{
	const char *spelling;
	RareCases rare;
	int cost;
} ops[] = {
	[DJ_OP_NULL] = {"null"},
	[DJ_OP_TRUE] = {"true"},
	[DJ_OP_FALSE] = {"false"},
	[DJ_OP_IT] = {"it"},
	[DJ_OP_WITH] = {"with"},
	[DJ_OP_AND] = {"and"},
	[DJ_OP_OR] = {"or"},
	[DJ_OP_IF] = {"if"},
	[DJ_OP_COALESCE] = {"coalesce"},
	[DJ_OP_IS_NULL] = {"is-null"},
	[DJ_OP_IS_TRUE] = {"is-true"},
	[DJ_OP_CALL] = {"call", NEVER, CALL_COST},
#define DJ_OPERATOR(name, spelling, signature, rare, cost)                    \
	[DJ_OP_##name] = {spelling, rare, cost},
#include "deformjit/Operators.def"
#define DJ_HELPER(name, function, spelling, result, rare, ...)                \
	[DJ_OP_##name] = {spelling, rare, HELPER_COST},
#include "deformjit/Helpers.def"
};

StaticAssertDecl(offsetof(DjTree, operands) ==
					 6 * sizeof(int) + sizeof(DjType) + 2 * sizeof(void *),
				 "the fields that are compared as bytes have padding");

const char *
dj_op_spelling(DjOp op)
{
	return ops[op].spelling;
}

static bool
is_float(DjTypeKind kind)
{
	return kind == DJ_FLOAT4 || kind == DJ_FLOAT8;
}

/* Not counting those of its operands. */
bool
dj_has_own_rare_cases(const DjTree *tree)
{
	DjTypeKind from;
	DjTypeKind to = tree->type.kind;

	if (ops[tree->op].rare != IF_NARROWING)
		return ops[tree->op].rare == SOMETIMES;
	from = dj_operand(tree, 0)->type.kind;
	if (is_float(from) != is_float(to))
		return is_float(from);
	return to < from && to != DJ_BOOL && from != DJ_OID;
}

bool
dj_is_known(const DjTree *tree)
{
	return tree->op == DJ_OP_CONSTANT &&
		   ((tree->type.kind != DJ_TEXT && tree->type.kind != DJ_NUMERIC) ||
			!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(tree->value)));
}

const DjTree *
dj_find_call(const DjTree *tree, int flags)
{
	ListCell *cell;

	flags |= DJ_TREE_CALLS;
	if ((tree->flags & flags) != flags)
		return NULL;
	foreach (cell, tree->operands)
		if ((((const DjTree *) lfirst(cell))->flags & flags) == flags)
			return dj_find_call(lfirst(cell), flags);
	return tree;
}

List *
dj_list_of_trees(const DjTree *const *trees)
{
	List *list = NIL;

	while (*trees != NULL)
		list = dj_append(list, *trees++);
	return list;
}

static DjMemory *
memory_for(DjLowering *lowering, List *operands)
{
	ListCell *cell;

	foreach (cell, operands)
		if (((const DjTree *) lfirst(cell))->flags & DJ_TREE_TRANSIENT)
			lowering->is_transient = true;
	return lowering->is_transient ? dj_run_memory(lowering->query)
								  : dj_plan_memory(lowering->query);
}

void *
dj_tree_alloc(DjLowering *lowering, Size size)
{
	return MemoryContextAllocZero(memory_for(lowering, NIL)->context, size);
}

/* A statement's parameter has a number, and is told apart by that. */
static bool
is_known_by_value(const DjTree *tree)
{
	return tree->op == DJ_OP_REFUSED ||
		   (tree->op == DJ_OP_CONSTANT && tree->number == 0);
}

static DjMemoKey
key_of(const DjTree *tree)
{
	DjMemoKey key = {DJ_MEMO_TREE, offsetof(DjTree, operands), tree};

	if (tree->operands != NIL)
	{
		key.tail = tree->operands->elements;
		key.tail_length = list_length(tree->operands) * sizeof(ListCell);
	}
	else if (is_known_by_value(tree) && dj_is_by_value(tree->type.kind))
	{
		key.tail = &tree->value;
		key.tail_length = sizeof(Datum);
	}
	else if (is_known_by_value(tree))
	{
		key.tail = DatumGetPointer(tree->value);
		key.tail_length =
			datumGetSize(tree->value, false, dj_type_length(tree->type));
	}
	return key;
}

static int
own_flags(const DjTree *tree)
{
	switch (tree->op)
	{
		case DJ_OP_PARAMETER:
		case DJ_OP_ONCE:
			return DJ_TREE_LAZY;
		case DJ_OP_ADDRESS:
			return DJ_TREE_OPAQUE;
		case DJ_OP_IT:
			return DJ_TREE_FREE_IT;
		case DJ_OP_CALL:
			return DJ_TREE_CALLS;
		case DJ_OP_INLINE:
			return DJ_TREE_COMPUTES | (tree->inlined->flags & ~DJ_TREE_OPAQUE);
		case DJ_OP_AND:
		case DJ_OP_OR:
		case DJ_OP_COALESCE:
		case DJ_OP_IS_NULL:
		case DJ_OP_IS_TRUE:
		case DJ_OP_Not:
			return DJ_TREE_COMPUTES;
		default:
			if (tree->op <= DJ_OP_ONCE)
				return 0;
			return DJ_TREE_COMPUTES | DJ_TREE_OPAQUE |
				   (dj_has_own_rare_cases(tree) ? DJ_TREE_HAS_RARE_CASES : 0);
	}
}

static void
summarize(DjTree *tree)
{
	ListCell *cell;

	tree->flags |= own_flags(tree);
	tree->size = tree->depth = 1;
	tree->cost = ops[tree->op].cost;
	if (tree->op == DJ_OP_COLUMN)
		tree->columns[tree->source] = (uint16) tree->number;
	foreach (cell, tree->operands)
	{
		const DjTree *operand = lfirst(cell);
		bool binds =
			tree->op == DJ_OP_WITH && foreach_current_index(cell) == 1;

		tree->flags |= operand->flags & ~(binds ? DJ_TREE_FREE_IT : 0);
		for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
			tree->columns[source] =
				Max(tree->columns[source], operand->columns[source]);
		if (tree->op == DJ_OP_ONCE)
			continue;
		tree->size += operand->size;
		tree->depth = Max(tree->depth, operand->depth + 1);
		tree->cost += operand->cost;
	}
	if (tree->op == DJ_OP_INLINE)
	{
		tree->size = tree->inlined->size;
		tree->depth = tree->inlined->depth;
		tree->cost = tree->inlined->cost;
	}
}

const DjTree *
dj_find_tree(DjLowering *lowering, DjTree fields)
{
	ListCell *cell;

	foreach (cell, fields.operands)
		if (dj_why_refused(lfirst(cell)) != NULL)
			return lfirst(cell);
	return dj_recall(memory_for(lowering, fields.operands), key_of(&fields));
}

const DjTree *
dj_tree(DjLowering *lowering, DjTree fields)
{
	const DjTree *found = dj_find_tree(lowering, fields);
	DjMemory *memory = memory_for(lowering, NIL);
	MemoryContext old;
	DjTree *tree;

	if (found != NULL)
		return found;
	if (fields.inlined != NULL && dj_why_refused(fields.inlined) != NULL)
		return fields.inlined;
	summarize(&fields);
	if (fields.size > DJ_MAX_OPERATIONS)
		return dj_refusal(lowering, "more than %d operators and operands",
						  DJ_MAX_OPERATIONS);
	if (fields.depth > DJ_MAX_NESTING)
		return dj_refusal(lowering, "expressions nested more than %d deep",
						  DJ_MAX_NESTING);

	old = MemoryContextSwitchTo(memory->context);
	tree = dj_memory_copy(memory, &fields, sizeof(DjTree));
	tree->operands = list_copy(fields.operands);
	tree->expr = copyObjectImpl(fields.expr);
	if (is_known_by_value(tree))
		tree->value = datumCopy(tree->value, dj_is_by_value(tree->type.kind),
								dj_type_length(tree->type));
	if (lowering->is_transient)
		tree->flags |= DJ_TREE_TRANSIENT;
	MemoryContextSwitchTo(old);
	dj_remember(memory, key_of(tree), tree);
	return tree;
}

const DjTree *
dj_refusal(DjLowering *lowering, const char *format, ...)
{
	char reason[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_REFUSED,
									   .type = {DJ_CSTRING},
									   .value = CStringGetDatum(reason)});
}

const DjTree *
dj_constant(DjLowering *lowering, DjType type, Datum value)
{
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_CONSTANT,
									   .type = {type.kind, type.length},
									   .value = value});
}
