/*
 * rows.c
 *		The rows that a window function can still reach.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "server/tuplesort.h"
#include "sink/aggregate/proof.h"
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
dj_window_rows_init(DjWindowRows *rows, WindowAggState *node)
{
	const WindowAgg *plan = (const WindowAgg *) node->ss.ps.plan;

	rows->node = node;
	rows->form = dj_tuple_form(node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
	rows->ring = palloc(FIRST_RING * sizeof(DjHeldRow));
	rows->mask = FIRST_RING - 1;

	/* The node resets this at a rescan. */
	rows->copies = node->partcontext;
	return init_keys(&rows->partition, plan->partNumCols, plan->partColIdx,
					 plan->partOperators, plan->partCollations,
					 node->partEqfunction) &&
		   init_keys(&rows->order, plan->ordNumCols, plan->ordColIdx,
					 plan->ordOperators, plan->ordCollations,
					 node->ordEqfunction);
}

/* The node closes and clears it as if it were its own. */
static Tuplestorestate *
store_of(WindowAggState *node)
{
	if (node->buffer == NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

		node->buffer = tuplestore_begin_heap(false, false, work_mem / 2);
		MemoryContextSwitchTo(old);
	}
	return node->buffer;
}

void
dj_window_rows_start(DjWindowRows *rows)
{
	rows->first = rows->fetched = rows->set_aside = 0;
	rows->end = PG_INT64_MAX;
	rows->bytes = 0;
	rows->is_drained = rows->borrows = false;

	/* EXPLAIN ANALYZE shows its size. */
	if (rows->node->ss.ps.instrument != NULL)
		store_of(rows->node);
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
		bool a_is_null;
		bool b_is_null;
		Datum left = dj_read_field(rows->form, a, column, &a_is_null);
		Datum right = dj_read_field(rows->form, b, column, &b_is_null);
		const char *x = DatumGetPointer(left);
		const char *y = DatumGetPointer(right);
		bool is_same;

		if (field->by_value || a_is_null || b_is_null)
			is_same = a_is_null == b_is_null && left == right;
		else if (field->length > 0)
			is_same = memcmp(x, y, field->length) == 0;
		else if (dj_is_toasted(left) || dj_is_toasted(right))
			return match_by_server(rows, keys, a, b);
		else
			is_same = VARSIZE_ANY_EXHDR(x) == VARSIZE_ANY_EXHDR(y) &&
					  memcmp(VARDATA_ANY(x), VARDATA_ANY(y),
							 VARSIZE_ANY_EXHDR(x)) == 0;
		if (!is_same)
			return false;
	}
	return true;
}

/* Returns NULL at the end, and from then on. */
static inline TupleTableSlot *
read_input(DjWindowRows *rows)
{
	WindowAggState *node = rows->node;
	TupleTableSlot *slot = node->agg_row_slot;

	if (unlikely(rows->set_aside > 0))
	{
		rows->set_aside--;
		tuplestore_gettupleslot(node->buffer, true, false, slot);
		return slot;
	}
	if (unlikely(rows->is_drained))
		return NULL;
	slot = ExecProcNode(outerPlanState(node));
	rows->is_drained = TupIsNull(slot);
	return rows->is_drained ? NULL : slot;
}

/* Whether the input's tuples last until it is scanned again. */
static bool
can_borrow(const WindowAggState *node)
{
	const SortState *sort = (const SortState *) outerPlanState(node);

	return IsA(sort, SortState) && !sort->datumSort && dj_knows_tuplesort() &&
		   ((const Tuplesortstate *) sort->tuplesortstate)->phase ==
			   DJ_SORT_DONE_IN_MEMORY;
}

static inline DjHeldRow
hold(const DjWindowRows *rows, TupleTableSlot *slot)
{
	if (rows->borrows && slot != rows->node->agg_row_slot)
		return (DjHeldRow) {((MinimalTupleTableSlot *) slot)->mintuple, false};
	return (DjHeldRow) {dj_copy_row(rows->form, slot, rows->copies), true};
}

static pg_noinline void
grow_ring(DjWindowRows *rows)
{
	int64 mask = 2 * rows->mask + 1;
	DjHeldRow *ring = MemoryContextAllocHuge(
		rows->node->ss.ps.state->es_query_cxt, (mask + 1) * sizeof(DjHeldRow));

	for (int64 i = rows->first; i < rows->fetched; i++)
		ring[i & mask] = rows->ring[i & rows->mask];
	pfree(rows->ring);
	rows->ring = ring;
	rows->mask = mask;
}

static inline bool
is_of_partition(const DjWindowRows *rows, MinimalTuple tuple)
{
	return rows->partition.count == 0 || rows->fetched == 0 ||
		   dj_window_keys_match(rows, &rows->partition,
								dj_window_row(rows, rows->fetched - 1), tuple);
}

static inline void
push(DjWindowRows *rows, DjHeldRow row)
{
	if (unlikely(rows->fetched - rows->first > rows->mask))
		grow_ring(rows);
	if (row.is_copy)
		rows->bytes += row.tuple->t_len;
	rows->ring[rows->fetched++ & rows->mask] = row;
}

/* Holds one more row, or finds that the input has ended. */
void
dj_window_fetch(DjWindowRows *rows)
{
	TupleTableSlot *slot = read_input(rows);
	DjHeldRow row;

	if (slot == NULL)
	{
		rows->end = rows->fetched;
		return;
	}
	if (unlikely(rows->fetched == ROWS_BEFORE_BORROWING))
		rows->borrows = can_borrow(rows->node);
	row = hold(rows, slot);
	if (!is_of_partition(rows, row.tuple))
		rows->end = rows->fetched;
	push(rows, row);
}

/* Drops the rows of the partition that are not held yet. */
void
dj_window_skip_partition(DjWindowRows *rows)
{
	TupleTableSlot *slot;

	if (rows->end != PG_INT64_MAX)
		return;
	rows->end = rows->fetched;
	while ((slot = read_input(rows)) != NULL)
	{
		DjHeldRow row = hold(rows, slot);

		if (!is_of_partition(rows, row.tuple))
		{
			push(rows, row);
			return;
		}
		if (row.is_copy)
			pfree(row.tuple);
		else
			CHECK_FOR_INTERRUPTS();
	}
}

int64
dj_window_set_aside(DjWindowRows *rows, MinimalTuple peer,
					void (*visit)(void *, MinimalTuple), void *context)
{
	Tuplestorestate *store = store_of(rows->node);
	TupleTableSlot *slot;
	bool belongs = true;
	int64 count = 0;

	Assert(rows->set_aside == 0);
	ExecClearTuple(rows->node->agg_row_slot);
	tuplestore_clear(store);
	while (belongs && (slot = read_input(rows)) != NULL)
	{
		DjHeldRow row = hold(rows, slot);

		tuplestore_puttupleslot(store, slot);
		count++;
		belongs = is_of_partition(rows, row.tuple) &&
				  (peer == NULL ||
				   dj_window_keys_match(rows, &rows->order, peer, row.tuple));
		if (belongs)
			visit(context, row.tuple);
		if (row.is_copy)
			pfree(row.tuple);
	}
	rows->set_aside = count;
	return count - !belongs;
}
