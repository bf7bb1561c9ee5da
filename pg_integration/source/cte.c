/*
 * cte.c
 *		CTE scans, a run of stored rows at a time.
 *
 * Reading rows that are already stored has no effect, so runs of them are
 * copied into a heap page of our own, which any page kernel can read.  Only
 * the server asks the CTE's query for a row, and so never before its turn.
 * A scan that starts again keeps its pages, if the rows cannot change.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/tuplestore.h"

#include "source/cte.h"
#include "source/table.h"

/* Fewer stored rows do not pay for setting up. */
#define MIN_ROWS 32

/* Rows start within RUN_BYTES, which a line pointer can reach. */
#define MAX_RUN Min(256, MaxHeapTuplesPerPage)
#define RUN_BYTES 16384
#define FIRST_ROW MAXALIGN(SizeOfPageHeaderData + MAX_RUN * sizeof(ItemIdData))

typedef struct Run
{
	struct Run *next;
	Size size;
	int count;
	char *page;
} Run;

typedef struct CteSource
{
	DjBatch batch;
	bool is_in_pass;
	bool has_own_rows; /* the server has read none in this pass */

	Run scratch;
	Size room;

	/* The first runs of the CTE. */
	Run *kept;
	Run **link;		   /* to the one that comes next in this pass */
	int64 unskipped;   /* rows from them that the store has not passed */
	int64 spare_bytes; /* for more */

	OffsetNumber lines[MAX_RUN];
} CteSource;

static inline CteScanState *
state_of(const CteSource *source)
{
	return (CteScanState *) source->batch.node->state;
}

static Tuplestorestate *
select_store(const CteScanState *node)
{
	tuplestore_select_read_pointer(node->leader->cte_table, node->readptr);
	return node->leader->cte_table;
}

/* A rescan has shut down the node's ExprContext, and will rewind the store. */
static void
end_pass(Datum argument)
{
	CteSource *source = (CteSource *) DatumGetPointer(argument);

	source->is_in_pass = source->batch.is_simple = false;
}

static void
start_pass(CteSource *source)
{
	RegisterExprContextCallback(state_of(source)->ss.ps.ps_ExprContext,
								end_pass, PointerGetDatum(source));
	dj_batch_start(&source->batch);
	source->is_in_pass = true;
	source->has_own_rows = source->batch.pass > 1;
	source->link = &source->kept;
	source->unskipped = 0;
}

/* A minimal tuple is a heap tuple without its first bytes. */
static inline void
copy_row(CteSource *source, MinimalTuple row)
{
	Run *run = &source->scratch;
	Size start = run->size;

	run->size += MINIMAL_TUPLE_OFFSET + MAXALIGN(row->t_len);
	if (unlikely(run->size > source->room))
	{
		source->room = Max(run->size, Min(2 * run->size, RUN_BYTES));
		run->page = repalloc_huge(run->page, source->room);
	}
	memcpy(run->page + start + MINIMAL_TUPLE_OFFSET, row, row->t_len);
	((PageHeader) run->page)->pd_linp[run->count++] =
		(ItemIdData) {.lp_off = start, .lp_flags = LP_NORMAL};
}

static void
copy_run(CteSource *source, Tuplestorestate *store)
{
	TupleTableSlot *slot = state_of(source)->ss.ss_ScanTupleSlot;
	Run *run = &source->scratch;
	int most = (int) Min(2 * dj_batch_demand(&source->batch) + 1, MAX_RUN);

	run->size = FIRST_ROW;
	run->count = 0;
	while (run->count < most && run->size < RUN_BYTES &&
		   tuplestore_gettupleslot(store, true, false, slot))
		copy_row(source, ((MinimalTupleTableSlot *) slot)->mintuple);
	ExecClearTuple(slot);
}

static void
keep_run(CteSource *source)
{
	Size size = source->scratch.size;
	Run *run = NULL;

	if ((int64) size <= source->spare_bytes)
		run = MemoryContextAllocExtended(
			state_of(source)->ss.ps.state->es_query_cxt,
			MAXALIGN(sizeof(Run)) + size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
	if (run == NULL)
	{
		source->spare_bytes = 0;
		return;
	}
	source->spare_bytes -= (int64) GetMemoryChunkSpace(run);
	*run = source->scratch;
	run->page = memcpy((char *) run + MAXALIGN(sizeof(Run)), run->page, size);
	*source->link = run;
	source->link = &run->next;
}

/* Returns NULL once the scan has had all rows that are stored. */
static const Run *
find_run(CteSource *source)
{
	const CteScanState *node = state_of(source);
	Run *run = *source->link;
	Tuplestorestate *store;

	if (run != NULL)
	{
		source->link = &run->next;
		source->unskipped += run->count;
		return run;
	}

	/* Skipping rows in a file would read them. */
	if (node->leader->eof_cte &&
		source->unskipped == tuplestore_tuple_count(node->leader->cte_table))
		return NULL;
	store = select_store(node);
	tuplestore_skiptuples(store, source->unskipped, true);
	source->unskipped = 0;
	if (tuplestore_ateof(store))
		return NULL;
	copy_run(source, store);
	if (source->scratch.count == 0)
		return NULL;
	if (source->has_own_rows && source->spare_bytes > 0)
		keep_run(source);
	return &source->scratch;
}

static bool
enter_run(CteSource *source)
{
	DjBatch *batch = &source->batch;
	const Run *run = find_run(source);

	if (run == NULL)
		return false;
	batch->page.data = run->page;
	batch->page.next = run->next ? run->next->page : run->page;
	dj_batch_enter(batch, 0, run->count);
	return true;
}

static inline TupleTableSlot *
store_row(const CteSource *source, int row)
{
	const char *page = source->batch.page.data;

	return ExecStoreMinimalTuple(
		(MinimalTuple) (page + ((PageHeader) page)->pd_linp[row].lp_off +
						MINIMAL_TUPLE_OFFSET),
		state_of(source)->ss.ss_ScanTupleSlot, false);
}

static TupleTableSlot *
fetch_unstored(DjNode *node)
{
	CteSource *source = node->source;

	dj_batch_finish(&source->batch);
	source->has_own_rows = false;
	return state_of(source)->leader->eof_cte ? dj_output_end(node->state)
											 : node->stock(node->state);
}

static TupleTableSlot *
fetch(DjNode *node)
{
	CteSource *source = node->source;
	DjBatch *batch = &source->batch;

	if (unlikely(!source->is_in_pass))
		start_pass(source);
	for (;;)
	{
		TupleTableSlot *output;
		bool passed = true;
		int row;

		CHECK_FOR_INTERRUPTS();
		dj_reset_memory(node->state->ps_ExprContext->ecxt_per_tuple_memory);
		if (!batch->is_simple || (row = dj_batch_next_certain(batch)) < 0)
		{
			if (batch->page.first == batch->end && !enter_run(source))
				return fetch_unstored(node);
			row = dj_batch_next(batch, &passed);
		}
		if (row >= 0 &&
			(output = dj_output_row(batch, store_row(source, row), passed)))
			return output;
	}
}

static void
describe(DjPipeline *pipeline, DjScript *script)
{
	script->maker = ((CteScanState *) pipeline->source)->cteplanstate;
	dj_table_methods.describe(pipeline, script);
}

/* A scan that runs the CTE's query as it goes stays the server's. */
static TupleTableSlot *
fetch_first(DjNode *node)
{
	static const DjSourceMethods methods = {describe};
	CteScanState *state = (CteScanState *) node->state;
	DjQuery *query = (DjQuery *) node->state->state->es_jit;
	int64 rows = tuplestore_tuple_count(state->leader->cte_table);
	CteSource *source;

	if (rows < (query->eager ? 1 : MIN_ROWS) ||
		tuplestore_ateof(select_store(state)))
		return node->stock(node->state);

	source = dj_query_alloc(query, sizeof(CteSource));
	source->room = FIRST_ROW;
	source->scratch.page = dj_query_alloc(query, source->room);
	if (bms_is_empty(state->cteplanstate->plan->extParam))
		source->spare_bytes = (int64) work_mem * 1024 / 2;
	for (int i = 0; i < MAX_RUN; i++)
		source->lines[i] = (OffsetNumber) (i + 1);
	dj_batch_init(&source->batch, node, &methods,
				  dj_scanned_desc(node->state));
	source->batch.page.visible = source->lines;
	start_pass(source);
	dj_batch_expect(&source->batch, (double) rows);
	node->source = source;
	node->fetch = fetch;
	return fetch(node);
}

/* The store is read ahead of the rows returned, so a scan cannot turn back. */
void
dj_cte_source(DjNode *node)
{
	const CteScanState *state = (const CteScanState *) node->state;

	if (dj_scan_enabled &&
		dj_may_deform((DjQuery *) node->state->state->es_jit) &&
		!(state->eflags & EXEC_FLAG_BACKWARD))
		node->fetch = fetch_first;
}
