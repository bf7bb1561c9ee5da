/*
 * misses.c
 *		Keys for which an index scan has had no row.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "stage/misses.h"

#define FEW_MISSES 128
#define MIN_PLACES 1024

/* More would wait for memory as long as a search does. */
#define MAX_PLACES 65536

/* Fresh memory is dear, so it grows only if one miss in this many recurs. */
#define RARE_RECALL 64

/* Keys that come round in order would oust each other just before their turn. */
#define OUSTING_SHARE 16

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
	uint32 count = old.places ? 4 * (old.mask + 1) : MIN_PLACES;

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
	DjMiss *place;

	if (++misses->noted > Max(misses->mask, FEW_MISSES))
	{
		if (misses->places == NULL ||
			misses->recalled > misses->noted / RARE_RECALL)
			grow(misses, memory);
		misses->noted = misses->recalled = 0;
	}
	if (misses->places == NULL ||
		Max(counts.searches, counts.matches) > PG_UINT16_MAX)
		return;
	place = place_of(misses, key);
	if (!place->is_used || misses->noted % OUSTING_SHARE == 0)
		*place =
			(DjMiss) {key, (uint16) counts.searches, (uint16) counts.matches,
					  (uint16) counts.fetches, true};
}

bool
dj_recall_miss(DjMisses *misses, DjMissKey key, DjIndexCounts *counts)
{
	const DjMiss *miss = misses->places ? place_of(misses, key) : NULL;

	if (miss == NULL || !miss->is_used ||
		memcmp(&miss->key, &key, sizeof(key)) != 0)
		return false;
	misses->recalled++;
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
