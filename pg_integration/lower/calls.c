/*
 * calls.c
 *		Functions in a description: inline if possible, or else through fmgr.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/functions.h"
#include "server/compat.h"

/* A kernel may use a result twice, so no callee may change it in place. */
static Datum
call_for_read_only_result(FunctionCallInfo fcinfo)
{
	Datum result = FunctionCallInvoke(fcinfo);

	return MakeExpandedObjectReadOnly(result, fcinfo->isnull, -1);
}

/*
 * A user's function can be replaced or dropped while a query runs, and the
 * interpreter goes on with what it has cached.  So the kernel shares that.
 */
static FmgrInfo *
find_interpreters_call(ExprState *state, Oid oid, const void *expr)
{
	for (int i = 0; state != NULL && i < state->steps_len; i++)
	{
		ExprEvalStep *step = &state->steps[i];
		ExprEvalOp op = ExecEvalStepOp(state, step);
		bool strict;
		FunctionCallInfo call = dj_hash_step(state, step, &strict);

		if ((op >= EEOP_FUNCEXPR && op <= EEOP_FUNCEXPR_STRICT_FUSAGE) ||
			op == EEOP_NULLIF)
			call = step->d.func.fcinfo_data;
		else if (op == EEOP_SCALARARRAYOP)
			call = step->d.scalararrayop.fcinfo_data;
		if (call != NULL && call->flinfo->fn_oid == oid &&
			call->flinfo->fn_expr == expr)
			return call->flinfo;
	}
	return NULL;
}

static FmgrInfo *
prepare_call(const DjLowering *lowering, Oid oid, const void *expr)
{
	FmgrInfo *flinfo;

	if (oid >= FirstGenbkiObjectId)
		return find_interpreters_call(lowering->interpreter, oid, expr);
	flinfo = palloc(sizeof(FmgrInfo));
	fmgr_info(oid, flinfo);
	fmgr_info_set_expr((Node *) expr, flinfo);
	return flinfo;
}

static void
lower_call(DjLowering *lowering, Oid oid, Oid collation, List *operands,
		   DjType result, const void *expr)
{
	int count = list_length(operands);
	const char *obstacle = NULL;
	FunctionCallInfo fcinfo;
	FmgrInfo *flinfo = NULL;
	DJCall *call;
	ListCell *cell;

	if (!SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(oid)))
	{
		dj_refuse(lowering, "a function that has been dropped");
		return;
	}

	/* The interpreter's own set-up has checked the privilege to call it. */
	if (func_volatile(oid) == PROVOLATILE_VOLATILE)
		obstacle = "the volatile function %s";
	else if (lowering->no_calls)
		obstacle = "a call of %s, which cannot run ahead of its row";
	else if ((flinfo = prepare_call(lowering, oid, expr)) == NULL)
		obstacle = "a call of %s in an unusual place";
	else if (flinfo->fn_retset)
		obstacle = "the set-returning function %s";
	else if (pgstat_track_functions > flinfo->fn_stats)
		obstacle = "a call of %s, which track_functions counts";
	if (obstacle != NULL)
	{
		dj_refuse(lowering, obstacle, get_func_name(oid));
		return;
	}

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

/* Returns false, having written nothing, if "function" is NULL or declines. */
bool
dj_try_to_inline(DjLowering *lowering, const DjFunction *function,
				 List *operands)
{
	if (function == NULL || !function->emit(lowering, function, operands))
		return false;
	lowering->done.inlined++;
	return true;
}

/* "expr" is the node that the function sees as its call. */
void
dj_lower_function(DjLowering *lowering, Oid oid, Oid collation, List *operands,
				  DjType result, const void *expr)
{
	const DjFunction *function = dj_find_function(lowering, oid, collation);

	if (!dj_try_to_inline(lowering, function, operands))
		lower_call(lowering, oid, collation, operands, result, expr);
}
