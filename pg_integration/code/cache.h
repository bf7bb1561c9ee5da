/*
 * cache.h
 *		The cluster's directory of compiled kernels.
 *
 * Base backups, pg_rewind and pg_checksums all pass over pg_stat_tmp, and a
 * restart keeps it.  The files of one kernel share a stem; deformjit/Job.h
 * lists their suffixes.  Nothing here raises an error.
 */
#ifndef DJ_CACHE_H
#define DJ_CACHE_H

#include "pgstat.h"

#include "deformjit/Image.h"

#define DJ_CACHE_DIRECTORY PG_STAT_TMP_DIR "/deformjit"

/* How long nobody tries again after a failure. */
#define DJ_RETRY_SECONDS 60

#define DJ_MAX_REASON 256

typedef struct DjPath
{
	char text[sizeof(DJ_CACHE_DIRECTORY) + 40];
} DjPath;

typedef enum DjLoadResult
{
	DJ_LOAD_DONE,
	DJ_LOAD_ABSENT,
	DJ_LOAD_DISCARDED, /* the file was bad, and is gone */
	DJ_LOAD_PREVENTED /* this backend cannot load it now, and the file stays */
} DjLoadResult;

extern uint64 dj_cache_key(const char *description, size_t length);
extern DjPath dj_cache_path(uint64 key, const char *suffix);
extern bool dj_cache_has(uint64 key, const char *suffix);
extern DjLoadResult dj_cache_load(uint64 key, const char *description,
								  size_t length, DJImage *image, char *reason);
extern bool dj_cache_read_failure(uint64 key, char *reason);
extern bool dj_cache_peek_failure(uint64 key, char *reason);
extern void dj_cache_write_failure(uint64 key, const char *reason);
extern bool dj_cache_is_abandoned(uint64 key);
extern int dj_cache_lock(const char *path);
extern int64 dj_cache_clear(void);
extern TimestampTz dj_cache_cleared_at(void);

#endif /* DJ_CACHE_H */
