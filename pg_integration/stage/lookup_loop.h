/*
 * lookup_loop.h
 *		A nested loop with parameters, for the rows that no kernel takes.
 */
#ifndef DJ_STAGE_LOOKUP_LOOP_H
#define DJ_STAGE_LOOKUP_LOOP_H

#include "pipeline/node.h"
#include "server/restart.h"
#include "stage/repeat.h"

/* The loop and a kernel take turns with this, between two outer rows. */
typedef struct DjLookups
{
	NestLoopState *join;
	PlanState *inner;
	DjRestart restart;
	DjRepeat repeat;
	int starts_until_planned; /* the repeats, which take catalog look-ups */

	int num_keys;
	DJArgument *keys; /* of the outer row */
	ParamExecData **parameters;
} DjLookups;

extern void dj_lookups_init(DjLookups *lookups, NestLoopState *join);
extern void dj_start_lookup(DjLookups *lookups);
extern TupleTableSlot *dj_next_joined_row(DjLookups *lookups);

#endif /* DJ_STAGE_LOOKUP_LOOP_H */
