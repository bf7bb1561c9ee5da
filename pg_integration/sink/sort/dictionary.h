/*
 * dictionary.h
 *		Ranks for a key that only its comparator can order.
 *
 * If there are few distinct values, only those need to be compared.
 */
#ifndef DJ_SINK_SORT_DICTIONARY_H
#define DJ_SINK_SORT_DICTIONARY_H

#include "utils/sortsupport.h"

#include "server/fields.h"

typedef struct DjDictionary DjDictionary;

extern DjDictionary *dj_dictionary_create(const DjField *field, int limit);

/* The value must last.  Returns the number of values, or -1 past the limit. */
extern int dj_dictionary_add(DjDictionary *dictionary, Datum value);

/* Comes between adding and asking.  Ranks follow the key's direction. */
extern void dj_dictionary_sort(DjDictionary *dictionary, SortSupport key);
extern uint32 dj_dictionary_rank(DjDictionary *dictionary, Datum value);

#endif /* DJ_SINK_SORT_DICTIONARY_H */
