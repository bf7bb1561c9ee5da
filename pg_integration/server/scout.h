/*
 * scout.h
 *		Fetching from memory what a btree's next search will read.
 *
 * The search of a leaf that is in no cache waits for memory at most of its
 * steps.  A scout goes first, and asks for many places at once.  It takes no
 * pin or lock, so it may read anything, and nothing but speed depends on it.
 */
#ifndef DJ_SERVER_SCOUT_H
#define DJ_SERVER_SCOUT_H

#include "access/genam.h"

#include "server/buffers.h"

/* Starts as zeros. */
typedef struct DjScout
{
	int64 searches; /* since it last began to rest */
	bool is_eager;	/* for tests: any btree will do, and it never rests */
	struct DjTrail *trail; /* made once there have been enough searches */
} DjScout;

/* A scan of a btree is about to search for these keys. */
extern void dj_scout_search(DjScout *scout, IndexScanDesc scan, ScanKey keys,
							int count, const DjBuffers *table);

/* It has returned its first match, or that there is none. */
extern void dj_scout_review(DjScout *scout, IndexScanDesc scan);

#endif /* DJ_SERVER_SCOUT_H */
