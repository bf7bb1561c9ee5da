/*
 * index.h
 *		What index sources rely on in the server's index scans.
 *
 * Only the index's own functions move a scan.  We look at the matches that a
 * btree has copied from its leaf, to know which will come next.
 */
#ifndef DJ_SERVER_INDEX_H
#define DJ_SERVER_INDEX_H

#include "access/heapam.h"
#include "access/relscan.h"
#include "catalog/pg_am_d.h"
#include "executor/executor.h"
#include "pgstat.h"

#include "server/compat.h"
#include "server/nbtree.h"

#if PG_VERSION_NUM >= 180000
#define dj_begin_index_scan(node, index, instrument, key_count)               \
	index_beginscan((node)->ss.ss_currentRelation, index,                     \
					(node)->ss.ps.state->es_snapshot, instrument, key_count,  \
					0)
#else
#define dj_begin_index_scan(node, index, instrument, key_count)               \
	index_beginscan((node)->ss.ss_currentRelation, index,                     \
					(node)->ss.ps.state->es_snapshot, key_count, 0)
#endif

/* Does what the node would before it fetches.  It must have no ORDER BY key.
 */
static inline IndexScanDesc
dj_index_scan(IndexScanState *node)
{
	if (node->iss_NumRuntimeKeys != 0 && !node->iss_RuntimeKeysReady)
		ExecReScan(&node->ss.ps);
	if (unlikely(node->iss_ScanDesc == NULL))
	{
		node->iss_ScanDesc =
			dj_begin_index_scan(node, node->iss_RelationDesc,
								&node->iss_Instrument, node->iss_NumScanKeys);
		index_rescan(node->iss_ScanDesc, node->iss_ScanKeys,
					 node->iss_NumScanKeys, NULL, 0);
	}
	return node->iss_ScanDesc;
}

static inline IndexScanDesc
dj_index_only_scan(IndexOnlyScanState *node)
{
	if (node->ioss_NumRuntimeKeys != 0 && !node->ioss_RuntimeKeysReady)
		ExecReScan(&node->ss.ps);
	if (unlikely(node->ioss_ScanDesc == NULL))
	{
		node->ioss_ScanDesc = dj_begin_index_scan(
			node, node->ioss_RelationDesc, &node->ioss_Instrument,
			node->ioss_NumScanKeys);
		node->ioss_ScanDesc->xs_want_itup = true;
		node->ioss_VMBuffer = InvalidBuffer;
		index_rescan(node->ioss_ScanDesc, node->ioss_ScanKeys,
					 node->ioss_NumScanKeys, NULL, 0);
	}
	return node->ioss_ScanDesc;
}

/* The heap page that it has pinned.  A rescan or a restored mark drops that.
 */
static inline Buffer *
dj_index_heap_buffer(IndexScanDesc scan)
{
	return &((IndexFetchHeapData *) scan->xs_heapfetch)->xs_cbuf;
}

/* No row of the last match was visible.  A standby must not trust "all_dead".
 */
static inline void
dj_index_note_dead(IndexScanDesc scan, bool all_dead)
{
	if (!scan->xactStartedInRecovery)
		scan->kill_prior_tuple = all_dead;
}

static inline bool
dj_can_see_matches(Relation index)
{
	return index->rd_rel->relam == BTREE_AM_OID && dj_btree_is_as_known(index);
}

/* The match that the index returned last, and those that follow it. */
typedef struct DjMatches
{
	const BTScanPosItem *items;
	int step;
	int count;
} DjMatches;

static inline DjMatches
dj_index_matches(IndexScanDesc scan, ScanDirection direction)
{
	const BTScanPosData *position = &((BTScanOpaque) scan->opaque)->currPos;
	const BTScanPosItem *item = &position->items[position->itemIndex];

	if (ScanDirectionIsBackward(direction))
		return (DjMatches) {item, -1,
							position->itemIndex - position->firstItem + 1};
	return (DjMatches) {item, 1, position->lastItem - position->itemIndex + 1};
}

static inline const ItemPointerData *
dj_match_tid(DjMatches matches, int number)
{
	return &matches.items[(ptrdiff_t) number * matches.step].heapTid;
}

/* Of an index-only scan. */
static inline IndexTuple
dj_match_tuple(IndexScanDesc scan, DjMatches matches, int number)
{
	return (IndexTuple) (((BTScanOpaque) scan->opaque)->currTuples +
						 matches.items[(ptrdiff_t) number * matches.step]
							 .tupleOffset);
}

/*
 * For an index-only scan.  Its leaf and place there do not show every move, as
 * each key of an array reads the leaf anew.  But a fetch, a rescan and a
 * restored mark all clear this flag, before anything reads it.
 */
static inline void
dj_index_watch(IndexScanDesc scan)
{
	scan->xs_heap_continue = true;
}

static inline bool
dj_index_has_moved(IndexScanDesc scan)
{
	return !scan->xs_heap_continue;
}

/* Moves on to a match that we have seen coming. */
static inline void
dj_index_take(IndexScanDesc scan, ScanDirection direction, DjMatches matches,
			  int number)
{
	ItemPointer tid = index_getnext_tid(scan, direction);

	if (unlikely(tid == NULL || memcmp(tid, dj_match_tid(matches, number),
									   sizeof(*tid)) != 0))
		elog(ERROR, "index \"%s\" did not return the match that it had read",
			 RelationGetRelationName(scan->indexRelation));
}

/* What a session has done with an index since its last flush. */
typedef struct DjIndexCounts
{
	int64 searches;
	int64 matches;
	int64 fetches;
} DjIndexCounts;

static inline DjIndexCounts
dj_index_counts(Relation index)
{
	if (!pgstat_should_count_relation(index))
		return (DjIndexCounts) {0};
	return (DjIndexCounts) {dj_pending_count(index, numscans),
							dj_pending_count(index, tuples_returned),
							dj_pending_count(index, tuples_fetched)};
}

static inline void
dj_index_add_counts(Relation index, DjIndexCounts counts)
{
	if (!pgstat_should_count_relation(index))
		return;
	dj_pending_count(index, numscans) += counts.searches;
	dj_pending_count(index, tuples_returned) += counts.matches;
	dj_pending_count(index, tuples_fetched) += counts.fetches;
}

#endif /* DJ_SERVER_INDEX_H */
