/*
 * functions.h
 *		The window functions that we compute.
 */
#ifndef DJ_SOURCE_WINDOW_FUNCTIONS_H
#define DJ_SOURCE_WINDOW_FUNCTIONS_H

#include "server/window.h"
#include "source/window/rows.h"

typedef enum DjWindowKind
{
	DJ_WINDOW_ROW_NUMBER,
	DJ_WINDOW_RANK,
	DJ_WINDOW_DENSE_RANK,
	DJ_WINDOW_SHIFT, /* lag or lead */
	DJ_WINDOW_AGGREGATE
} DjWindowKind;

typedef struct DjWindowOperand
{
	int column; /* from 0, or -1 if it must be evaluated */
	ExprState *state;
} DjWindowOperand;

typedef struct DjWindowFunction
{
	DjWindowKind kind;
	int num_operands;
	DjWindowOperand *operands;
	Datum *value; /* where the node's projection finds it */
	bool *isnull;

	/* Of a shift. */
	int64 offset;
	int16 length;
	bool by_value;

	/* Of an aggregate. */
	DjWindowAggregate *aggregate;
	ExprState *filter;
	FunctionCallInfo transition;
	FunctionCallInfo final;
	NullableDatum state;
	bool has_input;
	bool owns_value; /* it is a copy that outlasts the row */
} DjWindowFunction;

/* Fills in the node's "numfuncs" functions, or returns why it cannot. */
extern const char *dj_window_functions(WindowAggState *node,
									   DjWindowFunction *functions);

/* "tuple" is NULL if the partition has no such row. */
extern void dj_window_shift(DjWindowFunction *function,
							const DjWindowRows *rows, MinimalTuple tuple,
							MinimalTuple current);

/* The node's context for states must have been reset. */
extern void dj_window_start(DjWindowFunction *function);
extern void dj_window_advance(DjWindowFunction *function,
							  const DjWindowRows *rows, MinimalTuple tuple);

/* With "lasts", the value is for later rows too. */
extern void dj_window_finish(DjWindowFunction *function, WindowAggState *node,
							 bool lasts);

#endif /* DJ_SOURCE_WINDOW_FUNCTIONS_H */
