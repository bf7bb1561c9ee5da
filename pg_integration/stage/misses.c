/*
 * misses.c
 *		Keys for which an index scan has had no row.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "stage/misses.h"

#define MIN_PLACES 256

/* More would wait for memory as long as a search does. */
#define MAX_PLACES 65536

typedef struct DjMiss
{
	DjMissKey key;

	/* What the search added to the index's statistics. */
	uint16 searches;
	uint16 matches;
	uint16 fetches;
	bool is_used;
} DjMiss;

/* Keys that are numbered densely do not collide. */
static inline DjMiss *
place_of(const DjMisses *misses, DjMissKey key)
{
	uint64 bits =
		key.words[0] + key.words[1] * UINT64CONST(0x9E3779B97F4A7C15);

	return &misses->places[(bits ^ bits >> 16 ^ bits >> 32) & misses->mask];
}

static void
grow(DjMisses *misses, MemoryContext memory)
{
	DjMisses old = *misses;
	uint32 count = old.places ? 2 * (old.mask + 1) : MIN_PLACES;

	misses->noted = 0;
	if (count > MAX_PLACES ||
		count * sizeof(DjMiss) > (Size) work_mem * 1024 / 2)
		return;
	misses->places = MemoryContextAllocZero(memory, count * sizeof(DjMiss));
	misses->mask = count - 1;
	if (old.places == NULL)
		return;
	for (uint32 i = 0; i <= old.mask; i++)
		if (old.places[i].is_used)
			*place_of(misses, old.places[i].key) = old.places[i];
	pfree(old.places);
}

void
dj_note_miss(DjMisses *misses, DjMissKey key, DjIndexCounts counts,
			 MemoryContext memory)
{
	if (++misses->noted > Max(misses->mask, MIN_PLACES) / 2)
		grow(misses, memory);
	if (misses->places != NULL &&
		Max(counts.searches, counts.matches) <= PG_UINT16_MAX)
		*place_of(misses, key) =
			(DjMiss) {key, (uint16) counts.searches, (uint16) counts.matches,
					  (uint16) counts.fetches, true};
}

bool
dj_recall_miss(const DjMisses *misses, DjMissKey key, DjIndexCounts *counts)
{
	const DjMiss *miss = misses->places ? place_of(misses, key) : NULL;

	if (miss == NULL || !miss->is_used ||
		memcmp(&miss->key, &key, sizeof(key)) != 0)
		return false;
	*counts = (DjIndexCounts) {miss->searches, miss->matches, miss->fetches};
	return true;
}

void
dj_forget_misses(DjMisses *misses)
{
	if (misses->places != NULL)
		pfree(misses->places);
	*misses = (DjMisses) {NULL};
}
