/*
 * cache.c
 *		The cluster's directory of compiled kernels.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/file_perm.h"
#include "storage/fd.h"
#include "utils/timestamp.h"

#include "deformjit/Job.h"
#include "deformjit/Runtime.h"

#include "code/cache.h"
#include "session/reasons.h"

/* An empty file, whose time is that of the last dj_cache_clear. */
#define CLEARED_STAMP DJ_CACHE_DIRECTORY "/cleared"

/* Another server release, build of ours or CPU never meets the same files. */
uint64
dj_cache_key(const char *description, size_t length)
{
	const uint64 facts[] = {dj_build_id(), dj_cpu_id(), PG_VERSION_NUM};

	return dj_hash_bytes(description, length,
						 dj_hash_bytes(facts, sizeof(facts), 0));
}

DjPath
dj_cache_path(uint64 key, const char *suffix)
{
	DjPath path;

	snprintf(path.text, sizeof(path.text), DJ_CACHE_DIRECTORY "/%016llx%s",
			 (unsigned long long) key, suffix);
	return path;
}

bool
dj_cache_has(uint64 key, const char *suffix)
{
	return access(dj_cache_path(key, suffix).text, F_OK) == 0;
}

/* Does not block, even if the file has been replaced by a FIFO. */
static int
open_file(const char *path, int flags)
{
	return BasicOpenFile(path, flags | O_CLOEXEC | O_NONBLOCK);
}

/* Also creates the directory, and pg_stat_tmp, which the server can lack. */
static int
create_file(const char *path)
{
	char directory[] = DJ_CACHE_DIRECTORY;
	int fd = open_file(path, O_RDWR | O_CREAT);

	if (fd < 0 && errno == ENOENT &&
		(pg_mkdir_p(directory, pg_dir_create_mode) == 0 || errno == EEXIST))
		fd = open_file(path, O_RDWR | O_CREAT);
	return fd;
}

/* Any other error is this backend's, such as a lack of descriptors or memory.
 */
static bool
is_fault_of_file(int error, bool opened)
{
	return error == 0 || error == EIO ||
		   (!opened && (error == EACCES || error == ELOOP || error == ENXIO));
}

/* "reason" has DJ_MAX_REASON bytes, and is set if a file could not be used. */
DjLoadResult
dj_cache_load(uint64 key, const char *description, size_t length,
			  DJImage *image, char *reason)
{
	DjPath path = dj_cache_path(key, DJ_IMAGE_SUFFIX);
	int fd = open_file(path.text, O_RDONLY);
	const char *problem = "it cannot be opened";
	DjLoadResult result = DJ_LOAD_DONE;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return DJ_LOAD_ABSENT;
	if (fd >= 0)
	{
		errno = 0;
		problem = dj_load_image_file(image, fd);
	}
	if (problem == NULL &&
		(image->description_length != length ||
		 memcmp(image->description, description, length) != 0))
	{
		dj_unload_image(image);
		problem = "it holds another kernel";
		errno = 0;
	}

	/* Files are evicted by their time, so mark this one as used. */
	if (problem == NULL)
		(void) futimens(fd, NULL);
	else if (is_fault_of_file(errno, fd >= 0))
	{
		snprintf(reason, DJ_MAX_REASON,
				 "a kernel in " DJ_CACHE_DIRECTORY " was discarded because %s",
				 problem);
		(void) unlink(path.text);
		result = DJ_LOAD_DISCARDED;
	}
	else
	{
		snprintf(reason, DJ_MAX_REASON,
				 "a kernel in " DJ_CACHE_DIRECTORY
				 " was not loaded because %s: %m",
				 problem);
		result = DJ_LOAD_PREVENTED;
	}
	if (fd >= 0)
		close(fd);
	return result;
}

/* Whether a failure is on record, of any age.  "reason" is as below. */
bool
dj_cache_peek_failure(uint64 key, char *reason)
{
	int fd = open_file(dj_cache_path(key, DJ_FAILURE_SUFFIX).text, O_RDONLY);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, reason, DJ_MAX_REASON - 1);
	close(fd);
	reason[Max(length, 0)] = '\0';
	dj_make_ascii(reason);
	return true;
}

/* Whether the kernel has failed lately.  "reason" has DJ_MAX_REASON bytes. */
bool
dj_cache_read_failure(uint64 key, char *reason)
{
	DjPath path = dj_cache_path(key, DJ_FAILURE_SUFFIX);
	struct stat status;

	if (stat(path.text, &status) != 0)
		return false;
	if (labs(time(NULL) - status.st_mtime) < DJ_RETRY_SECONDS)
		return dj_cache_peek_failure(key, reason);
	(void) unlink(path.text);
	return false;
}

/* For a compiler that could not report its own failure. */
void
dj_cache_write_failure(uint64 key, const char *reason)
{
	DjPath path = dj_cache_path(key, DJ_FAILURE_SUFFIX);
	int fd = open_file(path.text, O_WRONLY | O_CREAT | O_TRUNC);

	if (fd < 0)
		return;
	/* Even an empty file keeps other sessions from trying. */
	if (write(fd, reason, strlen(reason)) < 0)
		elog(DEBUG1, "could not write file \"%s\": %m", path.text);
	close(fd);
}

/* Whether a compiler has ended without accounting for its request. */
bool
dj_cache_is_abandoned(uint64 key)
{
	int fd = open_file(dj_cache_path(key, DJ_REQUEST_SUFFIX).text, O_RDONLY);
	struct stat status;
	bool abandoned;

	if (fd < 0)
		return false;
	/* A new request is locked before it is written, and until it is removed.
	 */
	abandoned = flock(fd, LOCK_SH | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
				status.st_nlink > 0 && status.st_size > 0;
	close(fd);
	return abandoned;
}

/*
 * Opens and locks a file, creating it and the directory as needed.  Returns -1
 * with errno set, which is EWOULDBLOCK if the lock is taken.  Linux drops
 * the lock with its last descriptor, so a crash never leaves it behind.
 */
int
dj_cache_lock(const char *path)
{
	int fd = create_file(path);
	struct stat status;

	if (fd < 0)
		return -1;

	if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0)
	{
		/* The last holder may have removed the file since it was opened. */
		if (status.st_nlink > 0)
			return fd;
		errno = EWOULDBLOCK;
	}
	{
		int saved_errno = errno;

		close(fd);
		errno = saved_errno;
	}
	return -1;
}

/* The file system's own clock is too coarse. */
static void
stamp_clearing(void)
{
	int fd = create_file(CLEARED_STAMP);
	struct timespec now[2];

	if (fd < 0)
		return;
	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	(void) futimens(fd, now);
	close(fd);
}

/* When any backend last cleared the cache, or 0. */
TimestampTz
dj_cache_cleared_at(void)
{
	struct stat status;

	if (stat(CLEARED_STAMP, &status) != 0)
		return 0;
	return time_t_to_timestamptz(status.st_mtim.tv_sec) +
		   status.st_mtim.tv_nsec / 1000;
}

/*
 * Returns the number of kernels removed, or -1 with errno set.  Locks stay, as
 * they may be held.
 */
int64
dj_cache_clear(void)
{
	DIR *directory = AllocateDir(DJ_CACHE_DIRECTORY);
	struct dirent *entry;
	int64 removed = 0;

	if (directory == NULL && errno != ENOENT)
		return -1;
	while (directory != NULL &&
		   (entry = ReadDirExtended(directory, DJ_CACHE_DIRECTORY, LOG)))
	{
		const char *suffix = strrchr(entry->d_name, '.');
		bool is_image = suffix && strcmp(suffix, DJ_IMAGE_SUFFIX) == 0;

		if ((is_image || (suffix && strcmp(suffix, DJ_FAILURE_SUFFIX) == 0)) &&
			unlinkat(dirfd(directory), entry->d_name, 0) == 0)
			removed += is_image;
	}
	FreeDir(directory);
	stamp_clearing();
	return removed;
}
