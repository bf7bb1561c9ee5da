/*
 * functions.c
 *		The SQL functions about one session and its statements.
 *
 * All of them run with their caller's privileges.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/objectaddress.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "code/cluster.h"
#include "code/compiler.h"
#include "inspect/report.h"
#include "inspect/rows.h"
#include "inspect/statement.h"
#include "kernel/deform.h"

PG_FUNCTION_INFO_V1(deformjit_ir);
PG_FUNCTION_INFO_V1(deformjit_explain);
PG_FUNCTION_INFO_V1(deformjit_counters);
PG_FUNCTION_INFO_V1(deformjit_rare_cases);
PG_FUNCTION_INFO_V1(deformjit_sorted_rows);
PG_FUNCTION_INFO_V1(deformjit_window_rows);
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

static void
put_site(FunctionCallInfo fcinfo, const DjSite *site, const text *ir)
{
	char *name = dj_node_name(site->node);
	const NullableDatum row[] = {
		dj_value(Int32GetDatum(site->node->plan->plan_node_id)),
		dj_text_or_null(site->input ? psprintf("%s with %s", name,
											   dj_node_name(site->input))
									: name),
		dj_text_or_null(dj_kind_names[site->kind]),
		dj_count(site->rows),
		dj_count(site->pages),
		dj_value_if(site->pages > 0, Float8GetDatum((double) site->rows /
													Max(site->pages, 1.0))),
		dj_count(site->handed_back),
		dj_text_or_null(dj_site_reason(site)),
		dj_text_or_null(site->shape ? site->shape->description : NULL),
		dj_value_if(ir != NULL, PointerGetDatum(ir))};

	dj_put_row(fcinfo, row, lengthof(row));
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
put_sites(const DjInspection *inspection, QueryDesc *desc, List *from_workers)
{
	List *sites = dj_reportable_sites(desc->estate, NULL);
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
		put_site(inspection->fcinfo, site, list_nth(irs, index));
	}
}

/* The plan is never parallel, since the rows describe this process's sites. */
Datum
deformjit_explain(PG_FUNCTION_ARGS)
{
	DjInspection inspection = {.function = "deformjit_explain",
							   .fcinfo = fcinfo,
							   .source = text_to_cstring(PG_GETARG_TEXT_PP(0)),
							   .report = put_sites};

	InitMaterializedSRF(fcinfo, 0);
	dj_inspect_statement(&inspection);
	return (Datum) 0;
}

Datum
deformjit_counters(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	dj_compiler_collect();
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
	{
		const DjStats *stats = &dj_stats[kind];
		const NullableDatum row[] = {dj_text_or_null(dj_kind_names[kind]),
									 dj_count(stats->rows),
									 dj_count(stats->pages),
									 dj_count(stats->handed_back),
									 dj_count(stats->compiled),
									 dj_count(stats->cache_hits),
									 dj_count(stats->failed)};

		dj_put_row(fcinfo, row, lengthof(row));
	}
	return (Datum) 0;
}

Datum
deformjit_rare_cases(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64((int64) dj_rare_cases);
}

Datum
deformjit_sorted_rows(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64((int64) dj_sorted_rows);
}

Datum
deformjit_window_rows(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64((int64) dj_window_rows);
}

Datum
deformjit_clear_cache(PG_FUNCTION_ARGS)
{
	int64 removed;

	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to clear deformjit's cache"));
	dj_cluster_settle_compilers();
	dj_shape_forget_all();
	removed = dj_cache_clear();
	if (removed < 0)
		ereport(
			ERROR, errcode_for_file_access(),
			errmsg("could not open directory \"%s\": %m", DJ_CACHE_DIRECTORY));
	PG_RETURN_INT64(removed);
}
