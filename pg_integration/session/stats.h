/*
 * stats.h
 *		This backend's counters, for the deformjit_stats view.
 */
#ifndef DJ_STATS_H
#define DJ_STATS_H

typedef enum DjKind
{
	DJ_KIND_DEFORM,
	DJ_KIND_QUAL,
	DJ_KIND_PROJECT,
	DJ_KIND_TRANSITION,
	DJ_KIND_SCAN,
	DJ_KIND_AGGREGATE,
	DJ_KIND_BTREE
} DjKind;

#define DJ_NUM_KINDS (DJ_KIND_BTREE + 1)

typedef struct DjStats
{
	uint64 rows;
	uint64 pages;
	uint64 handed_back;
	uint64 compiled;
	uint64 cache_hits;
	uint64 failed;
} DjStats;

extern DjStats dj_stats[DJ_NUM_KINDS];
extern const char *const dj_kind_names[DJ_NUM_KINDS];

extern void dj_stats_log_at_exit(void);

#endif /* DJ_STATS_H */
