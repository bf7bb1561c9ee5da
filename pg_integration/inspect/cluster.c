/*
 * cluster.c
 *		The functions behind the views of the whole cluster.
 *
 * The extension's script grants them.  None shows a description, which would
 * tell the types of a table's columns.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/fd.h"
#include "utils/timestamp.h"

#include "deformjit/Job.h"

#include "code/cluster.h"
#include "code/compiler.h"
#include "code/heat.h"
#include "code/ledger.h"
#include "inspect/rows.h"
#include "session/reasons.h"

PG_FUNCTION_INFO_V1(deformjit_cluster_counters);
PG_FUNCTION_INFO_V1(deformjit_cluster_reasons);
PG_FUNCTION_INFO_V1(deformjit_cluster_kernels);
PG_FUNCTION_INFO_V1(deformjit_reset_cluster_stats);

/* A file of the cache, or a failure that left none. */
typedef struct Kernel
{
	uint64 key;
	uint64 kind;
	uint64 bytes;
	TimestampTz created_at; /* each of the times is 0 if it is unknown */
	TimestampTz loaded_at;
	TimestampTz requested_at;
	const char *failure;
} Kernel;

static void
report_no_counters(void)
{
	ereport(ERROR, errcode_for_file_access(),
			errmsg("could not use the counters in \"%s\": %m",
				   DJ_CACHE_DIRECTORY));
}

static const DjClusterCounts *
read_counts(void)
{
	DjClusterCounts *counts = palloc(sizeof(DjClusterCounts));

	dj_compiler_collect();
	if (!dj_cluster_read(counts))
		report_no_counters();
	return counts;
}

static NullableDatum
kind_name(uint64 kind)
{
	return dj_text_or_null(kind < DJ_NUM_KINDS ? dj_kind_names[kind] : NULL);
}

static NullableDatum
time_or_null(TimestampTz time)
{
	return dj_value_if(time != 0, TimestampTzGetDatum(time));
}

Datum
deformjit_cluster_counters(PG_FUNCTION_ARGS)
{
	const DjTotals *totals = &read_counts()->totals;

	InitMaterializedSRF(fcinfo, 0);
	for (int kind = 0; kind < DJ_NUM_KINDS; kind++)
	{
		const DjStats *stats = &totals->kinds[kind];
		const NullableDatum row[] = {
			kind_name(kind),		   dj_count(stats->rows),
			dj_count(stats->pages),	   dj_count(stats->handed_back),
			dj_count(stats->compiled), dj_count(stats->cache_hits),
			dj_count(stats->failed),   dj_count(stats->interpreted),
			dj_count(stats->dropped),  time_or_null(totals->since)};

		dj_put_row(fcinfo, row, lengthof(row));
	}
	return (Datum) 0;
}

Datum
deformjit_cluster_reasons(PG_FUNCTION_ARGS)
{
	const DjReasonCount *entries = read_counts()->reasons.entries;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < DJ_MAX_REASONS && entries[i].places > 0; i++)
	{
		const NullableDatum row[] = {
			kind_name(entries[i].kind), dj_text_or_null(entries[i].text),
			dj_count(entries[i].rows), dj_count(entries[i].places),
			dj_text_or_null(dj_classify_reason(entries[i].text)->remedy)};

		dj_put_row(fcinfo, row, lengthof(row));
	}
	return (Datum) 0;
}

Datum
deformjit_reset_cluster_stats(PG_FUNCTION_ARGS)
{
	if (!dj_cluster_reset())
		report_no_counters();
	PG_RETURN_VOID();
}

static TimestampTz
from_file_time(struct statx_timestamp time)
{
	return time_t_to_timestamptz(time.tv_sec) + time.tv_nsec / 1000;
}

/* Returns NULL unless the file is an image or a failure, and still there. */
static Kernel *
read_kernel(const char *name)
{
	char *suffix;
	uint64 key = strtou64(name, &suffix, 16);
	bool failed = strcmp(suffix, DJ_FAILURE_SUFFIX) == 0;
	struct statx status;
	Kernel *kernel;

	if ((!failed && strcmp(suffix, DJ_IMAGE_SUFFIX) != 0) ||
		statx(AT_FDCWD, dj_cache_path(key, suffix).text, 0,
			  STATX_SIZE | STATX_MTIME | STATX_BTIME, &status) != 0)
		return NULL;

	kernel = palloc(sizeof(Kernel));
	*kernel = (Kernel) {.key = key, .kind = DJ_NUM_KINDS};
	if (failed)
	{
		char cause[DJ_MAX_REASON];

		if (!dj_cache_peek_failure(key, cause))
			return NULL;
		kernel->failure = psprintf("deformjit-gen failed: %s", cause);
		kernel->created_at = from_file_time(status.stx_mtime);
		return kernel;
	}
	kernel->bytes = status.stx_size;
	kernel->loaded_at = from_file_time(status.stx_mtime);
	if (status.stx_mask & STATX_BTIME)
		kernel->created_at = from_file_time(status.stx_btime);
	return kernel;
}

static List *
read_kernels(void)
{
	DIR *directory = AllocateDir(DJ_CACHE_DIRECTORY);
	struct dirent *entry;
	List *kernels = NIL;
	Kernel *kernel;

	while ((entry = ReadDir(directory, DJ_CACHE_DIRECTORY)) != NULL)
		if ((kernel = read_kernel(entry->d_name)) != NULL)
			kernels = lappend(kernels, kernel);
	FreeDir(directory);
	return kernels;
}

static void
put_kernel(FunctionCallInfo fcinfo, const Kernel *kernel)
{
	bool failed = kernel->failure != NULL;
	TimestampTz took = kernel->created_at - kernel->requested_at;
	const NullableDatum row[] = {
		dj_text_or_null(psprintf("%016llx", (unsigned long long) kernel->key)),
		kind_name(kernel->kind),
		dj_value_if(!failed, Int64GetDatum((int64) kernel->bytes)),
		time_or_null(kernel->created_at),
		time_or_null(kernel->loaded_at),
		dj_value_if(!failed && kernel->requested_at != 0 && took >= 0,
					Float8GetDatum((double) took / 1000)),
		dj_text_or_null(kernel->failure)};

	dj_put_row(fcinfo, row, lengthof(row));
}

Datum
deformjit_cluster_kernels(PG_FUNCTION_ARGS)
{
	const DjFailure *failures = read_counts()->failures.entries;
	TimestampTz cleared_at = dj_cache_cleared_at();
	List *kernels = read_kernels();
	ListCell *cell;
	int fd = dj_ledger_open(DJ_WAIT_LONG);

	if (fd < 0)
		report_no_counters();
	foreach (cell, kernels)
	{
		Kernel *kernel = lfirst(cell);
		DjHeat heat;

		if (!dj_heat_find(fd, kernel->key, &heat))
			continue;
		kernel->kind = heat.kind;
		kernel->requested_at = heat.requested_at;
	}
	close(fd);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < DJ_MAX_FAILURES; i++)
	{
		const DjFailure *failure = &failures[i];
		Kernel unfiled = {failure->key, failure->kind,
						  .created_at = failure->at,
						  .failure = failure->cause};
		bool is_listed = failure->at <= cleared_at;

		/* A kernel that cannot be loaded is in the cache, and failed since. */
		foreach (cell, kernels)
		{
			const Kernel *kernel = lfirst(cell);

			is_listed |= kernel->key == failure->key &&
						 (kernel->failure || kernel->loaded_at > failure->at);
		}
		if (!is_listed)
			put_kernel(fcinfo, &unfiled);
	}
	foreach (cell, kernels)
		put_kernel(fcinfo, lfirst(cell));
	return (Datum) 0;
}
