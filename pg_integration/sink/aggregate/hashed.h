/*
 * hashed.h
 *		What the files of the hashing sink share.
 */
#ifndef DJ_SINK_AGGREGATE_HASHED_H
#define DJ_SINK_AGGREGATE_HASHED_H

#include "sink/aggregate/budget.h"
#include "sink/aggregate/results.h"
#include "sink/aggregate/spill.h"

#define DJ_ALL_SETS (-1)

typedef struct DjHashed
{
	DjSink sink;
	DjStates states;
	int num_sets;  /* with keys; they come first */
	int num_empty; /* without */
	DjGroups *sets;
	DjTable *empty_sets;
	TupleTableSlot *row;
	DjResult *results;
	const char *refusal;
	const char *left_to_server; /* why, for the rest of the query */

	/* For one pass over the input. */
	bool owns_groups;
	bool has_owned;
	bool is_resetting;
	DjBudget budget;
	int filling; /* the set of the batch that is read, or DJ_ALL_SETS */

	DjSpill spill;
	TupleTableSlot *spilled_row;
	DjPipeline *rereading;

	int set; /* that is being returned */
	uint32 position;
} DjHashed;

/* hashed.c */
extern void dj_hashed_list(DjHashed *hashed);
extern bool dj_hashed_read_batch(DjHashed *hashed);

/* listing.c */
extern TupleTableSlot *dj_hashed_produce(DjSink *sink, PlanState *state,
										 ExecProcNodeMtd stock);

#endif /* DJ_SINK_AGGREGATE_HASHED_H */
