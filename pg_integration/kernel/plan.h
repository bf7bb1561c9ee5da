/*
 * plan.h
 *		What is remembered with a plan, or with one run of it.
 *
 * Partitions and later executions find here what the first one worked out.
 */
#ifndef DJ_KERNEL_PLAN_H
#define DJ_KERNEL_PLAN_H

#include "kernel/query.h"

typedef struct DjMemory
{
	MemoryContext context; /* for whatever the table leads to */
	struct memo_hash *table;
	Bitmapset *nodes; /* that kernels have taken rows to */
} DjMemory;

typedef enum DjMemoKind
{
	DJ_MEMO_TREE,
	DJ_MEMO_EXPRESSION,
	DJ_MEMO_PROGRAM,
	DJ_MEMO_SPANS
} DjMemoKind;

/* Two runs of bytes, of which the second may be empty. */
typedef struct DjMemoKey
{
	DjMemoKind kind;
	uint32 head_length;
	const void *head;
	const void *tail;
	Size tail_length;
} DjMemoKey;

/* Each is made when it is first asked for. */
extern DjMemory *dj_plan_memory(DjQuery *query);
extern DjMemory *dj_run_memory(DjQuery *query);
extern bool dj_plan_owns(const DjQuery *query, const void *chunk);

/* Returns NULL if there is no such key. */
extern void *dj_recall(const DjMemory *memory, DjMemoKey key);

/* The bytes of the key must last as long as the memory. */
extern void dj_remember(DjMemory *memory, DjMemoKey key, void *value);
extern void *dj_memory_copy(const DjMemory *memory, const void *bytes,
							Size length);

/* Whether a kernel has taken rows to this node, in any run of the plan. */
extern bool dj_node_had_kernel(DjQuery *query, const Plan *node);
extern void dj_note_node_kernel(DjQuery *query, const Plan *node);

#endif /* DJ_KERNEL_PLAN_H */
