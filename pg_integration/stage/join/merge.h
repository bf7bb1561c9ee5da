/*
 * merge.h
 *		A merge join as the start of a pipeline.
 */
#ifndef DJ_STAGE_JOIN_MERGE_H
#define DJ_STAGE_JOIN_MERGE_H

#include "pipeline/node.h"

/* Says why, if the join is left to the server. */
extern void dj_merge_source(DjQuery *query, DjNode *node);

#endif /* DJ_STAGE_JOIN_MERGE_H */
