/*
 * tids.h
 *		A btree's matches as a sorted list, in place of a bitmap.
 *
 * For few or scattered matches, making and reading a bitmap costs more than
 * fetching their rows.  A list is kept only while the bitmap would be exact,
 * so that both give the same rows in the same order.
 */
#ifndef DJ_SERVER_TIDS_H
#define DJ_SERVER_TIDS_H

#include "nodes/execnodes.h"

#include "server/scout.h"

typedef struct DjTids
{
	uint64 *items; /* a block over 16 bits of line */
	int capacity;
	int count;
	int next;
} DjTids;

/* Runs the node's child.  Returns its bitmap, or NULL if the list has it all.
 */
extern TIDBitmap *dj_find_matches(BitmapHeapScanState *node, DjTids *tids,
								  DjScout *scout, const DjBuffers *table);

/* Empties what is left of the list into a new bitmap. */
extern TIDBitmap *dj_tids_to_bitmap(DjTids *tids);

/* Whether any is in this block or a later one. */
static inline bool
dj_tids_reach(const DjTids *tids, BlockNumber block)
{
	return tids->count > 0 && tids->items[tids->count - 1] >> 16 >= block;
}

/* Takes the next block's lines and returns how many, or 0 at the end. */
static inline int
dj_tids_next_block(DjTids *tids, BlockNumber *block, OffsetNumber *lines)
{
	int count = 0;

	if (tids->next == tids->count)
		return 0;
	*block = (BlockNumber) (tids->items[tids->next] >> 16);
	for (; tids->next < tids->count && tids->items[tids->next] >> 16 == *block;
		 tids->next++)
		if (count == 0 ||
			lines[count - 1] != (OffsetNumber) tids->items[tids->next])
			lines[count++] = (OffsetNumber) tids->items[tids->next];
	return count;
}

#endif /* DJ_SERVER_TIDS_H */
