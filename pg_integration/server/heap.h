/*
 * heap.h
 *		What page scans rely on in the server's heap scans.
 */
#ifndef DJ_SERVER_HEAP_H
#define DJ_SERVER_HEAP_H

#include "access/heapam.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "utils/snapmgr.h"

/* Why a page's rows cannot be read ahead of their turn, or NULL. */
static inline const char *
dj_heap_obstacle(Relation table, Snapshot snapshot)
{
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		return "the table is not a heap";

	/* With any other snapshot the server does not collect visible rows. */
	if (!IsMVCCSnapshot(snapshot))
		return "the snapshot is not an ordinary one";
	if (IsCatalogRelation(table))
		return "rows of a catalog can change in place";
#if PG_VERSION_NUM < 170000
	if (OldSnapshotThresholdActive())
		return "old_snapshot_threshold needs a test at every row";
#endif
	return NULL;
}

#endif /* DJ_SERVER_HEAP_H */
