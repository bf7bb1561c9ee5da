/*
 * nbtree.h
 *		The btree's insides, and how they differ among PostgreSQL 15 to 18.
 */
#ifndef DJ_SERVER_NBTREE_H
#define DJ_SERVER_NBTREE_H

#include "access/nbtree.h"
#include "nodes/execnodes.h"
#include "storage/smgr.h"
#include "utils/snapmgr.h"

/* The root, locked for reading, or InvalidBuffer if the index is empty. */
static inline Buffer
dj_read_root(Relation index)
{
#if PG_VERSION_NUM >= 160000
	return _bt_getroot(index, NULL, BT_READ);
#else
	return _bt_getroot(index, BT_READ);
#endif
}

static inline void
dj_test_for_old_snapshot(Snapshot snapshot, Relation index, Page page)
{
#if PG_VERSION_NUM < 170000
	TestForOldSnapshot(snapshot, index, page);
#endif
}

static inline Size
dj_max_item_size(Page page)
{
#if PG_VERSION_NUM >= 180000
	return BTMaxItemSize;
#else
	return BTMaxItemSize(page);
#endif
}

/* Whether the index has the format that we know, which came with 12. */
static inline bool
dj_btree_has_tids_in_keys(Relation index)
{
	bool heapkeyspace;
	bool allequalimage;

	_bt_metaversion(index, &heapkeyspace, &allequalimage);
	return heapkeyspace;
}

/* Tests, once, what we take from the headers.  "index" is any btree. */
extern bool dj_btree_is_as_known(Relation index);

/*
 * Route an index's calls in this backend through us, for as long as its cache
 * entry lasts.  They return false unless it is a stock btree.
 */
extern bool dj_divert_fetches(Relation index, amgettuple_function ours);
extern bool dj_divert_inserts(Relation index, aminsert_function ours);

/*
 * A btree does not use the pointer that an IndexInfo has for its access
 * method, so we do.  dj_stock_insert, which is btinsert, watches that this is
 * so.
 */
extern bool dj_index_info_is_ours;
extern bool dj_stock_insert(Relation index, Datum *values, bool *isnull,
							ItemPointer tid, Relation table,
							IndexUniqueCheck check, bool unchanged,
							IndexInfo *info);

static inline void *
dj_insert_state(const IndexInfo *info)
{
	return info != NULL && dj_index_info_is_ours ? info->ii_AmCache : NULL;
}

static inline void
dj_set_insert_state(IndexInfo *info, void *state)
{
	if (dj_index_info_is_ours)
		info->ii_AmCache = state;
}

/* While keys ascend, the stock code goes straight to the last leaf. */
static inline bool
dj_remembers_last_leaf(Relation index)
{
	return RelationGetTargetBlock(index) != InvalidBlockNumber;
}

/* Adds and logs a tuple for which there is room, and releases the leaf. */
extern void dj_add_to_leaf(Relation index, Buffer buffer, IndexTuple tuple,
						   OffsetNumber place);

/* Build a key for _bt_compare, a column at a time.  "tid" may be NULL. */
extern void dj_begin_stock_key(BTScanInsert key, ItemPointer tid);
extern void dj_extend_stock_key(BTScanInsert key, Relation index,
								const FmgrInfo *order, Oid collation,
								NullableDatum value);

#endif /* DJ_SERVER_NBTREE_H */
