/*
 * compiler.c
 *		Having descriptions compiled by deformjit-gen.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "deformjit/Job.h"

#include "code/cluster.h"
#include "code/compiler.h"
#include "code/process.h"

#define COMPILER_NAME "deformjit-gen"

/* The compiler enforces its own time limit; this is for one that does not. */
#define GRACE_MS 1000

/* Other backends' compilers do not signal us. */
#define POLL_MS 5

/* What the process with the same index in dj_processes is doing. */
typedef struct Job
{
	uint64 key;
	DjStats *stats; /* NULL if it makes no kernel */
	TimestampTz started;
	TimestampTz deadline;
	bool overdue;
} Job;

static Job jobs[DJ_MAX_COMPILERS];
static int running_jobs;

/*
 * Logs a failure, unless the last one had the same cause.  It may name the
 * compiler's path, so it never goes to the client.
 */
void
dj_compiler_report(const char *reason)
{
	static char last_reason[DJ_MAX_REASON];

	if (strcmp(reason, last_reason) == 0)
		return;
	strlcpy(last_reason, reason, sizeof(last_reason));
	ereport(LOG_SERVER_ONLY,
			errmsg("deformjit interprets instead of compiling: %s", reason),
			errhidestmt(true), errhidecontext(true));
}

static bool
read_failure(uint64 key, char *reason)
{
	char cause[DJ_MAX_REASON];

	if (!dj_cache_read_failure(key, cause))
		return false;
	snprintf(reason, DJ_MAX_REASON, COMPILER_NAME " failed: %s", cause);
	return true;
}

/* Not in the server's words, for which monitoring raises a crash alarm. */
static char *
describe_exit(const Job *job, int status)
{
	if (job->overdue)
		return pstrdup("it took too long, and was killed");
	if (WIFSIGNALED(status))
		return psprintf("it was killed by signal %d", WTERMSIG(status));
	if (status != 0)
		return psprintf("it exited with status %d", WEXITSTATUS(status));
	return pstrdup("it left no kernel in " DJ_CACHE_DIRECTORY);
}

/*
 * This can be long after the compiler has ended, and what it made may have
 * been cleared or evicted since.  So a missing kernel alone is no failure.
 */
static void
finish_job(const Job *job, int status)
{
	char reason[DJ_MAX_REASON];
	bool has_kernel = dj_cache_has(job->key, DJ_IMAGE_SUFFIX);
	bool recorded = !has_kernel && read_failure(job->key, reason);

	if (status == 0 && !recorded &&
		(has_kernel || !dj_cache_is_abandoned(job->key)))
	{
		if (job->stats)
			job->stats->compiled++;
		return;
	}

	if (!recorded)
	{
		char *cause = describe_exit(job, status);

		if (!has_kernel && dj_cache_cleared_at() < job->started)
			dj_cache_write_failure(job->key, cause);
		snprintf(reason, sizeof(reason), COMPILER_NAME " failed: %s", cause);
		pfree(cause);
	}
	if (job->stats)
		job->stats->failed++;
	dj_compiler_report(reason);
}

/* Takes note of compilers that have finished, and kills any that hang. */
void
dj_compiler_collect(void)
{
	for (int i = 0; running_jobs > 0 && i < DJ_MAX_COMPILERS; i++)
	{
		DjProcess *process = &dj_processes[i];

		if (process->pid == 0)
			continue;
		if (dj_process_has_exited(process))
		{
			process->pid = 0;
			running_jobs--;
			finish_job(&jobs[i], process->status);
		}
		else if (GetCurrentTimestamp() > jobs[i].deadline)
		{
			jobs[i].overdue = true;
			dj_process_kill(process);
		}
	}
}

bool
dj_compiler_is_running(uint64 key)
{
	dj_compiler_collect();
	for (int i = 0; running_jobs > 0 && i < DJ_MAX_COMPILERS; i++)
		if (dj_processes[i].pid != 0 && jobs[i].key == key)
			return true;
	return false;
}

/* Sleeps until a compiler may have finished.  A cancel request ends it. */
void
dj_compiler_wait(void)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 POLL_MS, PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

static void
path_beside(char *path, const char *neighbour)
{
	strlcpy(path, neighbour, MAXPGPATH);
	get_parent_directory(path);
	join_path_components(path, path, COMPILER_NAME);
}

static void
find_compiler(char *path)
{
	Dl_info library;

	if (dj_compiler_path[0] != '\0')
	{
		strlcpy(path, dj_compiler_path, MAXPGPATH);
		return;
	}
	if (dladdr(jobs, &library) != 0)
	{
		path_beside(path, library.dli_fname);
		if (access(path, F_OK) == 0)
			return;
	}
	path_beside(path, my_exec_path);
}

/* Only numbers and fixed words go on the command line. */
static bool
spawn(DjProcess *process, uint64 key, const char *form, DjPurpose purpose,
	  int request_fd, int slot_fd, char *reason)
{
	char path[MAXPGPATH];
	char *arguments[] = {
		path,
		psprintf("--job=%s", dj_cache_path(key, "").text),
		psprintf("--emit=%s", form),
		psprintf("--tier=%s",
				 purpose == DJ_FOR_QUICK_CODE ? "quick" : "optimized"),
		psprintf("--build-id=%llu", (unsigned long long) dj_build_id()),
		psprintf("--time-limit=%d", dj_compile_timeout_ms),
		psprintf("--memory-limit=%d", dj_compile_memory_mb),
		psprintf("--cache-limit=%d", dj_cache_size_kb),
		NULL};
	int error;

	find_compiler(path);
	error = dj_process_start(process, arguments, request_fd, slot_fd);
	for (int i = 1; arguments[i] != NULL; i++)
		pfree(arguments[i]);
	if (error == 0)
		return true;

	/* Anybody sees the reason, but deformjit.compiler is for superusers. */
	snprintf(reason, DJ_MAX_REASON, "could not run \"%s\": %s", path,
			 strerror(error));
	dj_compiler_report(reason);
	snprintf(reason, DJ_MAX_REASON, "could not run " COMPILER_NAME ": %s",
			 strerror(error));
	return false;
}

static bool
write_request(int fd, const char *description)
{
	size_t length = strlen(description);

	/* A short write without an error means that the disk is full. */
	errno = ENOSPC;
	return ftruncate(fd, 0) == 0 &&
		   pwrite(fd, description, length, 0) == (ssize_t) length;
}

/* Upgrades leave a slot to kernels that queries still lack. */
static int
lock_slot(DjPurpose purpose)
{
	int slots = Max(dj_max_compilers - (purpose == DJ_FOR_UPGRADE), 1);
	int fd = -1;

	errno = EWOULDBLOCK;
	for (int i = 0; fd < 0 && errno == EWOULDBLOCK && i < slots; i++)
		fd = dj_cache_lock(dj_cache_path(i, DJ_SLOT_SUFFIX).text);
	return fd;
}

static DjRequestResult
start_job(uint64 key, DjStats *stats, const char *form, DjPurpose purpose,
		  const char *description, char *reason)
{
	DjPath request = dj_cache_path(key, DJ_REQUEST_SUFFIX);
	DjRequestResult result = DJ_REQUEST_FAILED;
	int index = 0;
	int slot_fd;
	int request_fd;

	dj_compiler_collect();
	if (running_jobs == DJ_MAX_COMPILERS)
		return DJ_REQUEST_BUSY;
	while (dj_processes[index].pid != 0)
		index++;

	slot_fd = lock_slot(purpose);
	request_fd = slot_fd < 0 ? -1 : dj_cache_lock(request.text);
	if (request_fd < 0 ? errno == EWOULDBLOCK
					   : dj_cache_has(key, DJ_IMAGE_SUFFIX) ||
							 dj_cache_has(key, DJ_FAILURE_SUFFIX))
		result = DJ_REQUEST_BUSY; /* or it has only just finished */
	else if (request_fd < 0 || !write_request(request_fd, description))
	{
		snprintf(reason, DJ_MAX_REASON,
				 "could not write in \"" DJ_CACHE_DIRECTORY "\": %m");
		dj_compiler_report(reason);
	}
	else if (spawn(&dj_processes[index], key, form, purpose, request_fd,
				   slot_fd, reason))
	{
		result = DJ_REQUEST_STARTED;
		running_jobs++;
		jobs[index] = (Job) {
			.key = key,
			.stats = stats,
			.started = GetCurrentTimestamp(),
			.deadline = TimestampTzPlusMilliseconds(
				GetCurrentTimestamp(), dj_compile_timeout_ms + GRACE_MS)};
	}

	if (request_fd >= 0)
	{
		if (result != DJ_REQUEST_STARTED)
			(void) unlink(request.text);
		close(request_fd);
	}
	if (slot_fd >= 0)
		close(slot_fd);
	return result;
}

/* Starts compiling a kernel into the cache, unless that has failed lately. */
DjRequestResult
dj_compiler_request(uint64 key, DjKind kind, DjPurpose purpose,
					const char *description, char *reason)
{
	TimestampTz now = GetCurrentTimestamp();
	DjRequestResult result;

	/* Reading an old failure removes it, so it must have been counted. */
	if (dj_cache_has(key, DJ_FAILURE_SUFFIX))
		dj_cluster_settle_compilers();
	if (read_failure(key, reason))
	{
		dj_compiler_report(reason);
		return DJ_REQUEST_FAILED;
	}
	result =
		start_job(key, &dj_stats[kind], "image", purpose, description, reason);
	if (result == DJ_REQUEST_STARTED)
		dj_cluster_compiler_started(key, kind, now);
	else if (result == DJ_REQUEST_FAILED)
	{
		dj_stats[kind].failed++;
		dj_cluster_compiler_not_started(kind);
	}
	return result;
}

static bool
read_output(const char *path, StringInfo result)
{
	int fd = OpenTransientFile(path, O_RDONLY | O_CLOEXEC);
	char buffer[BLCKSZ];
	ssize_t count;

	if (fd < 0)
		return false;
	while ((count = read(fd, buffer, sizeof(buffer))) > 0)
		appendBinaryStringInfo(result, buffer, (int) count);
	CloseTransientFile(fd);
	return count == 0;
}

/* Waits for deformjit-gen to print a description in a form such as "ir". */
bool
dj_compiler_render(const char *description, const char *form,
				   StringInfo result, char *reason)
{
	const uint64 unique[] = {MyProcPid, GetCurrentTimestamp()};
	uint64 key = dj_cache_key((const char *) unique, sizeof(unique));
	DjPath output = dj_cache_path(key, DJ_IMAGE_SUFFIX);
	DjRequestResult started;
	bool done;

	while ((started = start_job(key, NULL, form, DJ_FOR_OPTIMIZED_CODE,
								description, reason)) == DJ_REQUEST_BUSY)
		dj_compiler_wait();
	if (started == DJ_REQUEST_FAILED)
		return false;
	while (dj_compiler_is_running(key))
		dj_compiler_wait();

	done = read_output(output.text, result);
	if (!done && !read_failure(key, reason))
		strlcpy(reason, COMPILER_NAME " left no output", DJ_MAX_REASON);
	(void) unlink(output.text);
	(void) unlink(dj_cache_path(key, DJ_FAILURE_SUFFIX).text);
	return done;
}
