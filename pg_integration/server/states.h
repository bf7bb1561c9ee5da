/*
 * states.h
 *		Aggregate states that are private to the server's data types.
 */
#ifndef DJ_SERVER_STATES_H
#define DJ_SERVER_STATES_H

#include "nodes/execnodes.h"
#include "utils/fmgroids.h"

#include "deformjit/ABI.h"

#if PG_VERSION_NUM >= 170000
#define F_INTERVAL_AVERAGE F_INTERVAL_AVG_ACCUM
#else
#define F_INTERVAL_AVERAGE F_INTERVAL_ACCUM
#endif

typedef enum DjIntervalForm
{
	DJ_INTERVALS_UNKNOWN,
	DJ_INTERVALS_ARRAY, /* of the sum, and of the count as a time */
	DJ_INTERVALS_TALLY	/* a struct of the count and the sum */
} DjIntervalForm;

/* Self-tests, which run once in a process. */
extern bool dj_knows_numeric_states(AggState *node);
extern bool dj_server_fuses_multiply_add(void);
extern DjIntervalForm dj_interval_state_form(AggState *node, int transno);

/* These need short-lived memory, and the node's "curaggcontext". */
extern void dj_merge_sum(AggState *node, const DJSumLayout *layout,
						 const DJSum *sum, DJTransition *state);
extern void dj_combine_sums(AggState *node, int transno, DJTransition *state,
							Datum other);

extern Size dj_least_sum_size(const AggState *node, const DJSumLayout *layout);
extern Size dj_merged_sum_excess(const AggState *node,
								 const DJSumLayout *layout);
extern Datum dj_sum_as_numeric(const DJSumLayout *layout, const DJSum *sum);
extern Datum dj_serialize_sum(const AggState *node, const DJSumLayout *layout,
							  const DJSum *sum);

#endif /* DJ_SERVER_STATES_H */
