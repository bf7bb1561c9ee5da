/*
 * filter.c
 *		Rejecting a hash join's outer rows while their page is read.
 *
 * Once the join has built its table, the low bits of the hashes in it become a
 * bit set.  One more "select" stage hashes the keys as the join would, and
 * tests that bit.  The join would have dropped each row that this rejects,
 * having evaluated nothing but its hash.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "lower/node.h"
#include "pipeline/batch.h"
#include "pipeline/hashes.h"
#include "stage/join/hash.h"

/* About one in this many rows without a partner gets through. */
#define BITS_PER_HASH 16
#define MIN_BITS 1024

/* Setting this many bits costs about what the join spends on one outer row. */
#define HASHES_PER_ROW 16

/* A probe in the same kernel is so cheap that most rows must be dropped. */
#define FEW_ROWS_KEPT 0.4

static const char several_batches[] = "the hash table has several batches";
static const uint64 all_bits = PG_UINT64_MAX;

/* The bits lie in the table's memory. */
void
dj_forget_filter(DjHashJoin *join)
{
	join->bits = (DJBitSet) {63, &all_bits};
	join->lacks_memory = false;
}

static void
set_bits(DjHashJoin *join)
{
	const HashJoinTableData *table = join->table;
	uint64 count = pg_nextpower2_64(
		Max((uint64) table->totalTuples * BITS_PER_HASH, MIN_BITS));
	Size used = table->parallel_state ? table->batches[0].shared->size
									  : table->spaceUsed;
	Size allowed = table->parallel_state ? table->parallel_state->space_allowed
										 : table->spaceAllowed;
	int copies =
		table->parallel_state ? table->parallel_state->nparticipants : 1;
	uint64 *words = NULL;

	if (count <= PG_UINT32_MAX && used + copies * (count / 8) <= allowed)
		words = MemoryContextAllocExtended(
			table->hashCxt, count / 8, MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
	join->lacks_memory = words == NULL;
	if (words == NULL)
		return;
	dj_mark_hashes(table, words, count - 1);
	join->bits = (DJBitSet) {count - 1, words};
}

/*
 * Returns whether the bits can reject rows, once enough have paid for them.
 * A rescan asks whether the join has seen a row, so it must see the first.
 */
static bool
update_bits(DjHashJoin *join, uint64 rows)
{
	const HashJoinTableData *table = join->table;
	bool has_seen_row =
		join->node->hj_OuterNotEmpty || table->parallel_state != NULL;

	if (join->bits.words == &all_bits && !join->lacks_memory && has_seen_row &&
		table->nbatch == 1 && !table->skewEnabled &&
		(double) rows * HASHES_PER_ROW >= table->totalTuples)
		set_bits(join);
	join->active_bits = has_seen_row ? join->bits : (DJBitSet) {63, &all_bits};
	return join->active_bits.words != &all_bits;
}

static bool
open_for_scan(DjStage *stage, DjPipeline *pipeline)
{
	DjHashJoin *join = stage->state;

	if (!dj_follow_table(join) || !dj_hashes_like_server(pipeline, join->node))
		return false;
	if (update_bits(join, join->hint.batch->candidates))
		return true;
	if (join->table->nbatch > 1)
		dj_site_stop(&pipeline->site, several_batches);
	else if (join->lacks_memory)
		dj_site_stop(&pipeline->site, "no memory to spare for a filter");
	return false;
}

/* Without bits, every row goes on to the probe. */
static bool
open_for_probe(DjStage *stage, DjPipeline *pipeline)
{
	DjHashJoin *join = stage->state;

	if (!dj_follow_table(join))
		return false;
	update_bits(join, join->probe.site ? join->probe.site->rows : 0);
	return true;
}

/* Returns why the stage cannot be, or NULL once it has been added. */
static const char *
add_stage(DjPipeline *pipeline, DjScript *script, DjHashJoin *join,
		  const DjStageMethods *methods)
{
	PlanState *node = &join->node->js.ps;
	int count = list_length(((const HashJoin *) node->plan)->hashkeys);
	DjLowering lowering = {script->query};
	const DjTree *hash = NULL;

	/* A rejected row must not hide an error that it would have raised. */
	if (!script->is_ahead)
		return "a computed column in the scan";
	for (int i = 0; i < count; i++)
	{
		const DjTree *next = dj_lower_key_hash(script, join->node, node, i);

		if (dj_why_not_ahead(next) != NULL)
			return dj_why_not_ahead(next);

		/* The join does not compute the keys after a NULL. */
		if ((next->flags & script->never_ahead) ||
			(i > 0 && (next->flags & (DJ_TREE_HAS_RARE_CASES | DJ_TREE_LAZY))))
			return "a key that must wait for its turn";
		hash =
			hash ? dj_apply(&lowering, DJ_OP_HashCombine, DJ_INT4, hash, next)
				 : next;
	}

	dj_pipeline_add_stage(pipeline, methods, node, join, DJ_STAGE_SELECTS);
	dj_script_open(script, "select");
	dj_script_tree(script,
				   dj_apply(&lowering, DJ_OP_HasBit, DJ_BOOL, hash,
							dj_script_address(script, &join->active_bits)));
	dj_script_close(script);
	return NULL;
}

static bool
keeps_unmatched_rows(const DjHashJoin *join)
{
	return join->node->hj_NullInnerTupleSlot != NULL;
}

void
dj_describe_filter(DjPipeline *pipeline, DjScript *script, DjHashJoin *join)
{
	static const DjStageMethods methods = {open_for_probe};
	const Plan *plan = join->node->js.ps.plan;

	if (!keeps_unmatched_rows(join) &&
		plan->plan_rows < FEW_ROWS_KEPT * outerPlan(plan)->plan_rows)
		add_stage(pipeline, script, join, &methods);
}

static void
describe_hint(DjHint *hint, DjPipeline *pipeline, DjScript *script)
{
	static const DjStageMethods methods = {open_for_scan};
	DjHashJoin *join = dj_hash_join_of(hint->node);
	const HashJoinTableData *table = join->node->hj_HashTable;
	const char *refusal = table != NULL && table->nbatch > 1
							  ? several_batches
							  : add_stage(pipeline, script, join, &methods);

	if (refusal != NULL)
		dj_script_refuse(script, refusal);
}

DjHint *
dj_filter_hint(DjHashJoin *join)
{
	join->hint =
		(DjHint) {.node = &join->node->js.ps, .describe = describe_hint};
	return keeps_unmatched_rows(join) ? NULL : &join->hint;
}
