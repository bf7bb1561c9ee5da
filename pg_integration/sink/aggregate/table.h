/*
 * table.h
 *		A hash table of groups, which kernels read and we fill.
 *
 * Keys match if they are the same bytes.  deformjit/Pipeline.h has the layout.
 */
#ifndef DJ_SINK_AGGREGATE_TABLE_H
#define DJ_SINK_AGGREGATE_TABLE_H

#include "access/tupdesc.h"

#include "deformjit/Pipeline.h"

typedef struct DjGroupKey
{
	int column; /* of the input, from 0 */
	int16 length;
	bool by_value;
	bool packable; /* a varlena that may have a short header */
	uint8 shift; /* in bits; unless it is 0, the key shares the word before */
} DjGroupKey;

/* Memory for by-reference values, which entries from "end" on do not use. */
typedef struct DjValueBlock
{
	struct DjValueBlock *next;
	uint64 end;
} DjValueBlock;

typedef struct DjValueBlocks
{
	DjValueBlock *first;
	DjValueBlock *last;
} DjValueBlocks;

typedef struct DjTable
{
	DJTable base;
	int num_keys;
	DjGroupKey *keys;
	Size key_size; /* with the DJEntry */

	MemoryContext context;
	uint32 grow_at;
	uint32 chunk_room;
	char *spare; /* the rest of a block for by-reference values */
	Size spare_size;
	Size block_size;
	DjValueBlocks shared;
	DjValueBlocks single; /* each of one large value */
} DjTable;

extern void dj_table_init(DjTable *table, TupleDesc input, int num_keys,
						  const AttrNumber *columns);
extern void dj_table_start(DjTable *table, MemoryContext context,
						   Size entry_size, double expected, Size limit);
extern void dj_table_close(DjTable *table);
extern uint32 dj_table_set_key(DjTable *table, const Datum *values,
							   const bool *isnull);
extern DJEntry *dj_table_find(const DjTable *table, uint32 hash);
extern DJEntry *dj_table_add(DjTable *table, uint32 hash, const Datum *values);
extern void dj_table_grow(DjTable *table, Size room);
extern Size dj_table_forced_growth(const DjTable *table);
extern void dj_table_release(DjTable *table, uint32 number);
extern Size dj_table_key_bytes(const DjTable *table, const DJEntry *entry);
extern Datum dj_table_copy(DjTable *table, Datum value,
						   const DjGroupKey *type);
extern void dj_table_read_key(const DjTable *table, const DJEntry *entry,
							  Datum *values, bool *isnull, char *scratch);
extern DjGroupKey dj_table_column(TupleDesc input, int column);
extern int32_t dj_datum_holds(DJDatum datum, const char *bytes, size_t length);

/* What dj_table_read_key needs for each key. */
#define DJ_KEY_SCRATCH 24

static inline DJEntry *
dj_table_entry(const DjTable *table, uint32 number)
{
	uint64 bits = table->base.chunk_bits;

	return (DJEntry *) (table->base.chunks[number >> bits] +
						(number & ((1U << bits) - 1)) *
							table->base.entry_size);
}

/* Lets kernels add entries for as long as that needs no memory. */
static inline void
dj_table_lend_room(DjTable *table)
{
	uint32 chunk_end =
		TYPEALIGN(1U << table->base.chunk_bits, table->base.count);

	table->base.room = Min(chunk_end, table->grow_at - 1);
}

/* What follows an entry's keys. */
static inline void *
dj_table_payload(const DjTable *table, const DJEntry *entry)
{
	return (char *) entry + table->key_size;
}

#endif /* DJ_SINK_AGGREGATE_TABLE_H */
