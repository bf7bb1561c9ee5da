/*
 * merge.h
 *		The words by which a row from a sort's tape is merged.
 */
#ifndef DJ_SINK_SORT_MERGE_H
#define DJ_SINK_SORT_MERGE_H

#include "server/tuplesort.h"
#include "sink/sort/encode.h"

extern void dj_encode_for_merge(const DjSortedRows *rows, MinimalTuple tuple,
								DjMergeKey *merged);

#endif /* DJ_SINK_SORT_MERGE_H */
