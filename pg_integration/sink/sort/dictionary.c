/*
 * dictionary.c
 *		Ranks for a key that only its comparator can order.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "port/pg_bitutils.h"

#include "sink/sort/dictionary.h"

/* Longer values cost more to hash than they mostly do to compare. */
#define LONGEST_VALUE 128

typedef struct Entry
{
	Datum value;
	uint32 hash;
	uint32 rank; /* from 1; 0 if the entry is empty */
} Entry;

/* One chunk, so that pfree frees it. */
struct DjDictionary
{
	DjField field;
	int count;
	int limit;
	uint32 mask;
	Entry entries[FLEXIBLE_ARRAY_MEMBER];
};

DjDictionary *
dj_dictionary_create(const DjField *field, int limit)
{
	uint32 size = pg_nextpower2_32(2 * limit);
	DjDictionary *dictionary =
		palloc0(offsetof(DjDictionary, entries) + size * sizeof(Entry));

	dictionary->field = *field;
	dictionary->limit = limit;
	dictionary->mask = size - 1;
	return dictionary;
}

static inline int
size_of(const DjDictionary *dictionary, Datum value)
{
	return dictionary->field.length > 0
			   ? dictionary->field.length
			   : (int) VARSIZE_ANY(DatumGetPointer(value));
}

/* Equal values with other bytes get two entries, and later the same rank. */
static inline Entry *
find(DjDictionary *dictionary, Datum value)
{
	const unsigned char *bytes =
		(const unsigned char *) DatumGetPointer(value);
	int size = dictionary->field.by_value ? 0 : size_of(dictionary, value);
	uint32 hash = size > 0 ? hash_bytes(bytes, size)
						   : murmurhash32((uint32) (value ^ value >> 32));

	for (uint32 at = hash;; at++)
	{
		Entry *entry = &dictionary->entries[at & dictionary->mask];

		if (entry->rank == 0)
		{
			entry->hash = hash;
			return entry;
		}
		if (entry->hash == hash &&
			(size == 0 ? entry->value == value
					   : size_of(dictionary, entry->value) == size &&
							 memcmp(DatumGetPointer(entry->value), bytes,
									size) == 0))
			return entry;
	}
}

int
dj_dictionary_add(DjDictionary *dictionary, Datum value)
{
	Entry *entry;

	if (size_of(dictionary, value) > LONGEST_VALUE)
		return -1;
	entry = find(dictionary, value);
	if (entry->rank == 0)
	{
		if (dictionary->count++ == dictionary->limit)
			return -1;
		entry->value = value;
		entry->rank = 1;
	}
	return dictionary->count;
}

static int
compare_entries(const void *a, const void *b, void *key)
{
	return ApplySortComparator((*(Entry *const *) a)->value, false,
							   (*(Entry *const *) b)->value, false, key);
}

void
dj_dictionary_sort(DjDictionary *dictionary, SortSupport key)
{
	Entry **sorted = palloc(dictionary->count * sizeof(Entry *));
	int count = 0;

	for (uint32 i = 0; i <= dictionary->mask; i++)
		if (dictionary->entries[i].rank != 0)
			sorted[count++] = &dictionary->entries[i];
	qsort_arg(sorted, count, sizeof(Entry *), compare_entries, key);
	for (int i = 1; i < count; i++)
		sorted[i]->rank =
			sorted[i - 1]->rank +
			(compare_entries(&sorted[i - 1], &sorted[i], key) != 0);
	pfree(sorted);
}

/* From 0. */
uint32
dj_dictionary_rank(DjDictionary *dictionary, Datum value)
{
	return find(dictionary, value)->rank - 1;
}
