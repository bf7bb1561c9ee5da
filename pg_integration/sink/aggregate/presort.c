/*
 * presort.c
 *		Hashing in front of a Sort whose parent only groups its rows.
 *
 * The Sort gets the first row of each key, and the others are aggregated in
 * our table.  When the parent has had that row, they are added to its states.
 * Any other row may go to the Sort too, so hashing can start and stop at any
 * time.  A parent that sorts again for further grouping sets gets them in each
 * of its passes.
 */
#include "postgres.h"

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/presort.h"

/* From this many groups on, each doubling asks whether rows repeat enough. */
#define FIRST_REVIEW 4096

static void *
group_at(const DjPresort *presort, uint32 number)
{
	return dj_table_payload(&presort->table,
							dj_table_entry(&presort->table, number));
}

/*
 * With n rows drawn from g keys, about n * n / 2g repeat one.  Hashing pays if
 * most of the rows that are expected will.
 */
static bool
has_few_groups(const DjPresort *presort)
{
	double rows = presort->table.base.count;
	double repeats = 0;

	for (uint32 i = 0; i < presort->table.base.count; i++)
		repeats += (double) dj_rows_held(presort, group_at(presort, i));
	rows += repeats;
	return repeats > rows / 2 ||
		   rows * rows < repeats * presort->sort->ss.ps.plan->plan_rows;
}

static pg_noinline void
review(DjPresort *presort)
{
	DjTable *table = &presort->table;
	Size used = presort->context->mem_allocated;

	if (used > presort->limit || (table->base.count >= presort->next_review &&
								  !has_few_groups(presort)))
	{
		presort->sink.closed = true;
		return;
	}
	if (table->base.count >= presort->next_review)
		presort->next_review *= 2;
	if (table->base.count >= table->grow_at)
		dj_table_grow(table, presort->limit - used);
	presort->checked_at = presort->context->mem_allocated;
}

static void *
add_group(DJAggregation *base, uint64_t set, uint64_t hash)
{
	DjPresort *presort =
		(DjPresort *) ((char *) base - offsetof(DjPresort, states));
	Tuplesortstate *sort = presort->sort->tuplesortstate;
	TupleTableSlot *row = presort->row;
	DjTable *table = &presort->table;

	if (presort->sort->datumSort)
		tuplesort_putdatum(sort, row->tts_values[0], row->tts_isnull[0]);
	else
		tuplesort_puttupleslot(sort, row);
	if (!presort->sink.closed)
	{
		void *group = dj_table_payload(
			table, dj_table_add(table, (uint32) hash, row->tts_values));

		dj_states_start(&presort->states, group);
		*dj_presorted_group(presort, group) =
			(DjPresortedGroup) {table->base.count - 1};
		if (table->base.count >= Min(table->grow_at, presort->next_review) ||
			presort->context->mem_allocated != presort->checked_at)
			review(presort);
	}
	return presort->states.nobody;
}

/* A full set must take no more, so the kernel is shown no group from now on.
 */
static bool
keep_value(DjStates *states, int transno, void *group)
{
	static const DJBucket none[2];
	DjPresort *presort =
		(DjPresort *) ((char *) states - offsetof(DjPresort, states));
	DjValues *values = presort->values[transno];
	DJTable *table = &presort->table.base;

	if (values == NULL)
		return false;
	dj_values_add(values, dj_presorted_group(presort, group)->number,
				  states->base.operands);
	if (likely(!values->is_full) || presort->hidden.buckets != NULL)
		return true;

	presort->hidden = *table;
	table->buckets = none;
	table->shift = 31;
	table->mask = 1;
	presort->sink.closed = true;
	return true;
}

static void
prepare(DjSink *sink)
{
	DjPresort *presort = (DjPresort *) sink;
	const Sort *sort = (const Sort *) presort->sort->ss.ps.plan;
	PlanState *input = outerPlanState(presort->sort);
	Bitmapset *keys = dj_presort_keys(presort);
	AttrNumber *key_columns =
		palloc(bms_num_members(keys) * sizeof(AttrNumber));
	int num_keys = 0;

	sink->memory = CreateExprContext(input->state);
	presort->states.context = CreateExprContext(input->state);
	presort->context = presort->states.context->ecxt_per_tuple_memory;
	presort->limit = get_hash_memory_limit();
	presort->row = dj_make_row_slot(&presort->states, input);
	for (int i = 0; i < list_length(sort->plan.targetlist); i++)
		presort->columns = bms_add_member(presort->columns, i + 1);
	for (int column = 0; (column = bms_next_member(keys, column)) > 0;)
		key_columns[num_keys++] = (AttrNumber) column;
	dj_table_init(&presort->table, ExecGetResultType(input), num_keys,
				  key_columns);
	presort->tables[0] = &presort->table.base;
	dj_states_prepare(&presort->states, sink);
	presort->refusal = dj_presort_obstacle(presort);
	if (presort->refusal == NULL)
		return;

	presort->refusal = psprintf("sorted, not hashed: %s", presort->refusal);
	if (presort->sorting == NULL)
		return;
	dj_note_obstacle((DjQuery *) input->state->es_jit, sink->kind, sink->node,
					 presort->refusal);
	presort->sorting->methods->prepare(presort->sorting);
	sink->kind = presort->sorting->kind;
	sink->node = presort->sorting->node;
	sink->takes_slots = presort->sorting->takes_slots;
}

static void
describe(DjSink *sink, DjScript *script)
{
	DjPresort *presort = (DjPresort *) sink;

	if (presort->refusal != NULL)
	{
		if (presort->sorting != NULL)
			presort->sorting->methods->describe(presort->sorting, script);
		else
			dj_script_refuse(script, presort->refusal);
		return;
	}
	dj_script_open(script, "aggregate");
	dj_describe_row(script, presort->columns);
	dj_describe_set(script, "hashed", &presort->table);
	dj_states_describe(&presort->states, script);
	dj_script_close(script);
}

static bool
open_presort(DjSink *sink, DjPipeline *pipeline)
{
	DjPresort *presort = (DjPresort *) sink;
	DjStates *states = &presort->states;

	if (presort->refusal != NULL)
		return presort->sorting->methods->open(presort->sorting, pipeline);
	if (!dj_states_adopt(states, pipeline))
		return false;
	pipeline->site.reason = "hashed, so that only the groups were sorted";
	if (presort->has_table)
		return true;

	dj_table_start(&presort->table, presort->context,
				   presort->table.key_size + states->size +
					   sizeof(DjPresortedGroup),
				   0, presort->limit);
	states->nobody = MemoryContextAlloc(presort->context, states->size);
	dj_states_start(states, states->nobody);
	presort->next_review = FIRST_REVIEW;
	presort->has_table = true;
	if (!presort->joins_passes)
		dj_presort_join_passes(presort);
	return true;
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	DjSink *sorting = ((DjPresort *) sink)->sorting;

	return sorting != NULL && sorting->methods->take(sorting, row);
}

static void
end(DjSink *sink)
{
	DjPresort *presort = (DjPresort *) sink;

	if (presort->sorting != NULL)
		presort->sorting->methods->end(presort->sorting);
	if (!presort->has_table)
		return;
	if (presort->hidden.buckets != NULL)
		presort->table.base = presort->hidden;
	presort->hidden.buckets = NULL;
	for (uint32 i = 0; i < presort->table.base.count; i++)
		presort->holding += dj_rows_held(presort, group_at(presort, i)) > 0;
	for (int i = 0; i < presort->states.count - 1; i++)
		if (presort->values[i] != NULL)
			dj_values_close(presort->values[i], true);
}

static void
start_pass(DjPresort *presort)
{
	presort->sink.closed = presort->has_table = false;
	presort->holding = presort->merged = 0;
	presort->due = NULL;
	ReScanExprContext(presort->states.context);
	for (int i = 0; i < presort->states.count - 1; i++)
		if (presort->values[i] != NULL)
			dj_values_reset(presort->values[i]);
}

static TupleTableSlot *
produce(DjSink *sink, PlanState *node, ExecProcNodeMtd stock)
{
	DjPresort *presort = (DjPresort *) sink;
	TupleTableSlot *row;

	if (!presort->sort->sort_Done && presort->has_table)
		start_pass(presort);
	if (presort->due != NULL)
		dj_presort_merge_due(presort);

	row =
		presort->sorting
			? presort->sorting->methods->produce(presort->sorting, node, stock)
			: stock(node);
	if (presort->merged < presort->holding && !TupIsNull(row))
		dj_presort_note_row(presort, row);
	return row;
}

/* Returns "sorting", the node's own sink or NULL, if it can never hash. */
DjSink *
dj_presort_sink(SortState *sort, PlanState *parent, DjSink *sorting)
{
	static const DjSinkMethods methods = {
		prepare, describe, open_presort, NULL, take, end, produce};
	AggState *node = IsA(parent, AggState) ? (AggState *) parent : NULL;
	DjPresort *presort;

	/* Its rows could be read again, or its hash tables could spill. */
	if (sort->randomAccess || (node != NULL && node->num_hashes > 0))
		return sorting;

	presort = palloc0(sizeof(DjPresort));
	presort->sink = (DjSink) {.methods = &methods,
							  .kind = DJ_KIND_AGGREGATE,
							  .node = parent,
							  .is_optional = sorting == NULL};
	presort->sort = sort;
	presort->sorting = sorting;
	dj_states_init(&presort->states, node, NULL);
	presort->states.before_sort = true;
	presort->states.divert = keep_value;
	presort->states.base.add_group = add_group;
	presort->states.base.tables = presort->tables;
	return &presort->sink;
}
