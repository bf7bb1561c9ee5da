/*
 * states.h
 *		The states of one group, as kernels and the server share them.
 *
 * They start with the array that the server itself would keep, so either can
 * take any row.  Only exact sums, which commute, are held apart.
 */
#ifndef DJ_SINK_AGGREGATE_STATES_H
#define DJ_SINK_AGGREGATE_STATES_H

#include "pipeline/pipeline.h"
#include "sink/aggregate/transitions.h"
#include "sink/aggregate/values.h"

typedef struct DjStates
{
	DJAggregation base;
	AggState *node;
	ExprContext *context; /* owns what they point to */
	bool exact_sums;	  /* whether kernels may hold any */
	bool before_sort;	  /* one more accumulator counts the rows */
	int num_sets;
	int num_unhashed; /* of them, which come last and have their own memory */
	bool shares_context; /* "context" lasts as long as any set's states */

	DjAccumulator *accumulators;
	int count;
	bool is_contained; /* no state takes memory outside the group */

	/* Known from the first kernel. */
	const DjPipeline *adopted;
	DJSumLayout *sums;
	int num_sums;
	Size size;

	bool all_inline; /* "first_states" is all that a new group needs */

	/* By set that is not hashed: the group that has its states, once shared.
	 */
	DJEntry **shared;

	/* Takes a row that belongs to no group, for a kernel's convenience. */
	void *nobody;

	/* Returns true if it keeps an operand from the server.  May be NULL. */
	bool (*divert)(struct DjStates *states, int transno, void *group);
} DjStates;

extern void dj_states_init(DjStates *states, AggState *node,
						   ExprContext *context);
extern void dj_states_prepare(DjStates *states, DjSink *sink);
extern void dj_states_describe(DjStates *states, DjScript *script);
extern bool dj_states_adopt_anew(DjStates *states, DjPipeline *pipeline);
extern void dj_states_start(const DjStates *states, void *group);
extern void dj_states_merge_sums(const DjStates *states, void *group,
								 ExprContext *context);
extern void dj_states_detach(const DjStates *states, void *group);
extern Size dj_states_size_in_server(const DjStates *states, void *group);
extern Size dj_states_excess(const DjStates *states);
extern DJEntry *dj_states_share(DjStates *states, int set, Size key_size);

static inline bool
dj_states_adopt(DjStates *states, DjPipeline *pipeline)
{
	return likely(states->adopted == pipeline) ||
		   dj_states_adopt_anew(states, pipeline);
}

static inline DJSum *
dj_states_sum(const DjStates *states, void *group, const DJSumLayout *layout)
{
	return (DJSum *) ((char *) group + states->count * sizeof(DJTransition) +
					  layout->offset);
}

static inline void
dj_states_clear_sum(const DJSumLayout *layout, DJSum *sum)
{
	memset(sum, 0, dj_sum_end(layout) - layout->offset);
}

#endif /* DJ_SINK_AGGREGATE_STATES_H */
