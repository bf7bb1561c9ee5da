/*
 * presort.c
 *		Hashing in front of a Sort whose parent only groups its rows.
 *
 * The Sort gets the first row of each key, and the others are aggregated in
 *our table.  When the parent has had that row, they are added to its states.
 *Any other row may go to the Sort too, so hashing can start and stop at any
 *time.
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "deformjit/Format.h"

#include "server/compat.h"
#include "server/states.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/proof.h"

/* From this many groups on, each doubling asks whether rows repeat enough. */
#define FIRST_REVIEW 4096

typedef struct Presort
{
	DjSink sink;
	DjStates states; /* without a node, unless the parent is an Agg */
	SortState *sort;
	DjTable table;
	DJTable *tables[1];
	Bitmapset *columns;
	TupleTableSlot *row;
	DjValues **values; /* by state; NULL where there are none */
	const char *refusal;
	DjSink *sorting; /* for the rows that are not hashed; may be NULL */

	/* For one pass over the input. */
	MemoryContext context;
	bool has_table;
	DJTable hidden; /* the table as it really is, or zeros */
	Size limit;
	Size checked_at;
	uint32 next_review;
	uint32 unmerged; /* entries that hold rows */
	void *due;		 /* the states of the row that the parent got last */
} Presort;

static uint64 *
rows_held(const Presort *presort, void *group)
{
	return &((DJTransition *) group)[presort->states.count - 1].value;
}

/* A group's number follows its states. */
static uint64 *
number_of(const Presort *presort, void *group)
{
	return (uint64 *) ((char *) group + presort->states.size);
}

static void *
group_at(const Presort *presort, uint32 number)
{
	return dj_table_payload(&presort->table,
							dj_table_entry(&presort->table, number));
}

/*
 * With n rows drawn from g keys, about n * n / 2g repeat one.  Hashing pays if
 * most of the rows that are expected will.
 */
static bool
has_few_groups(const Presort *presort)
{
	double rows = presort->table.base.count;
	double repeats = 0;

	for (uint32 i = 0; i < presort->table.base.count; i++)
		repeats += (double) *rows_held(presort, group_at(presort, i));
	rows += repeats;
	return repeats > rows / 2 ||
		   rows * rows < repeats * presort->sort->ss.ps.plan->plan_rows;
}

static pg_noinline void
review(Presort *presort)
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
	Presort *presort = (Presort *) ((char *) base - offsetof(Presort, states));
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
		*number_of(presort, group) = table->base.count - 1;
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
	Presort *presort =
		(Presort *) ((char *) states - offsetof(Presort, states));
	DjValues *values = presort->values[transno];
	DJTable *table = &presort->table.base;

	if (values == NULL)
		return false;
	dj_values_add(values, *number_of(presort, group), states->base.operands);
	if (likely(!values->is_full) || presort->hidden.buckets != NULL)
		return true;

	presort->hidden = *table;
	table->buckets = none;
	table->shift = 31;
	table->mask = 1;
	presort->sink.closed = true;
	return true;
}

static const char *
check_aggregates(Presort *presort, AggState *node)
{
	const Plan *plan = node->ss.ps.plan;
	int kept = 0;

	if (node->numphases > 2 || DO_AGGSPLIT_COMBINE(node->aggsplit))
		return "the rows are sorted again, or are partial results";
	for (int i = 0; i < node->numtrans; i++)
	{
		const AggStatePerTransData *trans = &node->pertrans[i];
		const Aggref *aggref = trans->aggref;

		if (!dj_never_fails(plan, aggref->args) ||
			!dj_never_fails(plan, aggref->aggfilter))
			return "an aggregate's argument could raise an error, and the order decides which";
		if (dj_is_presorted(trans) ? !dj_ignores_repeats(node, i)
								   : !dj_ignores_input_order(node, i) &&
										 !dj_can_keep_values(node, i))
			return "an aggregate's result depends on the order of its input";
		kept += !dj_is_presorted(trans) && !dj_ignores_input_order(node, i);
	}

	presort->values = palloc0(node->numtrans * sizeof(DjValues *));
	for (int i = 0; i < node->numtrans; i++)
		if (!dj_is_presorted(&node->pertrans[i]) &&
			!dj_ignores_input_order(node, i))
			presort->values[i] =
				dj_values_create(node, i, presort->limit / 4 * 3 / kept);
	if (kept > 0)
		presort->limit /= 4;
	presort->states.divert = keep_value;
	return NULL;
}

static bool
add_output_column(Node *expr, void *columns)
{
	if (expr == NULL || IsA(expr, Aggref))
		return false;
	if (IsA(expr, Var))
		*(Bitmapset **) columns =
			bms_add_member(*(Bitmapset **) columns, ((Var *) expr)->varattno);
	return expression_tree_walker(expr, DJ_WALKER(add_output_column), columns);
}

/*
 * With fewer rows, the Sort may put another of a group first.  What the parent
 * returns of that row must be the same in all.
 */
static const char *
find_obstacle(Presort *presort)
{
	const Sort *sort = (const Sort *) presort->sort->ss.ps.plan;
	const Plan *parent = presort->sink.node->plan;
	Bitmapset *shown = NULL;
	Bitmapset *keys = NULL;

	for (int i = 0; i < sort->numCols; i++)
	{
		if (sort->sortOperators[i] >= FirstGenbkiObjectId)
			return "the order is a user's";
		keys = bms_add_member(keys, sort->sortColIdx[i]);
	}
	add_output_column((Node *) parent->targetlist, &shown);
	add_output_column((Node *) parent->qual, &shown);
	if (IsA(parent, Unique) && !bms_is_subset(presort->columns, keys))
		return "DISTINCT ON returns whichever row the sort puts first";
	shown = bms_union(shown, keys);
	for (int column = 0; (column = bms_next_member(shown, column)) > 0;)
		if (!dj_column_has_one_form(&sort->plan, (AttrNumber) column))
			return "equal keys can look different, and the sort decides which is shown";

	/* A key that the planner knows to be constant need not be sorted by. */
	if (IsA(parent, Agg))
		for (int i = 0; i < ((const Agg *) parent)->numCols; i++)
			if (!bms_is_member(((const Agg *) parent)->grpColIdx[i], keys))
				return "a key that the sort leaves out";
	return presort->states.node
			   ? check_aggregates(presort, presort->states.node)
			   : NULL;
}

static void
prepare(DjSink *sink)
{
	Presort *presort = (Presort *) sink;
	const Sort *sort = (const Sort *) presort->sort->ss.ps.plan;
	PlanState *input = outerPlanState(presort->sort);

	sink->memory = CreateExprContext(input->state);
	presort->states.context = CreateExprContext(input->state);
	presort->context = presort->states.context->ecxt_per_tuple_memory;
	presort->limit = get_hash_memory_limit();
	presort->row = dj_make_row_slot(&presort->states, input);
	for (int i = 0; i < list_length(sort->plan.targetlist); i++)
		presort->columns = bms_add_member(presort->columns, i + 1);
	dj_table_init(&presort->table, ExecGetResultType(input), sort->numCols,
				  sort->sortColIdx);
	presort->tables[0] = &presort->table.base;
	dj_states_prepare(&presort->states, sink);
	presort->refusal = find_obstacle(presort);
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
	Presort *presort = (Presort *) sink;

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
	Presort *presort = (Presort *) sink;
	DjStates *states = &presort->states;

	if (presort->refusal != NULL)
		return presort->sorting->methods->open(presort->sorting, pipeline);
	if (!dj_states_adopt(states, pipeline))
		return false;
	pipeline->site.reason = "hashed, so that only the groups were sorted";
	if (presort->has_table)
		return true;

	dj_table_start(&presort->table, presort->context,
				   presort->table.key_size + states->size + sizeof(uint64), 0,
				   presort->limit);
	states->nobody = MemoryContextAlloc(presort->context, states->size);
	dj_states_start(states, states->nobody);
	presort->next_review = FIRST_REVIEW;
	presort->has_table = true;
	return true;
}

static bool
take(DjSink *sink, TupleTableSlot *row)
{
	DjSink *sorting = ((Presort *) sink)->sorting;

	return sorting != NULL && sorting->methods->take(sorting, row);
}

static void
end(DjSink *sink)
{
	Presort *presort = (Presort *) sink;

	if (presort->sorting != NULL)
		presort->sorting->methods->end(presort->sorting);
	if (!presort->has_table)
		return;
	if (presort->hidden.buckets != NULL)
		presort->table.base = presort->hidden;
	presort->hidden.buckets = NULL;
	for (uint32 i = 0; i < presort->table.base.count; i++)
		presort->unmerged += *rows_held(presort, group_at(presort, i)) > 0;
	for (int i = 0; i < presort->states.count - 1; i++)
		if (presort->values[i] != NULL)
			dj_values_close(presort->values[i], true);
}

/* Adds one of our states to the same state of the node's current set. */
static void
merge_state(Presort *presort, int transno, void *group, DJTransition *into)
{
	DjStates *states = &presort->states;
	AggState *node = states->node;
	const DJTransition *ours = (DJTransition *) group + transno;

	if (presort->values[transno] != NULL)
		dj_values_feed(presort->values[transno], *number_of(presort, group),
					   into);
	if (ours->isnull || presort->values[transno] != NULL ||
		dj_is_presorted(&node->pertrans[transno]))
		return;

	switch (dj_natural_accumulator(&node->pertrans[transno]))
	{
		case DJ_ACCUMULATOR_Count:
		case DJ_ACCUMULATOR_Sum:
			*into = (DJTransition) {ours->value +
									(into->isnull ? 0 : into->value)};
			break;
		case DJ_ACCUMULATOR_Average:
			for (int i = 0; i < 2; i++)
				((int64 *) (into->value + DJ_ARRAY_DATA))[i] +=
					((const int64 *) (ours->value + DJ_ARRAY_DATA))[i];
			break;
		case DJ_ACCUMULATOR_ExactSum:
		case DJ_ACCUMULATOR_ExactSquares:
			dj_combine_sums(node, transno, into, ours->value);
			break;
		default:
			dj_advance_state(node, transno, into,
							 &(DJArgument) {ours->value, false});
	}
}

static void
merge_into_set(Presort *presort, void *group, int set)
{
	DjStates *states = &presort->states;
	AggState *node = states->node;
	DJTransition *into = (DJTransition *) node->pergroups[set];

	dj_select_set(node, false, set);
	for (int i = 0; i < node->numtrans; i++)
		merge_state(presort, i, group, &into[i]);
	for (int i = 0; i < states->num_sums; i++)
	{
		const DJSumLayout *layout = &states->sums[i];

		dj_merge_sum(node, layout, dj_states_sum(states, group, layout),
					 &into[layout->accumulator]);
	}
}

/* The parent has dealt with a row, and now gets those that it stood for. */
static void
merge_due(Presort *presort)
{
	AggState *node = presort->states.node;
	Instrumentation *instrument = presort->sort->ss.ps.instrument;
	uint64 *rows = rows_held(presort, presort->due);

	if (instrument != NULL)
		instrument->tuplecount += (double) *rows;
	for (int set = 0; node != NULL && set < Max(node->phase->numsets, 1);
		 set++)
		merge_into_set(presort, presort->due, set);
	*rows = 0;
	presort->unmerged--;
	presort->due = NULL;
}

static void
start_pass(Presort *presort)
{
	presort->sink.closed = presort->has_table = false;
	presort->unmerged = 0;
	presort->due = NULL;
	ReScanExprContext(presort->states.context);
	for (int i = 0; i < presort->states.count - 1; i++)
		if (presort->values[i] != NULL)
			dj_values_reset(presort->values[i]);
}

static TupleTableSlot *
produce(DjSink *sink, PlanState *node, ExecProcNodeMtd stock)
{
	Presort *presort = (Presort *) sink;
	DjTable *table = &presort->table;
	const DJEntry *entry;
	TupleTableSlot *row;
	MemoryContext old;

	if (!presort->sort->sort_Done && presort->has_table)
		start_pass(presort);
	if (presort->due != NULL)
	{
		old = MemoryContextSwitchTo(sink->memory->ecxt_per_tuple_memory);
		merge_due(presort);
		MemoryContextSwitchTo(old);
	}

	row =
		presort->sorting
			? presort->sorting->methods->produce(presort->sorting, node, stock)
			: stock(node);
	if (presort->unmerged == 0 || TupIsNull(row))
		return row;
	old = MemoryContextSwitchTo(sink->memory->ecxt_per_tuple_memory);
	for (int i = 0; i < table->num_keys; i++)
		slot_getsomeattrs(row, table->keys[i].column + 1);
	entry = dj_table_find(
		table, dj_table_set_key(table, row->tts_values, row->tts_isnull));
	dj_reset_memory(MemoryContextSwitchTo(old));
	if (entry != NULL &&
		*rows_held(presort, dj_table_payload(table, entry)) > 0)
		presort->due = dj_table_payload(table, entry);
	return row;
}

/* Returns "sorting", the node's own sink or NULL, if it can never hash. */
DjSink *
dj_presort_sink(SortState *sort, PlanState *parent, DjSink *sorting)
{
	static const DjSinkMethods methods = {
		prepare, describe, open_presort, NULL, take, end, produce};
	AggState *node = IsA(parent, AggState) ? (AggState *) parent : NULL;
	Presort *presort;

	/* Its rows could be read again, or its hash tables could spill. */
	if (sort->randomAccess || (node != NULL && node->num_hashes > 0))
		return sorting;

	presort = palloc0(sizeof(Presort));
	presort->sink = (DjSink) {.methods = &methods,
							  .kind = DJ_KIND_AGGREGATE,
							  .node = parent,
							  .is_optional = sorting == NULL};
	presort->sort = sort;
	presort->sorting = sorting;
	dj_states_init(&presort->states, node, NULL);
	presort->states.before_sort = true;
	presort->states.base.add_group = add_group;
	presort->states.base.tables = presort->tables;
	return &presort->sink;
}
