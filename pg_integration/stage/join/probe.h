/*
 * probe.h
 *		What every join that becomes a "probe" stage has.
 */
#ifndef DJ_STAGE_JOIN_PROBE_H
#define DJ_STAGE_JOIN_PROBE_H

#include "deformjit/Join.h"

#include "pipeline/node.h"

typedef struct DjProbe
{
	DJProbe base;
	JoinState *node;

	/* For the values of a row's later partners; NULL until there are some. */
	MemoryContext memory;
	MemoryContext rows_memory; /* that was current before */

	DjSite *site; /* counts the rows that it takes in other nodes' kernels */
	uint64 uncounted;
} DjProbe;

extern void dj_probe_init(DjProbe *probe, JoinState *node);

/* Ends a stage's "open". */
extern void dj_probe_open(DjProbe *probe, const DjStage *stage,
						  DjPipeline *pipeline);
extern void dj_probe_count(DjStage *stage, uint64 entered, uint64 left);

extern void dj_describe_flag(DjScript *script, const char *word, bool is_set);
extern void dj_describe_clauses(DjScript *script, const char *word,
								PlanState *node, ExprState *interpreter,
								List *clauses);

/* Ends the stage with its "where", and adds the rest of the node's work. */
extern void dj_finish_probe(DjPipeline *pipeline, DjScript *script,
							JoinState *node);

#endif /* DJ_STAGE_JOIN_PROBE_H */
