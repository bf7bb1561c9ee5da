/*
 * node.h
 *		A kernel for one plan node's current row, or for its table's pages.
 */
#ifndef DJ_LOWER_NODE_H
#define DJ_LOWER_NODE_H

#include "lower/print.h"

typedef struct DjSection
{
	const char *words;
	List *trees;
	List *forms; /* a word to put around each tree, or NIL */
} DjSection;

#define DJ_MAX_SECTIONS 3

typedef struct DjNodeKernel
{
	const char *kernel;
	DjSite *site;
	DjOrigin origin; /* its econtext holds the row, unless there is a page */
	TupleDesc page;	 /* the table, for a kernel over pages */
	bool calls_when_rare;
	bool prefers_values;
	void *address;						 /* for a DJ_OP_ADDRESS */
	DjSection sections[DJ_MAX_SECTIONS]; /* those without words are left out */
} DjNodeKernel;

/* Ends a DjLowerCallback: returns the refusal, or NULL and the frame. */
extern const char *dj_describe_node(const DjNodeKernel *kernel,
									StringInfo description, DjFrame **frame);

/* Whether the tuple in that slot is better read directly than deformed. */
extern bool dj_reads_tuple(const DjSite *site, ExprContext *econtext,
						   DjSource source, int columns);

/* Why a tree cannot run ahead of its row, or NULL. */
extern const char *dj_why_not_ahead(const DjTree *tree);

/*
 * The leading clauses that can run ahead of their row.  Why the next one
 * cannot becomes the site's reason, and the refusal if it is the first.
 */
extern List *dj_leading_clauses(DjSite *site, List *clauses,
								const char **refusal);

/* The flags of all the trees together. */
extern int dj_flags_of(List *trees);

#endif /* DJ_LOWER_NODE_H */
