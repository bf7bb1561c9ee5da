/*
 * transitions.h
 *		Which accumulator advances each state of an Agg node.
 *
 * Accumulator i advances state i, which several aggregates may share.
 */
#ifndef DJ_SINK_AGGREGATE_TRANSITIONS_H
#define DJ_SINK_AGGREGATE_TRANSITIONS_H

#include "pipeline/script.h"
#include "server/aggregate.h"

typedef enum DjAccumulator
{
#define ACCUMULATOR(name, spelling, operands) DJ_ACCUMULATOR_##name,
#include "deformjit/Accumulators.def"
} DjAccumulator;

/* The order of the rows changes neither the result nor whether it fails. */
#define DJ_COMMUTES 0x01
/* But it decides among equal values. */
#define DJ_TIES 0x02
/* The accumulator fits only a collation that orders by bytes. */
#define DJ_BYTEWISE 0x04
/* Only a server that rounds a product before it subtracts. */
#define DJ_UNFUSED 0x08
/* The state's layout depends on the server. */
#define DJ_PRIVATE_INTERVALS 0x10

static inline bool
dj_is_extreme(DjAccumulator accumulator)
{
	return accumulator == DJ_ACCUMULATOR_Min ||
		   accumulator == DJ_ACCUMULATOR_Max ||
		   accumulator == DJ_ACCUMULATOR_MinText ||
		   accumulator == DJ_ACCUMULATOR_MaxText;
}

static inline bool
dj_is_exact_sum(DjAccumulator accumulator)
{
	return accumulator == DJ_ACCUMULATOR_ExactSum ||
		   accumulator == DJ_ACCUMULATOR_ExactSquares;
}

extern DjAccumulator dj_natural_accumulator(const AggStatePerTransData *trans);
extern int dj_transition_flags(const AggStatePerTransData *trans);
extern DjAccumulator dj_choose_accumulator(AggState *node, int transno,
										   bool with_exact_sums);
extern void dj_describe_accumulator(DjScript *script, const AggState *node,
									int transno, DjAccumulator accumulator);

#endif /* DJ_SINK_AGGREGATE_TRANSITIONS_H */
