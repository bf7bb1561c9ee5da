/*
 * pipeline.h
 *		A source, some stages and a sink, run by one kernel.
 *
 * The server's nodes stay in charge.  When a source is asked for a row, every
 * node between it and the sink is waiting for one.  A kernel may then take any
 * number of rows all the way, as if they had been returned.  A row that it
 * does not take is returned, and so a kernel can start and stop at any row.
 */
#ifndef DJ_PIPELINE_PIPELINE_H
#define DJ_PIPELINE_PIPELINE_H

#include "executor/executor.h"

#include "deformjit/Pipeline.h"

#include "kernel/frame.h"
#include "pipeline/place.h"
#include "server/memory.h"

typedef struct DjStage DjStage;

typedef struct DjStageMethods
{
	/*
	 * Readies the stage for a call of the kernel, or returns false if there
	 * must be none now.  May be NULL.
	 */
	bool (*open)(DjStage *stage, DjPipeline *pipeline);

	/* Tells EXPLAIN ANALYZE of rows that the node has not seen.  May be NULL.
	 */
	void (*count)(DjStage *stage, uint64 entered, uint64 left);
} DjStageMethods;

typedef enum DjStageForm
{
	DJ_STAGE_SILENT,  /* has no code */
	DJ_STAGE_SELECTS, /* drops rows ahead of their turn */
	DJ_STAGE_COUNTS,  /* drops or adds rows in their turn */
	DJ_STAGE_PASSES	  /* passes each row on */
} DjStageForm;

struct DjStage
{
	const DjStageMethods *methods;
	PlanState *node;
	void *state;
	DjStageForm form;
	int index; /* in the DJRun, unless it is silent */
};

/* All but "describe" and "open" may be NULL. */
typedef struct DjSinkMethods
{
	/* Runs once, in the query's memory, when a kernel is first looked for. */
	void (*prepare)(DjSink *sink);
	void (*describe)(DjSink *sink, DjScript *script);

	/* Like a stage's.  It lasts until the server gets a row. */
	bool (*open)(DjSink *sink, DjPipeline *pipeline);

	/* The input is asked for a row.  A row returned here goes first. */
	TupleTableSlot *(*resume)(DjSink *sink);

	/* No kernel has taken this row.  Returns false to give it to the server.
	 */
	bool (*take)(DjSink *sink, TupleTableSlot *row);

	/* The server is about to hear that there are no more rows. */
	void (*end)(DjSink *sink);

	/* Stands in for the function of the node that the input belongs to. */
	TupleTableSlot *(*produce)(DjSink *sink, PlanState *node,
							   ExecProcNodeMtd stock);
} DjSinkMethods;

struct DjSink
{
	const DjSinkMethods *methods;
	DjKind kind;
	PlanState *node;		 /* under which its kernels are listed */
	ExprContext *memory;	 /* for a row's values */
	bool covers_transitions; /* of an Agg, or the keys of a Hash */
	bool runs_user_code;
	bool is_prepared;
	bool is_optional; /* its input's methods matter only once it is opened */
	bool takes_slots; /* as fast as from a kernel that has no stages */

	/* It may stop at any row, so no stage must have worked on that. */
	bool stops;
	bool closed;	   /* for the rest of this pass over its input */
	bool was_opened;   /* for any kernel */
	bool is_abandoned; /* it can have no kernel, and is out of the way */

	/* Its rows come from a page that its kernel has had, or soon will. */
	bool was_offered;

	/* While these are set, the methods would do nothing. */
	bool skips_resume;
	bool skips_take;
	uint64 passed_on; /* rows that the server has had; the sink may reset it */

	/* Partitions mostly have one kernel, and then share its frame too. */
	DjPipeline *latest;
};

/* How a source presents its rows. */
typedef struct DjSourceMethods
{
	/* Declares the kernel's input, and adds the source node's own stages. */
	void (*describe)(DjPipeline *pipeline, DjScript *script);
	bool filters; /* even if its node has no qual */
} DjSourceMethods;

struct DjPipeline
{
	DjSite site;
	const DjSourceMethods *methods;
	PlanState *source;
	DjSink *sink; /* NULL for rows that the source returns */
	bool is_paged;
	int weight;		/* as how many rows the site counts each of the source's */
	bool is_stored; /* its rows have been through the source and its stages */

	/* Known once it is described. */
	const DjProgram *program;
	DjFrame *frame;
	DjStage *stages;
	int num_stages;
	int num_coded; /* that are not silent */
	int num_selects;
	bool is_instrumented;
	bool is_whole; /* the rows that it returns need no further qual */

	/* For a source of single rows. */
	TupleTableSlot *example;
	DjSlotBinding binding;
	bool reads_tuple;

	/* A stage for rows that a later node would drop.  May be NULL. */
	struct DjHint *hint;
};

/* A join's offer to tell a scan which rows will find no partner. */
typedef struct DjHint
{
	PlanState *node;
	const struct DjBatch *batch; /* of the scan, once it has begun */
	void (*describe)(struct DjHint *hint, DjPipeline *pipeline,
					 DjScript *script);
} DjHint;

extern DjPipeline *dj_pipeline_create(const DjSourceMethods *methods,
									  PlanState *source, DjSink *sink,
									  DjHint *hint);
extern void dj_pipeline_add_stage(DjPipeline *pipeline,
								  const DjStageMethods *methods,
								  PlanState *node, void *state,
								  DjStageForm form);
extern void dj_pipeline_add_output(DjPipeline *pipeline, PlanState *node);
extern void dj_pipeline_count(DjPipeline *pipeline, const DJPage *page,
							  int from, int to);

/* Whether its kernel, which must be loaded, can run now. */
static inline bool
dj_pipeline_open(DjPipeline *pipeline)
{
	for (int i = 0; i < pipeline->num_stages; i++)
	{
		DjStage *stage = &pipeline->stages[i];

		if (stage->methods->open != NULL &&
			!stage->methods->open(stage, pipeline))
			return false;
	}
	if (pipeline->sink == NULL)
		return true;
	pipeline->sink->was_opened = true;
	return pipeline->sink->methods->open(pipeline->sink, pipeline);
}

/* Runs the kernel with an ExprContext's memory for its rows' values. */
static inline DJStatus
dj_pipeline_call(DjPipeline *pipeline, const ExprContext *econtext)
{
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	DJStatus status;

	dj_frame_set_parameters(pipeline->frame);
	status = dj_frame_call(pipeline->frame, &pipeline->site);
	dj_reset_memory(MemoryContextSwitchTo(old));
	return status;
}

#endif /* DJ_PIPELINE_PIPELINE_H */
