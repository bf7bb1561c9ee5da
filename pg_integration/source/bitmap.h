/*
 * bitmap.h
 *		Bitmap heap scans, a page at a time.
 */
#ifndef DJ_SOURCE_BITMAP_H
#define DJ_SOURCE_BITMAP_H

#include "pipeline/node.h"

/* Makes the node a source, or notes why it cannot be one. */
extern void dj_bitmap_source(DjNode *node);

#endif /* DJ_SOURCE_BITMAP_H */
