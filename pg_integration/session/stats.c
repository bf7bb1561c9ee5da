/*
 * stats.c
 *		This backend's counters, for the deformjit_stats view.
 */
#include "postgres.h"

#include "storage/ipc.h"

#include "session/settings.h"
#include "session/stats.h"

DjStats dj_stats[DJ_NUM_KINDS];
uint64 dj_rare_cases;
uint64 dj_sorted_rows;
uint64 dj_window_rows;

const char *const dj_kind_names[DJ_NUM_KINDS] = {
#define DJ_KIND(enumerator, name) name,
#include "session/kinds.def"
#undef DJ_KIND
};

static void
log_rows_without_kernel(const char *name, uint64 rows)
{
	if (rows > 0)
		ereport(
			LOG_SERVER_ONLY,
			errmsg_internal("deformjit %s: rows=" UINT64_FORMAT, name, rows),
			errhidestmt(true));
}

static void
log_stats(int code, Datum argument)
{
	if (!dj_log_stats)
		return;
	log_rows_without_kernel("sorter", dj_sorted_rows - dj_window_rows);
	log_rows_without_kernel("window", dj_window_rows);
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
	{
		const DjStats *stats = &dj_stats[kind];

		if (stats->rows == 0 && stats->compiled == 0 && stats->failed == 0)
			continue;
		ereport(LOG_SERVER_ONLY,
				errmsg_internal(
					"deformjit %s kernels: rows=" UINT64_FORMAT
					" pages=" UINT64_FORMAT " handed_back=" UINT64_FORMAT
					" compiled=" UINT64_FORMAT " cache_hits=" UINT64_FORMAT
					" failed=" UINT64_FORMAT,
					dj_kind_names[kind], stats->rows, stats->pages,
					stats->handed_back, stats->compiled, stats->cache_hits,
					stats->failed),
				errhidestmt(true));
	}
}

void
dj_stats_log_at_exit(void)
{
	on_proc_exit(log_stats, (Datum) 0);
}
