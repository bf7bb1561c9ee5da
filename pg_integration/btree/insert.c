/*
 * insert.c
 *		The simple insert: a new key, on a leaf that has room for it.
 *
 * Nothing is changed until the leaf is locked and the insert is known to be
 * simple. Every other one goes to _bt_doinsert, which starts from the root.
 */
#include "postgres.h"

#include "access/nbtxlog.h"
#include "access/xloginsert.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "storage/smgr.h"

#include "btree/descent.h"
#include "btree/insert.h"
#include "kernel/site.h"
#include "server/nbtree.h"

/* The height from which _bt_insertonpg remembers the rightmost leaf. */
#define REMEMBERING_HEIGHT 2

/* One statement's inserts into one index. It is the IndexInfo's ii_AmCache. */
typedef struct Inserter
{
	DjSite site;
	Relation index;
	DjSearchKey *key;
} Inserter;

static const char *
lower_inserter(DjSite *site, StringInfo text)
{
	Inserter *inserter = (Inserter *) site;
	Relation index = inserter->index;
	int columns = IndexRelationGetNumberOfKeyAttributes(index);
	const char *reason = NULL;

	inserter->key = dj_key_create(index, columns);
	for (int i = 0; i < columns && !reason; i++)
		reason = dj_key_add_column(inserter->key, InvalidOid,
								   index->rd_indcollation[i]);
	return reason ? reason
				  : dj_key_describe(inserter->key, inserter->key, text);
}

/* Whether the key may have a duplicate, given its place on the leaf. */
static bool
may_be_present(DjSearchKey *key, Page page, OffsetNumber place)
{
	if (key->search.found)
		return true;
	/* Duplicates may start on the next page, if the high key is one. */
	if (key->search.tid != 0 || place < dj_page_end(page) ||
		P_RIGHTMOST(BTPageGetOpaque(page)))
		return false;
	return dj_key_follows(key, page, P_HIKEY) || key->search.found;
}

static void
add_to_leaf(Relation index, Buffer buffer, IndexTuple tuple,
			OffsetNumber place)
{
	Page page = BufferGetPage(buffer);

	START_CRIT_SECTION();
	if (PageAddItem(page, (Item) tuple, MAXALIGN(IndexTupleSize(tuple)), place,
					false, false) == InvalidOffsetNumber)
		elog(PANIC, "could not add an item to block %u of index \"%s\"",
			 BufferGetBlockNumber(buffer), RelationGetRelationName(index));
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index))
	{
		xl_btree_insert record = {.offnum = place};
		XLogRecPtr end;

		XLogBeginInsert();
		XLogRegisterData((char *) &record, SizeOfBtreeInsert);
		XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
		XLogRegisterBufData(0, (char *) tuple, IndexTupleSize(tuple));
		end = XLogInsert(RM_BTREE_ID, XLOG_BTREE_INSERT_LEAF);
		PageSetLSN(page, end);
	}
	END_CRIT_SECTION();
}

/* Returns false, having changed nothing, unless the insert is simple. */
static bool
try_insert(DjSearchKey *key, IndexTuple tuple)
{
	Relation index = key->index;
	Size size = MAXALIGN(IndexTupleSize(tuple));
	OffsetNumber place;
	Buffer buffer = dj_descend(key, BT_WRITE, NULL, &place);
	BlockNumber block;
	BTPageOpaque opaque;
	Page page;
	bool is_last_leaf;

	if (!BufferIsValid(buffer))
		return false;
	page = BufferGetPage(buffer);
	if (size > dj_max_item_size(page) || size > PageGetFreeSpace(page) ||
		may_be_present(key, page, place))
	{
		_bt_relbuf(index, buffer);
		return false;
	}

	block = BufferGetBlockNumber(buffer);
	CheckForSerializableConflictIn(index, NULL, block);
	add_to_leaf(index, buffer, tuple, place);
	opaque = BTPageGetOpaque(page);
	is_last_leaf = P_RIGHTMOST(opaque) && !P_ISROOT(opaque);
	_bt_relbuf(index, buffer);

	if (is_last_leaf && _bt_getrootheight(index) >= REMEMBERING_HEIGHT)
		RelationSetTargetBlock(index, block);
	return true;
}

static bool
set_key(Inserter *inserter, const Datum *values, const bool *isnull,
		ItemPointer tid, bool unique)
{
	DjSearchKey *key = inserter->key;

	key->kernel = (DJSearcher) inserter->site.image->entry;
	for (uint64 i = 0; i < key->search.count; i++)
		if (!dj_key_set(key, i, values[i], isnull[i]))
			return false;

	/*
	 * Without its TID, a key leads to the first leaf that could hold it. All
	 * who insert that key lock that leaf, which is what keeps it unique.
	 */
	if (unique &&
		(!key->search.has_nulls || key->index->rd_index->indnullsnotdistinct))
		key->search.tid = 0;
	else
		key->search.tid = (uint64) ItemPointerGetBlockNumber(tid) << 16 |
						  ItemPointerGetOffsetNumber(tid);
	return true;
}

static bool
insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
	   Relation table, IndexUniqueCheck check, bool unchanged, IndexInfo *info)
{
	bool unique = check != UNIQUE_CHECK_NO;
	Inserter *inserter;
	IndexTuple tuple;
	bool result = unique;

	if (info && !info->ii_AmCache)
		dj_attach_to_copy(index, info);
	inserter = info ? info->ii_AmCache : NULL;

	/*
	 * An unchanged key is its own duplicate. While keys ascend, the stock code
	 * goes straight to the last leaf; it forgets that leaf when they do not.
	 */
	if (!inserter || dj_btree_mode != DJ_BTREE_WRITE ||
		check == UNIQUE_CHECK_EXISTING || (unique && unchanged) ||
		RelationGetTargetBlock(index) != InvalidBlockNumber ||
		!dj_site_tick(&inserter->site, 1))
		return btinsert(index, values, isnull, tid, table, check, unchanged,
						info);

	tuple = index_form_tuple(RelationGetDescr(index), values, isnull);
	tuple->t_tid = *tid;
	inserter->site.rows++;
	if (!set_key(inserter, values, isnull, tid, unique) ||
		!try_insert(inserter->key, tuple))
	{
		dj_site_hand_back(&inserter->site, 1);
		result = _bt_doinsert(index, tuple, check, unchanged, table);
	}
	pfree(tuple);
	return result;
}

bool
dj_divert_inserts(Relation index)
{
	if (index->rd_indam->aminsert == btinsert && !IsSystemRelation(index))
		index->rd_indam->aminsert = insert;
	return index->rd_indam->aminsert == insert;
}

void
dj_attach_inserter(DjQuery *query, PlanState *node, Relation index,
				   IndexInfo *info)
{
	Inserter *inserter;

	if (info->ii_AmCache || !dj_divert_inserts(index))
		return;
	inserter = dj_query_alloc(query, sizeof(Inserter));
	inserter->index = index;
	dj_site_init(&inserter->site, query, DJ_KIND_BTREE, node, lower_inserter);
	info->ii_AmCache = inserter;
}
