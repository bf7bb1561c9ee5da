/*
 * btree.h
 *		Specialised descents of existing btrees; see docs/btree.md.
 */
#ifndef DJ_BTREE_H
#define DJ_BTREE_H

#include "nodes/execnodes.h"

#include "kernel/query.h"

typedef enum DjBtreeMode
{
	DJ_BTREE_OFF,
	DJ_BTREE_READ,
	DJ_BTREE_WRITE
} DjBtreeMode;

extern int dj_btree_mode;

/* Defines the settings, and installs the hook for COPY. */
extern void dj_btree_init(void);

/* Gives an index scan or an insert its sites, after its children's. */
extern void dj_btree_attach(DjQuery *query, PlanState *node);

#endif /* DJ_BTREE_H */
