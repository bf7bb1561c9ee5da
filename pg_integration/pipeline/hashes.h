/*
 * hashes.h
 *		The hashes of a join's keys, on either side.
 */
#ifndef DJ_PIPELINE_HASHES_H
#define DJ_PIPELINE_HASHES_H

#include "pipeline/pipeline.h"

/* "side" is the join itself for its outer rows, or else its Hash node. */
extern const DjTree *dj_lower_key_hash(DjScript *script, HashJoinState *join,
									   PlanState *side, int key);
extern void dj_describe_keys(DjScript *script, HashJoinState *join,
							 PlanState *side);

/* For a part's "open".  If not, it stops the pipeline. */
extern bool dj_hashes_like_server(DjPipeline *pipeline,
								  const HashJoinState *join);

#endif /* DJ_PIPELINE_HASHES_H */
