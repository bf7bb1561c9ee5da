/*
 * insert.h
 *		The simple insert: a new key, on a leaf that has room for it.
 */
#ifndef DJ_BTREE_INSERT_H
#define DJ_BTREE_INSERT_H

#include "btree/btree.h"

/*
 * Routes the index's inserts in this backend through us, for as long as its
 * cache entry lasts. Returns false unless it is a stock btree of a user's.
 */
extern bool dj_divert_inserts(Relation index);

/* Serves the inserts that come with `info`. `node` may be NULL. */
extern void dj_attach_inserter(DjQuery *query, PlanState *node, Relation index,
							   IndexInfo *info);

/* In copy.c: attaches an inserter if a COPY into its table is under way. */
extern void dj_attach_to_copy(Relation index, IndexInfo *info);
extern void dj_install_copy_hook(void);

#endif /* DJ_BTREE_INSERT_H */
