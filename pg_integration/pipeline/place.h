/*
 * place.h
 *		A plan node's place in the pipelines.
 */
#ifndef DJ_PIPELINE_PLACE_H
#define DJ_PIPELINE_PLACE_H

#include "pipeline/script.h"

typedef struct DjPipeline DjPipeline;
typedef struct DjSink DjSink;
typedef struct DjNode DjNode;

/* Adds the stages by which a node's input becomes its output. */
typedef void (*DjPassage)(DjPipeline *pipeline, DjScript *script,
						  PlanState *node);

struct DjNode
{
	/* Returns the node's next row: a source's function, or NULL. */
	TupleTableSlot *(*fetch)(DjNode *node);
	void *source; /* that function's state */
	PlanState *state;
	ExecProcNodeMtd stock; /* NULL unless ours stands in for it */

	DjSink *sink; /* where its rows end, or NULL */
	DjNode *next; /* that they pass on the way; NULL if they are the input */
	DjPassage passage; /* how its own input passes it, or NULL */
	struct DjHint *hint;
	DjPipeline
		*rows; /* for those that no earlier source has had a kernel for */

	DjSink *host;		/* that this node is the end of */
	PlanState *grouper; /* the parent of a Sort, if it only groups rows */
	uint64 rows_hashed; /* in that Sort's place, in all loops */
	bool is_cut;
	bool is_join; /* it may ask for many rows, or none, for one of its own */
	double
		fan_out; /* how many rows' work each of those is, if more than one */

	/*
	 * The join that this node is the outer input of, if that must hear when it
	 * asks for a row.  It gets none if its "before_row" returns false.
	 */
	DjNode *watcher;
	bool (*before_row)(DjNode *node);

	/* While it has a row to return again. */
	TupleTableSlot *unread;
	ExecProcNodeMtd entry;

	/* Kernels that would do the work of the node's own expressions too. */
	bool is_never_covered; /* nor later nodes: a wider one may never be hot */
	const struct DjSite *covers_qual;
	const struct DjSite *covers_rest;
	const struct DjSite
		*widest; /* the first that took the node in as a stage */
};

/* NULL for a node that has no entry. */
static inline DjNode *
dj_find_node(const DjQuery *query, const PlanState *state)
{
	int id = state->plan->plan_node_id;

	return id < query->num_nodes ? query->nodes[id] : NULL;
}

/* For a node that dj_make_node has seen. */
static inline DjNode *
dj_node_of(const PlanState *state)
{
	return ((DjQuery *) state->state->es_jit)
		->nodes[state->plan->plan_node_id];
}

#endif /* DJ_PIPELINE_PLACE_H */
