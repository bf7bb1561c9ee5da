/*
 * descent.h
 *		From the root of a btree to a key's place on a leaf.
 */
#ifndef DJ_BTREE_DESCENT_H
#define DJ_BTREE_DESCENT_H

#include "btree/key.h"

/*
 * Returns the first leaf that can hold the key, locked for `access`, and the
 * key's place on it in `*place`, as from dj_key_search. Returns InvalidBuffer,
 * with nothing locked, if the stock code has work to do first: the index is
 * empty or damaged, or a writer has met a split that was not finished.
 */
extern Buffer dj_descend(DjSearchKey *key, int access, Snapshot snapshot,
						 OffsetNumber *place);

/* In verify.c, for when deformjit.btree_verify is on. */
extern void dj_verify_shortcut(DjSearchKey *key, Page page);
extern void dj_count_comparisons(const DjSearchKey *key);

#endif /* DJ_BTREE_DESCENT_H */
