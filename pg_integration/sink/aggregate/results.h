/*
 * results.h
 *		The aggregates' results for one of our groups.
 */
#ifndef DJ_SINK_AGGREGATE_RESULTS_H
#define DJ_SINK_AGGREGATE_RESULTS_H

#include "sink/aggregate/states.h"

typedef struct DjResult DjResult;

extern DjResult *dj_plan_results(const DjStates *states);
extern void dj_compute_results(const DjStates *states, const DjResult *results,
							   void *group);

#endif /* DJ_SINK_AGGREGATE_RESULTS_H */
