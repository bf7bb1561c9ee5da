/*
 * spill.h
 *		Rows whose groups did not fit in memory, in batches on disk.
 */
#ifndef DJ_SINK_AGGREGATE_SPILL_H
#define DJ_SINK_AGGREGATE_SPILL_H

#include "executor/tuptable.h"
#include "utils/logtape.h"

typedef struct DjBatchFile
{
	LogicalTape *tape;
	int set;
	int depth; /* how often its rows have been split */
	uint64 rows;
	bool has_hashes; /* before each row, as the server writes them */
} DjBatchFile;

typedef struct DjSpill
{
	MemoryContext context; /* NULL until a row is spilled */
	LogicalTapeSet *tapes;
	int num_sets;
	int fan_out;
	DjBatchFile *writing; /* "fan_out" for each set */
	List *waiting;
	DjBatchFile reading;
	char *row;
	Size row_room;
} DjSpill;

extern Size dj_spill_init(DjSpill *spill, int num_sets, Size limit);
extern void dj_spill_write(DjSpill *spill, MemoryContext parent, int set,
						   uint32 hash, TupleTableSlot *row);
extern void dj_spill_adopt(DjSpill *spill, MemoryContext parent,
						   LogicalTape *tape, int set, uint64 rows);
extern int dj_spill_finish_writing(DjSpill *spill);
extern bool dj_spill_next_batch(DjSpill *spill);
extern bool dj_spill_read(DjSpill *spill, TupleTableSlot *slot);
extern void dj_spill_reset(DjSpill *spill);

#endif /* DJ_SINK_AGGREGATE_SPILL_H */
