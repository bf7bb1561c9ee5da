/*
 * insert.h
 *		The simple insert: a new key, on a leaf that has room for it.
 */
#ifndef DJ_BTREE_INSERT_H
#define DJ_BTREE_INSERT_H

#include "lib/ilist.h"

#include "btree/mode.h"
#include "kernel/query.h"

/* A statement that may insert into a table's indexes. */
typedef struct DjWriter
{
	DjQuery *query;
	PlanState *node;
	const ResultRelInfo *target;
	List *waiting; /* the OIDs of indexes that have had no row yet */
	dlist_node link;
	MemoryContextCallback forget;
} DjWriter;

/*
 * Has each index of the table served from its first row, until the query ends.
 * Without `node` and `target`, that row may be any statement's.
 */
extern DjWriter *dj_expect_inserts(DjQuery *query, PlanState *node,
								   Relation table,
								   const ResultRelInfo *target);

/* Serves the indexes that the server has opened for `target`. */
extern void dj_attach_inserters(DjQuery *query, PlanState *node,
								const ResultRelInfo *target);

#endif /* DJ_BTREE_INSERT_H */
