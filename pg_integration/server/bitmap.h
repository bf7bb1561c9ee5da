/*
 * bitmap.h
 *		Turning the pages of a bitmap heap scan, as the server would.
 *
 * Such a scan never goes backward, so we keep it until it is rescanned.  The
 * bitmap and its iterator lie where the server will free them.
 */
#ifndef DJ_SERVER_BITMAP_H
#define DJ_SERVER_BITMAP_H

#include "access/heapam.h"
#include "nodes/execnodes.h"

#include "server/buffers.h"
#include "server/tids.h"

typedef struct DjBitmapPage
{
	BlockNumber block;
	Buffer buffer; /* a guess */
	bool needs_recheck;
	int count; /* of the lines, or -1 if the page is lossy */
	OffsetNumber lines[MaxHeapTuplesPerPage];
} DjBitmapPage;

typedef struct DjBitmapScan
{
	BitmapHeapScanState *node;
	HeapScanDesc heap; /* has the present page, and its visible rows */
	bool needs_recheck;
	DjBuffers buffers;
	DjScout scout;

	/* The rest is bitmap.c's.  Places in the queue count from the start. */
	DjBitmapPage *queue; /* pages on their way from memory or disk */
	uint32 capacity;
	uint32 next;
	uint32 prefetched; /* up to here, their rows have been asked for */
	uint32 located;	   /* and to here, their buffers */
	uint32 end;
	DjTids tids;
	bool has_list; /* in those, and no bitmap */
	bool is_exhausted;
	bool meets_disk; /* a page of this pass may not have been in a buffer */
} DjBitmapScan;

/* False before the first row, and after a rescan. */
static inline bool
dj_bitmap_has_started(const BitmapHeapScanState *node)
{
	return node->initialized;
}

extern bool dj_bitmap_restart(BitmapHeapScanState *node);
extern bool dj_bitmap_take_over(DjBitmapScan *scan);
extern bool dj_bitmap_turn_page(DjBitmapScan *scan, int64 demand);
extern void dj_bitmap_free_memory(DjBitmapScan *scan);

#endif /* DJ_SERVER_BITMAP_H */
