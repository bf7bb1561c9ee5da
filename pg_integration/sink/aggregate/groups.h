/*
 * groups.h
 *		The groups that aggregate kernels know.
 *
 * The server's hash table stays the authority on what a group is.  This one
 * only remembers which of its groups a key, as bytes, has led to before.
 */
#ifndef DJ_AGGREGATE_GROUPS_H
#define DJ_AGGREGATE_GROUPS_H

#include "kernel/frame.h"

typedef struct DjGroups
{
	AggState *node;
	int num_keys;
	MemoryContext context;
	const DJImage *layout; /* a kernel whose exact sums the groups have */

	DJGroup *single; /* if grouping is not hashed; NULL if unknown */
	DJGroup **buckets;
	int bucket_bits;
	uint64 count;

	/* The group of a row that the server has yet to place. */
	DJGroup *pending;
	DJKey *new_keys;
} DjGroups;

extern void dj_groups_init(DjGroups *groups, AggState *node);
extern void dj_groups_adopt_layout(DjGroups *groups, const DJImage *image);
extern void dj_groups_propose(DjGroups *groups, const DJFrame *frame);
extern void dj_groups_confirm(DjGroups *groups, DJTransition *states);
extern void dj_groups_end_single(DjGroups *groups);
extern void dj_groups_flush(DjGroups *groups);

/* Points a kernel's frame at the groups. */
static inline void
dj_groups_lend(DjGroups *groups, const DJImage *image, DJFrame *frame)
{
	if (unlikely(groups->layout != image))
		dj_groups_adopt_layout(groups, image);
	frame->group = groups->single;
	frame->buckets = groups->buckets;
	frame->bucket_shift = 64 - groups->bucket_bits;
	frame->new_keys = groups->new_keys;
}

#endif /* DJ_AGGREGATE_GROUPS_H */
