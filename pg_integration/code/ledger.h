/*
 * ledger.h
 *		The file in which all processes of the cluster add up their counts.
 *
 * It needs no shared memory, and so no preloading.  It is read and written,
 * never mapped, so truncating it cannot raise SIGBUS.  Each record starts with
 * a checksum, and one that is damaged, half written or missing reads as zeros.
 * Nothing here raises an error.
 */
#ifndef DJ_LEDGER_H
#define DJ_LEDGER_H

/* Where records lie.  The heat table runs to the end, and is sparse. */
typedef enum DjLedgerPlace
{
	DJ_LEDGER_TOTALS = 0,
	DJ_LEDGER_JOBS = 2048,
	DJ_LEDGER_REASONS = 4096,
	DJ_LEDGER_FAILURES = 16384,
	DJ_LEDGER_HEAT = 28672
} DjLedgerPlace;

/* The lock is held for microseconds, unless its holder loses the processor. */
typedef enum DjPatienceMs
{
	DJ_WAIT_NEVER = 0,	   /* in a query, which can try again later */
	DJ_WAIT_BRIEFLY = 100, /* at exit, or once for a compiler */
	DJ_WAIT_LONG = 1000	   /* for somebody who has asked for the counts */
} DjPatienceMs;

/*
 * Returns the file locked, or -1 with errno set.  The caller closes it, and
 * must raise no error until then.
 */
extern int dj_ledger_open(DjPatienceMs patience);
extern void dj_ledger_read(int fd, off_t place, void *record, size_t size);
extern bool dj_ledger_write(int fd, off_t place, void *record, size_t size);

#endif /* DJ_LEDGER_H */
