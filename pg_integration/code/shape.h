/*
 * shape.h
 *		The kernels that this backend has loaded or would like to have.
 *
 * A shape is one description.  It outlives queries, so that the work which
 * pays for compiling it adds up over expressions, statements and sessions.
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

typedef struct DjShape
{
	uint64 key; /* in the hash table and in the cache */
	DjKind kind;
	char *description;
	size_t length;
	DJImage image; /* its header is NULL until it is loaded */

	uint64 interpreted_rows; /* here, or in the cluster if that is more */
	uint64 shared_rows;		 /* those of them that the cluster knows of */
	TimestampTz looked_at;	 /* in the cache, in vain */
	bool requested;			 /* this backend started a compiler for it */
	int requests;			 /* how many, since it last failed */
	bool profiled;
	char *failure; /* why there is no kernel until retry_at, or NULL */
	TimestampTz retry_at;

	DjVerdict verdict;

	int pins;
	dlist_node unpinned; /* the least recently used come first */
} DjShape;

extern DjShape *dj_shape_acquire(DjKind kind, const char *description,
								 size_t length);
extern void dj_shape_unpin(DjShape *shape);
extern bool dj_shape_poll(DjShape *shape, bool wait);
extern const char *dj_shape_why_absent(const DjShape *shape);
extern void dj_shape_forget_all(void);

#endif /* DJ_SHAPE_H */
