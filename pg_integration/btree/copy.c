/*
 * copy.c
 *		Gives COPY FROM the inserters that a plan would have.
 *
 * COPY keeps its executor state to itself, so the sites live in one of ours.
 * We learn of its table when it checks its privileges there, so that it takes
 * its own locks and raises its own errors.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/executor.h"
#include "tcop/utility.h"
#include "utils/rel.h"

#include "btree/copy.h"
#include "btree/insert.h"
#include "server/compat.h"

typedef struct Copy
{
	const RangeVar *table;
	DjWriter *writer; /* NULL until the table is known */
} Copy;

static ProcessUtility_hook_type next_utility_hook;
static ExecutorCheckPerms_hook_type next_privileges_hook;
static Copy *current_copy;

static void
notice_table(Copy *copy, const RangeTblEntry *entry)
{
	Relation table;

	/* Folding the constants of its WHERE clause can run other queries first.
	 */
	if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_RELATION ||
		entry->rellockmode != RowExclusiveLock ||
		strcmp(entry->eref->aliasname, copy->table->relname) != 0)
		return;
	table = table_open(entry->relid, NoLock);
	copy->writer = dj_expect_inserts(dj_query_create(CreateExecutorState()),
									 NULL, table, NULL);
	table_close(table, NoLock);
}

static bool
check_privileges(DJ_PRIVILEGES_PARAMETERS)
{
	if (next_privileges_hook && !next_privileges_hook(DJ_PRIVILEGES_ARGUMENTS))
		return false;
	if (current_copy != NULL && current_copy->writer == NULL &&
		list_length(range_table) == 1)
		notice_table(current_copy, linitial(range_table));
	return true;
}

/* COPY has no cost, so it is above any threshold but the one for "never". */
static bool
is_served(const Node *statement)
{
	return dj_btree_mode == DJ_BTREE_WRITE && IsA(statement, CopyStmt) &&
		   ((const CopyStmt *) statement)->is_from && jit_enabled &&
		   jit_expressions && jit_above_cost >= 0 &&
		   dj_engine != DJ_ENGINE_LLVMJIT && dj_is_the_provider();
}

static void
process_utility(PlannedStmt *plan, const char *source, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *receiver,
				QueryCompletion *completion)
{
	ProcessUtility_hook_type next =
		next_utility_hook ? next_utility_hook : standard_ProcessUtility;
	Copy *outer = current_copy;
	Copy *copy;

	if (!is_served(plan->utilityStmt))
	{
		next(plan, source, read_only_tree, context, parameters, environment,
			 receiver, completion);
		return;
	}

	copy = current_copy = palloc0(sizeof(Copy));
	copy->table = ((CopyStmt *) plan->utilityStmt)->relation;
	PG_TRY();
	{
		next(plan, source, read_only_tree, context, parameters, environment,
			 receiver, completion);
	}
	PG_FINALLY();
	{
		current_copy = outer;
		/* After an error, its memory may last while other statements run. */
		if (copy->writer != NULL)
			copy->writer->waiting = NIL;
	}
	PG_END_TRY();
	if (copy->writer != NULL)
		FreeExecutorState(copy->writer->query->estate);
	pfree(copy);
}

void
dj_install_copy_hooks(void)
{
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
	next_privileges_hook = ExecutorCheckPerms_hook;
	ExecutorCheckPerms_hook = check_privileges;
}
