/*
 * lower.h
 *		An Agg node, and the scan below it, as one kernel.
 */
#ifndef DJ_AGGREGATE_LOWER_H
#define DJ_AGGREGATE_LOWER_H

#include "kernel/frame.h"

extern const char *dj_lower_aggregate(DjSite *site, const SeqScanState *scan,
									  StringInfo description, DjFrame **frame);

#endif /* DJ_AGGREGATE_LOWER_H */
