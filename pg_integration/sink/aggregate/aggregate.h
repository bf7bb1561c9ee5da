/*
 * aggregate.h
 *		The sinks that aggregate.
 *
 * Each returns NULL if it cannot serve the node, and may say why in *obstacle.
 */
#ifndef DJ_SINK_AGGREGATE_H
#define DJ_SINK_AGGREGATE_H

#include "pipeline/pipeline.h"

/* For the input of a plain or sorted Agg node. */
extern DjSink *dj_stream_sink(AggState *node, const char **obstacle);

/* For the input of an Agg node that hashes. */
extern DjSink *dj_hashed_sink(AggState *node, const char **obstacle);

/* For the input of a Sort under an Agg, Group or Unique node. */
extern DjSink *dj_presort_sink(SortState *sort, PlanState *parent,
							   DjSink *sorting);

/* Stands in for a Unique or Group node, if its keys are equal as bytes are. */
extern void dj_add_unique(DjNode *node);

/* Only advances the states that the node has found for a row. */
extern DjSink *dj_transition_sink(AggState *node);

#endif /* DJ_SINK_AGGREGATE_H */
