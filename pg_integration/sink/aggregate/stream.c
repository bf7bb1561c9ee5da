/*
 * stream.c
 *		The sink of an Agg node that has one group at a time.
 *
 * The node runs unchanged, but sees few rows: the first of each group, and
 * those that no kernel takes.  So starting and finalising groups stay its
 *work. Its array of states is moved into a group of ours, where kernels add to
 *it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "sink/aggregate/aggregate.h"
#include "sink/aggregate/keys.h"
#include "sink/aggregate/proof.h"

/* A set does not pay for fewer values than this. */
#define FEW_VALUES 64

/* An input that costs less is not worth a row that only starts the states. */
#define CHEAP_INPUT 25.0

typedef struct Kept
{
	DjValues *values; /* NULL if they go straight to the server */
	uint64 seen;	  /* in this group */
	bool was_fed;
} Kept;

typedef struct Stream
{
	DjSink sink;
	DjStates states;
	DjTable table;
	DJTable *tables[1];
	Kept *kept; /* by state, if any state has values */

	void *group;
	bool is_pending;   /* kernels may have taken rows since the last flush */
	ExprState *hidden; /* the transitions, while the server has a false row */
	TupleTableSlot *false_row;
} Stream;

static void
feed_values(Stream *stream, int transno)
{
	Kept *kept = &stream->kept[transno];

	dj_values_close(kept->values, false);
	dj_values_feed(kept->values, 0, (DJTransition *) stream->group + transno);
	dj_values_reset(kept->values);
	kept->was_fed = true;
}

static inline void
add_value(Stream *stream, int transno, const DJArgument *operand)
{
	DjValues *values = stream->kept[transno].values;

	dj_values_add(values, 0, operand);
	if (unlikely(values->is_full))
		feed_values(stream, transno);
}

static bool
keep_value(DjStates *states, int transno, void *group)
{
	Stream *stream = (Stream *) ((char *) states - offsetof(Stream, states));
	Kept *kept = &stream->kept[transno];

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
count_values(Stream *stream, int transno)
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
flush(Stream *stream, bool is_last)
{
	AggState *node = stream->states.node;
	MemoryContext old;

	stream->is_pending = false;
	stream->sink.skips_take = true;
	dj_states_merge_sums(&stream->states, stream->group);
	if (stream->kept == NULL)
		return;

	old = MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);
	dj_select_set(node, false, 0);
	for (int i = 0; i < node->numtrans; i++)
	{
		Kept *kept = &stream->kept[i];

		if (kept->seen > FEW_VALUES && !(is_last && count_values(stream, i)))
			feed_values(stream, i);
		kept->seen = 0;
		kept->was_fed = false;
	}
	MemoryContextSwitchTo(old);
}

static bool
has_keys(const Stream *stream)
{
	return stream->table.num_keys > 0;
}

static void
prepare(DjSink *sink)
{
	Stream *stream = (Stream *) sink;
	AggState *node = stream->states.node;
	const Agg *plan = (const Agg *) node->ss.ps.plan;

	dj_states_prepare(&stream->states, sink);
	dj_table_init(&stream->table, ExecGetResultType(outerPlanState(node)),
				  plan->numCols, plan->grpColIdx);
	for (int i = 0; i < node->numtrans; i++)
	{
		if (!dj_can_keep_values(node, i))
			continue;
		if (stream->kept == NULL)
			stream->kept = palloc0(node->numtrans * sizeof(Kept));
		stream->kept[i].values =
			dj_values_create(node, i, (Size) work_mem * 1024);
		stream->states.divert = keep_value;
	}
}

static void
describe(DjSink *sink, DjScript *script)
{
	Stream *stream = (Stream *) sink;

	dj_script_open(script, "aggregate");
	dj_describe_set(script, has_keys(stream) ? "sorted" : "plain",
					&stream->table);
	dj_states_describe(&stream->states, script);
	dj_script_close(script);
}

/* A rescan clears as many states as there are aggregates. */
static void
move_states(Stream *stream)
{
	AggState *node = stream->states.node;
	DJEntry *entry = MemoryContextAllocZero(
		node->ss.ps.state->es_query_cxt,
		stream->table.key_size +
			Max(stream->states.size, node->numaggs * sizeof(DJTransition)));

	stream->table.base.current = entry;
	stream->group = dj_table_payload(&stream->table, entry);
	node->pergroups[0] = memcpy(stream->group, node->pergroups[0],
								node->numtrans * sizeof(DJTransition));
}

/* Long keys point into the group's first row, and into memory as lasting. */
static void
copy_key(Stream *stream)
{
	AggState *node = stream->states.node;
	TupleTableSlot *first = node->ss.ss_ScanTupleSlot;
	MemoryContext old = MemoryContextSwitchTo(
		dj_state_context(node, false, 0)->ecxt_per_tuple_memory);

	for (int i = 0; i < stream->table.num_keys; i++)
		slot_getsomeattrs(first, stream->table.keys[i].column + 1);
	dj_table_set_key(&stream->table, first->tts_values, first->tts_isnull);
	memcpy(stream->table.base.current, stream->table.base.key,
		   stream->table.key_size);
	MemoryContextSwitchTo(old);
}

static bool
open_stream(DjSink *sink, DjPipeline *pipeline)
{
	Stream *stream = (Stream *) sink;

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
	Stream *stream = (Stream *) sink;
	AggState *node = stream->states.node;
	PlanState *input = outerPlanState(node);

	if (unlikely(stream->hidden != NULL))
	{
		node->phase->evaltrans = stream->hidden;
		stream->hidden = NULL;
	}
	sink->skips_resume =
		dj_has_first_row(node) || (input->plan->total_cost < CHEAP_INPUT &&
								   !((DjQuery *) input->state->es_jit)->eager);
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
	stream->hidden = node->phase->evaltrans;
	node->phase->evaltrans = dj_no_transitions();
	return stream->false_row;
}

/* The row may end the group, which is then finalised. */
static bool
pass_sorted(DjSink *sink, TupleTableSlot *row)
{
	if (((Stream *) sink)->is_pending)
		flush((Stream *) sink, false);
	return false;
}

static void
end(DjSink *sink)
{
	Stream *stream = (Stream *) sink;

	if (stream->is_pending)
		flush(stream, !has_keys(stream));
	sink->passed_on = 0;
	sink->skips_resume = false;
}

static Stream *
create(AggState *node, const DjSinkMethods *methods, DjKind kind)
{
	Stream *stream = palloc0(sizeof(Stream));

	stream->sink = (DjSink) {.methods = methods,
							 .kind = kind,
							 .node = &node->ss.ps,
							 .memory = node->tmpcontext,
							 .is_optional = true,
							 .skips_take = true};
	dj_states_init(&stream->states, node,
				   dj_state_context(node, node->aggstrategy == AGG_HASHED, 0));
	stream->tables[0] = &stream->table.base;
	stream->states.base.tables = stream->tables;
	return stream;
}

DjSink *
dj_stream_sink(AggState *node, const char **obstacle)
{
	static const DjSinkMethods plain = {prepare,	 describe, open_stream,
										start_plain, NULL,	   end};
	static const DjSinkMethods sorted = {prepare, describe,	   open_stream,
										 NULL,	  pass_sorted, end};
	const Agg *plan = (const Agg *) node->ss.ps.plan;
	Stream *stream;

	if (plan->groupingSets != NIL || plan->chain != NIL)
	{
		*obstacle = "grouping sets that are sorted";
		return NULL;
	}
	stream = create(node, node->aggstrategy == AGG_PLAIN ? &plain : &sorted,
					DJ_KIND_AGGREGATE);
	stream->sink.covers_transitions = true;
	stream->sink.stops = plan->numCols > 0;
	return &stream->sink;
}

static void
prepare_transitions(DjSink *sink)
{
	dj_states_prepare(&((Stream *) sink)->states, sink);
}

static void
describe_transitions(DjSink *sink, DjScript *script)
{
	const Agg *plan = (const Agg *) sink->node->plan;

	if (plan->groupingSets != NIL || plan->chain != NIL)
		dj_script_refuse(script, "grouping sets");
	describe(sink, script);
}

/* A row that has been spilled has no states. */
static bool
open_transitions(DjSink *sink, DjPipeline *pipeline)
{
	Stream *stream = (Stream *) sink;
	AggStatePerGroup states = stream->states.node->all_pergroups[0];

	if (states == NULL || !dj_states_adopt(&stream->states, pipeline))
		return false;
	stream->table.base.current = (DJEntry *) states - 1;
	return true;
}

DjSink *
dj_transition_sink(AggState *node)
{
	static const DjSinkMethods methods = {
		prepare_transitions, describe_transitions, open_transitions};
	Stream *stream = create(node, &methods, DJ_KIND_TRANSITION);

	stream->states.exact_sums = false;
	return &stream->sink;
}
