/*
 * lowering.c
 *		Writing a kernel's description, and building the frame to go with it.
 */
#include "postgres.h"

#include "lower/lowering.h"
#include "server/compat.h"

typedef struct Argument
{
	DjType type;
	const char *options;
	Datum value;
	const ParamExecData *parameter; /* instead of a value */
} Argument;

static const char *const source_names[] = {"scan", "outer", "inner", "agg"};

void
dj_lowering_init(DjLowering *lowering, DjSite *site, ExprContext *econtext,
				 TupleDesc page)
{
	*lowering =
		(DjLowering) {.site = site, .econtext = econtext, .page = page};
	initStringInfo(&lowering->body);
}

/* The first reason is the one that is shown. */
void
dj_refuse(DjLowering *lowering, const char *format, ...)
{
	char reason[256];
	va_list arguments;

	if (lowering->refusal != NULL)
		return;
	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	lowering->refusal = pstrdup(reason);
}

static void
count_operation(DjLowering *lowering)
{
	if (++lowering->done.operations > DJ_MAX_OPERATIONS)
		dj_refuse(lowering, "more than %d operators and operands",
				  DJ_MAX_OPERATIONS);
}

void
dj_word(DjLowering *lowering, const char *word)
{
	count_operation(lowering);
	appendStringInfoChar(&lowering->body, ' ');
	appendStringInfoString(&lowering->body, word);
}

void
dj_open(DjLowering *lowering, const char *words)
{
	/* A type inside the list may be one more. */
	if (++lowering->depth >= DJ_MAX_NESTING)
		dj_refuse(lowering, "expressions nested more than %d deep",
				  DJ_MAX_NESTING);
	dj_word(lowering, "(");
	appendStringInfoString(&lowering->body, words);
}

void
dj_open_section(DjLowering *lowering, const char *words)
{
	lowering->depth++;
	appendStringInfoString(&lowering->body, "\n(");
	appendStringInfoString(&lowering->body, words);
}

void
dj_close(DjLowering *lowering)
{
	lowering->depth--;
	appendStringInfoChar(&lowering->body, ')');
}

void
dj_lower_null(DjLowering *lowering, DjType type)
{
	dj_open(lowering, "null");
	dj_write_type(&lowering->body, type, "");
	dj_close(lowering);
}

static TupleDesc
source_desc(const DjLowering *lowering, DjSource source)
{
	DjSlotBinding slot;

	if (lowering->page != NULL)
		return lowering->page;
	dj_bind_slot(&slot, source, lowering->econtext);
	return slot.desc;
}

/* "number" counts from 1, also for the results of aggregates. */
void
dj_lower_column(DjLowering *lowering, DjSource source, int number, Oid type)
{
	DjSourceUse *use = &lowering->done.sources[source];
	int32 typmod = -1;
	int available;

	if (source == DJ_SOURCE_AGGREGATES)
		available = Min(castNode(AggState, lowering->site->node)->numaggs,
						DJ_MAX_COLUMNS);
	else
	{
		TupleDesc desc = source_desc(lowering, source);

		/* A dropped column has no type.  The interpreter raises the error. */
		available = desc->natts;
		if (number > available ||
			TupleDescAttr(desc, number - 1)->atttypid != type)
			available = 0;
		else
			typmod = TupleDescAttr(desc, number - 1)->atttypmod;
	}
	if (number > available)
	{
		dj_refuse(lowering, "column %d does not match the plan", number);
		return;
	}

	if (use->types == NULL)
		use->types = palloc0(available * sizeof(DjType));
	use->types[number - 1] = dj_type(type, typmod);
	use->columns = Max(use->columns, number);
	dj_word(lowering, source_names[source]);
	appendStringInfo(&lowering->body, ".%d", number);
}

static void
lower_argument(DjLowering *lowering, Argument argument)
{
	Argument *copy = palloc(sizeof(Argument));

	*copy = argument;
	copy->type.precision = copy->type.scale = 0;
	lowering->arguments = lappend(lowering->arguments, copy);
	dj_word(lowering, "$");
	appendStringInfo(&lowering->body, "%d", ++lowering->done.num_arguments);
}

/* A value that is not NULL, and lasts as long as the query. */
void
dj_lower_value(DjLowering *lowering, DjType type, Datum value)
{
	bool is_plain = (type.kind != DJ_TEXT && type.kind != DJ_NUMERIC) ||
					!VARATT_IS_EXTENDED(DatumGetPointer(value));

	lower_argument(lowering,
				   (Argument) {type, is_plain ? " constant" : "", value});
}

void
dj_lower_address(DjLowering *lowering, const void *address)
{
	dj_lower_value(lowering, (DjType) {DJ_INT8}, PointerGetDatum(address));
}

void
dj_lower_exec_param(DjLowering *lowering, const Param *param)
{
	EState *estate = lowering->site->query->estate;

	lower_argument(lowering,
				   (Argument) {dj_type_of(param), " lazy", 0,
							   &estate->es_param_exec_vals[param->paramid]});
}

/*
 * Writes a "where" section of the leading clauses that can be lowered, and
 * returns how many those are.  Why the next one cannot becomes the site's
 * reason.
 */
int
dj_lower_clauses(DjLowering *lowering, List *clauses)
{
	int length = lowering->body.len;
	int count = 0;

	dj_open_section(lowering, "where");
	for (; count < list_length(clauses); count++)
	{
		DjProgress before = lowering->done;

		dj_lower_expr(lowering, list_nth(clauses, count));
		if (lowering->refusal == NULL)
		{
			length = lowering->body.len;
			continue;
		}
		if (count == 0)
			break;

		lowering->site->reason =
			psprintf("covers the first %d of %d clauses; the next has %s",
					 count, list_length(clauses), lowering->refusal);
		lowering->refusal = NULL;
		lowering->done = before;
		lowering->arguments =
			list_truncate(lowering->arguments, before.num_arguments);
		lowering->body.len = length;
		break;
	}
	dj_close(lowering);
	return count;
}

/* Whether the slot may be an outer join's virtual row of NULLs. */
static bool
may_be_null_row(const Plan *plan, DjSource source)
{
	JoinType type;

	if (!IsA(plan, NestLoop) && !IsA(plan, HashJoin) && !IsA(plan, MergeJoin))
		return false;
	type = ((const Join *) plan)->jointype;
	if (type == JOIN_LEFT || type == JOIN_ANTI)
		return source == DJ_SOURCE_INNER;
	return IS_OUTER_JOIN(type) &&
		   (source == DJ_SOURCE_OUTER || type == JOIN_FULL);
}

/* Reading the tuple skips columns, but a slot's arrays can be better. */
static bool
reads_tuple(const DjLowering *lowering, DjSource source)
{
	const DjSite *site = lowering->site;
	const Plan *plan = site->node->plan;
	DjSlotBinding slot;

	if (lowering->page != NULL)
		return true;
	if (source == DJ_SOURCE_AGGREGATES || !dj_may_deform(site->query) ||
		may_be_null_row(plan, source))
		return false;

	/* One outer row meets many inner rows, so deforming it once is cheaper. */
	if (IsA(plan, NestLoop) && source == DJ_SOURCE_OUTER)
		return false;

	/* Grouping sets make columns NULL in the arrays alone. */
	if (IsA(plan, Agg) && (((const Agg *) plan)->groupingSets != NIL ||
						   ((const Agg *) plan)->chain != NIL))
		return false;

	dj_bind_slot(&slot, source, lowering->econtext);
	return dj_bound_tuple(&slot, dj_bound_slot(&slot, lowering->econtext)) !=
		   NULL;
}

bool
dj_reads_tuples(const DjLowering *lowering)
{
	for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
		if (lowering->done.sources[source].columns > 0 &&
			reads_tuple(lowering, source))
			return true;
	return false;
}

static void
finish_input(DjLowering *lowering, DjSource source, StringInfo description,
			 DjFrame *frame)
{
	const DjSourceUse *use = &lowering->done.sources[source];
	DJInput *target = &frame->base.inputs[frame->num_inputs];
	DjInput *input = &frame->inputs[frame->num_inputs++];
	TupleDesc desc =
		reads_tuple(lowering, source) ? source_desc(lowering, source) : NULL;

	appendStringInfo(description, "\n(input %s %s", source_names[source],
					 lowering->page ? "page"
					 : desc			? "tuple"
									: "values");
	dj_write_columns(description, desc, use->types, use->columns);
	appendStringInfoChar(description, ')');

	input->slot.columns = use->columns;
	input->form = desc							   ? DJ_READ_TUPLE
				  : source == DJ_SOURCE_AGGREGATES ? DJ_READ_AGGREGATES
												   : DJ_READ_VALUES;
	if (desc != NULL)
		target->defaults = dj_column_defaults(desc);
	if (lowering->page == NULL && source != DJ_SOURCE_AGGREGATES)
		dj_bind_slot(&input->slot, source, lowering->econtext);
	if (input->form == DJ_READ_VALUES)
		input->deformer = dj_deformer_create(lowering->site, &input->slot,
											 lowering->econtext);
}

static void
finish_arguments(DjLowering *lowering, StringInfo description, DjFrame *frame)
{
	int count = list_length(lowering->arguments);
	DJArgument *values = palloc0(count * sizeof(DJArgument));

	frame->base.arguments = values;
	frame->parameters = palloc(count * sizeof(DjParameter));
	appendStringInfoString(description, "\n(arguments");
	for (int i = 0; i < count; i++)
	{
		const Argument *argument = list_nth(lowering->arguments, i);

		dj_write_type(description, argument->type, argument->options);
		values[i].value = argument->value;
		if (argument->parameter != NULL)
			frame->parameters[frame->num_parameters++] =
				(DjParameter) {argument->parameter, &values[i]};
	}
	appendStringInfoChar(description, ')');
}

/* Ends a DjLowerCallback: returns the refusal, or NULL and the frame. */
const char *
dj_lowering_finish(DjLowering *lowering, const char *kernel,
				   StringInfo description, DjFrame **frame)
{
	if (lowering->uses_time_zone && lowering->has_effects)
		dj_refuse(lowering, "a function that could change the time zone");
	if (lowering->refusal == NULL)
	{
		*frame = dj_frame_create();
		(*frame)->has_effects = lowering->has_effects;
		if (lowering->uses_time_zone)
			(*frame)->time_zone = session_timezone;
		appendStringInfo(description, "(kernel %s)", kernel);
		for (DjSource source = 0; source < DJ_NUM_SOURCES; source++)
			if (lowering->done.sources[source].columns > 0 ||
				(lowering->page != NULL && source == DJ_SOURCE_SCAN))
				finish_input(lowering, source, description, *frame);
		if (lowering->arguments != NIL)
			finish_arguments(lowering, description, *frame);
		appendBinaryStringInfo(description, lowering->body.data,
							   lowering->body.len);
		appendStringInfoChar(description, '\n');
	}
	pfree(lowering->body.data);
	list_free_deep(lowering->arguments);
	return lowering->refusal;
}
