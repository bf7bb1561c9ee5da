/*
 * hashagg.h
 *		How an Agg node that hashes counts its memory and spills.
 */
#ifndef DJ_SERVER_HASHAGG_H
#define DJ_SERVER_HASHAGG_H

#include "utils/logtape.h"

#include "server/aggregate.h"

/* Each row on the tape is a hash of 32 bits and a minimal tuple. */
typedef void (*DjTakeBatch)(void *taker, LogicalTape *tape, int set,
							uint64 rows);

/* The sets that are not hashed make up the node's first pass. */
static inline int
dj_sets_beside_hashed(const AggState *node)
{
	return node->aggstrategy == AGG_MIXED ? node->phases[1].numsets : 0;
}

static inline bool
dj_sorts_beside_hashing(const AggState *node)
{
	return node->aggstrategy == AGG_MIXED &&
		   (node->numphases > 2 || node->phases[1].aggstrategy != AGG_PLAIN);
}

/* In a transition function: the states that it advances, if they are hashed.
 */
static inline void *
dj_advancing_hashed_group(const AggState *node)
{
	return node->curaggcontext == node->hashcontext
			   ? node->hash_pergroup[node->current_set]
			   : NULL;
}

/* Of the input, from 1. */
static inline const Bitmapset *
dj_needed_columns(const AggState *node)
{
	return node->colnos_needed;
}

static inline int
dj_last_needed_column(const AggState *node)
{
	return node->max_colno_needed;
}

static inline Size
dj_hash_memory_limit(const AggState *node)
{
	return node->hash_mem_limit;
}

/* It starts to spill once it has made one group too many. */
static inline uint64
dj_most_hashed_groups(const AggState *node)
{
	return node->hash_ngroups_limit + 1;
}

static inline bool
dj_has_spilled(const AggState *node)
{
	return node->hash_ever_spilled;
}

/* A rescan will then read the input again. */
static inline void
dj_note_spill(AggState *node)
{
	node->hash_ever_spilled = true;
}

/* For EXPLAIN. */
static inline void
dj_note_hash_memory(AggState *node, Size size)
{
	node->hash_mem_peak = Max(node->hash_mem_peak, size);
}

extern void dj_note_hash_batches(AggState *node, int batches,
								 LogicalTapeSet *tapes);
extern Size dj_hash_memory(const AggState *node);
extern Size dj_hash_rows_memory(const AggState *node);
extern Size dj_hash_memory_ceiling(void);
extern bool dj_exceeds_hash_memory(const AggState *node, Size size);
extern void dj_forget_hash_entries(AggState *node);
extern void dj_restore_hash_entries(AggState *node, uint64 groups,
									Size excess);
extern bool dj_take_hash_batches(AggState *node, DjTakeBatch take,
								 void *taker);
extern void dj_start_hashed_output(AggState *node, int set);

#endif /* DJ_SERVER_HASHAGG_H */
