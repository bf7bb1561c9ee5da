/*
 * budget.c
 *		Keeping hashed groups within their node's memory.
 */
#include "postgres.h"

#include "sink/aggregate/budget.h"

/* The numbers of groups have 31 bits. */
#define MAX_GROUPS (1 << 30)

/* Sizing reads every group, so memory must have grown by this share. */
#define SIZING_STEPS 128

/* For each group that moves: its bucket, and its place in the server's order.
 */
#define BOOKKEEPING 32

uint64
dj_budget_groups(const DjBudget *budget)
{
	uint64 count = 0;

	for (int i = 0; i < budget->num_sets; i++)
		count += dj_groups_count(&budget->sets[i]);
	return count;
}

/* Whether the server's groups fit beside our copy of them. */
bool
dj_budget_allows_move(const DjBudget *budget)
{
	Size size = dj_hash_memory(budget->node);
	bool copies_values = false;

	for (int i = 0; i < budget->num_sets; i++)
	{
		const DjGroups *groups = &budget->sets[i];

		size += dj_order_waiting(&groups->order) *
				(dj_groups_entry_size(groups) + BOOKKEEPING);
		copies_values |= groups->has_pointers;
	}
	if (copies_values)
		size += dj_hash_rows_memory(budget->node);
	return size <= dj_hash_memory_ceiling();
}

/* "context" lies within the memory of the node's states. */
void
dj_budget_start(DjBudget *budget, MemoryContext context, bool order_is_free)
{
	budget->context = context;
	budget->room = DJ_ROOM_LEFT;
	budget->reviewed_at = budget->measured_at = 0;
	budget->most_groups =
		order_is_free ? 0 : dj_most_hashed_groups(budget->node);
}

/*
 * Whether the server is sure to spill the next new group.  It looks at its
 * memory only when it makes one, and keeps that one.
 */
static bool
is_server_full(DjBudget *budget, Size used, bool is_urgent)
{
	uint64 count = dj_budget_groups(budget);
	Size size = used - budget->context->mem_allocated;

	if (count >= budget->most_groups)
		return true;
	if (!is_urgent &&
		used < budget->measured_at + budget->limit / SIZING_STEPS)
		return false;

	budget->measured_at = used;
	for (int i = 0; i < budget->num_sets; i++)
		size += dj_groups_size_in_server(&budget->sets[i]);
	if (dj_exceeds_hash_memory(budget->node, size))
		budget->most_groups = count + 1;
	return false;
}

/* Decides where the next new groups go, and grows the tables that need it. */
void
dj_budget_review(DjBudget *budget)
{
	Size used = dj_hash_memory(budget->node);
	Size needed = used;
	bool is_numbered = true;

	dj_note_hash_memory(budget->node, used);
	for (int i = 0; i < budget->num_sets; i++)
	{
		needed += dj_table_forced_growth(&budget->sets[i].table);
		is_numbered &= budget->sets[i].table.base.count < MAX_GROUPS;
	}

	if (budget->room == DJ_ROOM_SERVERS)
	{
		/* A join can make any number of groups before the kernel returns. */
		if (!is_numbered || is_server_full(budget, used, false))
			budget->room = DJ_ROOM_NONE;
		needed = SIZE_MAX;
	}
	else if (!is_numbered)
		budget->room = DJ_ROOM_NONE;
	else if (needed > budget->limit)
	{
		bool is_urgent = needed > dj_hash_memory_ceiling();

		if (is_server_full(budget, used, is_urgent))
			budget->room = DJ_ROOM_NONE;
		else if (is_urgent &&
				 dj_budget_groups(budget) + 1 < budget->most_groups)
			budget->room = DJ_ROOM_SERVERS;
	}

	for (int i = 0; i < budget->num_sets; i++)
	{
		DjTable *table = &budget->sets[i].table;

		if (table->base.count >= table->grow_at &&
			budget->room != DJ_ROOM_NONE)
			dj_table_grow(table, budget->limit - Min(used, budget->limit));
		table->base.room = 0;
	}

	/* Past the limit, the server's own count is awaited group by group. */
	budget->reviewed_at =
		needed > budget->limit ? 0 : dj_budget_blocks(budget);
}
