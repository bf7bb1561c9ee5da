/*
 * incremental.c
 *		The sink of an Incremental Sort.
 *
 * The node decides where each batch ends, and we stand in for the quicksorts
 * of its two tuplesorts.  Within a large group it would only pass rows on to
 * the second of those, so we do that, or drop them if they are past its bound.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "sink/sort/sort.h"
#include "sink/sort/sorter.h"

/* The node may make a tuplesort at any row, and a merge unhooks one. */
#define ROWS_BETWEEN_LOOKS 16

typedef struct Incremental
{
	DjSink sink;
	DjSorter sorter;
	DjSortOrder by_all_keys;
	DjSortOrder by_later_keys;
} Incremental;

static pg_noinline void
attach(Incremental *sort)
{
	IncrementalSortState *node = (IncrementalSortState *) sort->sink.node;
	const IncrementalSort *plan = (const IncrementalSort *) node->ss.ps.plan;
	DjSorter *sorter = &sort->sorter;
	MemoryContext old = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

	if (dj_sorter_prepare(sorter))
	{
		dj_sort_order_init(&sort->by_all_keys, sorter->site, sorter->form,
						   false, sorter->keys, plan->sort.numCols);
		dj_sort_order_init(&sort->by_later_keys, sorter->site, sorter->form,
						   false, sorter->keys + plan->nPresortedCols,
						   plan->sort.numCols - plan->nPresortedCols);
	}
	MemoryContextSwitchTo(old);

	sorter->countdown = sorter->keys ? ROWS_BETWEEN_LOOKS : PG_INT64_MAX;
	if (sorter->keys == NULL)
		return;
	if (node->fullsort_state != NULL)
		dj_sort_order_attach(&sort->by_all_keys, node->fullsort_state);
	if (node->prefixsort_state != NULL)
		dj_sort_order_attach(&sort->by_later_keys, node->prefixsort_state);
}

/* Other bytes may be equal too, which the node will find. */
static inline bool
is_in_group(const DjSorter *sorter, int num_keys, TupleTableSlot *member,
			TupleTableSlot *row)
{
	for (int i = num_keys - 1; i >= 0; i--)
	{
		int column = sorter->keys[i].column;
		const DjField *field = &sorter->form->fields[column];
		bool a_is_null;
		bool b_is_null;
		Datum a = slot_getattr(member, column + 1, &a_is_null);
		Datum b = slot_getattr(row, column + 1, &b_is_null);

		if (a_is_null != b_is_null)
			return false;
		if (a_is_null || (field->by_value && a == b))
			continue;
		if (field->by_value || (field->length < 0 && dj_is_toasted(a)) ||
			!datumIsEqual(a, b, false, field->length))
			return false;
	}
	return true;
}

static inline bool
add_to_group(DjSorter *sorter, IncrementalSortState *node, TupleTableSlot *row)
{
	int presorted =
		((const IncrementalSort *) node->ss.ps.plan)->nPresortedCols;
	Tuplesortstate *sort = node->prefixsort_state;

	if (!is_in_group(sorter, presorted, node->group_pivot, row))
		return false;
	if (dj_sort_takes_tuples(sort))
		dj_put_sort_tuple(sort, dj_copy_row(sorter->form, row,
											dj_sort_base(sort)->tuplecontext));
	else if (dj_is_out_of_bounds(sort, sorter->keys + presorted, row))
		dj_site_credit(sorter->site, 1);
	else
		return false;

	/* The node adds the rows that it has seen at the end of the group. */
	if (node->bounded)
		node->bound_Done = Min(node->bound, node->bound_Done + 1);
	return true;
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	Incremental *sort = (Incremental *) sink;
	IncrementalSortState *node = (IncrementalSortState *) sink->node;

	if (unlikely(--sort->sorter.countdown <= 0))
		attach(sort);
	return node->execution_status == INCSORT_LOADPREFIXSORT &&
		   sort->sorter.keys != NULL && add_to_group(&sort->sorter, node, row);
}

DjSink *
dj_incremental_sort_sink(IncrementalSortState *node)
{
	static const DjSinkMethods methods = {.take = take};
	Incremental *sort = palloc0(sizeof(Incremental));

	sort->sink = (DjSink) {.methods = &methods,
						   .kind = DJ_KIND_SORT,
						   .node = &node->ss.ps,
						   .stops = true,
						   .closed = true};
	dj_sorter_init(&sort->sorter, &node->ss.ps);
	return &sort->sink;
}
