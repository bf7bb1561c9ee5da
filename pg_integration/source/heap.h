/*
 * heap.h
 *		Sequential scans, a page at a time.
 */
#ifndef DJ_SOURCE_HEAP_H
#define DJ_SOURCE_HEAP_H

#include "pipeline/node.h"

/* Makes the node a source, or notes why it cannot be one. */
extern void dj_heap_source(DjNode *node);

#endif /* DJ_SOURCE_HEAP_H */
