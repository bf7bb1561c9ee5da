/*
 * key.h
 *		A search key: its comparators, its values, and their kernel.
 */
#ifndef DJ_BTREE_KEY_H
#define DJ_BTREE_KEY_H

#include "access/nbtree.h"
#include "fmgr.h"
#include "lib/stringinfo.h"

#include "deformjit/Btree.h"

#include "server/buffers.h"
#include "server/compat.h"

/* As in a description, from the most to the least specialised. */
typedef enum DjComparator
{
	DJ_COMPARE_INLINE,
	DJ_COMPARE_COLLATED,
	DJ_COMPARE_CALL
} DjComparator;

/* How a key's datum is passed to the kernel. */
typedef enum DjKeyForm
{
	DJ_KEY_DATUM,
	DJ_KEY_UINT8,
	DJ_KEY_INT16,
	DJ_KEY_INT32,
	DJ_KEY_UINT32,
	DJ_KEY_STRING
} DjKeyForm;

typedef struct DjKeyColumn
{
	DjComparator comparator;
	DjKeyForm form;
	bool toastable;
	FmgrInfo function; /* the operator class's */
	Oid collation;
	Datum datum;
} DjKeyColumn;

/* What a key's descents have learnt.  Each page is checked when it is used. */
typedef struct DjPath
{
	DjBuffers buffers;
	BlockNumber root; /* P_NONE until the first descent */
	uint32 root_level;
	BlockNumber leaf;
	int nearness; /* how often, of late, a key was on the leaf of the last */
} DjPath;

typedef struct DjSearchKey
{
	DJSearch search;
	DJSearcher kernel;
	Relation index;
	DjPath path;
	DjKeyColumn columns[FLEXIBLE_ARRAY_MEMBER];
} DjSearchKey;

/* A key with room for `columns`, and none yet. */
extern DjSearchKey *dj_key_create(Relation index, int columns);

/*
 * Adds the next column, whose values have `type` (InvalidOid: the column's
 * own). Returns NULL, or why such values cannot be compared.
 */
extern const char *dj_key_add_column(DjSearchKey *key, Oid type,
									 Oid collation);

/*
 * Describes the kernel that serves both keys, which may be the same. Returns
 * NULL, or why the index can have none.
 */
extern const char *dj_key_describe(const DjSearchKey *key,
								   const DjSearchKey *other, StringInfo text);

/* The setting deformjit.btree_verify; see verify.c. */
extern bool dj_btree_verify;
extern void dj_verify_search(DjSearchKey *key, OffsetNumber answer);

/*
 * Sets a column's value. The first column starts a new key. Returns false for
 * a toasted value, which is left to the stock code.
 */
static inline bool
dj_key_set(DjSearchKey *key, int number, Datum datum, bool isnull)
{
	DjKeyColumn *column = &key->columns[number];
	DJSearchColumn *passed = &key->search.columns[number];
	Pointer address = DatumGetPointer(datum);

	column->datum = datum;
	passed->isnull = isnull;
	key->search.has_nulls = isnull || (number > 0 && key->search.has_nulls);
	if (isnull)
		return true;
	if (column->toastable &&
		(VARATT_IS_EXTERNAL(address) || VARATT_IS_COMPRESSED(address)))
		return false;

	switch (column->form)
	{
		case DJ_KEY_DATUM:
			passed->value = datum;
			break;
		case DJ_KEY_UINT8:
			passed->value = DatumGetUInt8(datum);
			break;
		case DJ_KEY_INT16:
			passed->value = (int64) DatumGetInt16(datum);
			break;
		case DJ_KEY_INT32:
			passed->value = (int64) DatumGetInt32(datum);
			break;
		case DJ_KEY_UINT32:
			passed->value = DatumGetUInt32(datum);
			break;
		case DJ_KEY_STRING:
			passed->value = PointerGetDatum(VARDATA_ANY(address));
			passed->length = VARSIZE_ANY_EXHDR(address);
			break;
	}
	return true;
}

/*
 * The first item from `low` to before `high` that is not before the key, or
 * `high`. Some item at or after `high` is known to equal the key in its first
 * `high_equal` columns.
 */
static inline OffsetNumber
dj_key_search(DjSearchKey *key, Page page, OffsetNumber low, OffsetNumber high,
			  uint64 high_equal)
{
	OffsetNumber answer;

	key->search.page = page;
	key->search.low = low;
	key->search.high = high;
	key->search.low_equal = 0;
	key->search.high_equal = high_equal;
	answer = key->kernel(&key->search);
	if (unlikely(dj_btree_verify))
		dj_verify_search(key, answer);
	return answer;
}

static inline bool
dj_key_follows(DjSearchKey *key, Page page, OffsetNumber item)
{
	return dj_key_search(key, page, item, OffsetNumberNext(item), 0) > item;
}

static inline IndexTuple
dj_page_tuple(Page page, OffsetNumber item)
{
	return (IndexTuple) PageGetItem(page, PageGetItemId(page, item));
}

/* One past the last item. */
static inline OffsetNumber
dj_page_end(Page page)
{
	return OffsetNumberNext(PageGetMaxOffsetNumber(page));
}

#endif /* DJ_BTREE_KEY_H */
