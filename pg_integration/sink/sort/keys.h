/*
 * keys.h
 *		What is known about the order of a sort's columns.
 */
#ifndef DJ_SINK_SORT_KEYS_H
#define DJ_SINK_SORT_KEYS_H

#include "nodes/plannodes.h"

#include "server/fields.h"

typedef enum DjKeyKind
{
	DJ_KEY_SIGNED,
	DJ_KEY_UNSIGNED,
	DJ_KEY_FLOAT,
	DJ_KEY_NUMERIC,
	DJ_KEY_BYTES,  /* of one length, or without a zero byte */
	DJ_KEY_PADDED, /* likewise, and trailing blanks do not count */
	DJ_KEY_OPAQUE  /* only its comparator knows; that has no effects */
} DjKeyKind;

typedef struct DjSortKey
{
	DjKeyKind kind;
	int column; /* from 0 */
	bool descending;
	bool nulls_first;
} DjSortKey;

/* Returns NULL if the server must see every comparison. */
extern DjSortKey *dj_sort_keys(const Sort *plan);

#endif /* DJ_SINK_SORT_KEYS_H */
