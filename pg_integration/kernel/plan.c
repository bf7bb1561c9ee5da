/*
 * plan.c
 *		What is remembered with a plan, or with one run of it.
 *
 * A plan has no field for us.  Its record is found by its address, and lives
 * in a child of its memory context, so the address is forgotten before it can
 * be used for another.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "kernel/plan.h"

typedef struct Memo
{
	DjMemoKey key;
	void *value;
	uint32 hash;
	char status;
} Memo;

static uint32
hash_key(DjMemoKey key)
{
	return hash_combine(hash_bytes(key.head, (int) key.head_length),
						hash_bytes(key.tail, (int) key.tail_length));
}

static bool
keys_are_equal(DjMemoKey a, DjMemoKey b)
{
	return a.kind == b.kind && a.head_length == b.head_length &&
		   a.tail_length == b.tail_length &&
		   memcmp(a.head, b.head, a.head_length) == 0 &&
		   (a.tail_length == 0 || memcmp(a.tail, b.tail, a.tail_length) == 0);
}

#define SH_PREFIX memo
#define SH_ELEMENT_TYPE Memo
#define SH_KEY_TYPE DjMemoKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key(key)
#define SH_EQUAL(table, a, b) keys_are_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct PlanEntry
{
	const PlannedStmt *plan;
	DjMemory *memory;
} PlanEntry;

static HTAB *plans;

static DjMemory *
create_memory(MemoryContext context)
{
	DjMemory *memory = MemoryContextAlloc(context, sizeof(DjMemory));

	*memory = (DjMemory) {context, memo_create(context, 16, NULL)};
	return memory;
}

static void
forget_plan(void *plan)
{
	hash_search(plans, &plan, HASH_REMOVE, NULL);
}

static DjMemory *
find_plan_memory(DjQuery *query)
{
	PlanEntry *entry;

	if (query->plan_memory == NULL && plans != NULL &&
		(entry = hash_search(plans, &query->estate->es_plannedstmt, HASH_FIND,
							 NULL)))
		query->plan_memory = entry->memory;
	return query->plan_memory;
}

DjMemory *
dj_plan_memory(DjQuery *query)
{
	PlannedStmt *plan = query->estate->es_plannedstmt;
	HASHCTL options = {.keysize = sizeof(PlannedStmt *),
					   .entrysize = sizeof(PlanEntry)};
	MemoryContextCallback *callback;
	DjMemory *memory;

	if (find_plan_memory(query) != NULL)
		return query->plan_memory;
	if (plans == NULL)
		plans = hash_create("deformjit plans", 16, &options,
							HASH_ELEM | HASH_BLOBS);

	memory = create_memory(AllocSetContextCreate(GetMemoryChunkContext(plan),
												 "deformjit plan",
												 ALLOCSET_START_SMALL_SIZES));
	callback =
		MemoryContextAlloc(memory->context, sizeof(MemoryContextCallback));
	*callback = (MemoryContextCallback) {forget_plan, plan, NULL};
	MemoryContextRegisterResetCallback(memory->context, callback);
	((PlanEntry *) hash_search(plans, &plan, HASH_ENTER, NULL))->memory =
		memory;
	return query->plan_memory = memory;
}

DjMemory *
dj_run_memory(DjQuery *query)
{
	if (query->run_memory == NULL)
		query->run_memory = create_memory(query->estate->es_query_cxt);
	return query->run_memory;
}

/* The executor makes some expressions itself, anew for each run. */
bool
dj_plan_owns(const DjQuery *query, const void *chunk)
{
	return GetMemoryChunkContext((void *) chunk) ==
		   GetMemoryChunkContext(query->estate->es_plannedstmt);
}

void *
dj_recall(const DjMemory *memory, DjMemoKey key)
{
	const Memo *memo = memo_lookup(memory->table, key);

	return memo ? memo->value : NULL;
}

void
dj_remember(DjMemory *memory, DjMemoKey key, void *value)
{
	bool found;

	memo_insert(memory->table, key, &found)->value = value;
}

void *
dj_memory_copy(const DjMemory *memory, const void *bytes, Size length)
{
	return memcpy(MemoryContextAlloc(memory->context, length), bytes, length);
}

bool
dj_node_had_kernel(DjQuery *query, const Plan *node)
{
	const DjMemory *memory = find_plan_memory(query);

	return memory != NULL && bms_is_member(node->plan_node_id, memory->nodes);
}

void
dj_note_node_kernel(DjQuery *query, const Plan *node)
{
	DjMemory *memory = dj_plan_memory(query);
	MemoryContext old = MemoryContextSwitchTo(memory->context);

	memory->nodes = bms_add_member(memory->nodes, node->plan_node_id);
	MemoryContextSwitchTo(old);
}
