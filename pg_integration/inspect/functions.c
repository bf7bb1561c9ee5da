/*
 * functions.c
 *		The SQL functions of the extension.
 *
 * All of them run with their caller's privileges.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "code/compiler.h"
#include "inspect/report.h"
#include "kernel/deform.h"
#include "server/compat.h"

PG_FUNCTION_INFO_V1(deformjit_ir);
PG_FUNCTION_INFO_V1(deformjit_explain);
PG_FUNCTION_INFO_V1(deformjit_counters);
PG_FUNCTION_INFO_V1(deformjit_clear_cache);

/* Returns NULL on failure, if "level" lets it return. */
static text *
render_ir(const char *description, int level)
{
	char reason[DJ_MAX_REASON];
	StringInfoData ir;

	initStringInfo(&ir);
	if (dj_compiler_render(description, "ir", &ir, reason))
		return cstring_to_text_with_len(ir.data, ir.len);
	ereport(level, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
			errmsg("could not generate IR: %s", reason));
	return NULL;
}

Datum
deformjit_ir(PG_FUNCTION_ARGS)
{
	Oid oid = PG_GETARG_OID(0);
	AclResult privilege = pg_class_aclcheck(oid, GetUserId(), ACL_SELECT);
	Relation table;
	TupleDesc desc;
	StringInfoData description;

	/* Before the lock, which not everybody may take. */
	if (privilege != ACLCHECK_OK)
		aclcheck_error(privilege, get_relkind_objtype(get_rel_relkind(oid)),
					   get_rel_name(oid));
	table = relation_open(oid, AccessShareLock);
	desc = RelationGetDescr(table);
	if (!RELKIND_HAS_TABLE_AM(table->rd_rel->relkind) &&
		table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not a table", RelationGetRelationName(table)));
	if (desc->natts == 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" has no columns to deform",
					   RelationGetRelationName(table)));

	initStringInfo(&description);
	dj_describe_deformer(&description, desc, desc->natts);
	relation_close(table, AccessShareLock);
	PG_RETURN_TEXT_P(render_ir(description.data, ERROR));
}

static NullableDatum
value(Datum datum)
{
	return (NullableDatum) {datum, false};
}

static NullableDatum
value_if(bool known, Datum datum)
{
	return (NullableDatum) {datum, !known};
}

static NullableDatum
text_or_null(const char *string)
{
	return value_if(string != NULL, string ? CStringGetTextDatum(string) : 0);
}

static void
put_row(ReturnSetInfo *result, const NullableDatum *row, int count)
{
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	if (count != result->setDesc->natts)
		elog(ERROR, "the deformjit extension does not match its library");
	for (int i = 0; i < count; i++)
	{
		values[i] = row[i].value;
		nulls[i] = row[i].isnull;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static void
put_site(ReturnSetInfo *result, const DjSite *site, const text *ir)
{
	char *name = dj_node_name(site->node);
	const NullableDatum row[] = {
		value(Int32GetDatum(site->node->plan->plan_node_id)),
		text_or_null(site->input ? psprintf("%s with %s", name,
											dj_node_name(site->input))
								 : name),
		text_or_null(dj_kind_names[site->kind]),
		value(Int64GetDatum(site->rows)),
		value(Int64GetDatum(site->pages)),
		value_if(site->pages > 0,
				 Float8GetDatum((double) site->rows / Max(site->pages, 1.0))),
		value(Int64GetDatum(site->handed_back)),
		text_or_null(dj_site_reason(site)),
		text_or_null(site->shape ? site->shape->description : NULL),
		value_if(ir != NULL, PointerGetDatum(ir))};

	put_row(result, row, lengthof(row));
}

static int
by_node(const ListCell *left, const ListCell *right)
{
	const DjSite *a = lfirst(left);
	const DjSite *b = lfirst(right);

	if (a->node != b->node)
		return a->node->plan->plan_node_id - b->node->plan->plan_node_id;
	if (a->input != NULL && b->input != NULL)
		return a->input->plan->plan_node_id - b->input->plan->plan_node_id;
	return (int) b->kind - (int) a->kind;
}

static void
put_sites(ReturnSetInfo *result, const EState *estate)
{
	List *sites = dj_reportable_sites(estate, NULL);
	List *shapes = NIL;
	List *irs = NIL;
	ListCell *cell;

	list_sort(sites, by_node);
	foreach (cell, sites)
	{
		const DjSite *site = lfirst(cell);
		int index = 0;

		/* Partitions mostly share their kernels. */
		while (index < list_length(shapes) &&
			   list_nth(shapes, index) != site->shape)
			index++;
		if (index == list_length(shapes))
		{
			shapes = lappend(shapes, site->shape);
			irs = lappend(
				irs, site->image ? render_ir(site->shape->description, NOTICE)
								 : NULL);
		}
		put_site(result, site, list_nth(irs, index));
	}
}

static void
explain_query(ReturnSetInfo *result, Query *query, const char *source)
{
	PlannedStmt *plan;
	QueryDesc *desc;

	if (query->commandType == CMD_UTILITY)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg(
				"deformjit_explain takes SELECT, INSERT, UPDATE, DELETE or MERGE"));

	/* No parallel plan, since workers cannot send us their counters. */
	plan = pg_plan_query(query, source, 0, NULL);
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
	set_config_option("jit", "on", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_LOCAL, true, 0, false);
	if (!dj_is_the_provider())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("deformjit is not this server's JIT provider"),
			errhint(
				"Run ALTER SYSTEM SET jit_provider = 'deformjit' and restart the server."));

	PushCopiedSnapshot(GetActiveSnapshot());
	CommandCounterIncrement();
	UpdateActiveSnapshotCommandId();
	desc = CreateQueryDesc(plan, source, GetActiveSnapshot(), InvalidSnapshot,
						   None_Receiver, NULL, NULL, 0);
	ExecutorStart(desc, 0);
	dj_run_to_completion(desc);
	ExecutorFinish(desc);
	if (dj_engine == DJ_ENGINE_LLVMJIT &&
		!dj_is_our_context(desc->estate->es_jit))
		ereport(
			NOTICE,
			errmsg("no kernel ran, because deformjit.engine is llvmjit"),
			errhint(
				"Set deformjit.engine to native or hybrid to see the query's kernels."));
	put_sites(result, desc->estate);
	ExecutorEnd(desc);
	FreeQueryDesc(desc);
	PopActiveSnapshot();
}

static void
explain_statement(ReturnSetInfo *result, const char *source)
{
	List *statements = pg_parse_query(source);
	ListCell *cell;

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("deformjit_explain takes exactly one statement"));
	set_config_option("deformjit.compile", "eager", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_LOCAL, true, 0, false);
	foreach (cell, pg_analyze_and_rewrite_fixedparams(linitial(statements),
													  source, NULL, 0, NULL))
		explain_query(result, lfirst_node(Query, cell), source);
}

/* Runs the query in a subtransaction, to undo it and our settings. */
Datum
deformjit_explain(PG_FUNCTION_ARGS)
{
	char *source = text_to_cstring(PG_GETARG_TEXT_PP(0));
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	InitMaterializedSRF(fcinfo, 0);
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		explain_statement((ReturnSetInfo *) fcinfo->resultinfo, source);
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
		return (Datum) 0;

	/* A position is in the text that was passed, not in the caller's query. */
	if (error->cursorpos > 0)
	{
		error->internalpos = error->cursorpos;
		error->internalquery = source;
		error->cursorpos = 0;
	}
	ReThrowError(error);
}

Datum
deformjit_counters(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	dj_compiler_collect();
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
	{
		const DjStats *stats = &dj_stats[kind];
		const NullableDatum row[] = {text_or_null(dj_kind_names[kind]),
									 value(Int64GetDatum(stats->rows)),
									 value(Int64GetDatum(stats->pages)),
									 value(Int64GetDatum(stats->handed_back)),
									 value(Int64GetDatum(stats->compiled)),
									 value(Int64GetDatum(stats->cache_hits)),
									 value(Int64GetDatum(stats->failed))};

		put_row((ReturnSetInfo *) fcinfo->resultinfo, row, lengthof(row));
	}
	return (Datum) 0;
}

Datum
deformjit_clear_cache(PG_FUNCTION_ARGS)
{
	int64 removed;

	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to clear deformjit's cache"));
	dj_shape_forget_all();
	removed = dj_cache_clear();
	if (removed < 0)
		ereport(
			ERROR, errcode_for_file_access(),
			errmsg("could not open directory \"%s\": %m", DJ_CACHE_DIRECTORY));
	PG_RETURN_INT64(removed);
}
