/*
 * stream.h
 *		What the files share that serve an Agg node with one group at a time.
 */
#ifndef DJ_SINK_AGGREGATE_STREAM_H
#define DJ_SINK_AGGREGATE_STREAM_H

#include "sink/aggregate/states.h"
#include "sink/aggregate/table.h"

typedef struct DjStream
{
	DjSink sink;
	DjStates states;
	DjTable *table;		 /* for each set; only the first has keys */
	struct DjKept *kept; /* by state, if any state has values */

	void *group;	   /* of the first set, from the first kernel on */
	bool is_pending;   /* kernels may have taken rows of this group */
	ExprState *hidden; /* the transitions, while the server has a false row */
	TupleTableSlot *false_row;

	struct DjSorted *sorted; /* once we have run in the node's place */
} DjStream;

/* sorted.c */
extern bool dj_can_produce_sorted(const AggState *node);
extern TupleTableSlot *dj_sorted_produce(DjSink *sink, PlanState *state,
										 ExecProcNodeMtd stock);

#endif /* DJ_SINK_AGGREGATE_STREAM_H */
