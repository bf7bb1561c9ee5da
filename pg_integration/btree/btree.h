/*
 * btree.h
 *		Specialised descents of existing btrees; see docs/btree.md.
 */
#ifndef DJ_BTREE_H
#define DJ_BTREE_H

#include "nodes/execnodes.h"

#include "btree/mode.h"
#include "kernel/query.h"

/* Defines the settings, and installs the hook for COPY. */
extern void dj_btree_init(void);

/* Gives an index scan or an insert its sites, after its children's. */
extern void dj_btree_attach(DjQuery *query, PlanState *node);

#endif /* DJ_BTREE_H */
