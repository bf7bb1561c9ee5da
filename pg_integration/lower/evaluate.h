/*
 * evaluate.h
 *		Computing a tree with the server's functions, for a kernel's rare
 *		cases.
 */
#ifndef DJ_LOWER_EVALUATE_H
#define DJ_LOWER_EVALUATE_H

#include "lower/tree.h"

/* A tree without calls, and what a kernel passes to have it computed. */
typedef struct DjRescue
{
	const DjTree *body;
	List *given;	 /* the operands and columns that the kernel has */
	List *positions; /* of each of those among the arguments */
	int it;			 /* the position of an outer "it", or -1 */
	int count;
} DjRescue;

/* Gives the interpreter's value, or raises its error. */
extern NullableDatum dj_evaluate(const DjRescue *rescue,
								 const NullableDatum *arguments,
								 ExprContext *econtext);

/* Calls the strict built-in function "oid" of the tree. */
extern NullableDatum dj_call_builtin(const DjTree *tree,
									 const NullableDatum *operands);

/* Whether "tree", met inside the body, is the one that is given. */
static inline bool
dj_is_given(const DjTree *tree, const DjTree *given, bool within_with)
{
	if (tree->op == DJ_OP_COLUMN && given->op == DJ_OP_COLUMN)
		return tree->source == given->source && tree->number == given->number;
	return tree == given && !(within_with && (tree->flags & DJ_TREE_FREE_IT));
}

#endif /* DJ_LOWER_EVALUATE_H */
