/*
 * stats.h
 *		This backend's counters, for the deformjit_stats view.
 */
#ifndef DJ_STATS_H
#define DJ_STATS_H

typedef enum DjKind
{
#define DJ_KIND(enumerator, name) DJ_KIND_##enumerator,
#include "session/kinds.def"
#undef DJ_KIND
	DJ_NUM_KINDS
} DjKind;

typedef struct DjStats
{
	uint64 rows;
	uint64 pages;
	uint64 handed_back;
	uint64 compiled;
	uint64 cache_hits;
	uint64 failed;
	uint64 interpreted; /* rows that no kernel took, routine cases apart */
	uint64 dropped;
} DjStats;

extern DjStats dj_stats[DJ_NUM_KINDS];
extern const char *const dj_kind_names[DJ_NUM_KINDS];

/* Times that the server's functions have computed a part of a kernel. */
extern uint64 dj_rare_cases;

/* Rows that our sorts and windows took, which are not generated code. */
extern uint64 dj_sorted_rows;

/* The windows' part of those. */
extern uint64 dj_window_rows;

extern void dj_stats_log_at_exit(void);

#endif /* DJ_STATS_H */
