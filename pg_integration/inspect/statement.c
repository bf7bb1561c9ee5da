/*
 * statement.c
 *		Running a user's statement with every kernel, and undoing it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "parser/analyze.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "inspect/statement.h"
#include "inspect/workers.h"
#include "server/compat.h"
#include "server/instrument.h"
#include "server/matview.h"

static void
set_locally(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_LOCAL, true, 0, false);
}

static void
insist_on_jit(PlannedStmt *plan)
{
	if (!(plan->jitFlags & PGJIT_EXPR))
		ereport(
			NOTICE,
			errmsg(
				"with this session's settings, the query would not be compiled"),
			errdetail(
				"That needs \"jit\" and \"jit_expressions\" on, and \"jit_above_cost\" below the plan's cost of %.2f.",
				plan->planTree->total_cost));
	plan->jitFlags |=
		PGJIT_PERFORM | PGJIT_EXPR | (jit_tuple_deforming ? PGJIT_DEFORM : 0);
	set_locally("jit", "on");
	if (!dj_is_the_provider())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("deformjit is not this server's JIT provider"),
			errhint(
				"Run ALTER SYSTEM SET jit_provider = 'deformjit' and restart the server."));
}

static void
run_query(const DjInspection *inspection, Query *query, ParamListInfo values)
{
	PlannedStmt *plan = pg_plan_query(
		query, inspection->source,
		inspection->profiles ? CURSOR_OPT_PARALLEL_OK : 0, values);
	DjMailbox *mailbox = plan->parallelModeNeeded ? dj_mailbox_open() : NULL;
	QueryDesc *desc;

	insist_on_jit(plan);
	if (mailbox != NULL)
		plan->jitFlags |= mailbox->number << DJ_REPORT_SHIFT;

	PushCopiedSnapshot(GetActiveSnapshot());
	CommandCounterIncrement();
	UpdateActiveSnapshotCommandId();
	desc = CreateQueryDesc(
		plan, inspection->source, GetActiveSnapshot(), InvalidSnapshot,
		None_Receiver, values, NULL,
		inspection->profiles ? INSTRUMENT_TIMER | INSTRUMENT_ROWS : 0);
	ExecutorStart(desc, 0);
	if (inspection->profiles)
		dj_discount_waits_in(desc->planstate);
	dj_run_to_completion(desc);
	ExecutorFinish(desc);
	if (dj_engine == DJ_ENGINE_LLVMJIT &&
		!dj_is_our_context(desc->estate->es_jit))
		ereport(
			NOTICE,
			errmsg("no kernel ran, because deformjit.engine is llvmjit"),
			errhint(
				"Set deformjit.engine to native or hybrid to see the query's kernels."));
	inspection->report(inspection, desc,
					   mailbox ? dj_mailbox_collect(mailbox) : NIL);
	ExecutorEnd(desc);
	FreeQueryDesc(desc);
	PopActiveSnapshot();
}

/* As the server binds a client's values in text form. */
static ParamListInfo
bind_values(ArrayType *array, const Oid *types, int count)
{
	ParamListInfo values = makeParamList(count);
	Datum *texts;
	bool *nulls;
	int given;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls,
					  &given);
	if (given != count)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the statement needs %d parameter values, but got %d",
					   count, given));
	for (int i = 0; i < count; i++)
	{
		Oid input;
		Oid io_parameter;

		if (types[i] == InvalidOid || types[i] == UNKNOWNOID)
			ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
					errmsg("the type of parameter $%d is unknown", i + 1),
					errhint("Use it in the statement, with a cast."));
		getTypeInputInfo(types[i], &input, &io_parameter);
		values->params[i] = (ParamExternData) {
			OidInputFunctionCall(
				input, nulls[i] ? NULL : TextDatumGetCString(texts[i]),
				io_parameter, -1),
			nulls[i], PARAM_FLAG_CONST, types[i]};
	}
	return values;
}

/* Of a statement that stores a query's rows, only that query runs. */
static Query *
query_within(const DjInspection *inspection, Query *query)
{
	Node *utility = query->utilityStmt;

	if (utility != NULL && IsA(utility, CreateTableAsStmt))
		query = castNode(Query, ((CreateTableAsStmt *) utility)->query);
	else if (utility != NULL && IsA(utility, RefreshMatViewStmt))
		query =
			dj_begin_like_refresh(((RefreshMatViewStmt *) utility)->relation);
	if (query->commandType == CMD_UTILITY)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg(
				"%s takes SELECT, INSERT, UPDATE, DELETE, MERGE, CREATE TABLE AS or REFRESH MATERIALIZED VIEW",
				inspection->function));
	return query;
}

static void
run_statement(const DjInspection *inspection)
{
	const char *source = inspection->source;
	List *statements = pg_parse_query(source);
	ParamListInfo values = NULL;
	Query *query;
	ListCell *cell;

	if (list_length(statements) != 1)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s takes exactly one statement", inspection->function));
	set_locally("deformjit.compile", "eager");
	if (inspection->parameters == NULL)
		query = parse_analyze_fixedparams(linitial(statements), source, NULL,
										  0, NULL);
	else
	{
		Oid *types = NULL;
		int count = 0;

		query = parse_analyze_varparams(linitial(statements), source, &types,
										&count, NULL);
		values = bind_values(inspection->parameters, types, count);
	}
	foreach (cell, QueryRewrite(query_within(inspection, query)))
	{
		/* A rule can add a NOTIFY, which has no plan. */
		if (lfirst_node(Query, cell)->commandType != CMD_UTILITY)
			run_query(inspection, lfirst(cell), values);
	}
}

/* A subtransaction undoes the statement, our settings and a change of user. */
void
dj_inspect_statement(const DjInspection *inspection)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		run_statement(inspection);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error == NULL)
		return;

	/* A position is in the text that was passed, not in the caller's query. */
	if (error->cursorpos > 0)
	{
		error->internalpos = error->cursorpos;
		error->internalquery = inspection->source;
		error->cursorpos = 0;
	}
	ReThrowError(error);
}
