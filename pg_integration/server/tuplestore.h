/*
 * tuplestore.h
 *		Knowing when a WindowAgg's tuplestore would spill, without filling one.
 *
 * From then on the node reads its input to the end of the partition, and
 * errors and row counts show that.  A ledger is told of each tuple that the
 * node would put or trim, and counts the memory as the store would.
 */
#ifndef DJ_SERVER_TUPLESTORE_H
#define DJ_SERVER_TUPLESTORE_H

#include "nodes/execnodes.h"
#include "utils/memutils.h"

/* Starts as zeros. */
typedef struct DjStoreLedger
{
	int64 limit;
	int64 used;
	int64 peak;

	/* The store's array of pointers. */
	int64 capacity;
	int64 count;
	int64 trimmed; /* but still counted */
	bool may_grow;
} DjStoreLedger;

/* A context in which a tuple takes as much space as in the node's store. */
extern MemoryContext dj_store_context(WindowAggState *node);

extern void dj_ledger_begin_partition(DjStoreLedger *ledger);
extern void dj_ledger_grow(DjStoreLedger *ledger);

/* Returns false if the store would spill. */
static inline bool
dj_ledger_put(DjStoreLedger *ledger, MinimalTuple tuple)
{
	ledger->used += (int64) GetMemoryChunkSpace(tuple);
	if (unlikely(++ledger->count >= ledger->capacity))
		dj_ledger_grow(ledger);
	ledger->peak = Max(ledger->peak, ledger->used);
	return ledger->count < ledger->capacity && ledger->used <= ledger->limit;
}

/* The node trims at most one tuple after each row. */
static inline void
dj_ledger_trim(DjStoreLedger *ledger, MinimalTuple tuple)
{
	const int share_that_is_moved_up = 8;

	ledger->used -= (int64) GetMemoryChunkSpace(tuple);
	if (++ledger->trimmed >= ledger->count / share_that_is_moved_up)
	{
		ledger->count -= ledger->trimmed;
		ledger->trimmed = 0;
	}
}

/* What a tuple takes in the file of a store that is read "backward", or not.
 */
static inline int64
dj_stored_size(MinimalTuple tuple, bool backward)
{
	return (int64) (tuple->t_len - MINIMAL_TUPLE_DATA_OFFSET +
					(1 + backward) * sizeof(int));
}

/* Has EXPLAIN ANALYZE show at least this for the store, if it shows any. */
extern void dj_show_storage(Tuplestorestate *store, int64 bytes, bool on_disk);

#endif /* DJ_SERVER_TUPLESTORE_H */
