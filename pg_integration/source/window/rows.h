/*
 * rows.h
 *		The rows that a window function can still reach.
 *
 * Positions count a partition's rows from 0.  Rows are held for as long as the
 * node's tuplestore would hold them.  Once that would spill, the partition's
 * later rows go to a file.
 */
#ifndef DJ_SOURCE_WINDOW_ROWS_H
#define DJ_SOURCE_WINDOW_ROWS_H

#include "miscadmin.h"
#include "nodes/execnodes.h"

#include "server/fields.h"
#include "server/tuplestore.h"

/* The columns that make rows one partition, or peers. */
typedef struct DjWindowKeys
{
	int count;
	const AttrNumber *columns;
	bool is_bytewise;
	ExprState *equality;
} DjWindowKeys;

/* Reads the file, and only forward.  Its row lasts until it reads another. */
typedef struct DjWindowReader
{
	int pointer;
	int64 next; /* position */
	TupleTableSlot *slot;
} DjWindowReader;

typedef struct DjWindowRows
{
	WindowAggState *node;
	const DjTupleForm *form;
	DjWindowKeys partition;
	DjWindowKeys order;
	bool is_unseen; /* nothing shows how far the input has been read */

	MinimalTuple *ring;
	int64 mask;
	int64 first;	  /* that is held */
	int64 held;		  /* one past the last */
	int64 fetched;	  /* one past the last in the file, or else the same */
	bool is_complete; /* the partition has no more rows */
	MinimalTuple next_partition; /* its first row, if that has been read */

	/* The oldest rows are copies.  Any others lie in a Sort's memory. */
	MemoryContext context;
	int64 num_copies;
	int64 until_borrowing;
	bool borrows;

	DjStoreLedger ledger;
	bool has_spilled;
	int64 file_size; /* that the node's store would have */
	int num_readers;
	DjWindowReader *readers;
} DjWindowRows;

/* Returns false if the keys could run a user's code. */
extern bool dj_window_rows_init(DjWindowRows *rows, WindowAggState *node,
								int num_readers);

/* These return false if there is no such partition. */
extern bool dj_window_first_partition(DjWindowRows *rows);
extern bool dj_window_next_partition(DjWindowRows *rows);

extern void dj_window_fetch(DjWindowRows *rows, int64 position);
extern void dj_window_skip_partition(DjWindowRows *rows);
extern MinimalTuple dj_window_read_file(DjWindowRows *rows, int reader,
										int64 position);
extern bool dj_window_keys_match(const DjWindowRows *rows,
								 const DjWindowKeys *keys, MinimalTuple a,
								 MinimalTuple b);

/*
 * Reads as far as the node does when it wants that row.  So it must be called
 * whenever the node would ask, even for a row that is known to be there.
 */
static inline bool
dj_window_has_row(DjWindowRows *rows, int64 position)
{
	if (!rows->is_complete && (rows->fetched <= position || rows->has_spilled))
		dj_window_fetch(rows, position);
	return position < rows->fetched;
}

static inline MinimalTuple
dj_window_row(DjWindowRows *rows, int reader, int64 position)
{
	return likely(position < rows->held)
			   ? rows->ring[position & rows->mask]
			   : dj_window_read_file(rows, reader, position);
}

static inline void
dj_window_release(DjWindowRows *rows, int64 before)
{
	for (before = Min(before, rows->held); rows->first < before; rows->first++)
		if (rows->num_copies > 0)
		{
			MinimalTuple tuple = rows->ring[rows->first & rows->mask];

			dj_ledger_trim(&rows->ledger, tuple);
			pfree(tuple);
			rows->num_copies--;
		}
}

#endif /* DJ_SOURCE_WINDOW_ROWS_H */
