/*
 * insert.c
 *		The simple insert: a new key, on a leaf that has room for it.
 *
 * Nothing is changed until the leaf is locked and the insert is known to be
 * simple. Every other one goes to _bt_doinsert, which starts from the root.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "storage/lmgr.h"
#include "storage/predicate.h"

#include "btree/descent.h"
#include "btree/insert.h"
#include "kernel/site.h"
#include "server/nbtree.h"

/* One statement's inserts into one index. Its IndexInfo points to it. */
typedef struct Inserter
{
	DjSite site;
	Relation index;
	DjSearchKey *key;
} Inserter;

/* Those of all running statements, the innermost first. */
static dlist_head writers = DLIST_STATIC_INIT(writers);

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

/* Returns false, having changed nothing, unless the insert is simple. */
static bool
try_insert(DjSearchKey *key, IndexTuple tuple)
{
	Relation index = key->index;
	Size size = MAXALIGN(IndexTupleSize(tuple));
	OffsetNumber place;
	Buffer buffer = dj_descend(key, BT_WRITE, NULL, &place);
	Page page;

	if (!BufferIsValid(buffer))
		return false;
	page = BufferGetPage(buffer);
	if (size > dj_max_item_size(page) || size > PageGetFreeSpace(page) ||
		may_be_present(key, page, place))
	{
		_bt_relbuf(index, buffer);
		return false;
	}

	CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));
	dj_add_to_leaf(index, buffer, tuple, place);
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

static void
add_inserter(DjQuery *query, PlanState *node, Relation index, IndexInfo *info)
{
	Inserter *inserter = dj_query_alloc(query, sizeof(Inserter));

	inserter->index = index;
	dj_site_init(&inserter->site, query, DJ_KIND_BTREE, node, lower_inserter);
	dj_set_insert_state(info, inserter);
}

static bool
is_writing(const DjWriter *writer, Relation index, const IndexInfo *info)
{
	const ResultRelInfo *target = writer->target;

	if (!list_member_oid(writer->waiting, RelationGetRelid(index)))
		return false;
	if (target == NULL)
		return true;
	for (int i = 0; i < target->ri_NumIndices; i++)
		if (target->ri_IndexRelationInfo[i] == info)
			return true;
	return false;
}

/* Gives the index an inserter, if this is a writer's first row for it. */
static void
find_writer(Relation index, IndexInfo *info)
{
	dlist_iter iter;

	dlist_foreach (iter, &writers)
	{
		DjWriter *writer = dlist_container(DjWriter, link, iter.cur);

		if (!is_writing(writer, index, info))
			continue;
		writer->waiting =
			list_delete_oid(writer->waiting, RelationGetRelid(index));
		add_inserter(writer->query, writer->node, index, info);
		return;
	}
}

static bool
insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
	   Relation table, IndexUniqueCheck check, bool unchanged, IndexInfo *info)
{
	bool unique = check != UNIQUE_CHECK_NO;
	Inserter *inserter;
	IndexTuple tuple;
	bool result = unique;

	if (info && !dj_insert_state(info) && check != UNIQUE_CHECK_EXISTING)
		find_writer(index, info);
	inserter = dj_insert_state(info);

	/* An unchanged key is its own duplicate. */
	if (!inserter || dj_btree_mode != DJ_BTREE_WRITE ||
		check == UNIQUE_CHECK_EXISTING || (unique && unchanged) ||
		dj_remembers_last_leaf(index) || !dj_site_tick(&inserter->site, 1))
		return dj_stock_insert(index, values, isnull, tid, table, check,
							   unchanged, info);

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

static bool
divert(Relation index)
{
	return !IsSystemRelation(index) && dj_divert_inserts(index, insert);
}

/*
 * The server opens and locks an index at its first row, if there is one.  So
 * this neither waits for the index, nor keeps it open or locked.
 */
static bool
divert_in_passing(Oid oid)
{
	Relation index;
	bool diverted = false;

	if (!ConditionalLockRelationOid(oid, AccessShareLock))
		return false;
	index = try_relation_open(oid, NoLock);
	if (index != NULL)
	{
		diverted = divert(index);
		relation_close(index, NoLock);
	}
	UnlockRelationOid(oid, AccessShareLock);
	return diverted;
}

static void
forget_writer(void *writer)
{
	dlist_delete(&((DjWriter *) writer)->link);
}

DjWriter *
dj_expect_inserts(DjQuery *query, PlanState *node, Relation table,
				  const ResultRelInfo *target)
{
	MemoryContext old = MemoryContextSwitchTo(query->estate->es_query_cxt);
	DjWriter *writer = palloc(sizeof(DjWriter));
	ListCell *cell;

	*writer = (DjWriter) {.query = query,
						  .node = node,
						  .target = target,
						  .waiting = RelationGetIndexList(table),
						  .forget = {forget_writer, writer, NULL}};
	foreach (cell, writer->waiting)
		if (!divert_in_passing(lfirst_oid(cell)))
			writer->waiting = foreach_delete_current(writer->waiting, cell);

	MemoryContextRegisterResetCallback(CurrentMemoryContext, &writer->forget);
	dlist_push_head(&writers, &writer->link);
	MemoryContextSwitchTo(old);
	return writer;
}

void
dj_attach_inserters(DjQuery *query, PlanState *node,
					const ResultRelInfo *target)
{
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Relation index = target->ri_IndexRelationDescs[i];
		IndexInfo *info = target->ri_IndexRelationInfo[i];

		if (!dj_insert_state(info) && divert(index))
			add_inserter(query, node, index, info);
	}
}
