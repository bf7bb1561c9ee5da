/*
 * rows.h
 *		The rows that a window function can still reach.
 *
 * Positions count the input's rows from 0, over all partitions.
 */
#ifndef DJ_SOURCE_WINDOW_ROWS_H
#define DJ_SOURCE_WINDOW_ROWS_H

#include "miscadmin.h"
#include "nodes/execnodes.h"

#include "server/fields.h"

/* The columns that make rows one partition, or peers. */
typedef struct DjWindowKeys
{
	int count;
	const AttrNumber *columns;
	bool is_bytewise;
	ExprState *equality;
} DjWindowKeys;

typedef struct DjHeldRow
{
	MinimalTuple tuple;
	bool is_copy; /* or else it lies in a Sort's memory */
} DjHeldRow;

typedef struct DjWindowRows
{
	WindowAggState *node;
	const DjTupleForm *form;
	DjWindowKeys partition;
	DjWindowKeys order;

	DjHeldRow *ring;
	int64 mask;
	int64 first;	 /* that is held */
	int64 fetched;	 /* one past the last */
	int64 end;		 /* of the partition, or PG_INT64_MAX until that is seen */
	Size bytes;		 /* that are held */
	int64 set_aside; /* rows in the node's tuplestore, which come next */
	bool is_drained;
	bool borrows;
	MemoryContext copies;
} DjWindowRows;

/* Returns false if the keys could run a user's code. */
extern bool dj_window_rows_init(DjWindowRows *rows, WindowAggState *node);
extern void dj_window_rows_start(DjWindowRows *rows);
extern void dj_window_fetch(DjWindowRows *rows);
extern void dj_window_skip_partition(DjWindowRows *rows);
extern bool dj_window_keys_match(const DjWindowRows *rows,
								 const DjWindowKeys *keys, MinimalTuple a,
								 MinimalTuple b);

/*
 * Reads on without holding the rows, which are fetched again later.  Visits
 * those of the partition until one is not a peer of "peer", which may be NULL.
 * Returns how many it has visited.  No row may be set aside already.
 */
extern int64 dj_window_set_aside(DjWindowRows *rows, MinimalTuple peer,
								 void (*visit)(void *, MinimalTuple),
								 void *context);

static inline MinimalTuple
dj_window_row(const DjWindowRows *rows, int64 position)
{
	return rows->ring[position & rows->mask].tuple;
}

/* Reads no further than that row, or the first of the next partition. */
static inline bool
dj_window_has_row(DjWindowRows *rows, int64 position)
{
	while (rows->fetched <= position && rows->end == PG_INT64_MAX)
		dj_window_fetch(rows);
	return position < rows->end;
}

static inline void
dj_window_release(DjWindowRows *rows, int64 before)
{
	for (; rows->first < before; rows->first++)
	{
		const DjHeldRow *row = &rows->ring[rows->first & rows->mask];

		if (row->is_copy)
		{
			rows->bytes -= row->tuple->t_len;
			pfree(row->tuple);
		}
	}
}

/* Allocation may double each size.  The tuplestore has the other half. */
static inline bool
dj_window_is_full(const DjWindowRows *rows)
{
	return rows->bytes + (rows->fetched - rows->first) * sizeof(DjHeldRow) >
		   (Size) work_mem * 1024 / 4;
}

#endif /* DJ_SOURCE_WINDOW_ROWS_H */
