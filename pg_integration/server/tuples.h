/*
 * tuples.h
 *		Forming one minimal tuple after another in the same memory.
 */
#ifndef DJ_SERVER_TUPLES_H
#define DJ_SERVER_TUPLES_H

#include "executor/tuptable.h"

typedef struct DjTupleMaker
{
	TupleDesc desc;
	Datum *values; /* NULL until they are written */
	bool *isnull;
	TupleTableSlot *slot; /* holds the last tuple */

	/* The rest is tuples.c's. */
	MinimalTuple tuple;
	Size room;
	struct DjPlace *places; /* if all columns are passed by value */
	bool is_plain;			/* the last tuple had no NULL */
} DjTupleMaker;

extern void dj_tuple_maker_init(DjTupleMaker *maker, EState *estate,
								TupleDesc desc);

/* The same bytes as heap_form_minimal_tuple's.  They last until the next. */
extern MinimalTuple dj_make_tuple(DjTupleMaker *maker);

#endif /* DJ_SERVER_TUPLES_H */
