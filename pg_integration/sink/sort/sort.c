/*
 * sort.c
 *		The sink of a Sort.
 *
 * Rows go into the node's own tuplesort, so rescans, marks, backward fetches
 * and spills stay the server's.  Once that keeps only the best rows, those
 * that it would drop are dropped before they are copied.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "sink/sort/pages.h"
#include "sink/sort/sort.h"
#include "sink/sort/sorter.h"

/* Later keys seldom decide, and are left to the server. */
#define MOST_BOUND_KEYS 4

typedef struct Sorting
{
	DjSink sink;
	DJSort base;
	SortState *node;
	DjSorter sorter;
	DjSortOrder order;
	DjSortPages pages;

	/* For kernels. */
	DjPipeline *pipeline; /* that was opened last */
	TupleTableSlot *computed;
	TupleTableSlot *stored;
	HeapTupleData tuple;
	int num_bound_keys;
	DJArgument bound[MOST_BOUND_KEYS];
} Sorting;

static void
find_keys(Sorting *sorting)
{
	DjSorter *sorter = &sorting->sorter;
	MemoryContext old =
		MemoryContextSwitchTo(sorter->node->state->es_query_cxt);

	if (dj_sorter_prepare(sorter))
		dj_sort_order_init(&sorting->order, sorter->site, sorter->form,
						   sorting->node->datumSort, sorter->keys,
						   ((const Sort *) sorter->node->plan)->numCols);
	MemoryContextSwitchTo(old);
}

/* Counts a row, and returns whether the tuplesort may be looked into. */
static inline bool
is_ready(Sorting *sorting)
{
	DjSorter *sorter = &sorting->sorter;

	if (unlikely(sorter->site == NULL) && --sorter->countdown <= 0)
		find_keys(sorting);
	return sorter->keys != NULL;
}

/* Returns whether the sort takes tuples of our making. */
static inline bool
hook(Sorting *sorting, Tuplesortstate *sort)
{
	if (unlikely(!dj_sort_is_hooked(sort)) &&
		(!sort->bounded || sort->phase == DJ_SORT_WRITING_RUNS) &&
		sort->num_rows >= sorting->sorter.fewest_rows)
		dj_sort_order_attach(&sorting->order, sort);
	return dj_sort_takes_tuples(sort) && !sorting->node->datumSort;
}

static inline void
put_slot(Sorting *sorting, TupleTableSlot *row)
{
	Tuplesortstate *sort = sorting->node->tuplesortstate;

	if (!hook(sorting, sort))
	{
		if (sorting->node->datumSort)
		{
			slot_getsomeattrs(row, 1);
			tuplesort_putdatum(sort, row->tts_values[0], row->tts_isnull[0]);
		}
		else
			tuplesort_puttupleslot(sort, row);
	}
	else
	{
		MinimalTuple tuple = dj_copy_row(sorting->sorter.form, row,
										 dj_sort_base(sort)->tuplecontext);

		dj_map_ahead(&sorting->pages, sort, tuple);
		dj_put_sort_tuple(sort, tuple);
	}
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	Sorting *sorting = (Sorting *) sink;

	if (!is_ready(sorting))
		return false;
	if (dj_is_out_of_bounds(sorting->node->tuplesortstate,
							sorting->sorter.keys, row))
		dj_site_credit(sorting->sorter.site, 1);
	else
		put_slot(sorting, row);
	return true;
}

/* It points into the sort's row, and so is renewed after each that is put. */
static inline void
renew_bound(Sorting *sorting)
{
	const SortTuple *bound = dj_sort_bound(sorting->node->tuplesortstate);

	sorting->base.bound = bound ? sorting->bound : NULL;
	if (bound == NULL)
		return;
	sorting->bound[0] = (DJArgument) {bound->datum1, bound->isnull1};
	for (int i = 1; i < sorting->num_bound_keys; i++)
		sorting->bound[i].value = dj_read_field(
			sorting->sorter.form, bound->tuple, sorting->sorter.keys[i].column,
			&sorting->bound[i].isnull);
}

static inline Sorting *
sorting_of(DJSort *base)
{
	return (Sorting *) ((char *) base - offsetof(Sorting, base));
}

static void
add_values(DJSort *base)
{
	Sorting *sorting = sorting_of(base);

	put_slot(sorting, sorting->computed);
	renew_bound(sorting);
}

/* A copy may be shorter than a new tuple, and sizes decide where runs end. */
static void
add_input(DJSort *base, const void *tuple)
{
	Sorting *sorting = sorting_of(base);
	TupleTableSlot *row = sorting->pipeline->example;

	if (tuple != NULL)
	{
		sorting->tuple.t_data = (HeapTupleHeader) tuple;
		sorting->tuple.t_len =
			dj_tuple_length(sorting->sorter.form, sorting->tuple.t_data);
		row = ExecStoreHeapTuple(&sorting->tuple, sorting->stored, false);
	}
	put_slot(sorting, row);
	renew_bound(sorting);
}

/* A kernel goes by the column's type, which may only be cast to the key's. */
static bool
kernel_can_compare(const DjSortKey *key, TupleDesc desc)
{
	switch (dj_type(TupleDescAttr(desc, key->column)->atttypid, -1).kind)
	{
		case DJ_INT2:
		case DJ_INT4:
		case DJ_INT8:
			return key->kind == DJ_KEY_SIGNED;
		case DJ_BOOL:
		case DJ_CHAR:
		case DJ_OID:
			return key->kind == DJ_KEY_UNSIGNED;
		case DJ_FLOAT4:
		case DJ_FLOAT8:
			return key->kind == DJ_KEY_FLOAT;
		case DJ_NUMERIC:
			return key->kind == DJ_KEY_NUMERIC;
		default:
			return key->kind == DJ_KEY_BYTES;
	}
}

static void
prepare(DjSink *sink)
{
	Sorting *sorting = (Sorting *) sink;
	EState *estate = sorting->node->ss.ps.state;
	TupleDesc desc = ExecGetResultType(outerPlanState(sorting->node));
	const DjSortedRows *rows = &sorting->order.rows;

	find_keys(sorting);
	sink->memory = CreateExprContext(estate);
	sorting->computed = ExecStoreAllNullTuple(
		ExecAllocTableSlot(&estate->es_tupleTable, desc, &TTSOpsVirtual));
	sorting->stored =
		ExecAllocTableSlot(&estate->es_tupleTable, desc, &TTSOpsHeapTuple);
	sorting->base =
		(DJSort) {.values = (DJDatum *) sorting->computed->tts_values,
				  .isnull = sorting->computed->tts_isnull,
				  .add_values = add_values,
				  .add_input = add_input};

	while (sorting->node->bounded &&
		   sorting->num_bound_keys < Min(rows->num_keys, MOST_BOUND_KEYS) &&
		   kernel_can_compare(&rows->keys[sorting->num_bound_keys], desc))
		sorting->num_bound_keys++;
}

static void
describe_bound(const Sorting *sorting, DjScript *script)
{
	static const char *const orders[2][2] = {{"asc", "asc-nulls-first"},
											 {"desc", "desc-nulls-first"}};

	dj_script_open(script,
				   sorting->num_bound_keys == sorting->order.rows.num_keys
					   ? "before"
					   : "not-after");
	for (int i = 0; i < sorting->num_bound_keys; i++)
	{
		const DjSortKey *key = &sorting->sorter.keys[i];

		dj_script_open(script, orders[key->descending][key->nulls_first]);
		dj_script_column(script, key->column + 1);
		dj_script_close(script);
	}
	dj_script_close(script);
}

static void
describe(DjSink *sink, DjScript *script)
{
	Sorting *sorting = (Sorting *) sink;

	if (sorting->sorter.refusal != NULL)
		dj_script_refuse(script, sorting->sorter.refusal);
	else if (sorting->node->bounded && sorting->num_bound_keys == 0)
		dj_script_refuse(script, "only the server can compare the first key");

	dj_script_open(script, "sort");
	if (sorting->num_bound_keys > 0)
		describe_bound(sorting, script);
	if (script->columns != NULL || script->reads_stand_ins ||
		sorting->node->datumSort)
	{
		dj_script_open(script, "row");
		for (int i = 1; i <= script->row->natts; i++)
			dj_script_column(script, i);
		dj_script_close(script);
	}
	dj_script_close(script);
}

static bool
open_sort(DjSink *sink, DjPipeline *pipeline)
{
	Sorting *sorting = (Sorting *) sink;

	sorting->pipeline = pipeline;
	pipeline->frame->base.run->sink = &sorting->base;
	renew_bound(sorting);
	return true;
}

/* A bounded sort that has had too few rows for its heap does a quicksort. */
static void
end(DjSink *sink)
{
	Sorting *sorting = (Sorting *) sink;
	Tuplesortstate *sort = sorting->node->tuplesortstate;

	if (sorting->sorter.keys != NULL &&
		sort->num_rows >= sorting->sorter.fewest_rows)
		dj_sort_order_attach(&sorting->order, sort);
}

/* Sorted rows lie all over memory, so they are fetched ahead. */
static TupleTableSlot *
produce(DjSink *sink, PlanState *node, ExecProcNodeMtd stock)
{
	Sorting *sorting = (Sorting *) sink;
	MinimalTuple tuple;

	if (sorting->sorter.keys == NULL || !sorting->node->sort_Done ||
		sorting->node->datumSort || INTERRUPTS_PENDING_CONDITION() ||
		!ScanDirectionIsForward(node->state->es_direction) ||
		(tuple = dj_next_sorted_tuple(sorting->node->tuplesortstate,
									  node->plan->plan_width)) == NULL)
		return stock(node);
	return ExecStoreMinimalTuple(tuple, node->ps_ResultTupleSlot, false);
}

DjSink *
dj_sort_sink(SortState *node)
{
	static const DjSinkMethods methods = {prepare, describe, open_sort, NULL,
										  take,	   end,		 produce};
	Sorting *sorting = palloc0(sizeof(Sorting));

	sorting->sink = (DjSink) {.methods = &methods,
							  .kind = DJ_KIND_SORT,
							  .node = &node->ss.ps,
							  .takes_slots = true};
	sorting->node = node;
	dj_sorter_init(&sorting->sorter, &node->ss.ps);
	return &sorting->sink;
}
