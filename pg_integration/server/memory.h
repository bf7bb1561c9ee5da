/*
 * memory.h
 *		Resetting a memory context once for each row.
 */
#ifndef DJ_SERVER_MEMORY_H
#define DJ_SERVER_MEMORY_H

#include "executor/executor.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

/*
 * MemoryContextReset, without the call when it would do nothing.  An expanded
 * value is a child context, and leaves its parent marked as reset.
 */
static inline void
dj_reset_memory(MemoryContext context)
{
	if (!context->isReset || context->firstchild != NULL)
		MemoryContextReset(context);
}

/* ReScanExprContext, likewise. */
static inline void
dj_restart_context(ExprContext *econtext)
{
	if (unlikely(econtext->ecxt_callbacks != NULL))
		ReScanExprContext(econtext);
	else
		dj_reset_memory(econtext->ecxt_per_tuple_memory);
}

/* No less is what palloc takes of a block: a header, and a power of two. */
static inline Size
dj_least_allocation(Size size)
{
	return (PG_VERSION_NUM >= 160000 ? 8 : 16) +
		   (size <= ALLOCSET_SEPARATE_THRESHOLD / 8
				? pg_nextpower2_size_t(Max(size, 8))
				: size);
}

#endif /* DJ_SERVER_MEMORY_H */
