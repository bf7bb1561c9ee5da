/*
 * probe.h
 *		Rejecting a hash join's probe rows inside the scan kernel.
 */
#ifndef DJ_STAGE_PROBE_H
#define DJ_STAGE_PROBE_H

#include "pipeline/pipeline.h"

/* For the join's outer node.  NULL if the join needs every row. */
extern DjHint *dj_probe_hint(HashJoinState *join);

#endif /* DJ_STAGE_PROBE_H */
