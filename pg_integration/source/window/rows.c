/*
 * rows.c
 *		The rows that a window function can still reach.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "lower/proof.h"
#include "server/likeness.h"
#include "server/memory.h"
#include "server/tuplesort.h"
#include "source/window/rows.h"

#define FIRST_RING 16

/* Fewer copies than this do not pay for the test of a Sort's layout. */
#define ROWS_BEFORE_BORROWING 64

static bool
init_keys(DjWindowKeys *keys, int count, const AttrNumber *columns,
		  const Oid *operators, const Oid *collations, ExprState *equality)
{
	*keys = (DjWindowKeys) {count, columns, true, equality};
	for (int i = 0; i < count; i++)
	{
		Oid type;

		if (operators[i] >= FirstGenbkiObjectId)
			return false;
		op_input_types(operators[i], &type, &type);
		if (type == RECORDOID ||
			(IsPolymorphicType(type) && type != ANYENUMOID))
			return false;
		keys->is_bytewise &=
			dj_equality_is_bytewise(get_opcode(operators[i]), collations[i]);
	}
	return true;
}

bool
dj_window_rows_init(DjWindowRows *rows, WindowAggState *node, int num_readers)
{
	const WindowAgg *plan = (const WindowAgg *) node->ss.ps.plan;

	rows->node = node;
	rows->form = dj_tuple_form(node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
	rows->ring = palloc(FIRST_RING * sizeof(MinimalTuple));
	rows->mask = FIRST_RING - 1;
	rows->num_readers = num_readers;
	rows->readers = palloc0(num_readers * sizeof(DjWindowReader));
	return init_keys(&rows->partition, plan->partNumCols, plan->partColIdx,
					 plan->partOperators, plan->partCollations,
					 node->partEqfunction) &&
		   init_keys(&rows->order, plan->ordNumCols, plan->ordColIdx,
					 plan->ordOperators, plan->ordCollations,
					 node->ordEqfunction);
}

static pg_noinline bool
match_by_server(const DjWindowRows *rows, const DjWindowKeys *keys,
				MinimalTuple a, MinimalTuple b)
{
	WindowAggState *node = rows->node;
	ExprContext *econtext = node->tmpcontext;

	econtext->ecxt_innertuple =
		ExecStoreMinimalTuple(a, node->temp_slot_1, false);
	econtext->ecxt_outertuple =
		ExecStoreMinimalTuple(b, node->temp_slot_2, false);
	return ExecQualAndReset(keys->equality, econtext);
}

/* The last key is the likeliest to differ. */
bool
dj_window_keys_match(const DjWindowRows *rows, const DjWindowKeys *keys,
					 MinimalTuple a, MinimalTuple b)
{
	if (!keys->is_bytewise)
		return match_by_server(rows, keys, a, b);
	for (int i = keys->count - 1; i >= 0; i--)
	{
		int column = keys->columns[i] - 1;
		const DjField *field = &rows->form->fields[column];
		NullableDatum left;
		NullableDatum right;
		DjLikeness likeness;

		left.value = dj_read_field(rows->form, a, column, &left.isnull);
		right.value = dj_read_field(rows->form, b, column, &right.isnull);
		likeness = dj_likeness(left, right, field->length, field->by_value);
		if (likeness != DJ_ALIKE)
			return likeness == DJ_MAYBE_ALIKE &&
				   match_by_server(rows, keys, a, b);
	}
	return true;
}

/* It has no memory to speak of.  The node ends it as if it were its own. */
static Tuplestorestate *
store_of(DjWindowRows *rows)
{
	WindowAggState *node = rows->node;

	if (node->buffer == NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

		node->buffer = tuplestore_begin_heap(false, false, 0);
		for (int i = 0; i < rows->num_readers; i++)
			rows->readers[i].pointer =
				tuplestore_alloc_read_pointer(node->buffer, 0);
		MemoryContextSwitchTo(old);
	}
	return node->buffer;
}

static inline void
show_storage(DjWindowRows *rows)
{
	if (unlikely(rows->node->ss.ps.instrument != NULL))
		dj_show_storage(store_of(rows),
						Max(rows->ledger.peak, rows->file_size),
						rows->has_spilled);
}

static inline void
count_in_file(DjWindowRows *rows, MinimalTuple tuple)
{
	rows->file_size +=
		dj_stored_size(tuple, rows->node->numfuncs > rows->node->numaggs);
}

/* The rows that are held stay where they are, since values point into them. */
static pg_noinline void
spill(DjWindowRows *rows)
{
	rows->has_spilled = true;
	for (int64 i = rows->first; i < rows->held; i++)
		count_in_file(rows, rows->ring[i & rows->mask]);
	for (int i = 0; i < rows->num_readers; i++)
		rows->readers[i].next = rows->held;
}

static void
write_file(DjWindowRows *rows, MinimalTuple tuple)
{
	tuplestore_puttupleslot(
		store_of(rows),
		ExecStoreMinimalTuple(tuple, rows->node->agg_row_slot, false));
	count_in_file(rows, tuple);
	rows->fetched++;
}

MinimalTuple
dj_window_read_file(DjWindowRows *rows, int number, int64 position)
{
	DjWindowReader *reader = &rows->readers[number];

	Assert(position >= reader->next - 1 && position < rows->fetched);
	if (position >= reader->next)
	{
		EState *estate = rows->node->ss.ps.state;
		Tuplestorestate *store = rows->node->buffer;
		MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);

		if (reader->slot == NULL)
			reader->slot = ExecAllocTableSlot(
				&estate->es_tupleTable, rows->form->desc, &TTSOpsMinimalTuple);
		tuplestore_select_read_pointer(store, reader->pointer);
		if (!tuplestore_skiptuples(store, position - reader->next, true) ||
			!tuplestore_gettupleslot(store, true, false, reader->slot))
			elog(ERROR, "a window's temporary file ends too soon");
		reader->next = position + 1;
		MemoryContextSwitchTo(old);
	}
	return ((MinimalTupleTableSlot *) reader->slot)->mintuple;
}

/* Whether the input's tuples last until it is scanned again. */
static bool
can_borrow(const DjWindowRows *rows)
{
	const SortState *sort = (const SortState *) outerPlanState(rows->node);

	return rows->is_unseen && IsA(sort, SortState) && !sort->datumSort &&
		   dj_knows_tuplesort() &&
		   ((const Tuplesortstate *) sort->tuplesortstate)->phase ==
			   DJ_SORT_DONE_IN_MEMORY;
}

/* Returns NULL at the end. */
static inline MinimalTuple
read_input(DjWindowRows *rows)
{
	TupleTableSlot *slot = ExecProcNode(outerPlanState(rows->node));

	if (TupIsNull(slot))
		return NULL;
	if (unlikely(--rows->until_borrowing == 0))
		rows->borrows = can_borrow(rows);
	if (rows->borrows)
		return ((MinimalTupleTableSlot *) slot)->mintuple;
	rows->num_copies++;
	return dj_copy_row(rows->form, slot, rows->context);
}

/* For the row that was read last. */
static inline void
drop(DjWindowRows *rows, MinimalTuple tuple)
{
	if (rows->borrows)
		return;
	pfree(tuple);
	rows->num_copies--;
}

/* Returns NULL at the end of the partition.  Its latest row is always held. */
static inline MinimalTuple
read_partition(DjWindowRows *rows)
{
	MinimalTuple tuple = read_input(rows);

	if (tuple != NULL &&
		(rows->partition.count == 0 ||
		 dj_window_keys_match(rows, &rows->partition,
							  rows->ring[(rows->held - 1) & rows->mask],
							  tuple)))
		return tuple;
	rows->next_partition = tuple;
	rows->is_complete = true;
	return NULL;
}

static pg_noinline void
grow_ring(DjWindowRows *rows)
{
	int64 size = rows->mask + 1;

	/* Each row's new place is its old one, or that in the second half. */
	rows->ring = repalloc_huge(rows->ring, 2 * size * sizeof(MinimalTuple));
	memcpy(rows->ring + size, rows->ring, size * sizeof(MinimalTuple));
	rows->mask += size;
}

/* For the row that was read last.  A borrowed one takes no memory. */
static inline void
hold(DjWindowRows *rows, MinimalTuple tuple)
{
	if (unlikely(rows->held - rows->first > rows->mask))
		grow_ring(rows);
	rows->ring[rows->held++ & rows->mask] = tuple;
	rows->fetched = rows->held;
	if (!rows->borrows && unlikely(!dj_ledger_put(&rows->ledger, tuple)))
		spill(rows);
}

/* The node decides how far to go before it reads, and not as it spills. */
void
dj_window_fetch(DjWindowRows *rows, int64 position)
{
	MinimalTuple tuple;

	if (rows->has_spilled)
		position = PG_INT64_MAX;
	while (rows->fetched <= position && (tuple = read_partition(rows)) != NULL)
	{
		if (likely(!rows->has_spilled))
			hold(rows, tuple);
		else
		{
			write_file(rows, tuple);
			drop(rows, tuple);
		}
	}
	show_storage(rows);
}

/* Drops the rows of the partition that have not been fetched. */
void
dj_window_skip_partition(DjWindowRows *rows)
{
	MinimalTuple tuple;

	while (!rows->is_complete && (tuple = read_partition(rows)) != NULL)
		drop(rows, tuple);
}

bool
dj_window_next_partition(DjWindowRows *rows)
{
	dj_window_release(rows, rows->held);
	if (unlikely(rows->fetched > rows->held))
		tuplestore_clear(rows->node->buffer);
	rows->first = rows->held = rows->fetched = rows->file_size = 0;
	if (rows->next_partition == NULL)
		return false;
	rows->is_complete = rows->has_spilled = false;
	if (!rows->borrows)
		dj_ledger_begin_partition(&rows->ledger);
	hold(rows, rows->next_partition);
	show_storage(rows);
	return true;
}

/* A rescan of the node has emptied its store. */
bool
dj_window_first_partition(DjWindowRows *rows)
{
	if (rows->context == NULL)
		rows->context = dj_store_context(rows->node);
	dj_reset_memory(rows->context);
	rows->first = rows->held = rows->fetched = rows->num_copies = 0;
	rows->until_borrowing = ROWS_BEFORE_BORROWING;
	rows->borrows = false;
	rows->next_partition = read_input(rows);
	return dj_window_next_partition(rows) && dj_window_has_row(rows, 0);
}
