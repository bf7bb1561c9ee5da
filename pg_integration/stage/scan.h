/*
 * scan.h
 *		The stages that a node's qual and target list become.
 */
#ifndef DJ_STAGE_SCAN_H
#define DJ_STAGE_SCAN_H

#include "pipeline/node.h"

/* Both are DjPassages.  The first is for any node that filters and projects.
 */
extern void dj_describe_scan(DjPipeline *pipeline, DjScript *script,
							 PlanState *node);
extern void dj_describe_append(DjPipeline *pipeline, DjScript *script,
							   PlanState *node);

#endif /* DJ_STAGE_SCAN_H */
