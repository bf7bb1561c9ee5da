/*
 * budget.h
 *		Keeping hashed groups within their node's memory.
 *
 * A spill changes the order of the groups, so ours may start only once the
 * server's table would have spilled too.  Groups that reach the limit before
 * that are smaller in the server's table, and go back there.
 */
#ifndef DJ_SINK_AGGREGATE_BUDGET_H
#define DJ_SINK_AGGREGATE_BUDGET_H

#include "server/hashagg.h"
#include "sink/aggregate/groups.h"

typedef enum DjRoom
{
	DJ_ROOM_LEFT,
	DJ_ROOM_NONE,	/* rows of new groups are spilled */
	DJ_ROOM_SERVERS /* the groups must go back as soon as they can */
} DjRoom;

typedef struct DjBudget
{
	AggState *node;
	DjGroups *sets;
	int num_sets;
	Size limit; /* from which we spill, if we may */

	/* For one pass over the input or a batch. */
	MemoryContext context; /* of our tables */
	DjRoom room;
	Size reviewed_at;	/* what dj_budget_is_due saw then; 0 for always due */
	Size measured_at;	/* the memory in use when the groups were last sized */
	uint64 most_groups; /* that the server could have without spilling */
} DjBudget;

extern bool dj_budget_allows_move(const DjBudget *budget);
extern void dj_budget_start(DjBudget *budget, MemoryContext context,
							bool order_is_free);
extern void dj_budget_review(DjBudget *budget);
extern uint64 dj_budget_groups(const DjBudget *budget);

static inline Size
dj_budget_blocks(const DjBudget *budget)
{
	return budget->context->mem_allocated +
		   budget->context->parent->mem_allocated;
}

/* After a new entry in "table". */
static inline bool
dj_budget_is_due(const DjBudget *budget, const DjTable *table)
{
	return table->base.count >= table->grow_at ||
		   !budget->sets->states->is_contained ||
		   dj_budget_blocks(budget) != budget->reviewed_at;
}

#endif /* DJ_SINK_AGGREGATE_BUDGET_H */
