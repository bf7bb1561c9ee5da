/*
 * lookup.h
 *		The first fetch of a forward index scan.
 */
#ifndef DJ_BTREE_LOOKUP_H
#define DJ_BTREE_LOOKUP_H

#include "btree/mode.h"
#include "kernel/query.h"

/* `*scan` is the node's descriptor, which it need not have made yet. */
extern void dj_attach_lookup(DjQuery *query, PlanState *node, Relation index,
							 IndexScanDesc *scan, ScanKey keys, int key_count);

#endif /* DJ_BTREE_LOOKUP_H */
