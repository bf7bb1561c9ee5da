/*
 * hashjoin.h
 *		What we rely on in the server's hash joins.
 *
 * The join is a state machine, whose state lies in its node between two rows.
 * We probe its table where it is, and leave the node as it would have been.
 */
#ifndef DJ_SERVER_HASHJOIN_H
#define DJ_SERVER_HASHJOIN_H

#include "executor/hashjoin.h"

#include "deformjit/Join.h"

/* Private to nodeHashjoin.c. */
enum
{
	DJ_JOIN_BUILDS = 1,
	DJ_JOIN_NEEDS_ROW = 2,
	DJ_JOIN_SCANS_BUCKET = 3
};

/* Private to dsa.c.  dj_map_segments checks it. */
#define DJ_SEGMENT_SHIFT 40
#define DJ_MAX_SEGMENTS 1024

/* The word for the join in a description, or NULL for an unknown kind. */
extern const char *dj_join_word(const JoinState *join);

/* The function, or a better known one that gives the same hashes. */
extern Oid dj_usual_hash_function(Oid function, Oid *collation);

/* The expression in which the interpreter computes a key of either node. */
extern ExprState *dj_key_interpreter(PlanState *node, int key);

/* Whether its rows now come from a batch's file, and not from its input. */
static inline bool
dj_join_reads_file(const HashJoinTableData *table)
{
	return table->parallel_state ? table->nbatch > 1 : table->curbatch > 0;
}

/*
 * Whether the end of the outer rows makes it return NULL and change nothing
 * but its state, as it must for a rescan to use the table again.
 */
static inline bool
dj_join_ends_at_once(const HashJoinState *join)
{
	return join->hj_NullOuterTupleSlot == NULL &&
		   join->hj_HashTable->nbatch == 1 &&
		   join->hj_HashTable->parallel_state == NULL;
}

static inline DJChains
dj_chains_of(const HashJoinTableData *table)
{
	return (DJChains) {(const DJLink *) table->buckets.unshared,
					   table->nbuckets - 1};
}

/* If not, a hash's chain must be looked for with dj_first_partner. */
extern bool dj_has_plain_buckets(const HashJoinTableData *table);
extern DJLink dj_first_partner(HashJoinTable table, uint32 hash);
extern bool dj_map_segments(const HashJoinTableData *table, uint64 *segments);
extern void dj_mark_hashes(const HashJoinTableData *table, uint64 *words,
						   uint64 mask);

extern bool dj_resume_probe(HashJoinState *join, DJProbe *probe);

/* Leaves the join as after returning a row.  No partner ends the outer row. */
static inline void
dj_stop_at_partner(HashJoinState *join, const DJProbe *probe)
{
	join->hj_JoinState =
		probe->partner ? DJ_JOIN_SCANS_BUCKET : DJ_JOIN_NEEDS_ROW;
	join->hj_CurTuple = (HashJoinTuple) probe->partner;
	join->hj_CurHashValue = (uint32) probe->hash;
	join->hj_MatchedOuter = true;
}

extern void dj_postpone_row(HashJoinState *join, MinimalTuple row,
							uint32 hash);
extern MinimalTuple dj_read_postponed_row(HashJoinTable table,
										  StringInfo buffer, uint32 *hash);

/* A copy of the row, with the hash 0 and no next one. */
extern DJPartner *dj_make_partner(MemoryContext memory, TupleTableSlot *row);

/* "row" is NULL for one that a NULL key keeps out. */
extern void dj_insert_partner(HashJoinTable table, TupleTableSlot *row,
							  uint32 hash);

#endif /* DJ_SERVER_HASHJOIN_H */
