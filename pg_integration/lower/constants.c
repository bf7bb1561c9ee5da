/*
 * constants.c
 *		Values that are the same in every row.
 *
 * Besides parameters, these are calendar arithmetic on constants and on the
 * start of the transaction, such as now() - interval '7 days'.  The planner
 * leaves that to be done for each row, since it depends on the time zone.  A
 * kernel gets the result as a lazy argument.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/fmgroids.h"

#include "lower/evaluate.h"
#include "lower/lowering.h"
#include "server/compat.h"

/* It is strict, and cannot fail on operands that is_modest accepts. */
typedef struct CalendarFunction
{
	Oid oid;
	bool uses_time_zone;
} CalendarFunction;

#define MAX_CALENDAR_OPERANDS 2

/* Four such spans before the year 2000 are still after the first date. */
#define MODEST_YEARS 1000
#define MODEST_DAYS (INT64CONST(365) * MODEST_YEARS)
#define MODEST_FACTOR 100

/* clang-format off */
static const CalendarFunction calendar_functions[] = {
	{F_NOW}, {F_TRANSACTION_TIMESTAMP},
	{F_DATE_PLI}, {F_DATE_MII},
	{F_DATE_PL_INTERVAL}, {F_DATE_MI_INTERVAL},
	{F_TIMESTAMP_PL_INTERVAL}, {F_TIMESTAMP_MI_INTERVAL},
	{F_TIMESTAMPTZ_PL_INTERVAL, true}, {F_TIMESTAMPTZ_MI_INTERVAL, true},
	{F_INTERVAL_MUL}, {F_MUL_D_INTERVAL},
	{F_DATE_TRUNC_TEXT_TIMESTAMP}, {F_DATE_TRUNC_TEXT_TIMESTAMPTZ, true},
	{F_DATE_TIMESTAMP}, {F_TIMESTAMP_DATE},
	{F_DATE_TIMESTAMPTZ, true}, {F_TIMESTAMPTZ_DATE, true},
	{F_TIMESTAMP_TIMESTAMPTZ, true}, {F_TIMESTAMPTZ_TIMESTAMP, true},
};
/* clang-format on */

/* A statement's parameter is fixed while the query runs. */
const DjTree *
dj_lower_param(DjLowering *lowering, const Param *param)
{
	EState *estate = lowering->query->estate;
	ParamListInfo list = estate->es_param_list_info;
	DjType type = dj_type(param->paramtype, -1);
	DjTree fields = {.op = DJ_OP_PARAMETER,
					 .type = {type.kind, type.length},
					 .number = param->paramid};
	ParamExternData workspace;
	const ParamExternData *data = NULL;
	const DjTree *found;
	MemoryContext old;

	if (param->paramkind == PARAM_EXEC)
		return dj_tree(lowering, fields);
	lowering->is_transient = true;
	fields.op = DJ_OP_CONSTANT;

	/* A speculative fetch returns no type rather than raising an error. */
	if (param->paramkind == PARAM_EXTERN && list != NULL &&
		param->paramid >= 1 && param->paramid <= list->numParams)
		data = list->paramFetch
				   ? list->paramFetch(list, param->paramid, true, &workspace)
				   : &list->params[param->paramid - 1];
	if (data == NULL || data->ptype != param->paramtype)
		return dj_refusal(lowering, "a parameter without a value");
	if (data->isnull)
		return dj_null(lowering, type);
	if ((found = dj_find_tree(lowering, fields)) != NULL)
		return found;

	/* What a hook gives may lie in a record that it has detoasted for now. */
	old = MemoryContextSwitchTo(estate->es_query_cxt);
	if (dj_is_by_value(type.kind))
		fields.value = data->value;
	else if (list->paramFetch != NULL)
		fields.value = datumCopy(data->value, false, dj_type_length(type));
	else
		fields.value = MakeExpandedObjectReadOnly(data->value, false,
												  dj_type_length(type));
	MemoryContextSwitchTo(old);
	return dj_tree(lowering, fields);
}

static NullableDatum
current_date(const DjTree *tree, const NullableDatum *operands)
{
	return (NullableDatum) {DateADTGetDatum(GetSQLCurrentDate())};
}

static NullableDatum
current_timestamp(const DjTree *tree, const NullableDatum *operands)
{
	return (NullableDatum) {
		TimestampTzGetDatum(GetSQLCurrentTimestamp(tree->number))};
}

static NullableDatum
local_timestamp(const DjTree *tree, const NullableDatum *operands)
{
	return (NullableDatum) {
		TimestampGetDatum(GetSQLLocalTimestamp(tree->number))};
}

/* Returns NULL for the others.  A query never outlives its transaction. */
const DjTree *
dj_lower_clock(DjLowering *lowering, const SQLValueFunction *clock)
{
	DjTree fields = {
		.op = DJ_OP_ONCE, .type = dj_type_of(clock), .number = clock->typmod};

	if (clock->op == SVFOP_CURRENT_TIMESTAMP ||
		clock->op == SVFOP_CURRENT_TIMESTAMP_N)
		fields.compute = current_timestamp;
	else if (clock->op == SVFOP_LOCALTIMESTAMP ||
			 clock->op == SVFOP_LOCALTIMESTAMP_N)
		fields.compute = local_timestamp;
	else if (clock->op == SVFOP_CURRENT_DATE)
		fields.compute = current_date;
	else
		return NULL;
	if (fields.compute != current_timestamp)
		fields.flags = DJ_TREE_USES_TIME_ZONE;
	return dj_tree(lowering, fields);
}

static bool
is_within(int64 value, int64 limit)
{
	return value >= -limit && value <= limit;
}

static bool
is_plain_unit(const text *unit)
{
	static const char *const units[] = {"second", "minute", "hour",	   "day",
										"week",	  "month",	"quarter", "year"};

	if (VARATT_IS_EXTERNAL(unit) || VARATT_IS_COMPRESSED(unit))
		return false;
	for (size_t i = 0; i < lengthof(units); i++)
		if (strlen(units[i]) == VARSIZE_ANY_EXHDR(unit) &&
			pg_strncasecmp(units[i], VARDATA_ANY(unit), strlen(units[i])) == 0)
			return true;
	return false;
}

/* For a date or days, a timestamp, a factor, a unit or an interval. */
static bool
is_modest(DjTypeKind kind, Datum value)
{
	const Interval *interval;

	if (kind == DJ_INT4)
		return is_within(DatumGetInt32(value), MODEST_DAYS);
	if (kind == DJ_INT8)
		return is_within(DatumGetInt64(value), MODEST_DAYS * USECS_PER_DAY);
	if (kind == DJ_FLOAT8)
		return DatumGetFloat8(value) >= -MODEST_FACTOR &&
			   DatumGetFloat8(value) <= MODEST_FACTOR;
	if (kind == DJ_TEXT)
		return is_plain_unit((const text *) DatumGetPointer(value));
	interval = DatumGetIntervalP(value);
	return is_within(interval->month,
					 (int64) MODEST_YEARS * MONTHS_PER_YEAR) &&
		   is_within(interval->day, MODEST_DAYS) &&
		   is_within(interval->time, MODEST_DAYS * USECS_PER_DAY);
}

/*
 * An error belongs to the first row that reaches the call, if any does.  So
 * ahead of the rows this only makes calls that cannot fail, as no "compute"
 * of a DJ_OP_ONCE can.
 */
bool
dj_compute_constant(const void *recipe, bool ahead, NullableDatum *result)
{
	const DjTree *tree = recipe;
	NullableDatum operands[MAX_CALENDAR_OPERANDS];

	if (tree->op != DJ_OP_ONCE)
	{
		*result = (NullableDatum) {tree->value, tree->op == DJ_OP_NULL};
		return true;
	}
	for (int i = 0; i < list_length(tree->operands); i++)
		if (!dj_compute_constant(dj_operand(tree, i), ahead, &operands[i]) ||
			(ahead && tree->compute == NULL && !operands[i].isnull &&
			 !is_modest(dj_operand(tree, i)->type.kind, operands[i].value)))
			return false;
	*result =
		(tree->compute ? tree->compute : dj_call_builtin)(tree, operands);
	return true;
}

/* Returns NULL unless the call gives the same in every row. */
const DjTree *
dj_once(DjLowering *lowering, DjTree call)
{
	const CalendarFunction *function = NULL;
	bool is_fixed = call.operands != NIL;
	NullableDatum result;
	ListCell *cell;

	foreach (cell, call.operands)
	{
		if (!dj_is_same_in_every_row(lfirst(cell)))
			return NULL;
		is_fixed &= dj_is_known(lfirst(cell));
	}
	for (size_t i = 0; i < lengthof(calendar_functions); i++)
		if (calendar_functions[i].oid == call.oid)
			function = &calendar_functions[i];
	if (function == NULL)
		return NULL;

	call.op = DJ_OP_ONCE;
	if (function->uses_time_zone)
		call.flags = DJ_TREE_USES_TIME_ZONE;
	else if (is_fixed && dj_compute_constant(&call, true, &result))
		return dj_constant(lowering, call.type, result.value);
	return dj_tree(lowering, call);
}
