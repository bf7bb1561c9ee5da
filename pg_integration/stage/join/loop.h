/*
 * loop.h
 *		A nested loop over a Materialize node as a stage.
 */
#ifndef DJ_STAGE_JOIN_LOOP_H
#define DJ_STAGE_JOIN_LOOP_H

#include "pipeline/node.h"

/* Returns false unless every outer row meets the same stored rows. */
extern bool dj_make_loop_passage(DjNode *node);

#endif /* DJ_STAGE_JOIN_LOOP_H */
