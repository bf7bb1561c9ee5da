/*
 * draft.h
 *		A description that is being written, and what its columns mean.
 */
#ifndef DJ_LOWER_DRAFT_H
#define DJ_LOWER_DRAFT_H

#include "lower/program.h"

typedef struct DjColumn
{
	int input;	/* as dj_add_input returned it */
	int number; /* from 1 */
} DjColumn;

/* What the columns and calls of some trees mean in this kernel. */
typedef struct DjScope
{
	int origin; /* which DjOrigin dj_instantiate will use for them */
	int inputs[DJ_NUM_SOURCES];

	/* If this is set, it is asked instead of "inputs". */
	DjColumn (*resolve)(const struct DjScope *scope, DjSource source,
						int number);
	void *context;
} DjScope;

static inline DjColumn
dj_resolve_column(const DjScope *scope, const DjTree *column)
{
	return scope->resolve
			   ? scope->resolve(scope, column->source, column->number)
			   : (DjColumn) {scope->inputs[column->source], column->number};
}

typedef struct DjPrinter
{
	MemoryContext caller; /* the printer's own is current until it finishes */
	bool calls_when_rare;
	StringInfoData body;
	List *inputs;
	List *recipes;
	int flags;
	int operations;
	int depth;
	int deepest;
	List *uses; /* see common.h */
	const char *refusal;
} DjPrinter;

#endif /* DJ_LOWER_DRAFT_H */
