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

/* dj_describe_scan for rows that must first pass an index's condition again.
 */
extern void dj_describe_rechecked_scan(DjPipeline *pipeline, DjScript *script,
									   PlanState *node, List *clauses,
									   ExprState *interpreter);

/* For a node that has a projection. */
extern void dj_describe_projection(DjPipeline *pipeline, DjScript *script,
								   PlanState *node);

#endif /* DJ_STAGE_SCAN_H */
