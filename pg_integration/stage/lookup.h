/*
 * lookup.h
 *		A nested loop with parameters as a stage.
 */
#ifndef DJ_STAGE_LOOKUP_H
#define DJ_STAGE_LOOKUP_H

#include "pipeline/node.h"

/* Stands in for a nested loop, if it has parameters. */
extern void dj_add_lookups(DjNode *node);

/* Returns whether the node's outer rows can pass it as stages. */
extern bool dj_make_lookup_passage(DjNode *node);

#endif /* DJ_STAGE_LOOKUP_H */
