/*
 * instrument.c
 *		Keeping a wait out of the times of a plan's nodes.
 */
#include "postgres.h"

#include "server/compat.h"
#include "server/instrument.h"

typedef struct Discount
{
	instr_time waited;
	Bitmapset *seen; /* the walker comes to a subplan once for each use */
} Discount;

static PlanState *timed_plan;

static void
forget_plan(void *root)
{
	if (timed_plan == root)
		timed_plan = NULL;
}

void
dj_discount_waits_in(PlanState *root)
{
	MemoryContext context = root->state->es_query_cxt;
	MemoryContextCallback *callback =
		MemoryContextAlloc(context, sizeof(MemoryContextCallback));

	*callback = (MemoryContextCallback) {forget_plan, root};
	MemoryContextRegisterResetCallback(context, callback);
	timed_plan = root;
}

static bool
start_later(PlanState *node, void *context)
{
	Discount *discount = context;

	if (bms_is_member(node->plan->plan_node_id, discount->seen))
		return false;
	discount->seen = bms_add_member(discount->seen, node->plan->plan_node_id);
	if (dj_is_being_timed(node))
		INSTR_TIME_ADD(node->instrument->starttime, discount->waited);
	return planstate_tree_walker(node, DJ_WALKER(start_later), context);
}

void
dj_discount_wait(instr_time since)
{
	Discount discount = {0};

	if (timed_plan == NULL)
		return;
	INSTR_TIME_SET_CURRENT(discount.waited);
	INSTR_TIME_SUBTRACT(discount.waited, since);
	start_later(timed_plan, &discount);
	bms_free(discount.seen);
}
