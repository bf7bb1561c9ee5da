/*
 * cluster.h
 *		The counters of all backends and workers together.
 *
 * A process counts in its own memory, and adds that to the ledger now and
 * then.  Nothing here raises an error.
 */
#ifndef DJ_CLUSTER_H
#define DJ_CLUSTER_H

#include "code/cache.h"
#include "session/stats.h"

#define DJ_MAX_REASONS 64
#define DJ_MAX_FAILURES 32

typedef struct DjTotals
{
	uint64 checksum;
	TimestampTz since;
	DjStats kinds[DJ_NUM_KINDS];
} DjTotals;

typedef struct DjReasonCount
{
	uint64 rows;
	uint64 places; /* 0 if the entry is free */
	uint32 kind;
	char text[156];
} DjReasonCount;

/* Once it is full, a new reason takes the place of that with fewest rows. */
typedef struct DjReasonCounts
{
	uint64 checksum;
	DjReasonCount entries[DJ_MAX_REASONS];
} DjReasonCounts;

typedef struct DjFailure
{
	uint64 key;
	TimestampTz at; /* 0 if the entry is free */
	uint64 kind;
	char cause[DJ_MAX_REASON];
} DjFailure;

/* The latest, with those that leave no file in the cache. */
typedef struct DjFailures
{
	uint64 checksum;
	DjFailure entries[DJ_MAX_FAILURES];
} DjFailures;

typedef struct DjClusterCounts
{
	DjTotals totals;
	DjReasonCounts reasons;
	DjFailures failures;
} DjClusterCounts;

/* Returns false, and counts nothing, if the reason is routine. */
extern bool dj_cluster_count_reason(DjKind kind, const char *reason,
									uint64 rows);

/* At the end of a query that has looked for a kernel, with all its rows. */
extern void dj_cluster_count_query(uint64 rows);

/*
 * A compiler may outlive its backend, so it is counted by whoever next
 * settles, from the files that it has left.
 */
extern void dj_cluster_compiler_started(uint64 key, DjKind kind,
										TimestampTz at);
extern void dj_cluster_compiler_not_started(DjKind kind);
extern void dj_cluster_settle_compilers(void);
extern void dj_cluster_record_failure(uint64 key, DjKind kind,
									  const char *cause);

/* These return false with errno set. */
extern bool dj_cluster_read(DjClusterCounts *counts);
extern bool dj_cluster_reset(void);

#endif /* DJ_CLUSTER_H */
