/*
 * probe.h
 *		Rejecting a hash join's probe rows inside the scan kernel.
 */
#ifndef DJ_PROBE_H
#define DJ_PROBE_H

#include "kernel/query.h"

extern void dj_probe_attach(DjQuery *query, HashJoinState *join);

#endif /* DJ_PROBE_H */
