/*
 * tuplestore.c
 *		Knowing when a WindowAgg's tuplestore would spill, without filling one.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "server/tuplestore.h"

#define FIRST_CAPACITY 2048
#define MOST_CAPACITY PG_INT32_MAX

/* From 18 one store serves all partitions and scans, and has its own memory.
 */
#define STORE_IS_KEPT (PG_VERSION_NUM >= 180000)

MemoryContext
dj_store_context(WindowAggState *node)
{
	return STORE_IS_KEPT
			   ? GenerationContextCreate(node->ss.ps.state->es_query_cxt,
										 "deformjit window rows",
										 ALLOCSET_DEFAULT_SIZES)
			   : node->partcontext;
}

/* Any such array is a block of its own, with the same overhead. */
static int64
array_space(int64 capacity)
{
	static int64 overhead = -1;

	if (unlikely(overhead < 0))
	{
		Size size = FIRST_CAPACITY * sizeof(void *);
		void *array = MemoryContextAlloc(TopMemoryContext, size);

		overhead = (int64) (GetMemoryChunkSpace(array) - size);
		pfree(array);
	}
	return capacity * (int64) sizeof(void *) + overhead;
}

void
dj_ledger_begin_partition(DjStoreLedger *ledger)
{
	if (!STORE_IS_KEPT || ledger->capacity == 0)
	{
		ledger->limit = (int64) work_mem * 1024;
		ledger->capacity = FIRST_CAPACITY;
		ledger->may_grow = true;
	}
	ledger->count = ledger->trimmed = 0;
	ledger->used = array_space(ledger->capacity);
}

/*
 * The array doubles while half of the memory is free.  Then it grows once
 * more, for as many tuples as would fit if they went on as they began.
 */
void
dj_ledger_grow(DjStoreLedger *ledger)
{
	int64 room = ledger->limit - ledger->used;
	bool doubles = ledger->used <= room;
	double factor =
		doubles ? 2 : (double) ledger->limit / (double) ledger->used;
	int64 capacity =
		(int64) Min((double) ledger->capacity * factor, MOST_CAPACITY);
	int64 cost = array_space(capacity) - array_space(ledger->capacity);
	bool grows = ledger->may_grow && cost > 0 && cost <= room;

	ledger->may_grow = grows && doubles;
	if (!grows)
		return;
	ledger->capacity = capacity;
	ledger->used += cost;
}

#if PG_VERSION_NUM >= 180000

/* The start of the private Tuplestorestate. */
struct Tuplestorestate
{
	int unused[2];
	bool unused_flags[3];
	bool has_used_disk;
	int64 most_space;
};

/* It writes nothing unless the fields hold what the server reports. */
void
dj_show_storage(Tuplestorestate *store, int64 bytes, bool on_disk)
{
	char *medium;
	int64 shown;

	tuplestore_get_stats(store, &medium, &shown);
	if (store->most_space != shown ||
		store->has_used_disk != (strcmp(medium, "Disk") == 0))
		return;
	store->most_space = Max(shown, bytes);
	store->has_used_disk |= on_disk;
}

#else

void
dj_show_storage(Tuplestorestate *store, int64 bytes, bool on_disk)
{
}

#endif
