/*
 * sort.h
 *		The sinks of nodes that sort.
 */
#ifndef DJ_SINK_SORT_SORT_H
#define DJ_SINK_SORT_SORT_H

#include "pipeline/pipeline.h"

extern DjSink *dj_sort_sink(SortState *node);
extern DjSink *dj_incremental_sort_sink(IncrementalSortState *node);

#endif /* DJ_SINK_SORT_SORT_H */
