/*
 * repeat.h
 *		Looking up the same keys again.
 *
 * Rows that were written together often share a key.  An index scan that has
 * been asked for one row since it started is then just where a new start and
 * one more request would take it.  A scan that had no row need not be there.
 */
#ifndef DJ_STAGE_REPEAT_H
#define DJ_STAGE_REPEAT_H

#include "stage/misses.h"

typedef enum DjRepeatState
{
	DJ_REPEAT_UNKNOWN,
	DJ_REPEAT_STARTED, /* and not yet asked for a row */
	DJ_REPEAT_HELD,	   /* has answered once, with "row" */
	DJ_REPEAT_DUE	   /* to give that answer again */
} DjRepeatState;

typedef struct DjRepeat
{
	Relation index; /* NULL if the plan must always start again */
	bool is_cached; /* by a Memoize, so that a second start does not search */
	DjRepeatState state;
	TupleTableSlot *row;
	DjIndexCounts counts; /* that the first request added */
	bool was_reported;

	DjMisses misses;
	DjMissKey key; /* of the present start, if "has_key" */
	bool has_key;
	bool was_miss_reported;
} DjRepeat;

extern DjRepeat dj_plan_repeat(const NestLoopState *loop);

extern bool dj_try_repeat(DjRepeat *repeat, const DJArgument *keys, int count,
						  bool are_same);

/* The scan's answers may be others from now on. */
static inline void
dj_forget_answers(DjRepeat *repeat)
{
	repeat->state = DJ_REPEAT_UNKNOWN;
	dj_forget_misses(&repeat->misses);
}

extern TupleTableSlot *dj_first_answer(DjRepeat *repeat, PlanState *inner);

static inline TupleTableSlot *
dj_next_answer(DjRepeat *repeat, PlanState *inner)
{
	if (repeat->state == DJ_REPEAT_STARTED || repeat->state == DJ_REPEAT_DUE)
		return dj_first_answer(repeat, inner);
	repeat->state = DJ_REPEAT_UNKNOWN;
	return ExecProcNode(inner);
}

#endif /* DJ_STAGE_REPEAT_H */
