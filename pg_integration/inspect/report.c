/*
 * report.c
 *		What there is to say about a site, for people.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/rel.h"

#include "inspect/report.h"

/* Sites that saw no row, or left theirs to a wider kernel, are noise. */
static bool
is_reportable(const DjSite *site)
{
	if (site->rows > 0)
		return true;
	if (site->covered_by != NULL && site->covered_by->rows > 0 &&
		(site->state == DJ_SITE_COLD || site->kind == DJ_KIND_SCAN))
		return false;
	return site->state != DJ_SITE_COLD || site->countdown != site->interval;
}

/* Those of one node, or of all if "node" is NULL. */
List *
dj_reportable_sites(const EState *estate, const PlanState *node)
{
	const DjQuery *query = (const DjQuery *) estate->es_jit;
	List *sites = NIL;

	if (!dj_is_our_context(estate->es_jit) || query->sites == NULL)
		return NIL;
	for (DjSite *site = query->sites->first; site != NULL; site = site->next)
		if ((node == NULL || site->node == node) && is_reportable(site))
			sites = lappend(sites, site);
	return sites;
}

/* Why no kernel ran or what it left out, or NULL. */
const char *
dj_site_reason(const DjSite *site)
{
	if (site->state == DJ_SITE_COLD)
		return "fewer rows than deformjit.lookup_rows";
	if (site->state == DJ_SITE_WAITING || (site->dropped && !site->delegated))
		return dj_site_why_interpreted(site);
	if (site->delegated)
		return psprintf("compiled by llvmjit: %s", site->reason);
	return site->reason;
}

static const struct
{
	NodeTag tag;
	const char *name;
	bool scans_table;
} node_names[] = {{T_SeqScan, "Seq Scan", true},
				  {T_IndexScan, "Index Scan", true},
				  {T_IndexOnlyScan, "Index Only Scan", true},
				  {T_BitmapHeapScan, "Bitmap Heap Scan", true},
				  {T_SampleScan, "Sample Scan", true},
				  {T_TidScan, "Tid Scan", true},
				  {T_TidRangeScan, "Tid Range Scan", true},
				  {T_ForeignScan, "Foreign Scan", true},
				  {T_BitmapIndexScan, "Bitmap Index Scan"},
				  {T_SubqueryScan, "Subquery Scan"},
				  {T_FunctionScan, "Function Scan"},
				  {T_TableFuncScan, "Table Function Scan"},
				  {T_ValuesScan, "Values Scan"},
				  {T_CteScan, "CTE Scan"},
				  {T_NamedTuplestoreScan, "Named Tuplestore Scan"},
				  {T_WorkTableScan, "WorkTable Scan"},
				  {T_CustomScan, "Custom Scan"},
				  {T_NestLoop, "Nested Loop"},
				  {T_MergeJoin, "Merge Join"},
				  {T_HashJoin, "Hash Join"},
				  {T_Hash, "Hash"},
				  {T_Sort, "Sort"},
				  {T_IncrementalSort, "Incremental Sort"},
				  {T_Agg, "Aggregate"},
				  {T_Group, "Group"},
				  {T_WindowAgg, "WindowAgg"},
				  {T_Unique, "Unique"},
				  {T_SetOp, "SetOp"},
				  {T_RecursiveUnion, "Recursive Union"},
				  {T_Append, "Append"},
				  {T_MergeAppend, "Merge Append"},
				  {T_Memoize, "Memoize"},
				  {T_Result, "Result"},
				  {T_ProjectSet, "ProjectSet"},
				  {T_ModifyTable, "ModifyTable"},
				  {T_Gather, "Gather"},
				  {T_GatherMerge, "Gather Merge"},
				  {T_Sort, "Sort"},
				  {T_IncrementalSort, "Incremental Sort"},
				  {T_Material, "Materialize"},
				  {T_LockRows, "LockRows"},
				  {T_BitmapAnd, "BitmapAnd"},
				  {T_BitmapOr, "BitmapOr"},
				  {T_Limit, "Limit"}};

const char *
dj_node_type(const PlanState *node)
{
	for (size_t i = 0; i < lengthof(node_names); i++)
		if (node_names[i].tag == nodeTag(node->plan))
			return node_names[i].name;
	return "Plan Node";
}

/* Or NULL. */
Relation
dj_scanned_table(const PlanState *node)
{
	for (size_t i = 0; i < lengthof(node_names); i++)
		if (node_names[i].tag == nodeTag(node->plan) &&
			node_names[i].scans_table)
			return ((const ScanState *) node)->ss_currentRelation;
	return NULL;
}

/* As EXPLAIN would name it, which needs the same privileges. */
char *
dj_node_name(const PlanState *node)
{
	Relation table = dj_scanned_table(node);

	if (table == NULL)
		return pstrdup(dj_node_type(node));
	return psprintf("%s on %s", dj_node_type(node),
					quote_identifier(RelationGetRelationName(table)));
}
