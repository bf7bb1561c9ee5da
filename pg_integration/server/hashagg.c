/*
 * hashagg.c
 *		How an Agg node that hashes counts its memory and spills.
 */
#include "postgres.h"

#include "executor/nodeHash.h"
#include "lib/hyperloglog.h"
#include "miscadmin.h"

#include "server/grouping.h"
#include "server/hashagg.h"

/* The server's HashAggSpill: the batches that one set is writing. */
typedef struct Batches
{
	int count;
	LogicalTape **tapes;
	int64 *rows;
	uint32 mask;
	int shift;
	hyperLogLogState *estimates;
} Batches;

/* "tapes" may be NULL. */
void
dj_note_hash_batches(AggState *node, int batches, LogicalTapeSet *tapes)
{
	node->hash_batches_used += batches;
	if (tapes != NULL)
		node->hash_disk_used =
			Max(node->hash_disk_used,
				(uint64) LogicalTapeSetBlocks(tapes) * BLCKSZ / 1024);
}

/* At least what the groups' columns take. */
Size
dj_hash_rows_memory(const AggState *node)
{
	return MemoryContextMemAllocated(node->perhash->hashtable->tablecxt,
									 false);
}

/* What the node counts against its limit. */
Size
dj_hash_memory(const AggState *node)
{
	return MemoryContextMemAllocated(node->hash_metacxt, true) +
		   (DJ_GROUPS_LIE_WITH_STATES ? 0 : dj_hash_rows_memory(node)) +
		   MemoryContextMemAllocated(node->hashcontext->ecxt_per_tuple_memory,
									 true);
}

static Size
largest_block(void)
{
	return Max(Min((Size) work_mem * 1024 / 16, ALLOCSET_DEFAULT_MAXSIZE),
			   ALLOCSET_DEFAULT_INITSIZE);
}

/* The node finds out that it is full by the block that takes it past that. */
Size
dj_hash_memory_ceiling(void)
{
	return get_hash_memory_limit() + largest_block();
}

/*
 * Whether the node would be over its limit with that much.  The last block of
 * the states' memory may be nearly empty, where it would have put groups too.
 */
bool
dj_exceeds_hash_memory(const AggState *node, Size size)
{
	Size states = MemoryContextMemAllocated(
		node->hashcontext->ecxt_per_tuple_memory, false);

	return size > node->hash_mem_limit + Min(states, largest_block());
}

/* After its tables have been emptied.  By-reference states stay. */
void
dj_forget_hash_entries(AggState *node)
{
	node->hash_ngroups_current = 0;
	if (!DJ_GROUPS_LIE_WITH_STATES)
		MemoryContextReset(node->perhash->hashtable->tablecxt);
}

/*
 * After its tables have been filled for it.  The same groups can need a little
 * more when they are allocated in another order, and their states "excess"
 * bytes. Neither must make it spill.
 */
void
dj_restore_hash_entries(AggState *node, uint64 groups, Size excess)
{
	node->hash_ngroups_current = groups;
	node->hash_mem_limit += largest_block() + excess;
}

/*
 * Before the node hears of its input's end, takes the batches that it has
 * written.  They last until it is rescanned.  Returns false if it leaves them.
 */
bool
dj_take_hash_batches(AggState *node, DjTakeBatch take, void *taker)
{
	Batches *sets = (Batches *) node->hash_spills;

	if (sets == NULL)
		return false;

	/* This is all the test of the layout that there can be. */
	for (int set = 0; set < node->num_hashes; set++)
		if (sets[set].shift <= 0 || sets[set].shift >= 32 ||
			sets[set].mask != PG_UINT32_MAX << sets[set].shift ||
			sets[set].count != 1 << (32 - sets[set].shift))
			return false;

	for (int set = 0; set < node->num_hashes; set++)
	{
		for (int i = 0; i < sets[set].count; i++)
		{
			if (sets[set].rows[i] == 0)
				continue;
			take(taker, sets[set].tapes[i], set, sets[set].rows[i]);
			sets[set].rows[i] = 0;
			freeHyperLogLog(&sets[set].estimates[i]);
			node->hash_batches_used++;
		}
	}
	return true;
}

/* Readies the node's qual and projection for groups of a hashed set. */
void
dj_start_hashed_output(AggState *node, int set)
{
	node->ss.ps.ps_ExprContext->ecxt_outertuple =
		ExecStoreAllNullTuple(dj_first_row(node));
	if (node->phases[0].grouped_cols != NULL)
		node->grouped_cols = node->phases[0].grouped_cols[set];
}
