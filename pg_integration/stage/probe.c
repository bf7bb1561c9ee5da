/*
 * probe.c
 *		Rejecting a hash join's probe rows inside the scan kernel.
 *
 * Once the join has built its table, the low bits of the hashes in it become a
 * bit set.  A second kernel for the scan has one more clause, which hashes the
 * keys as the join would and tests that bit.  The join would have dropped each
 * row that this rejects, having evaluated nothing but its hash.
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/hashjoin.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "lower/functions.h"
#include "lower/node.h"
#include "server/compat.h"
#include "source/heap.h"
#include "stage/probe.h"

/* About one in this many rows without a partner gets through. */
#define BITS_PER_HASH 16
#define MIN_BITS 1024

/* Setting this many bits costs about what the join spends on one probe row. */
#define HASHES_PER_ROW 16

/* Pages after which the filter must have shown that it rejects enough. */
#define TRIAL_PAGES 256
#define MAX_SHARE_KEPT 0.7

typedef struct Probe
{
	DjSelector selector;
	DjNarrower narrower;
	HashJoinState *join;
	DjScan *scan;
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

static const char *
lower_probe(DjSite *site, StringInfo description)
{
	Probe *probe = (Probe *) site;
	const HashJoin *join = (const HashJoin *) probe->join->js.ps.plan;
	const Plan *scan = site->input->plan;
	DjLowering lowering = {site->query, NULL, scan->targetlist};
	DjNodeKernel kernel = {
		"scan",
		site,
		{NULL, site->input->ps_ExprContext},
		RelationGetDescr(probe->scan->node->ss.ss_currentRelation),
		.address = &probe->bits};
	const DjTree *hash = NULL;
	List *clauses;
	ListCell *cell;

	/* A rejected row must not hide an error that it would have raised. */
	foreach (cell, scan->targetlist)
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var))
			return "a computed column in the scan";

	foreach (cell, join->hashkeys)
	{
		const DjTree *next = lower_key_hash(
			&lowering, lfirst(cell),
			list_nth_oid(join->hashoperators, foreach_current_index(cell)));

		hash =
			hash ? dj_apply(&lowering, DJ_OP_HashCombine, DJ_INT4, hash, next)
				 : next;
	}
	clauses = dj_append(dj_lower_each(&lowering, scan->qual),
						dj_apply(&lowering, DJ_OP_HasBit, DJ_BOOL, hash,
								 dj_operator(&lowering, DJ_OP_ADDRESS,
											 (DjType) {DJ_INT8}, NIL)));
	foreach (cell, clauses)
		if (dj_why_not_ahead(lfirst(cell)) != NULL)
			return dj_why_not_ahead(lfirst(cell));

	probe->selector.is_whole = true;
	kernel.sections[0] = (DjSection) {"where", clauses};
	return dj_describe_node(&kernel, description, &probe->selector.frame);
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

	for (HashMemoryChunk chunk = table->chunks; chunk;
		 chunk = chunk->next.unshared)
	{
		for (size_t offset = 0; offset < chunk->used;)
		{
			HashJoinTuple tuple =
				(HashJoinTuple) (HASH_CHUNK_DATA(chunk) + offset);
			uint64 bit = tuple->hashvalue & (count - 1);

			words[bit / 64] |= UINT64CONST(1) << bit % 64;
			offset +=
				MAXALIGN(HJTUPLE_OVERHEAD + HJTUPLE_MINTUPLE(tuple)->t_len);
		}
	}
	probe->bits = (DJBitSet) {count - 1, words};
	return true;
}

/* Rescanning the join may rebuild its table, and always restarts the scan. */
static bool
has_bits(Probe *probe, const HashJoinTableData *table)
{
	DjSite *site = &probe->selector.site;

	if (probe->bits_pass == probe->scan->pass)
		return true;
	if (!probe->join->hj_OuterNotEmpty ||
		(double) probe->scan->candidates * HASHES_PER_ROW < table->totalTuples)
		return false;

	if (probe->bits_pass != 0)
		pfree((void *) probe->bits.words);
	probe->bits_pass = set_bits(probe, table) ? probe->scan->pass : 0;
	if (probe->bits_pass == 0)
		dj_site_stop(site, "no memory to spare for a filter");
	return probe->bits_pass != 0;
}

static double
share_kept(const DjSelector *selector)
{
	return selector->site.rows == 0 || selector->site.image == NULL
			   ? 1.0
			   : (double) selector->kept / (double) selector->site.rows;
}

static DjSelector *
choose_selector(DjNarrower *narrower, int rows)
{
	Probe *probe = (Probe *) ((char *) narrower - offsetof(Probe, narrower));
	const HashJoinTableData *table = probe->join->hj_HashTable;
	DjSite *site = &probe->selector.site;

	/* The join may fetch one row before it builds its table. */
	if (site->state == DJ_SITE_STOPPED || table == NULL)
		return NULL;

	if (table->nbatch > 1)
		dj_site_stop(site, "the hash table has several batches");
	else if (site->pages >= TRIAL_PAGES && site->pages % TRIAL_PAGES == 0 &&
			 share_kept(&probe->selector) >
				 MAX_SHARE_KEPT * share_kept(&probe->scan->qual))
		dj_site_stop(site, "dropped, because most rows find a partner");
	return dj_site_tick(site, rows) && has_bits(probe, table)
			   ? &probe->selector
			   : NULL;
}

void
dj_probe_attach(DjQuery *query, HashJoinState *join)
{
	PlanState *outer = outerPlanState(join);
	DjScan *scan = dj_query_node(query, outer)->scan;
	Probe *probe;

	/* These joins keep unmatched rows, or see only a part of the table. */
	if (scan == NULL || join->hj_NullInnerTupleSlot != NULL ||
		join->js.ps.plan->parallel_aware)
		return;

	probe = dj_query_alloc(query, sizeof(Probe));
	probe->narrower.choose = choose_selector;
	probe->join = join;
	probe->scan = scan;
	dj_site_init(&probe->selector.site, query, DJ_KIND_SCAN, &join->js.ps,
				 lower_probe);
	probe->selector.site.input = outer;
	if (outer->instrument != NULL)
		dj_site_stop(
			&probe->selector.site,
			"EXPLAIN ANALYZE must count the rows that the scan returns");
	else
		scan->narrower = &probe->narrower;
}
