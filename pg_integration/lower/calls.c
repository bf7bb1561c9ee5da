/*
 * calls.c
 *		Functions in a description: inline if possible, or else through fmgr.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "lower/functions.h"

/* A kernel may use a result twice, so no callee may change it in place. */
static Datum
call_for_read_only_result(FunctionCallInfo fcinfo)
{
	Datum result = FunctionCallInvoke(fcinfo);

	return MakeExpandedObjectReadOnly(result, fcinfo->isnull, -1);
}

static void
lower_call(DjLowering *lowering, Oid oid, Oid collation, List *operands,
		   DjType result, const void *expr)
{
	int count = list_length(operands);
	const char *obstacle = NULL;
	FunctionCallInfo fcinfo;
	FmgrInfo *flinfo = palloc(sizeof(FmgrInfo));
	DJCall *call;
	ListCell *cell;

	/* The interpreter's own set-up has checked the privilege to call it. */
	if (func_volatile(oid) == PROVOLATILE_VOLATILE)
		obstacle = "the volatile function %s";
	else if (lowering->no_calls)
		obstacle = "a call of %s, which cannot run ahead of its row";
	else
	{
		fmgr_info(oid, flinfo);
		if (flinfo->fn_retset)
			obstacle = "the set-returning function %s";
		else if (pgstat_track_functions > flinfo->fn_stats)
			obstacle = "a call of %s, which track_functions counts";
	}
	if (obstacle != NULL)
	{
		dj_refuse(lowering, obstacle, get_func_name(oid));
		return;
	}

	fmgr_info_set_expr((Node *) expr, flinfo);
	fcinfo = palloc0(SizeForFunctionCallInfo(count));
	InitFunctionCallInfoData(*fcinfo, flinfo, count, collation, NULL, NULL);
	call = palloc(sizeof(DJCall));
	call->function = (DJDatum(*)(void *))(
		result.kind == DJ_TEXT ? call_for_read_only_result : flinfo->fn_addr);
	call->info = fcinfo;
	call->arguments = (DJArgument *) fcinfo->args;
	call->isnull = &fcinfo->isnull;

	lowering->done.calls++;
	dj_open(lowering, flinfo->fn_strict ? "strict-call" : "call");
	dj_write_type(&lowering->body, result, "");
	dj_lower_address(lowering, call);
	foreach (cell, operands)
		dj_lower_expr(lowering, lfirst(cell));
	dj_close(lowering);
}

/* "expr" is the node that the function sees as its call. */
void
dj_lower_function(DjLowering *lowering, Oid oid, Oid collation, List *operands,
				  DjType result, const void *expr)
{
	const DjFunction *function = dj_find_function(lowering, oid, collation);

	if (function != NULL && function->emit(lowering, function, operands))
		lowering->done.inlined++;
	else
		lower_call(lowering, oid, collation, operands, result, expr);
}
