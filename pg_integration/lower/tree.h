/*
 * tree.h
 *		Typed expressions, between the server's nodes and a description.
 *
 * Trees never change, and equal ones of a plan are the same pointer.  They
 * point to none of the plan's nodes, and a column has no varno, so partitions
 * share them.  Whatever cannot be lowered is a DJ_OP_REFUSED, and so is every
 * tree that would contain one.
 */
#ifndef DJ_LOWER_TREE_H
#define DJ_LOWER_TREE_H

#include "kernel/plan.h"
#include "kernel/slot.h"
#include "kernel/types.h"

typedef enum DjOp
{
	DJ_OP_REFUSED,	/* "value" is the reason */
	DJ_OP_COLUMN,	/* "number", from 1, of "source", which has type "oid" */
	DJ_OP_CONSTANT, /* "value", never NULL */
	DJ_OP_NULL,
	DJ_OP_TRUE,
	DJ_OP_FALSE,
	DJ_OP_PARAMETER, /* PARAM_EXEC "number" */
	DJ_OP_ADDRESS,	 /* "number" of those that dj_instantiate is given */
	DJ_OP_IT,
	DJ_OP_WITH,
	DJ_OP_AND,
	DJ_OP_OR,
	DJ_OP_IF,
	DJ_OP_COALESCE,
	DJ_OP_IS_NULL,
	DJ_OP_IS_TRUE,

	/* The server's function "oid" of the operands, or "compute" if it is set.
	 */
	DJ_OP_CALL,	  /* the kernel calls it */
	DJ_OP_INLINE, /* the kernel computes "inlined", but for rare cases */
	DJ_OP_ONCE,	  /* it is the same in every row, and the host computes it */

#define DJ_OPERATOR(name, ...) DJ_OP_##name,
#include "deformjit/Operators.def"
#define DJ_HELPER(name, ...) DJ_OP_##name,
#include "deformjit/Helpers.def"
} DjOp;

/* Each holds for a tree if it holds for any part. */
#define DJ_TREE_HAS_RARE_CASES 0x001
#define DJ_TREE_CALLS 0x002
#define DJ_TREE_USER_CODE                                                     \
	0x004				   /* a call is not both built in and immutable       \
							*/
#define DJ_TREE_LAZY 0x008 /* an argument may be pending */
#define DJ_TREE_USES_TIME_ZONE 0x010
#define DJ_TREE_COMPUTES 0x020	/* it does more than copy and call */
#define DJ_TREE_TRANSIENT 0x040 /* it lasts only for this run of the plan */
#define DJ_TREE_FREE_IT 0x080	/* an "it" belongs to a "with" outside */
#define DJ_TREE_OPAQUE 0x100	/* an operator stands for no server function */
#define DJ_TREE_MUST_RUN 0x2000 /* an equal call cannot stand in for one */
#define DJ_TREE_NEEDS_SLOTS 0x4000 /* the row must be in the node's slots */

typedef struct DjTree DjTree;

/* What the server would give.  It gets NULL operands too. */
typedef NullableDatum (*DjCompute)(const DjTree *tree,
								   const NullableDatum *operands);

struct DjTree
{
	/* These, the operands and a constant's value tell trees apart. */
	DjOp op;
	DjSource source;
	DjType type;
	int number; /* of a call: negative if only one other call sees its result */
	int site;	/* which of the interpreter's calls of "oid", from 1; or 0 */
	Oid oid;
	Oid collation;
	DjCompute compute;
	const DjTree *signature; /* of a call: what it can learn from "expr" */

	List *operands;
	Datum value;
	const DjTree *inlined;
	Node *expr; /* a copy of the node that a built-in function sees */
	bool strict;

	uint16 flags;
	uint16 columns[DJ_NUM_SOURCES]; /* the last that is read, or 0 */
	int size;						/* in operators and operands */
	int depth;
	int cost; /* roughly, in instructions */
};

/* The plan node that some of a kernel's expressions belong to. */
typedef struct DjOrigin
{
	ExprState *interpreter; /* that their trees were lowered against */
	ExprContext *econtext;
} DjOrigin;

/* Where trees are made, and what the plan's expressions are read against. */
typedef struct DjLowering
{
	DjQuery *query;
	ExprState *interpreter; /* whose steps make the calls until now */

	/* About the expression that is being lowered. */
	bool is_transient; /* a parameter's value has been seen */
	bool is_local;	   /* another interpreter or run may get another tree */
	bool in_case;	   /* "it" is the operand of a CASE */
	int calls;
	int visits;
	const DjTree *refusal; /* of a part, and so of the whole */
} DjLowering;

/* Returns the tree with these fields, and works out those from "flags" on. */
extern const DjTree *dj_tree(DjLowering *lowering, DjTree fields);

/* Returns NULL rather than make it. */
extern const DjTree *dj_find_tree(DjLowering *lowering, DjTree fields);
extern const DjTree *dj_refusal(DjLowering *lowering, const char *format, ...)
	pg_attribute_printf(2, 3);

/* The value is copied. */
extern const DjTree *dj_constant(DjLowering *lowering, DjType type,
								 Datum value);

/* Zeroed memory for prepared state, which lasts as long as new trees do. */
extern void *dj_tree_alloc(DjLowering *lowering, Size size);

extern const char *dj_op_spelling(DjOp op);
extern bool dj_has_own_rare_cases(const DjTree *tree);

static inline List *
dj_append(List *trees, const DjTree *tree)
{
	return lappend(trees, (void *) tree);
}

static inline const DjTree *
dj_operator(DjLowering *lowering, DjOp op, DjType type, List *operands)
{
	return dj_tree(lowering,
				   (DjTree) {.op = op, .type = type, .operands = operands});
}

/* dj_apply(lowering, op, kind of the result, operand...) */
#define dj_apply(lowering, op, kind, ...)                                     \
	dj_operator(lowering, op, (DjType) {kind}, dj_trees(__VA_ARGS__))
#define dj_trees(...)                                                         \
	dj_list_of_trees((const DjTree *const[]) {__VA_ARGS__, NULL})
extern List *dj_list_of_trees(const DjTree *const *trees);

static inline const DjTree *
dj_address(DjLowering *lowering, const void *state)
{
	return dj_constant(lowering, (DjType) {DJ_INT8}, PointerGetDatum(state));
}

static inline const DjTree *
dj_operand(const DjTree *tree, int index)
{
	return list_nth(tree->operands, index);
}

/* Why there is no tree, or NULL. */
static inline const char *
dj_why_refused(const DjTree *tree)
{
	return tree->op == DJ_OP_REFUSED ? DatumGetCString(tree->value) : NULL;
}

/* Whether "value" can be read now, without fetching it from a table. */
extern bool dj_is_known(const DjTree *tree);

static inline bool
dj_is_same_in_every_row(const DjTree *tree)
{
	return tree->op == DJ_OP_CONSTANT || tree->op == DJ_OP_NULL ||
		   tree->op == DJ_OP_ONCE;
}

/* The first call in the tree that has all of "flags", or NULL. */
extern const DjTree *dj_find_call(const DjTree *tree, int flags);

#endif /* DJ_LOWER_TREE_H */
