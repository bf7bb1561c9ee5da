/*
 * node.h
 *		A kernel for one plan node's current row.
 */
#ifndef DJ_LOWER_NODE_H
#define DJ_LOWER_NODE_H

#include "lower/print.h"

typedef struct DjNodeKernel
{
	DjSite *site;	 /* of a qual, or else of a projection */
	DjOrigin origin; /* its econtext holds the row */
	List *trees;	 /* the clauses or outputs */
	bool prefers_values;
} DjNodeKernel;

/* Ends a DjLowerCallback: returns the refusal, or NULL and the frame. */
extern const char *dj_describe_node(const DjNodeKernel *kernel,
									StringInfo description, DjFrame **frame);

/* Whether the tuple in that slot is better read directly than deformed. */
extern bool dj_reads_tuple(const DjNodeKernel *kernel, DjSource source,
						   int columns);

/* Why a tree cannot run ahead of its row, or NULL. */
extern const char *dj_why_not_ahead(const DjTree *tree);

#endif /* DJ_LOWER_NODE_H */
