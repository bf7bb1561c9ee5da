/*
 * stream.c
 *		The sink of an Agg node that has one group at a time.
 *
 * The node's arrays of states are moved into groups of ours, where kernels add
 * to them.  Unless sorted.c stands in for it, the node runs unchanged, but sees
 * few rows: the first of each group, and those that no kernel takes.  The
 * coarser sets of a ROLLUP end only where the first one does.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pipeline/node.h"
#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/proof.h"
#include "sink/aggregate/stream.h"

/* A set does not pay for fewer values than this. */
#define FEW_VALUES 64

typedef struct DjKept
{
	DjValues *values; /* NULL if they go straight to the server */
	uint64 seen;	  /* in this group */
	bool was_fed;
} DjKept;

static void
feed_values(DjStream *stream, int transno)
{
	DjKept *kept = &stream->kept[transno];

	dj_values_close(kept->values, false);
	dj_values_feed(kept->values, 0, (DJTransition *) stream->group + transno);
	dj_values_reset(kept->values);
	kept->was_fed = true;
}

static inline void
add_value(DjStream *stream, int transno, const DJArgument *operand)
{
	DjValues *values = stream->kept[transno].values;

	dj_values_add(values, 0, operand);
	if (unlikely(values->is_full))
		feed_values(stream, transno);
}

static bool
keep_value(DjStates *states, int transno, void *group)
{
	DjStream *stream =
		(DjStream *) ((char *) states - offsetof(DjStream, states));
	DjKept *kept = &stream->kept[transno];

	if (kept->values == NULL || ++kept->seen <= FEW_VALUES)
		return false;
	add_value(stream, transno, states->base.operands);
	return true;
}

static void
take_back_value(void *stream, int transno, Datum value)
{
	add_value(stream, transno, &(DJArgument) {value, false});
	dj_reset_memory(CurrentMemoryContext);
}

/*
 * At the end of a plain count(DISTINCT), the few values that the server has
 * join the set, whose size is then the answer.  Returns false if they are
 * many.
 */
static bool
count_values(DjStream *stream, int transno)
{
	AggState *node = stream->states.node;
	DjValues *values = stream->kept[transno].values;

	if (dj_natural_accumulator(&node->pertrans[transno]) !=
			DJ_ACCUMULATOR_Count ||
		!values->is_distinct || stream->kept[transno].was_fed ||
		stream->sink.passed_on + FEW_VALUES + DJ_VALUE_BATCH >
			values->size / 8)
		return false;
	dj_drain_sort(node, transno, take_back_value, stream);

	/* A sink in front of a Sort below may have given the server many more. */
	if (stream->kept[transno].was_fed)
		return false;
	dj_values_settle(values);
	((DJTransition *) stream->group)[transno].value += values->count;
	dj_values_reset(values);
	return true;
}

/* Gives the server all that it lacks of the group. */
static void
flush(DjStream *stream, bool is_last)
{
	AggState *node = stream->states.node;
	MemoryContext old;

	stream->is_pending = false;
	stream->sink.skips_take = true;
	for (int i = 0; i < stream->states.num_sets; i++)
		dj_states_merge_sums(&stream->states,
							 *dj_current_states(node, false, i),
							 dj_state_context(node, false, i));
	if (stream->kept == NULL)
		return;

	old = MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);
	dj_select_set(node, false, 0);
	for (int i = 0; i < node->numtrans; i++)
	{
		DjKept *kept = &stream->kept[i];

		if (kept->seen > FEW_VALUES && !(is_last && count_values(stream, i)))
			feed_values(stream, i);
		kept->seen = 0;
		kept->was_fed = false;
	}
	MemoryContextSwitchTo(old);
}

static bool
has_keys(const DjStream *stream)
{
	return stream->table->num_keys > 0;
}

static void
prepare(DjSink *sink)
{
	DjStream *stream = (DjStream *) sink;
	AggState *node = stream->states.node;
	const Agg *plan = (const Agg *) node->ss.ps.plan;

	dj_states_prepare(&stream->states, sink);
	stream->table = dj_make_keyless_tables(&stream->states);
	dj_table_init(stream->table, ExecGetResultType(outerPlanState(node)),
				  plan->numCols, plan->grpColIdx);
	for (int i = 0; i < node->numtrans; i++)
	{
		if (stream->states.num_sets > 1 || !dj_can_keep_values(node, i))
			continue;
		if (stream->kept == NULL)
			stream->kept = palloc0(node->numtrans * sizeof(DjKept));
		stream->kept[i].values =
			dj_values_create(node, i, (Size) work_mem * 1024);
		stream->states.divert = keep_value;
	}
}

static void
describe(DjSink *sink, DjScript *script)
{
	DjStream *stream = (DjStream *) sink;

	dj_script_open(script, "aggregate");
	for (int i = 0; i < stream->states.num_sets; i++)
		dj_describe_set(script,
						stream->table[i].num_keys > 0 ? "sorted" : "plain",
						&stream->table[i]);
	dj_states_describe(&stream->states, script);
	dj_script_close(script);
}

static void
move_states(DjStream *stream)
{
	for (int i = 0; i < stream->states.num_sets; i++)
		stream->table[i].base.current =
			dj_states_share(&stream->states, i, stream->table[i].key_size);
	stream->group =
		dj_table_payload(stream->table, stream->table->base.current);
}

/* Long keys point into the group's first row, and into memory as lasting. */
static void
copy_key(DjStream *stream)
{
	AggState *node = stream->states.node;
	TupleTableSlot *first = dj_first_row(node);
	MemoryContext old = MemoryContextSwitchTo(
		dj_state_context(node, false, 0)->ecxt_per_tuple_memory);

	for (int i = 0; i < stream->table->num_keys; i++)
		slot_getsomeattrs(first, stream->table->keys[i].column + 1);
	dj_table_set_key(stream->table, first->tts_values, first->tts_isnull);
	memcpy(stream->table->base.current, stream->table->base.key,
		   stream->table->key_size);
	MemoryContextSwitchTo(old);
}

static bool
open_stream(DjSink *sink, DjPipeline *pipeline)
{
	DjStream *stream = (DjStream *) sink;

	if (!dj_has_first_row(stream->states.node) ||
		!dj_states_adopt(&stream->states, pipeline))
		return false;
	if (unlikely(stream->group == NULL))
		move_states(stream);
	if (has_keys(stream) && !stream->is_pending)
		copy_key(stream);
	stream->is_pending = true;
	sink->skips_take = false;
	return true;
}

/*
 * The node starts its states when it has a row, and the input may take long to
 * find one.  So it first gets a row that it does nothing else with.
 */
static TupleTableSlot *
start_plain(DjSink *sink)
{
	DjStream *stream = (DjStream *) sink;
	AggState *node = stream->states.node;
	PlanState *input = outerPlanState(node);

	if (unlikely(stream->hidden != NULL))
	{
		*dj_transitions(node) = stream->hidden;
		stream->hidden = NULL;
	}
	sink->skips_resume = dj_has_first_row(node) || dj_is_cheap_input(input);
	if (sink->skips_resume)
		return NULL;

	if (stream->false_row == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(input->state->es_query_cxt);

		stream->false_row = ExecStoreAllNullTuple(
			ExecAllocTableSlot(&input->state->es_tupleTable,
							   ExecGetResultType(input), &TTSOpsVirtual));
		MemoryContextSwitchTo(old);
	}
	stream->hidden = *dj_transitions(node);
	*dj_transitions(node) = dj_no_transitions();
	return stream->false_row;
}

/* The row may end the group, which is then finalised. */
static bool
pass_sorted(DjSink *sink, TupleTableSlot *row)
{
	if (((DjStream *) sink)->is_pending)
		flush((DjStream *) sink, false);
	return false;
}

static void
end(DjSink *sink)
{
	DjStream *stream = (DjStream *) sink;

	if (stream->is_pending)
		flush(stream, !has_keys(stream));
	sink->passed_on = 0;
	sink->skips_resume = false;
}

DjSink *
dj_stream_sink(AggState *node, const char **obstacle)
{
	static const DjSinkMethods plain = {prepare,	 describe, open_stream,
										start_plain, NULL,	   end};
	static const DjSinkMethods sorted = {prepare, describe,	   open_stream,
										 NULL,	  pass_sorted, end};
	static const DjSinkMethods in_place = {
		prepare, describe, open_stream, NULL, NULL, NULL, dj_sorted_produce};
	const Agg *plan = (const Agg *) node->ss.ps.plan;
	int num_sets = dj_unhashed_sets_now(node);
	DjStream *stream;

	if (dj_last_pass(node) > 1)
		*obstacle = "grouping sets for which the node sorts its input again";
	else if (num_sets > DJ_MAX_SETS)
		*obstacle = psprintf("more than %d grouping sets", DJ_MAX_SETS);
	else if (plan->groupingSets != NIL && plan->numCols == 0)
		*obstacle = "grouping sets that are all empty";
	if (*obstacle != NULL)
		return NULL;

	stream = palloc0(sizeof(DjStream));
	stream->sink =
		(DjSink) {.methods = node->aggstrategy == AGG_PLAIN ? &plain
							 : dj_can_produce_sorted(node)	? &in_place
															: &sorted,
				  .kind = DJ_KIND_AGGREGATE,
				  .node = &node->ss.ps,
				  .memory = node->tmpcontext,
				  .covers_transitions = true,
				  .is_optional = true,
				  .stops = plan->numCols > 0,
				  .skips_take = true};
	dj_states_init(&stream->states, node, dj_state_context(node, false, 0));
	stream->states.num_sets = num_sets;
	stream->states.num_unhashed = num_sets > 1 ? num_sets : 0;
	stream->states.shares_context = num_sets == 1;
	return &stream->sink;
}
