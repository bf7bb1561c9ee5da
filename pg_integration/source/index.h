/*
 * index.h
 *		Index scans and index-only scans, a run of matches at a time.
 */
#ifndef DJ_SOURCE_INDEX_H
#define DJ_SOURCE_INDEX_H

#include "pipeline/node.h"

/* These make the node a source, if it can be one. */
extern void dj_index_source(DjNode *node);
extern void dj_index_only_source(DjNode *node);

#endif /* DJ_SOURCE_INDEX_H */
