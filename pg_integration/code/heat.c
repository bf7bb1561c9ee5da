/*
 * heat.c
 *		The rows that the whole cluster has interpreted for want of each
 *		kernel.
 */
#include "postgres.h"

#include <unistd.h>

#include "utils/timestamp.h"

#include "code/heat.h"
#include "code/ledger.h"

/* Room for twice the kernels that the default cache holds, in 656 kB. */
#define NUM_BUCKETS 2048
#define BUCKET_SIZE 8

#define MAX_PENDING 32

typedef struct Bucket
{
	uint64 checksum;
	DjHeat shapes[BUCKET_SIZE];
} Bucket;

static DjHeat pending[MAX_PENDING];
static int num_pending;

static off_t
place_of(uint64 key)
{
	return (off_t) (DJ_LEDGER_HEAT + key % NUM_BUCKETS * sizeof(Bucket));
}

/* Returns the key's entry, or else an empty one in place of the oldest. */
static DjHeat *
read_entry(int fd, uint64 key, Bucket *bucket)
{
	DjHeat *oldest = bucket->shapes;

	dj_ledger_read(fd, place_of(key), bucket, sizeof(Bucket));
	for (int i = 0; i < BUCKET_SIZE; i++)
	{
		if (bucket->shapes[i].key == key)
			return &bucket->shapes[i];
		if (bucket->shapes[i].seen_at < oldest->seen_at)
			oldest = &bucket->shapes[i];
	}
	*oldest = (DjHeat) {.key = key};
	return oldest;
}

void
dj_heat_publish(int fd)
{
	for (int i = 0; i < num_pending; i++)
	{
		Bucket bucket;
		DjHeat *heat = read_entry(fd, pending[i].key, &bucket);

		heat->rows += pending[i].rows;
		heat->kind = pending[i].kind;
		heat->seen_at = GetCurrentTimestamp();
		(void) dj_ledger_write(fd, place_of(heat->key), &bucket,
							   sizeof(bucket));
	}
	num_pending = 0;
}

bool
dj_heat_find(int fd, uint64 key, DjHeat *heat)
{
	Bucket bucket;

	*heat = *read_entry(fd, key, &bucket);
	return heat->seen_at != 0;
}

uint64
dj_heat_exchange(uint64 key)
{
	int fd = dj_ledger_open(DJ_WAIT_NEVER);
	DjHeat heat;

	if (fd < 0)
		return 0;
	dj_heat_publish(fd);
	(void) dj_heat_find(fd, key, &heat);
	close(fd);
	return heat.rows;
}

void
dj_heat_add(uint64 key, DjKind kind, uint64 rows)
{
	for (int i = 0; i < num_pending; i++)
		if (pending[i].key == key)
		{
			pending[i].rows += rows;
			return;
		}
	if (num_pending == MAX_PENDING)
	{
		(void) dj_heat_exchange(key);
		num_pending = 0;
	}
	pending[num_pending++] = (DjHeat) {.key = key, .rows = rows, .kind = kind};
}

/* The rows have bought a compilation.  Another must be paid for again. */
void
dj_heat_spend(int fd, uint64 key, DjKind kind, TimestampTz now)
{
	Bucket bucket;

	dj_heat_publish(fd);
	*read_entry(fd, key, &bucket) = (DjHeat) {key, 0, now, now, kind};
	(void) dj_ledger_write(fd, place_of(key), &bucket, sizeof(bucket));
}

void
dj_heat_forget_all(void)
{
	int fd = dj_ledger_open(DJ_WAIT_LONG);

	num_pending = 0;
	if (fd < 0)
		return;
	if (ftruncate(fd, DJ_LEDGER_HEAT) != 0)
		elog(DEBUG1, "could not truncate deformjit's counters: %m");
	close(fd);
}
