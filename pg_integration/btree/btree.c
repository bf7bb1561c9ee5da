/*
 * btree.c
 *		Finds the btrees that a plan reads and writes.
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "executor/executor.h"
#include "utils/guc.h"

#include "btree/btree.h"
#include "btree/copy.h"
#include "btree/insert.h"
#include "btree/key.h"
#include "btree/lookup.h"
#include "server/between_rows.h"
#include "server/settings.h"

int dj_btree_mode;

static const struct config_enum_entry modes[] = {
	{"off", DJ_BTREE_OFF, false},
	{"read", DJ_BTREE_READ, false},
	{"write", DJ_BTREE_WRITE, false},
	{NULL, 0, false}};

/* An insert into a partitioned table. */
typedef struct Routing
{
	DjQuery *query;
	PlanState *node;
	int partitions_seen;
} Routing;

void
dj_btree_init(void)
{
	DJ_DEFINE_SETTING(Enum, "deformjit.btree", 0, NULL,
					  "Which btree operations use kernels.", NULL,
					  &dj_btree_mode, DJ_BTREE_OFF, modes, PGC_USERSET);
	DJ_DEFINE_SETTING(
		Bool, "deformjit.btree_verify", GUC_NOT_IN_SAMPLE, NULL,
		"Checks btree kernels against the server, and counts their comparisons.",
		"This is for testing, and very slow.", &dj_btree_verify, false,
		PGC_USERSET);
	dj_install_copy_hooks();
}

static void
attach_scan(DjQuery *query, PlanState *node, ScanDirection direction,
			Relation index, IndexScanDesc *scan, ScanKey keys, int key_count)
{
	/* The server searches its own indexes at any time, from any code. */
	if (key_count > 0 && !ScanDirectionIsBackward(direction) &&
		!IsSystemRelation(index))
		dj_attach_lookup(query, node, index, scan, keys, key_count);
}

/* A partition is opened at its first row, and no hook tells of it. */
static void
attach_new_partitions(void *argument)
{
	Routing *routing = argument;
	List *opened = routing->query->estate->es_tuple_routing_result_relations;

	while (routing->partitions_seen < list_length(opened))
		dj_attach_inserters(routing->query, routing->node,
							list_nth(opened, routing->partitions_seen++));
}

static void
attach_modify(DjQuery *query, ModifyTableState *node)
{
	ResultRelInfo *target = node->resultRelInfo;
	char kind = target->ri_RelationDesc->rd_rel->relkind;

	/* Of many targets, few may get a row, and looking at the rest would cost.
	 */
	if (node->operation == CMD_DELETE || node->mt_nrels != 1)
		return;

	if (kind == RELKIND_PARTITIONED_TABLE)
	{
		Routing *routing = dj_query_alloc(query, sizeof(Routing));

		*routing = (Routing) {query, &node->ps, 0};
		dj_call_between_rows(node, attach_new_partitions, routing);
	}
	else if (kind == RELKIND_RELATION)
		(void) dj_expect_inserts(query, &node->ps, target->ri_RelationDesc,
								 target);
}

void
dj_btree_attach(DjQuery *query, PlanState *node)
{
	if (dj_btree_mode == DJ_BTREE_OFF)
		return;

	if (IsA(node, IndexScanState))
	{
		IndexScanState *scan = (IndexScanState *) node;

		attach_scan(query, node, ((IndexScan *) node->plan)->indexorderdir,
					scan->iss_RelationDesc, &scan->iss_ScanDesc,
					scan->iss_ScanKeys, scan->iss_NumScanKeys);
	}
	else if (IsA(node, IndexOnlyScanState))
	{
		IndexOnlyScanState *scan = (IndexOnlyScanState *) node;

		attach_scan(query, node, ((IndexOnlyScan *) node->plan)->indexorderdir,
					scan->ioss_RelationDesc, &scan->ioss_ScanDesc,
					scan->ioss_ScanKeys, scan->ioss_NumScanKeys);
	}
	else if (IsA(node, BitmapIndexScanState))
	{
		BitmapIndexScanState *scan = (BitmapIndexScanState *) node;

		/* Only where a list stands in for its bitmap; see server/tids.h. */
		attach_scan(query, node, ForwardScanDirection, scan->biss_RelationDesc,
					&scan->biss_ScanDesc, scan->biss_ScanKeys,
					scan->biss_NumScanKeys);
	}
	else if (IsA(node, ModifyTableState) && dj_btree_mode == DJ_BTREE_WRITE)
		attach_modify(query, (ModifyTableState *) node);
}
