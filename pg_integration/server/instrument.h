/*
 * instrument.h
 *		Reading a finished plan's instrumentation, and reaching its workers.
 */
#ifndef DJ_SERVER_INSTRUMENT_H
#define DJ_SERVER_INSTRUMENT_H

#include "executor/instrument.h"
#include "jit/jit.h"
#include "nodes/execnodes.h"

/*
 * ExecInitParallelPlan hands all of es_jit_flags to the workers.  Some of the
 * bits that the server leaves unused number the report that they should add
 * to. If that stopped working, a report would only lack the workers' counters.
 */
#define DJ_REPORT_SHIFT 16
#define DJ_MAX_REPORT 0xFF
#define dj_report_number(flags) ((flags) >> DJ_REPORT_SHIFT & DJ_MAX_REPORT)

StaticAssertDecl((PGJIT_PERFORM | PGJIT_OPT3 | PGJIT_INLINE | PGJIT_EXPR |
				  PGJIT_DEFORM) < 1 << DJ_REPORT_SHIFT,
				 "the server uses the bits of a report's number");

/* A node has a start time only while a call of it is in progress. */
static inline bool
dj_is_being_timed(const PlanState *node)
{
	return node->instrument != NULL &&
		   !INSTR_TIME_IS_ZERO(node->instrument->starttime);
}

/* With its children's, in all processes together. */
static inline double
dj_node_seconds(PlanState *node)
{
	InstrEndLoop(node->instrument);
	return node->instrument->total;
}

/* The part of that which was spent in workers, and how many took part. */
static inline double
dj_workers_seconds(const PlanState *node, int *workers)
{
	const WorkerInstrumentation *all = node->worker_instrument;
	double seconds = 0;

	*workers = 0;
	for (int i = 0; all != NULL && i < all->num_workers; i++)
	{
		seconds += all->instrument[i].total;
		*workers += all->instrument[i].nloops > 0;
	}
	return seconds;
}

/*
 * While this plan lasts, dj_discount_wait takes the time that has passed
 * "since" out of the nodes that are running.
 */
extern void dj_discount_waits_in(PlanState *root);
extern void dj_discount_wait(instr_time since);

#endif /* DJ_SERVER_INSTRUMENT_H */
