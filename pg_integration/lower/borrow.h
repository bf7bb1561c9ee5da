/*
 * borrow.h
 *		Nodes that a kernel has the interpreter evaluate.
 *
 * Such a node is a DJ_OP_CALL without an "oid".  Its "site" says which of the
 * interpreter's nodes it is.
 */
#ifndef DJ_LOWER_BORROW_H
#define DJ_LOWER_BORROW_H

#include "kernel/frame.h"
#include "lower/tree.h"

/* Returns NULL if the interpreter's steps for the node are not to be had. */
extern const DjTree *dj_borrow(DjLowering *lowering, const Node *node,
							   DjType type);

/* The place of a window function's result, from 0; or -1. */
extern int dj_window_result(DjLowering *lowering, const WindowFunc *function);

extern DJCall *dj_make_borrowed_call(DjQuery *query, const DjTree *tree,
									 const DjOrigin *origin);

/* What the node is, in the user's words. */
extern const char *dj_describe_construct(NodeTag tag);
extern const char *dj_describe_call(const DjTree *call);

static inline bool
dj_is_borrowed(const DjTree *tree)
{
	return tree->op == DJ_OP_CALL && !OidIsValid(tree->oid);
}

#endif /* DJ_LOWER_BORROW_H */
