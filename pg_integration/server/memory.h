/*
 * memory.h
 *		Resetting a memory context once for each row.
 */
#ifndef DJ_SERVER_MEMORY_H
#define DJ_SERVER_MEMORY_H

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

#endif /* DJ_SERVER_MEMORY_H */
