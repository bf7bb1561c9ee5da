/*
 * misses.h
 *		Keys for which an index scan has had no row.
 *
 * A loop that was planned for a few rows may get many, and ask a small table
 * about the same keys again and again.  This remembers some of those that led
 * to nothing.  Each has one place, which a later key may take over.
 */
#ifndef DJ_STAGE_MISSES_H
#define DJ_STAGE_MISSES_H

#include "deformjit/ABI.h"

#include "server/index.h"

#define DJ_MAX_MISS_KEYS 2

typedef struct DjMissKey
{
	uint64 words[DJ_MAX_MISS_KEYS];
} DjMissKey;

/* Starts as zeros. */
typedef struct DjMisses
{
	struct DjMiss *places; /* NULL until there have been enough */
	uint32 mask;

	/* Since its size was last reviewed. */
	uint32 noted;
	uint64 recalled;
} DjMisses;

/* Returns false if such keys are not remembered. */
static inline bool
dj_make_miss_key(DjMissKey *key, const DJArgument *keys, int count)
{
	if (count > DJ_MAX_MISS_KEYS)
		return false;
	for (int i = 0; i < DJ_MAX_MISS_KEYS; i++)
	{
		if (i < count && keys[i].isnull)
			return false;
		key->words[i] = i < count ? keys[i].value : 0;
	}
	return true;
}

extern void dj_note_miss(DjMisses *misses, DjMissKey key, DjIndexCounts counts,
						 MemoryContext memory);
extern bool dj_recall_miss(DjMisses *misses, DjMissKey key,
						   DjIndexCounts *counts);
extern void dj_forget_misses(DjMisses *misses);

#endif /* DJ_STAGE_MISSES_H */
