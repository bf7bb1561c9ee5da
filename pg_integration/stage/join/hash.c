/*
 * hash.c
 *		A hash join as a stage.
 *
 * The kernel probes the server's own table, so a row meets its partners in the
 * interpreter's order, and building, batches, sharing between workers and the
 * rows of the inner side that found no partner all stay the node's business.
 */
#include "postgres.h"

#include "pipeline/hashes.h"
#include "server/compat.h"
#include "stage/join/hash.h"

static DJLink
find_chain(DJProbe *base, uint64_t hash)
{
	return dj_first_partner(((DjHashJoin *) base)->table, (uint32) hash);
}

static void
postpone(DJProbe *base, uint64_t hash)
{
	DjHashJoin *join = (DjHashJoin *) base;

	dj_postpone_row(join->node, dj_make_tuple(&join->postponed),
					(uint32) hash);
}

DjHashJoin *
dj_hash_join_create(HashJoinState *node)
{
	DjHashJoin *join = palloc0(sizeof(DjHashJoin));

	dj_probe_init(&join->probe, &node->js);
	join->node = node;
	join->probe.base.has_key = &node->hj_OuterNotEmpty;
	join->probe.base.find = find_chain;
	join->probe.base.postpone = postpone;
	dj_forget_filter(join);
	return join;
}

static void
forget_table(void *join)
{
	((DjHashJoin *) join)->table = NULL;
	dj_forget_filter(join);
}

static pg_noinline bool
look_at_table(DjHashJoin *join)
{
	static const uint64 unshared[2] = {0};
	HashJoinTable table = join->node->hj_HashTable;
	EState *estate = join->node->js.ps.state;
	DJProbe *probe = &join->probe.base;

	/* A rescan may put another table at the same address. */
	if (join->table == NULL)
	{
		MemoryContextCallback *callback =
			MemoryContextAlloc(table->hashCxt, sizeof(MemoryContextCallback));

		*callback = (MemoryContextCallback) {forget_table, join};
		MemoryContextRegisterResetCallback(table->hashCxt, callback);
		join->table = table;
	}

	probe->chains = dj_chains_of(table);
	if (!dj_has_plain_buckets(table))
		probe->chains.buckets = NULL;
	probe->segments = unshared;
	probe->shift = 63;
	if (table->parallel_state != NULL)
	{
		if (join->segments == NULL)
			join->segments = MemoryContextAlloc(
				estate->es_query_cxt, DJ_MAX_SEGMENTS * sizeof(uint64));
		probe->segments = join->segments;
		probe->shift = DJ_SEGMENT_SHIFT;
		join->batch = -1;
		if (!dj_map_segments(table, join->segments))
			return false;
	}
	if (table->nbatch > 1 && join->postponed.desc == NULL)
	{
		dj_tuple_maker_init(&join->postponed, estate,
							ExecGetResultType(outerPlanState(join->node)));
		probe->values = (DJDatum *) join->postponed.values;
		probe->isnull = join->postponed.isnull;
	}
	join->batch = table->curbatch;
	return true;
}

/*
 * Returns whether the table can be probed now.  The join may want a row before
 * it has one, and a parallel join may want them all, to sort into batches.
 */
bool
dj_follow_table(DjHashJoin *join)
{
	if (join->node->hj_JoinState != DJ_JOIN_NEEDS_ROW &&
		join->node->hj_JoinState != DJ_JOIN_SCANS_BUCKET)
		return false;
	return likely(join->table != NULL &&
				  join->batch == join->table->curbatch) ||
		   look_at_table(join);
}

static bool
open_probe(DjStage *stage, DjPipeline *pipeline)
{
	DjHashJoin *join = stage->state;

	if (!dj_follow_table(join) || !dj_hashes_like_server(pipeline, join->node))
		return false;
	dj_probe_open(&join->probe, stage, pipeline);
	return true;
}

static bool
add_outer_column(Node *expr, void *columns)
{
	if (expr == NULL)
		return false;
	if (IsA(expr, Var) && ((Var *) expr)->varno == OUTER_VAR)
		*(Bitmapset **) columns =
			bms_add_member(*(Bitmapset **) columns, ((Var *) expr)->varattno);
	return expression_tree_walker(expr, DJ_WALKER(add_outer_column), columns);
}

/* A row that waits for its batch needs only the columns that the join reads.
 */
static void
describe_row(DjScript *script, const HashJoin *plan)
{
	Bitmapset *columns = NULL;

	add_outer_column(
		(Node *) list_make4(plan->hashclauses, plan->join.joinqual,
							plan->join.plan.qual, plan->join.plan.targetlist),
		&columns);
	if (bms_is_member(0, columns))
		dj_script_refuse(script, "a whole row that is joined");
	dj_script_open(script, "row");
	for (int column = 0; (column = bms_next_member(columns, column)) > 0;)
	{
		dj_script_number(script, column);
		dj_script_column(script, column);
	}
	dj_script_close(script);
}

void
dj_describe_probe(DjPipeline *pipeline, DjScript *script, DjHashJoin *join,
				  int flags)
{
	static const DjStageMethods methods = {open_probe, dj_probe_count};
	HashJoinState *node = join->node;
	PlanState *state = &node->js.ps;
	const HashJoin *plan = (const HashJoin *) state->plan;

	script->is_ahead = false;
	dj_pipeline_add_stage(pipeline, &methods, state, join, DJ_STAGE_COUNTS);
	dj_script_open(script, "probe");
	dj_script_word(script, dj_join_word(&node->js));
	dj_script_partner(script, ExecGetResultType(innerPlanState(node)));
	dj_describe_flag(script, "unique", node->js.single_match);
	dj_describe_flag(script, "shared", state->plan->parallel_aware);
	dj_describe_flag(script, "yields", flags & DJ_PROBE_YIELDS);
	if (!(flags & DJ_PROBE_HASHED))
	{
		dj_describe_keys(script, node, state);
		describe_row(script, plan);
	}
	dj_describe_clauses(script, "match", state, node->hashclauses,
						plan->hashclauses);
	dj_finish_probe(pipeline, script, &node->js);
	if (!(flags & DJ_PROBE_YIELDS))
		dj_pipeline_add_output(pipeline, state);
}

void
dj_describe_hash_join(DjPipeline *pipeline, DjScript *script, PlanState *node)
{
	dj_describe_filter(pipeline, script, dj_hash_join_of(node));
	dj_describe_probe(pipeline, script, dj_hash_join_of(node), 0);
}
