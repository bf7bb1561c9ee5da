/*
 * window.h
 *		Window functions over sorted rows, without a tuplestore.
 */
#ifndef DJ_SOURCE_WINDOW_WINDOW_H
#define DJ_SOURCE_WINDOW_WINDOW_H

#include "pipeline/node.h"

/* Makes the node a source, or notes why it cannot be one. */
extern void dj_window_source(DjNode *node);

#endif /* DJ_SOURCE_WINDOW_WINDOW_H */
