/*
 * ledger.c
 *		The file in which all processes of the cluster add up their counts.
 */
#include "postgres.h"

#include <unistd.h>

#include "deformjit/Runtime.h"

#include "code/cache.h"
#include "code/ledger.h"

#define PAUSE_US 500

int
dj_ledger_open(DjPatienceMs patience)
{
	for (int pauses = (int) patience * 1000 / PAUSE_US;; pauses--)
	{
		int fd = dj_cache_lock(DJ_CACHE_DIRECTORY "/counters");

		if (fd >= 0 || errno != EWOULDBLOCK || pauses == 0)
			return fd;
		pg_usleep(PAUSE_US);
	}
}

/* Seeded so that a record is valid only in its own place. */
static uint64
checksum(off_t place, const void *record, size_t size)
{
	return dj_hash_bytes((const uint64 *) record + 1, size - sizeof(uint64),
						 place + 1);
}

void
dj_ledger_read(int fd, off_t place, void *record, size_t size)
{
	if (pread(fd, record, size, place) != (ssize_t) size ||
		*(uint64 *) record != checksum(place, record, size))
		memset(record, 0, size);
}

bool
dj_ledger_write(int fd, off_t place, void *record, size_t size)
{
	*(uint64 *) record = checksum(place, record, size);

	/* A short write without an error means that the disk is full. */
	errno = ENOSPC;
	return pwrite(fd, record, size, place) == (ssize_t) size;
}
