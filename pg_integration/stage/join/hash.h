/*
 * hash.h
 *		A hash join as a stage.
 */
#ifndef DJ_STAGE_JOIN_HASH_H
#define DJ_STAGE_JOIN_HASH_H

#include "server/hashjoin.h"
#include "server/tuples.h"
#include "stage/join/probe.h"

typedef struct DjHashJoin
{
	DjProbe probe;
	HashJoinState *node;
	HashJoinTable table; /* as last seen; NULL once that is gone */
	int batch;			 /* that the probe is set up for, or -1 */
	uint64 *segments;
	DjTupleMaker postponed;

	/* filter.c's */
	DjHint hint;
	DJBitSet bits;
	DJBitSet active_bits; /* that kernels read */
	bool lacks_memory;

	/* rows.c's */
	DjPipeline *own_rows;
	bool is_in_stock; /* the node's own code is asking for rows */
	bool was_stopped; /* and has been told that there are none */

	/* batches.c's */
	DjPipeline *batch_to_sink;
	DjPipeline *batch_to_parent;
	StringInfoData batch_row;
	TupleTableSlot *batch_slot;
} DjHashJoin;

/* How the stage differs from one that rows flow through. */
enum
{
	DJ_PROBE_YIELDS = 1, /* it stops at each result */
	DJ_PROBE_HASHED = 2	 /* its rows come from a batch's file */
};

static inline DjHashJoin *
dj_hash_join_of(const PlanState *node)
{
	return dj_node_of(node)->source;
}

/* hash.c; the first is a DjPassage. */
extern void dj_describe_hash_join(DjPipeline *pipeline, DjScript *script,
								  PlanState *node);
extern void dj_describe_probe(DjPipeline *pipeline, DjScript *script,
							  DjHashJoin *join, int flags);
extern DjHashJoin *dj_hash_join_create(HashJoinState *node);
extern bool dj_follow_table(DjHashJoin *join);

/* filter.c; the hint is for a scan, and NULL if the join needs every row. */
extern DjHint *dj_filter_hint(DjHashJoin *join);
extern void dj_forget_filter(DjHashJoin *join);
extern void dj_describe_filter(DjPipeline *pipeline, DjScript *script,
							   DjHashJoin *join);

/* batches.c; returns NULL to have the node go on. */
extern TupleTableSlot *dj_join_later_batch(DjNode *node);

/* rows.c: the node's "fetch" and "before_row". */
extern bool dj_before_outer_row(DjNode *node);
extern TupleTableSlot *dj_fetch_joined_row(DjNode *node);

#endif /* DJ_STAGE_JOIN_HASH_H */
