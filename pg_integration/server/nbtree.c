/*
 * nbtree.c
 *		What we know of the btree's insides, and the checks that it still
 *		holds.
 */
#include "postgres.h"

#include "access/nbtxlog.h"
#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/smgr.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "deformjit/Btree.h"

#include "server/nbtree.h"

StaticAssertDecl(INDEX_MAX_KEYS == DJ_MAX_INDEX_COLUMNS &&
					 sizeof(IndexAttributeBitMapData) == sizeof(uint32) &&
					 sizeof(IndexTupleData) == DJ_INDEX_BITMAP &&
					 MAXALIGN(sizeof(IndexTupleData)) == DJ_INDEX_PLAIN_DATA &&
					 MAXALIGN(sizeof(IndexTupleData) + sizeof(uint32)) ==
						 DJ_INDEX_DATA_AFTER_BITMAP &&
					 offsetof(IndexTupleData, t_info) == DJ_INDEX_INFO &&
					 offsetof(ItemPointerData, ip_posid) == DJ_TID_POSITION &&
					 sizeof(ItemPointerData) == DJ_TID_SIZE,
				 "the layout of an index tuple has changed");
StaticAssertDecl(INDEX_SIZE_MASK == DJ_INDEX_SIZE_MASK &&
					 INDEX_ALT_TID_MASK == DJ_INDEX_ALTERNATE_TID &&
					 INDEX_NULL_MASK == DJ_INDEX_HAS_NULLS &&
					 BT_OFFSET_MASK == DJ_INDEX_COUNT_MASK &&
					 BT_PIVOT_HEAP_TID_ATTR == DJ_INDEX_PIVOT_HAS_TID &&
					 BT_IS_POSTING == DJ_INDEX_IS_POSTING,
				 "the flags of an index tuple have changed");
StaticAssertDecl(BTREE_VERSION == 4 && sizeof(BTPageOpaqueData) == 16,
				 "the pages of a btree have changed, and so may its descent");
StaticAssertDecl(sizeof(xl_btree_insert) == sizeof(OffsetNumber) &&
					 SizeOfBtreeInsert == sizeof(OffsetNumber),
				 "the WAL record of an insert has changed");

/* The height from which _bt_insertonpg remembers the rightmost leaf. */
#define REMEMBERING_HEIGHT 2

bool dj_index_info_is_ours = true;

/*
 * A new scan has two positions, the second at the very end of its state.  If
 * both are where our headers put them, so is what lies between.
 */
static bool
scan_state_is_as_declared(Relation index)
{
	IndexScanDesc scan = btbeginscan(index, 0, 0);
	BTScanOpaque so = scan->opaque;
	bool as_declared = GetMemoryChunkSpace(so) >= sizeof(*so) &&
					   so->currPos.currPage == InvalidBlockNumber &&
					   so->markPos.currPage == InvalidBlockNumber;

	btendscan(scan);
	IndexScanEnd(scan);
	return as_declared;
}

/* Each cache entry must also have a copy of the routines, to write in. */
bool
dj_btree_is_as_known(Relation index)
{
	static bool tested;
	static bool passed;

	if (!tested)
	{
		passed = GetIndexAmRoutine(F_BTHANDLER) != index->rd_indam &&
				 scan_state_is_as_declared(index);
		tested = true;
		if (!passed)
			ereport(
				LOG,
				errmsg(
					"deformjit leaves btrees to the server, because they are not as expected"));
	}
	return passed;
}

bool
dj_divert_fetches(Relation index, amgettuple_function ours)
{
	if (index->rd_indam->amgettuple == btgettuple &&
		dj_btree_is_as_known(index))
		index->rd_indam->amgettuple = ours;
	return index->rd_indam->amgettuple == ours;
}

bool
dj_divert_inserts(Relation index, aminsert_function ours)
{
	if (index->rd_indam->aminsert == btinsert && dj_btree_is_as_known(index))
		index->rd_indam->aminsert = ours;
	return index->rd_indam->aminsert == ours;
}

bool
dj_stock_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
				Relation table, IndexUniqueCheck check, bool unchanged,
				IndexInfo *info)
{
	void *ours = dj_insert_state(info);
	bool result;

	if (ours != NULL)
		info->ii_AmCache = NULL;
	result =
		btinsert(index, values, isnull, tid, table, check, unchanged, info);
	if (info != NULL && info->ii_AmCache != NULL)
		dj_index_info_is_ours = false;
	else if (ours != NULL)
		info->ii_AmCache = ours;
	return result;
}

/* As _bt_insertonpg, for a leaf that has room. */
void
dj_add_to_leaf(Relation index, Buffer buffer, IndexTuple tuple,
			   OffsetNumber place)
{
	Page page = BufferGetPage(buffer);
	BTPageOpaque opaque = BTPageGetOpaque(page);
	BlockNumber block = BufferGetBlockNumber(buffer);
	bool is_last_leaf = P_RIGHTMOST(opaque) && !P_ISROOT(opaque);

	START_CRIT_SECTION();
	if (PageAddItem(page, (Item) tuple, MAXALIGN(IndexTupleSize(tuple)), place,
					false, false) == InvalidOffsetNumber)
		elog(PANIC, "could not add an item to block %u of index \"%s\"", block,
			 RelationGetRelationName(index));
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
	_bt_relbuf(index, buffer);

	if (is_last_leaf && _bt_getrootheight(index) >= REMEMBERING_HEIGHT)
		RelationSetTargetBlock(index, block);
}

void
dj_begin_stock_key(BTScanInsert key, ItemPointer tid)
{
	memset(key, 0, offsetof(BTScanInsertData, scankeys));
	key->heapkeyspace = true;
	key->allequalimage = true;
	key->scantid = tid;
}

void
dj_extend_stock_key(BTScanInsert key, Relation index, const FmgrInfo *order,
					Oid collation, NullableDatum value)
{
	int column = key->keysz++;

	key->scankeys[column] = (ScanKeyData) {
		.sk_attno = column + 1,
		.sk_flags = index->rd_indoption[column] << SK_BT_INDOPTION_SHIFT |
					(value.isnull ? SK_ISNULL : 0),
		.sk_func = *order,
		.sk_collation = collation,
		.sk_argument = value.value};
}
