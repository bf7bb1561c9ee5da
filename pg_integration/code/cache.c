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

#include "storage/fd.h"

#include "deformjit/Job.h"
#include "deformjit/Runtime.h"

#include "code/cache.h"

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

/*
 * Loads a kernel.  If there is a file that cannot be used, removes it so that
 * the kernel is compiled anew, and sets *problem.
 */
bool
dj_cache_load(uint64 key, const char *description, size_t length,
			  DJImage *image, const char **problem)
{
	DjPath path = dj_cache_path(key, DJ_IMAGE_SUFFIX);
	int fd = open_file(path.text, O_RDONLY);

	if (fd < 0 && errno == ENOENT)
	{
		*problem = NULL;
		return false;
	}

	*problem = fd < 0 ? "it cannot be opened" : dj_load_image_file(image, fd);
	if (*problem == NULL &&
		(image->description_length != length ||
		 memcmp(image->description, description, length) != 0))
	{
		dj_unload_image(image);
		*problem = "it holds another kernel";
	}

	/* Files are evicted by their time, so mark this one as used. */
	if (*problem == NULL)
		(void) futimens(fd, NULL);
	else
		(void) unlink(path.text);
	if (fd >= 0)
		close(fd);
	return *problem == NULL;
}

/* Whether the kernel has failed lately.  "reason" has DJ_MAX_REASON bytes. */
bool
dj_cache_read_failure(uint64 key, char *reason)
{
	DjPath path = dj_cache_path(key, DJ_FAILURE_SUFFIX);
	int fd = open_file(path.text, O_RDONLY);
	struct stat status;
	ssize_t length;
	bool recent;

	if (fd < 0)
		return false;
	recent = fstat(fd, &status) == 0 &&
			 labs(time(NULL) - status.st_mtime) < DJ_RETRY_SECONDS;
	length = read(fd, reason, DJ_MAX_REASON - 1);
	close(fd);
	if (!recent)
		(void) unlink(path.text);

	/* It is shown in messages, whatever the database's encoding. */
	reason[Max(length, 0)] = '\0';
	for (char *c = reason; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return recent;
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

/*
 * Opens and locks a file, creating it and the directory as needed.  Returns -1
 * with errno set, which is EWOULDBLOCK if the lock is taken.  Linux drops
 * the lock with its last descriptor, so a crash never leaves it behind.
 */
int
dj_cache_lock(const char *path)
{
	int fd = open_file(path, O_RDWR | O_CREAT);
	struct stat status;

	if (fd < 0 && errno == ENOENT &&
		(MakePGDirectory(DJ_CACHE_DIRECTORY) == 0 || errno == EEXIST))
		fd = open_file(path, O_RDWR | O_CREAT);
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

/* Returns the number of kernels removed.  Locks stay, as they may be held. */
int64
dj_cache_clear(void)
{
	DIR *directory = AllocateDir(DJ_CACHE_DIRECTORY);
	struct dirent *entry;
	int64 removed = 0;

	if (directory == NULL)
		return 0;
	while ((entry = ReadDirExtended(directory, DJ_CACHE_DIRECTORY, LOG)))
	{
		const char *suffix = strrchr(entry->d_name, '.');
		bool is_image = suffix && strcmp(suffix, DJ_IMAGE_SUFFIX) == 0;

		if ((is_image || (suffix && strcmp(suffix, DJ_FAILURE_SUFFIX) == 0)) &&
			unlinkat(dirfd(directory), entry->d_name, 0) == 0)
			removed += is_image;
	}
	FreeDir(directory);
	return removed;
}
