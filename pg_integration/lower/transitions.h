/*
 * transitions.h
 *		An Agg node's transition functions in a description.
 */
#ifndef DJ_LOWER_TRANSITIONS_H
#define DJ_LOWER_TRANSITIONS_H

#include "lower/node.h"

/* A built-in transition function, and the accumulator that does its work. */
typedef struct DjTransitionFunction
{
	Oid function;
	const char *accumulator;
	bool fallible; /* some inputs make the kernel hand the row back */

	/* For exact sums, how to get one into the server's private state. */
	PGFunction deserialize;
	PGFunction combine;
} DjTransitionFunction;

extern const DjTransitionFunction *dj_find_transition(Oid function);
extern const char *dj_find_aggregate_obstacle(const AggState *node);
extern const char *dj_lower_transitions(DjNodeKernel *kernel,
										List *outer_targets,
										bool with_exact_sums);
extern MemoryContext dj_state_context(const AggState *node);

#endif /* DJ_LOWER_TRANSITIONS_H */
