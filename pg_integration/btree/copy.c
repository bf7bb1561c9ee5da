/*
 * copy.c
 *		Gives COPY FROM the inserters that a plan would have.
 *
 * COPY keeps its executor state to itself, so the sites live in one of ours,
 * and each is attached when its index gets its first row.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "tcop/utility.h"
#include "utils/rel.h"

#include "btree/insert.h"

typedef struct Copy
{
	DjQuery *query;
	List *waiting; /* the OIDs of indexes that have no inserter yet */
} Copy;

static ProcessUtility_hook_type next_utility_hook;
static Copy *current_copy;

void
dj_attach_to_copy(Relation index, IndexInfo *info)
{
	Copy *copy = current_copy;

	if (copy == NULL ||
		!list_member_oid(copy->waiting, RelationGetRelid(index)))
		return;
	copy->waiting = list_delete_oid(copy->waiting, RelationGetRelid(index));
	dj_attach_inserter(copy->query, NULL, index, info);
}

/* Takes the locks that the COPY is about to, and leaves it its errors. */
static List *
divert_indexes(const RangeVar *name)
{
	Relation table = table_openrv_extended(name, RowExclusiveLock, true);
	List *indexes = NIL;
	ListCell *cell;

	if (table == NULL)
		return NIL;
	if (table->rd_rel->relkind == RELKIND_RELATION)
		indexes = RelationGetIndexList(table);
	foreach (cell, indexes)
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);

		(void) dj_divert_inserts(index);
		index_close(index, NoLock);
	}
	table_close(table, NoLock);
	return indexes;
}

static bool
is_served(const Node *statement)
{
	return dj_btree_mode == DJ_BTREE_WRITE && IsA(statement, CopyStmt) &&
		   ((const CopyStmt *) statement)->is_from && !XactReadOnly &&
		   jit_enabled && dj_engine != DJ_ENGINE_LLVMJIT &&
		   dj_is_the_provider();
}

static void
process_utility(PlannedStmt *plan, const char *source, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *receiver,
				QueryCompletion *completion)
{
	Copy *outer = current_copy;
	Copy copy = {0};

	if (is_served(plan->utilityStmt))
	{
		copy.waiting =
			divert_indexes(((CopyStmt *) plan->utilityStmt)->relation);
		copy.query = dj_query_create(CreateExecutorState());
		current_copy = &copy;
	}
	PG_TRY();
	{
		(next_utility_hook ? next_utility_hook : standard_ProcessUtility)(
			plan, source, read_only_tree, context, parameters, environment,
			receiver, completion);
	}
	PG_FINALLY();
	{
		current_copy = outer;
	}
	PG_END_TRY();
	if (copy.query != NULL)
		FreeExecutorState(copy.query->estate);
}

void
dj_install_copy_hook(void)
{
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
