/*
 * loop.h
 *		A nested loop over a Materialize node.
 */
#ifndef DJ_STAGE_JOIN_LOOP_H
#define DJ_STAGE_JOIN_LOOP_H

#include "pipeline/node.h"

/* Does nothing unless the outer rows of a pass meet the same stored rows. */
extern void dj_add_loop(DjQuery *query, DjNode *node);

/* Returns false for a loop that has not been added. */
extern bool dj_make_loop_passage(DjNode *node);

#endif /* DJ_STAGE_JOIN_LOOP_H */
