/*
 * shape.h
 *		The kernels that this backend has loaded or would like to have.
 *
 * A shape is one description.  It outlives queries, so that the work which
 * pays for compiling it adds up over expressions, statements and sessions.
 *
 * A large one is compiled twice: quickly, and if it stays hot, well.  Each
 * tier has its own key, so the cache and the counters see two kernels.
 */
#ifndef DJ_SHAPE_H
#define DJ_SHAPE_H

#include "datatype/timestamp.h"
#include "lib/ilist.h"

#include "deformjit/Image.h"

#include "session/stats.h"

/* Whether the kernel beats the interpreter; see kernel/governor.c. */
typedef struct DjVerdict
{
	bool loses;
	int votes;
	int64 rows_until_trial;
} DjVerdict;

/* One tier of a shape. */
typedef struct DjCode
{
	uint64 key;	   /* in the cache */
	DJImage image; /* its header is NULL until it is loaded */

	uint64 rows;		/* that have gone without it, here or in the cluster */
	uint64 shared_rows; /* those of them that the cluster knows of */
	TimestampTz looked_at; /* in the cache, in vain */
	bool requested;		   /* this backend started a compiler for it */
	int requests;		   /* how many, since it last failed */
	bool profiled;
	char *failure; /* why there is no kernel until retry_at, or NULL */
	TimestampTz retry_at;

	DjVerdict verdict;
} DjCode;

typedef struct DjShape
{
	uint64 key; /* in the hash table, and of the optimised code */
	DjKind kind;
	char *description;
	size_t length;
	DjCode quick;
	DjCode optimized;

	int pins;
	dlist_node unpinned; /* the least recently used come first */
} DjShape;

extern DjShape *dj_shape_acquire(DjKind kind, const char *description,
								 size_t length);
extern void dj_shape_unpin(DjShape *shape);
extern DjCode *dj_shape_goal(DjShape *shape, bool wait);
extern DjCode *dj_shape_poll(DjShape *shape, bool wait, uint64 rows_ahead);
extern const char *dj_shape_why_absent(DjShape *shape);
extern void dj_shape_forget_all(void);

#endif /* DJ_SHAPE_H */
