/*
 * spill.c
 *		Rows whose groups did not fit in memory, in batches on disk.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "sink/aggregate/spill.h"

#define MIN_FAN_OUT 4
#define MAX_FAN_OUT 64

/* Returns how much of "limit" its buffers need. */
Size
dj_spill_init(DjSpill *spill, int num_sets, Size limit)
{
	Size buffers = limit / 16 / BLCKSZ / num_sets;

	*spill = (DjSpill) {.num_sets = num_sets,
						.fan_out = (int) pg_prevpower2_64(
							Max(Min(buffers, MAX_FAN_OUT), MIN_FAN_OUT))};
	return Min((Size) num_sets * spill->fan_out * BLCKSZ, limit / 4);
}

static pg_noinline void
begin(DjSpill *spill, MemoryContext parent)
{
	spill->context =
		AllocSetContextCreate(parent, "deformjit spill", ALLOCSET_SMALL_SIZES);
	spill->writing = MemoryContextAllocZero(spill->context,
											spill->num_sets * spill->fan_out *
												sizeof(DjBatchFile));
}

static pg_noinline void
open_tape(DjSpill *spill, DjBatchFile *file, int set)
{
	MemoryContext old = MemoryContextSwitchTo(spill->context);

	if (spill->tapes == NULL)
		spill->tapes = LogicalTapeSetCreate(true, NULL, -1);
	*file = (DjBatchFile) {LogicalTapeCreate(spill->tapes), set,
						   spill->reading.depth + 1};
	MemoryContextSwitchTo(old);
}

/* Rows of one group must have one hash. */
void
dj_spill_write(DjSpill *spill, MemoryContext parent, int set, uint32 hash,
			   TupleTableSlot *row)
{
	MinimalTuple tuple = ExecCopySlotMinimalTuple(row);
	DjBatchFile *file;
	MemoryContext old;

	if (unlikely(spill->context == NULL))
		begin(spill, parent);
	file = &spill->writing[set * spill->fan_out +
						   (murmurhash32(hash + spill->reading.depth) &
							(spill->fan_out - 1))];
	if (file->tape == NULL)
		open_tape(spill, file, set);

	/* A tape allocates its buffers when it first needs them. */
	old = MemoryContextSwitchTo(spill->context);
	LogicalTapeWrite(file->tape, tuple, tuple->t_len);
	MemoryContextSwitchTo(old);
	file->rows++;
	pfree(tuple);
}

static void
add_waiting(DjSpill *spill, const DjBatchFile *file)
{
	MemoryContext old = MemoryContextSwitchTo(spill->context);

	LogicalTapeRewindForRead(file->tape, BLCKSZ);
	spill->waiting = lappend(
		spill->waiting, memcpy(palloc(sizeof(*file)), file, sizeof(*file)));
	MemoryContextSwitchTo(old);
}

/* Adds a batch that the server has written, in a set of tapes of its own. */
void
dj_spill_adopt(DjSpill *spill, MemoryContext parent, LogicalTape *tape,
			   int set, uint64 rows)
{
	if (spill->context == NULL)
		begin(spill, parent);
	add_waiting(spill, &(DjBatchFile) {tape, set, 1, rows, true});
}

/* Ends a pass over some input, and returns how many batches it has made. */
int
dj_spill_finish_writing(DjSpill *spill)
{
	int made = 0;

	if (spill->context == NULL)
		return 0;
	for (int i = 0; i < spill->num_sets * spill->fan_out; i++)
	{
		DjBatchFile *file = &spill->writing[i];

		if (file->tape == NULL)
			continue;
		add_waiting(spill, file);
		file->tape = NULL;
		made++;
	}
	return made;
}

/* Makes another batch the one that is "reading".  False if there is none. */
bool
dj_spill_next_batch(DjSpill *spill)
{
	if (spill->reading.tape != NULL)
		LogicalTapeClose(spill->reading.tape);
	spill->reading.tape = NULL;
	if (spill->waiting == NIL)
		return false;
	spill->reading = *(DjBatchFile *) llast(spill->waiting);
	pfree(llast(spill->waiting));
	spill->waiting = list_delete_last(spill->waiting);
	return true;
}

static void
read_exactly(LogicalTape *tape, void *bytes, Size size)
{
	if (LogicalTapeRead(tape, bytes, size) != size)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("an aggregate's temporary file ends too early"));
}

/* The row lasts until the next call. */
bool
dj_spill_read(DjSpill *spill, TupleTableSlot *slot)
{
	MemoryContext old;
	uint32 length;

	if (spill->reading.rows == 0)
	{
		ExecClearTuple(slot);
		return false;
	}
	spill->reading.rows--;
	old = MemoryContextSwitchTo(spill->context);
	if (spill->reading.has_hashes)
		read_exactly(spill->reading.tape, &length, sizeof(length));
	read_exactly(spill->reading.tape, &length, sizeof(length));
	if (length > spill->row_room)
	{
		if (spill->row != NULL)
			pfree(spill->row);
		spill->row_room = Min(2 * (Size) length, MaxAllocSize);
		spill->row = palloc(spill->row_room);
	}
	((MinimalTuple) spill->row)->t_len = length;
	read_exactly(spill->reading.tape, spill->row + sizeof(length),
				 length - sizeof(length));
	MemoryContextSwitchTo(old);
	ExecStoreMinimalTuple((MinimalTuple) spill->row, slot, false);
	return true;
}

void
dj_spill_reset(DjSpill *spill)
{
	if (spill->context == NULL)
		return;
	if (spill->tapes != NULL)
		LogicalTapeSetClose(spill->tapes);
	MemoryContextDelete(spill->context);
	*spill =
		(DjSpill) {.num_sets = spill->num_sets, .fan_out = spill->fan_out};
}
