/*
 * known.c
 *		Values that are the same in every row.
 *
 * Besides constants and parameters, these are calendar arithmetic on them and
 * on the start of the transaction, such as now() - interval '7 days'.  The
 * planner leaves that to be done for each row, since it depends on the time
 * zone.  A kernel gets the result as an argument, and runs only in that zone.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/date.h"
#include "utils/expandeddatum.h"
#include "utils/fmgroids.h"

#include "lower/lowering.h"
#include "server/compat.h"

/* It is strict, and holds nothing that an error would leave behind. */
typedef struct CalendarFunction
{
	Oid oid;
	bool uses_time_zone;
} CalendarFunction;

#define MAX_CALENDAR_ARGUMENTS 2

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

/* Not makeConst, which would detoast it. */
static const Const *
make_value(const void *node, Datum datum, bool isnull)
{
	Const *value = makeNullConst(exprType(node), -1, exprCollation(node));

	value->constvalue =
		MakeExpandedObjectReadOnly(datum, isnull, value->constlen);
	value->constisnull = isnull;
	return value;
}

/* A statement's parameter is fixed while the query runs. */
static const Const *
parameter_value(const DjLowering *lowering, const Param *param)
{
	ParamListInfo list = lowering->site->query->estate->es_param_list_info;
	ParamExternData workspace;
	const ParamExternData *data;

	if (param->paramkind != PARAM_EXTERN || list == NULL ||
		param->paramid < 1 || param->paramid > list->numParams)
		return NULL;

	/* A speculative fetch returns no type rather than raising an error. */
	data = list->paramFetch
			   ? list->paramFetch(list, param->paramid, true, &workspace)
			   : &list->params[param->paramid - 1];
	return data->ptype == param->paramtype && !dj_was_dropped(data->ptype)
			   ? make_value(param, data->value, data->isnull)
			   : NULL;
}

/* A function with effects could change the zone in the middle of a row. */
static bool
rely_on_time_zone(DjLowering *lowering)
{
	lowering->uses_time_zone |= !lowering->has_effects;
	return !lowering->has_effects;
}

/* A query never outlives its transaction. */
static const Const *
clock_value(DjLowering *lowering, const SQLValueFunction *clock)
{
	Datum value;

	if (clock->op == SVFOP_CURRENT_TIMESTAMP ||
		clock->op == SVFOP_CURRENT_TIMESTAMP_N)
		value = TimestampTzGetDatum(GetSQLCurrentTimestamp(clock->typmod));
	else if (clock->op == SVFOP_CURRENT_DATE && rely_on_time_zone(lowering))
		value = DateADTGetDatum(GetSQLCurrentDate());
	else if ((clock->op == SVFOP_LOCALTIMESTAMP ||
			  clock->op == SVFOP_LOCALTIMESTAMP_N) &&
			 rely_on_time_zone(lowering))
		value = TimestampGetDatum(GetSQLLocalTimestamp(clock->typmod));
	else
		return NULL;
	return make_value(clock, value, false);
}

/*
 * An error belongs to the first row that reaches the call, if any does.
 * Interrupts are held so that no other error can be lost here.
 */
static bool
try_call(FunctionCallInfo call, Datum *result)
{
	MemoryContext context = CurrentMemoryContext;
	uint32 holds = InterruptHoldoffCount;
	uint32 cancel_holds = QueryCancelHoldoffCount;
	volatile bool succeeded = false;

	HOLD_INTERRUPTS();
	PG_TRY();
	{
		*result = FunctionCallInvoke(call);
		succeeded = true;
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	InterruptHoldoffCount = holds;
	QueryCancelHoldoffCount = cancel_holds;
	return succeeded;
}

static const Const *
call_value(DjLowering *lowering, const void *node, Oid oid, List *operands)
{
	LOCAL_FCINFO(call, MAX_CALENDAR_ARGUMENTS);
	const CalendarFunction *function = NULL;
	FmgrInfo flinfo;
	Datum result;
	ListCell *cell;

	for (size_t i = 0; i < lengthof(calendar_functions); i++)
		if (calendar_functions[i].oid == oid)
			function = &calendar_functions[i];
	if (function == NULL || stack_is_too_deep())
		return NULL;

	foreach (cell, operands)
	{
		const Const *operand = dj_known_value(lowering, lfirst(cell));

		if (operand == NULL || operand->constisnull ||
			(operand->constlen == -1 &&
			 VARATT_IS_EXTERNAL(DatumGetPointer(operand->constvalue))))
			return NULL;
		call->args[foreach_current_index(cell)] =
			(NullableDatum) {operand->constvalue, false};
	}
	if (function->uses_time_zone && !rely_on_time_zone(lowering))
		return NULL;

	fmgr_info(oid, &flinfo);
	InitFunctionCallInfoData(*call, &flinfo, list_length(operands), InvalidOid,
							 NULL, NULL);
	return try_call(call, &result) ? make_value(node, result, call->isnull)
								   : NULL;
}

/* Returns NULL unless the value is known before any row is seen. */
const Const *
dj_known_value(DjLowering *lowering, const void *node)
{
	while (IsA(node, RelabelType) &&
		   dj_type_of(node).kind ==
			   dj_type_of(((const RelabelType *) node)->arg).kind)
		node = ((const RelabelType *) node)->arg;

	switch (nodeTag(node))
	{
		case T_Const:
			return node;
		case T_Param:
			return parameter_value(lowering, node);
		case T_SQLValueFunction:
			return clock_value(lowering, node);
		case T_FuncExpr:
			return call_value(lowering, node,
							  ((const FuncExpr *) node)->funcid,
							  ((const FuncExpr *) node)->args);
		case T_OpExpr:
			return call_value(lowering, node,
							  ((const OpExpr *) node)->opfuncid,
							  ((const OpExpr *) node)->args);
		default:
			return NULL;
	}
}
