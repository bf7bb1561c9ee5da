/*
 * cluster.c
 *		The counters of all backends and workers together.
 */
#include "postgres.h"

#include <unistd.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/timestamp.h"

#include "deformjit/Job.h"

#include "code/cluster.h"
#include "code/heat.h"
#include "code/ledger.h"
#include "session/reasons.h"
#include "session/settings.h"

/* Publishing takes a few system calls, which either of these makes up for. */
#define PUBLISH_ROWS 100000
#define PUBLISH_MS 1000

/* The compilers that have not been counted yet. */
typedef struct Jobs
{
	uint64 checksum;
	struct
	{
		uint64 key; /* 0 if the entry is free */
		uint64 kind;
	} entries[DJ_MAX_COMPILERS];
} Jobs;

StaticAssertDecl(sizeof(DjTotals) <= DJ_LEDGER_JOBS - DJ_LEDGER_TOTALS &&
					 sizeof(Jobs) <= DJ_LEDGER_REASONS - DJ_LEDGER_JOBS &&
					 sizeof(DjReasonCounts) <=
						 DJ_LEDGER_FAILURES - DJ_LEDGER_REASONS &&
					 sizeof(DjFailures) <= DJ_LEDGER_HEAT - DJ_LEDGER_FAILURES,
				 "the ledger's records overlap");

static DjStats published[DJ_NUM_KINDS];
static DjReasonCounts pending_reasons;
static uint64 pending_rows;
static bool has_pending;
static TimestampTz published_at;

static void
add_reason(DjReasonCounts *counts, const DjReasonCount *count)
{
	DjReasonCount *least = counts->entries;

	for (int i = 0; i < DJ_MAX_REASONS && least->places > 0; i++)
	{
		DjReasonCount *entry = &counts->entries[i];

		if (entry->kind == count->kind &&
			strcmp(entry->text, count->text) == 0)
		{
			entry->rows += count->rows;
			entry->places += count->places;
			return;
		}
		if (entry->rows < least->rows)
			least = entry;
	}
	*least = *count;
}

bool
dj_cluster_count_reason(DjKind kind, const char *reason, uint64 rows)
{
	const DjReason *meaning = dj_classify_reason(reason);
	DjReasonCount count = {rows, 1, kind};

	if (meaning->is_routine)
		return false;
	dj_stats[kind].interpreted += rows;
	strlcpy(count.text, meaning->summary ? meaning->summary : reason,
			sizeof(count.text));
	dj_make_ascii(count.text);
	add_reason(&pending_reasons, &count);
	return true;
}

static void
read_totals(int fd, DjTotals *totals)
{
	dj_ledger_read(fd, DJ_LEDGER_TOTALS, totals, sizeof(DjTotals));
	if (totals->since == 0)
		totals->since = GetCurrentTimestamp();
}

static void
publish_totals(int fd)
{
	DjTotals totals;

	read_totals(fd, &totals);
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
	{
#define PUBLISH(field)                                                        \
	(totals.kinds[kind].field += dj_stats[kind].field - published[kind].field)
		PUBLISH(rows);
		PUBLISH(pages);
		PUBLISH(handed_back);
		PUBLISH(cache_hits);
		PUBLISH(interpreted);
		PUBLISH(dropped);
#undef PUBLISH
	}
	if (dj_ledger_write(fd, DJ_LEDGER_TOTALS, &totals, sizeof(totals)))
		memcpy(published, dj_stats, sizeof(published));
}

static void
publish_reasons(int fd)
{
	DjReasonCounts counts;

	if (pending_reasons.entries[0].places == 0)
		return;
	dj_ledger_read(fd, DJ_LEDGER_REASONS, &counts, sizeof(counts));
	for (int i = 0; i < DJ_MAX_REASONS; i++)
		if (pending_reasons.entries[i].places > 0)
			add_reason(&counts, &pending_reasons.entries[i]);
	if (dj_ledger_write(fd, DJ_LEDGER_REASONS, &counts, sizeof(counts)))
		memset(&pending_reasons, 0, sizeof(pending_reasons));
}

/* Returns the ledger still open, or -1.  What is not published is kept. */
static int
open_and_publish(DjPatienceMs patience)
{
	int fd = dj_ledger_open(patience);

	if (fd < 0)
		return -1;
	publish_totals(fd);
	publish_reasons(fd);
	dj_heat_publish(fd);
	has_pending = false;
	return fd;
}

static void
publish(DjPatienceMs patience)
{
	int fd = open_and_publish(patience);

	if (fd >= 0)
		close(fd);
}

static void
publish_at_exit(int code, Datum argument)
{
	if (has_pending)
		publish(DJ_WAIT_BRIEFLY);
}

void
dj_cluster_count_query(uint64 rows)
{
	TimestampTz now = GetCurrentStatementStartTimestamp();
	static bool has_exit_callback;

	/* A short connection then publishes once, when nobody waits for it. */
	if (!has_exit_callback)
	{
		on_proc_exit(publish_at_exit, (Datum) 0);
		has_exit_callback = true;
		published_at = MyStartTimestamp;
	}
	has_pending = true;
	pending_rows += rows;
	if (pending_rows < PUBLISH_ROWS &&
		!TimestampDifferenceExceeds(published_at, now, PUBLISH_MS))
		return;
	pending_rows = 0;
	published_at = now;
	publish(DJ_WAIT_NEVER);
}

static void
count_compiler(int fd, uint64 kind, bool failed)
{
	DjTotals totals;

	/* During an upgrade, another build may share the ledger. */
	if (kind >= DJ_NUM_KINDS)
		return;
	read_totals(fd, &totals);
	totals.kinds[kind].failed += failed;
	totals.kinds[kind].compiled += !failed;
	(void) dj_ledger_write(fd, DJ_LEDGER_TOTALS, &totals, sizeof(totals));
}

static void
settle_compilers(int fd)
{
	Jobs jobs;
	bool changed = false;

	dj_ledger_read(fd, DJ_LEDGER_JOBS, &jobs, sizeof(jobs));
	for (int i = 0; i < DJ_MAX_COMPILERS; i++)
	{
		uint64 key = jobs.entries[i].key;
		bool unanswered = key != 0 && dj_cache_has(key, DJ_REQUEST_SUFFIX);

		if (key == 0 || (unanswered && !dj_cache_is_abandoned(key)))
			continue;
		count_compiler(
			fd, jobs.entries[i].kind,
			!dj_cache_has(key, DJ_IMAGE_SUFFIX) &&
				(unanswered || dj_cache_has(key, DJ_FAILURE_SUFFIX)));
		jobs.entries[i].key = 0;
		changed = true;
	}
	if (changed)
		(void) dj_ledger_write(fd, DJ_LEDGER_JOBS, &jobs, sizeof(jobs));
}

void
dj_cluster_settle_compilers(void)
{
	int fd = dj_ledger_open(DJ_WAIT_NEVER);

	if (fd < 0)
		return;
	settle_compilers(fd);
	close(fd);
}

void
dj_cluster_compiler_started(uint64 key, DjKind kind, TimestampTz at)
{
	int fd = dj_ledger_open(DJ_WAIT_BRIEFLY);
	Jobs jobs;
	int index = 0;

	if (fd < 0)
		return;
	settle_compilers(fd);
	dj_ledger_read(fd, DJ_LEDGER_JOBS, &jobs, sizeof(jobs));
	while (index < DJ_MAX_COMPILERS - 1 && jobs.entries[index].key != 0)
		index++;
	jobs.entries[index].key = key;
	jobs.entries[index].kind = kind;
	(void) dj_ledger_write(fd, DJ_LEDGER_JOBS, &jobs, sizeof(jobs));
	dj_heat_spend(fd, key, kind, at);
	close(fd);
}

void
dj_cluster_compiler_not_started(DjKind kind)
{
	int fd = dj_ledger_open(DJ_WAIT_NEVER);

	if (fd < 0)
		return;
	count_compiler(fd, kind, true);
	close(fd);
}

void
dj_cluster_record_failure(uint64 key, DjKind kind, const char *cause)
{
	int fd = dj_ledger_open(DJ_WAIT_NEVER);
	DjFailures failures;
	DjFailure *entry = failures.entries;

	if (fd < 0)
		return;
	dj_ledger_read(fd, DJ_LEDGER_FAILURES, &failures, sizeof(failures));
	for (int i = 1; i < DJ_MAX_FAILURES && entry->key != key; i++)
		if (failures.entries[i].key == key ||
			failures.entries[i].at < entry->at)
			entry = &failures.entries[i];
	*entry = (DjFailure) {key, GetCurrentTimestamp(), kind};
	strlcpy(entry->cause, cause, sizeof(entry->cause));
	dj_make_ascii(entry->cause);
	(void) dj_ledger_write(fd, DJ_LEDGER_FAILURES, &failures,
						   sizeof(failures));
	close(fd);
}

bool
dj_cluster_read(DjClusterCounts *counts)
{
	int fd = open_and_publish(DJ_WAIT_LONG);

	if (fd < 0)
		return false;
	settle_compilers(fd);
	read_totals(fd, &counts->totals);
	dj_ledger_read(fd, DJ_LEDGER_REASONS, &counts->reasons,
				   sizeof(counts->reasons));
	dj_ledger_read(fd, DJ_LEDGER_FAILURES, &counts->failures,
				   sizeof(counts->failures));
	close(fd);
	return true;
}

/* Hotness and failures are not statistics, and go with the cache instead. */
bool
dj_cluster_reset(void)
{
	int fd = open_and_publish(DJ_WAIT_LONG);
	DjTotals totals = {.since = GetCurrentTimestamp()};
	DjReasonCounts reasons = {0};
	bool done;
	int saved_errno;

	if (fd < 0)
		return false;
	settle_compilers(fd);
	done = dj_ledger_write(fd, DJ_LEDGER_TOTALS, &totals, sizeof(totals)) &&
		   dj_ledger_write(fd, DJ_LEDGER_REASONS, &reasons, sizeof(reasons));
	saved_errno = errno;
	close(fd);
	errno = saved_errno;
	return done;
}
