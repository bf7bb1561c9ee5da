/*
 * probe.c
 *		Rejecting a hash join's probe rows inside the scan kernel.
 *
 * Once the join has built its table, the low bits of the hashes in it become a
 * bit set.  A second kernel for the scan has one more stage, which hashes the
 * keys as the join would and tests that bit.  The join would have dropped each
 * row that this rejects, having evaluated nothing but its hash.
 */
#include "postgres.h"

#include "access/transam.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"

#include "lower/functions.h"
#include "lower/node.h"
#include "pipeline/batch.h"
#include "server/hashjoin.h"
#include "stage/probe.h"

/* About one in this many rows without a partner gets through. */
#define BITS_PER_HASH 16
#define MIN_BITS 1024

/* Setting this many bits costs about what the join spends on one probe row. */
#define HASHES_PER_ROW 16

static const char several_batches[] = "the hash table has several batches";

typedef struct Probe
{
	DjHint hint;
	HashJoinState *join;
	DJBitSet bits;
	uint64 bits_pass; /* of the scan, for which they were set */
} Probe;

static const DjTree *
lower_key_hash(DjLowering *lowering, Node *key, Oid operator_oid)
{
	const DjTree *hash = NULL;
	RegProcedure outer_hash;
	RegProcedure inner_hash;

	if (operator_oid < FirstGenbkiObjectId && op_strict(operator_oid) &&
		get_op_hash_functions(operator_oid, &outer_hash, &inner_hash))
		hash = dj_inline(
			lowering, dj_find_function(outer_hash, InvalidOid),
			(DjTree) {.type = {DJ_INT4},
					  .oid = outer_hash,
					  .operands = dj_trees(dj_lower(lowering, key))});
	return hash ? hash
				: dj_refusal(lowering, "a join key that is not an integer");
}

static bool
set_bits(Probe *probe, const HashJoinTableData *table)
{
	uint64 count = pg_nextpower2_64(
		Max((uint64) table->totalTuples * BITS_PER_HASH, MIN_BITS));
	uint64 *words = NULL;

	if (count <= PG_UINT32_MAX &&
		table->spaceUsed + count / 8 <= table->spaceAllowed)
		words = MemoryContextAllocExtended(
			probe->join->js.ps.state->es_query_cxt, count / 8,
			MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
	if (words == NULL)
		return false;

	dj_mark_hashes(table, words, count - 1);
	probe->bits = (DJBitSet) {count - 1, words};
	return true;
}

/* Rescanning the join may rebuild its table, and always restarts the scan. */
static bool
open_filter(DjStage *stage, DjPipeline *pipeline)
{
	Probe *probe = stage->state;
	const DjBatch *scan = probe->hint.batch;
	const HashJoinTableData *table = probe->join->hj_HashTable;

	/* The join may fetch one row before it builds its table. */
	if (table == NULL)
		return false;
	if (table->nbatch > 1)
	{
		dj_site_stop(&pipeline->site, several_batches);
		return false;
	}
	if (probe->bits_pass == scan->pass)
		return true;
	if (!probe->join->hj_OuterNotEmpty ||
		(double) scan->candidates * HASHES_PER_ROW < table->totalTuples)
		return false;

	if (probe->bits_pass != 0)
		pfree((void *) probe->bits.words);
	probe->bits_pass = set_bits(probe, table) ? scan->pass : 0;
	if (probe->bits_pass == 0)
		dj_site_stop(&pipeline->site, "no memory to spare for a filter");
	return probe->bits_pass != 0;
}

static void
describe(DjHint *hint, DjPipeline *pipeline, DjScript *script)
{
	static const DjStageMethods methods = {open_filter};
	Probe *probe = (Probe *) hint;
	const HashJoin *join = (const HashJoin *) hint->node->plan;
	DjLowering lowering = {script->query};
	const DjTree *hash = NULL;
	ListCell *cell;

	/* A rejected row must not hide an error that it would have raised. */
	if (!script->is_ahead)
		dj_script_refuse(script, "a computed column in the scan");
	if (probe->join->hj_HashTable != NULL &&
		probe->join->hj_HashTable->nbatch > 1)
		dj_script_refuse(script, several_batches);

	dj_script_enter(script, NULL, hint->node->ps_ExprContext);
	foreach (cell, join->hashkeys)
	{
		const DjTree *next = lower_key_hash(
			&lowering, lfirst(cell),
			list_nth_oid(join->hashoperators, foreach_current_index(cell)));

		hash =
			hash ? dj_apply(&lowering, DJ_OP_HashCombine, DJ_INT4, hash, next)
				 : next;
	}
	if (dj_why_not_ahead(hash) != NULL)
		dj_script_refuse(script, dj_why_not_ahead(hash));

	dj_pipeline_add_stage(pipeline, &methods, hint->node, probe,
						  DJ_STAGE_SELECTS);
	dj_script_open(script, "select");
	dj_script_tree(script, dj_apply(&lowering, DJ_OP_HasBit, DJ_BOOL, hash,
									dj_script_address(script, &probe->bits)));
	dj_script_close(script);
}

DjHint *
dj_probe_hint(HashJoinState *join)
{
	Probe *probe;

	/* These joins keep unmatched rows, or see only a part of the table. */
	if (join->hj_NullInnerTupleSlot != NULL ||
		join->js.ps.plan->parallel_aware)
		return NULL;
	probe = palloc0(sizeof(Probe));
	probe->hint = (DjHint) {.node = &join->js.ps, .describe = describe};
	probe->join = join;
	return &probe->hint;
}
