/*
 * heat.h
 *		The rows that the whole cluster has interpreted for want of each
 *		kernel.
 *
 * The table is in the ledger, and forgets the shapes that were seen longest
 * ago.  "fd" is the open ledger.
 */
#ifndef DJ_HEAT_H
#define DJ_HEAT_H

#include "datatype/timestamp.h"

#include "session/stats.h"

typedef struct DjHeat
{
	uint64 key;
	uint64 rows; /* since a compiler was last started */
	TimestampTz seen_at;
	TimestampTz requested_at; /* when that was, or 0 */
	uint64 kind;
} DjHeat;

/* Only in this process's memory, until dj_heat_publish. */
extern void dj_heat_add(uint64 key, DjKind kind, uint64 rows);
extern void dj_heat_publish(int fd);

/* Publishes, and returns the cluster's rows; 0 if they are not to be had. */
extern uint64 dj_heat_exchange(uint64 key);

extern bool dj_heat_find(int fd, uint64 key, DjHeat *heat);
extern void dj_heat_spend(int fd, uint64 key, DjKind kind, TimestampTz now);
extern void dj_heat_forget_all(void);

#endif /* DJ_HEAT_H */
