/*
 * build.h
 *		The sink that fills a hash join's table.
 */
#ifndef DJ_SINK_BUILD_H
#define DJ_SINK_BUILD_H

#include "pipeline/pipeline.h"

/* Its host is the join's Hash node. */
extern DjSink *dj_build_sink(HashJoinState *join);

#endif /* DJ_SINK_BUILD_H */
