/*
 * table.c
 *		A hash table of groups, which kernels read and we fill.
 *
 * The words and the hash of a key must be those of lib/CodeGen/Sinks/Keys.cpp.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "utils/expandeddatum.h"

#include "server/compat.h"
#include "sink/aggregate/table.h"

/*
 * Each collision is a mispredicted branch, so small tables are kept sparse.
 * Once they outgrow the CPU's caches, their size matters more.
 */
#define SPARSE_BUCKETS 16384
#define MIN_BUCKETS 64
#define MOST_CROWDED(buckets) ((buckets) / 8 * 7)

#define SMALL_BLOCK ((Size) 16 * 1024)
#define LARGE_BLOCK ((Size) 1024 * 1024)

#define TOP_BYTE 56

DjGroupKey
dj_table_column(TupleDesc input, int column)
{
	Form_pg_attribute type = TupleDescAttr(input, column);

	return (DjGroupKey) {column, type->attlen, type->attbyval,
						 type->attlen == -1 &&
							 type->attstorage != TYPSTORAGE_PLAIN};
}

/* "columns" count from 1. */
void
dj_table_init(DjTable *table, TupleDesc input, int num_keys,
			  const AttrNumber *columns)
{
	int used = 64;

	*table = (DjTable) {.num_keys = num_keys,
						.keys = palloc(num_keys * sizeof(DjGroupKey)),
						.key_size = sizeof(DJEntry)};
	for (int i = 0; i < num_keys; i++)
	{
		DjGroupKey *key = &table->keys[i];

		*key = dj_table_column(input, columns[i] - 1);
		if (key->by_value && used + 8 * key->length <= 64)
			key->shift = used;
		else
			table->key_size += (key->by_value ? 1 : 2) * sizeof(uint64);
		used = key->by_value ? key->shift + 8 * key->length : 64;
	}
	table->base.key = palloc0(table->key_size);
}

static void
set_buckets(DjTable *table, uint64 count)
{
	table->base.buckets =
		MemoryContextAllocExtended(table->context, count * sizeof(DJBucket),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	table->base.mask = count - 1;
	table->base.shift = 32 - pg_leftmost_one_pos64(count);
	table->grow_at = count < SPARSE_BUCKETS ? count / 8 : count / 8 * 5;
}

/* Begins an empty table in "context", which should stay within "limit". */
void
dj_table_start(DjTable *table, MemoryContext context, Size entry_size,
			   double expected, Size limit)
{
	/* An estimate can be far too high, and fresh memory is slow to touch. */
	double buckets =
		Min(Min(expected, 1 << 16), (double) limit / 16 / sizeof(DJBucket));

	table->context = context;
	table->base.count = table->base.room = table->chunk_room = 0;
	table->spare_size = 0;
	table->shared = table->single = (DjValueBlocks) {0};
	table->block_size =
		Min(expected * entry_size > LARGE_BLOCK ? LARGE_BLOCK : SMALL_BLOCK,
			limit / 32);
	table->base.entry_size = entry_size;
	table->base.chunk_bits =
		pg_leftmost_one_pos64(Max(table->block_size / entry_size, 1));
	table->base.chunks = NULL;
	set_buckets(table, pg_nextpower2_64(Max((uint64) buckets, MIN_BUCKETS)));
}

/* From now on no key is found.  The entries stay. */
void
dj_table_close(DjTable *table)
{
	static const DJBucket none[2];

	if (table->context != NULL && table->base.mask > 1)
		pfree((void *) table->base.buckets);
	table->base.buckets = none;
	table->base.room = 0;
	table->base.mask = 1;
	table->base.shift = 31;
}

static inline void
place(const DjTable *table, DJBucket bucket)
{
	DJBucket *buckets = (DJBucket *) table->base.buckets;
	uint64 at = bucket.hash >> table->base.shift;

	while (buckets[at].number != 0)
		at = (at + 1) & table->base.mask;
	buckets[at] = bucket;
}

/*
 * For a table that has reached "grow_at".  If twice the buckets do not fit in
 * "room", it first gets more crowded.
 */
void
dj_table_grow(DjTable *table, Size room)
{
	const DJBucket *old = table->base.buckets;
	uint64 size = table->base.mask + 1;

	if (size * sizeof(DJBucket) > room &&
		table->base.count < MOST_CROWDED(size))
	{
		table->grow_at = MOST_CROWDED(size);
		return;
	}
	set_buckets(table, 2 * size);
	for (uint64 i = 0; i < size; i++)
		if (old[i].number != 0)
			place(table, old[i]);
	pfree((void *) old);
}

/* What dj_table_grow would add to the table's size, whatever its "room". */
Size
dj_table_forced_growth(const DjTable *table)
{
	uint64 size = table->base.mask + 1;

	return table->base.count >= MOST_CROWDED(size) ? size * sizeof(DJBucket)
												   : 0;
}

static inline uint64
little_endian(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return word;
}

static inline uint64
load_word(const char *bytes, Size length)
{
	uint64 word = 0;

	memcpy(&word, bytes, length);
	return little_endian(word);
}

static inline uint64
fold(uint64 word, unsigned index)
{
	uint128 product = (uint128) word * dj_key_multiplier(index);

	return (uint64) product ^ (uint64) (product >> 64);
}

static inline bool
is_long(const DjGroupKey *key, const uint64 *words)
{
	return !key->by_value && key->length != DJ_WIDE_KEY &&
		   words[0] >> TOP_BYTE == DJ_LONG_KEY;
}

static void
set_string(uint64 *words, const char *bytes, Size length)
{
	uint64 hash = length;

	if (length <= DJ_SHORT_KEY)
	{
		Size head = Min(length, 8);

		words[0] = load_word(bytes + head, length - head) | (uint64) length
																<< TOP_BYTE;
		words[1] = load_word(bytes, head);
		return;
	}
	for (Size at = 0; at < length - 8; at += 8)
		hash = fold(hash ^ load_word(bytes + at, 8), 0);
	words[0] = fold(hash ^ load_word(bytes + length - 8, 8), 0) |
			   (uint64) DJ_LONG_KEY << TOP_BYTE;
	words[1] = 0;
}

/* A long key is compared as a varlena, whatever its type. */
static Datum
as_varlena(const char *bytes, Size length, void *memory)
{
	SET_VARSIZE(memory, VARHDRSZ + length);
	memcpy(VARDATA(memory), bytes, length);
	return PointerGetDatum(memory);
}

/*
 * Makes a row's key the table's "key", and returns its hash.  What it needs of
 * the current memory context must last as long as that key is used.
 */
uint32
dj_table_set_key(DjTable *table, const Datum *values, const bool *isnull)
{
	DJEntry *entry = table->base.key;
	uint64 *words = (uint64 *) (entry + 1);
	unsigned count = 0;
	uint64 hash = 0;

	entry->nulls = 0;
	for (int i = 0; i < table->num_keys; i++)
	{
		const DjGroupKey *key = &table->keys[i];
		Datum value = values[key->column];
		uint64 *word = &words[count];

		entry->nulls |= (uint32) isnull[key->column] << i;
		if (key->by_value)
		{
			uint64 bits =
				isnull[key->column]
					? 0
					: value & (PG_UINT64_MAX >> (64 - 8 * key->length));

			*word = key->shift > 0 ? *word | bits << key->shift : bits;
			if (i + 1 == table->num_keys || key[1].shift == 0)
				hash += fold(*word, count++);
			continue;
		}

		if (isnull[key->column])
			word[0] = word[1] = 0;
		else if (key->length == DJ_WIDE_KEY)
			memcpy(word, DatumGetPointer(value), DJ_WIDE_KEY);
		else if (key->length > 0)
			set_string(word, DatumGetPointer(value), key->length);
		else
		{
			const text *plain = DatumGetTextPP(value);

			set_string(word, VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
			value = PointerGetDatum(plain);
		}

		hash += fold(word[0], count++);
		hash += fold(word[1], count++);
		if (is_long(key, word))
			word[1] = key->length < 0
						  ? value
						  : as_varlena(DatumGetPointer(value), key->length,
									   palloc(VARHDRSZ + key->length));
	}
	return (hash + fold(entry->nulls, count)) >> 32;
}

int32_t
dj_datum_holds(DJDatum datum, const char *bytes, size_t length)
{
	text *plain = DatumGetTextPP(datum);
	bool holds = VARSIZE_ANY_EXHDR(plain) == length &&
				 memcmp(VARDATA_ANY(plain), bytes, length) == 0;

	if (PointerGetDatum(plain) != datum)
		pfree(plain);
	return holds;
}

static bool
has_key(const DjTable *table, const DJEntry *entry)
{
	const uint64 *wanted = (const uint64 *) (table->base.key + 1);
	const uint64 *stored = (const uint64 *) (entry + 1);

	for (int i = 0; i < table->num_keys; i++)
	{
		const DjGroupKey *key = &table->keys[i];
		int last = !key->by_value;

		if (key->shift > 0)
			continue;

		if (stored[0] != wanted[0] ||
			(is_long(key, wanted)
				 ? !dj_datum_holds(stored[1], VARDATA_ANY((text *) wanted[1]),
								   VARSIZE_ANY_EXHDR((text *) wanted[1]))
				 : stored[last] != wanted[last]))
			return false;
		wanted += 1 + last;
		stored += 1 + last;
	}
	return entry->nulls == table->base.key->nulls;
}

/* The entry of the key that dj_table_set_key has set, or NULL. */
DJEntry *
dj_table_find(const DjTable *table, uint32 hash)
{
	for (uint64 at = hash >> table->base.shift;;
		 at = (at + 1) & table->base.mask)
	{
		DJBucket bucket = table->base.buckets[at];

		if (bucket.number == 0)
			return NULL;
		if (bucket.hash == hash &&
			has_key(table, dj_table_entry(table, bucket.number - 1)))
			return dj_table_entry(table, bucket.number - 1);
	}
}

static char *
add_block(DjTable *table, DjValueBlocks *blocks, Size size)
{
	DjValueBlock *block =
		MemoryContextAllocHuge(table->context, sizeof(DjValueBlock) + size);

	*block = (DjValueBlock) {NULL, table->base.count + 1};
	*(blocks->first ? &blocks->last->next : &blocks->first) = block;
	blocks->last = block;
	return (char *) (block + 1);
}

static void
release_blocks(DjValueBlocks *blocks, uint32 number)
{
	while (blocks->first != NULL && blocks->first->end <= number)
	{
		DjValueBlock *block = blocks->first;

		blocks->first = block->next;
		pfree(block);
	}
}

/* For each entry of a closed table in turn: frees what only earlier ones use.
 */
void
dj_table_release(DjTable *table, uint32 number)
{
	uint32 chunk = number >> table->base.chunk_bits;

	if (chunk > 0 && chunk << table->base.chunk_bits == number)
		pfree(table->base.chunks[chunk - 1]);
	release_blocks(&table->shared, number);
	release_blocks(&table->single, number);
}

static char *
allocate(DjTable *table, Size size, bool aligned)
{
	Size padding = aligned ? table->spare_size % MAXIMUM_ALIGNOF : 0;
	char *result;

	if (size > table->block_size / 8)
		return add_block(table, &table->single, size);
	if (padding + size > table->spare_size)
	{
		table->spare_size = MAXALIGN(table->block_size);
		table->spare = add_block(table, &table->shared, table->spare_size);
		padding = 0;
	}
	table->shared.last->end = table->base.count + 1;
	result = table->spare + padding;
	table->spare = result + size;
	table->spare_size -= padding + size;
	return result;
}

/* Keeps a value as a tuple would: toasted if it is, and short if it can be. */
Datum
dj_table_copy(DjTable *table, Datum value, const DjGroupKey *type)
{
	char *bytes = DatumGetPointer(value);
	Size size;
	char *copy;

	if (type->by_value)
		return value;
	if (type->length == -1 && VARATT_IS_EXTERNAL_EXPANDED(bytes))
	{
		size = EOH_get_flat_size(DatumGetEOHP(value));
		copy = allocate(table, size, true);
		EOH_flatten_into(DatumGetEOHP(value), copy, size);
		return PointerGetDatum(copy);
	}
	if (type->packable && VARATT_CAN_MAKE_SHORT(bytes))
	{
		size = VARATT_CONVERTED_SHORT_SIZE(bytes);
		copy = allocate(table, size, false);
		SET_VARSIZE_SHORT(copy, size);
		memcpy(copy + 1, VARDATA(bytes), size - 1);
		return PointerGetDatum(copy);
	}
	size = att_addlength_pointer(0, type->length, bytes);
	copy = allocate(table, size, type->length != -1 || !VARATT_IS_1B(bytes));
	return PointerGetDatum(memcpy(copy, bytes, size));
}

static pg_noinline void
add_chunk(DjTable *table)
{
	uint32 number = table->base.count >> table->base.chunk_bits;
	char **chunks = (char **) table->base.chunks;

	if (number == table->chunk_room)
	{
		Size size;

		table->chunk_room = Max(2 * number, 8);
		size = table->chunk_room * sizeof(char *);
		chunks = chunks ? repalloc(chunks, size)
						: MemoryContextAlloc(table->context, size);
		table->base.chunks = chunks;
	}
	chunks[number] = MemoryContextAlloc(
		table->context, table->base.entry_size << table->base.chunk_bits);
}

/*
 * Adds an entry for the table's "key", which is that of the row in "values".
 * The caller fills in the rest, and calls dj_table_grow when it is due.
 */
DJEntry *
dj_table_add(DjTable *table, uint32 hash, const Datum *values)
{
	const uint64 *from = (const uint64 *) (table->base.key + 1);
	DJEntry *entry;
	uint64 *to;

	if ((table->base.count & ((1U << table->base.chunk_bits) - 1)) == 0)
		add_chunk(table);
	entry = dj_table_entry(table, table->base.count);
	*entry = (DJEntry) {table->base.key->nulls};
	to = (uint64 *) (entry + 1);
	for (int i = 0; i < table->num_keys; i++)
	{
		const DjGroupKey *key = &table->keys[i];
		Datum value = values[key->column];

		if (key->shift == 0)
			*to++ = *from++;
		if (key->by_value)
			continue;
		if (!is_long(key, from - 1))
			*to = *from;
		else if (key->length < 0)
			*to = dj_table_copy(table, value, key);
		else
			*to = as_varlena(DatumGetPointer(value), key->length,
							 allocate(table, VARHDRSZ + key->length, true));
		to++;
		from++;
	}
	place(table, (DJBucket) {hash, ++table->base.count});
	return entry;
}

static Datum
read_string(const DjGroupKey *key, const uint64 *words, char *scratch)
{
	const uint64 bytes[] = {little_endian(words[1]), little_endian(words[0])};
	Size length = words[0] >> TOP_BYTE;
	Size header = key->length > 0 ? 0 : key->packable ? 1 : VARHDRSZ;

	if (is_long(key, words) && key->length < 0)
		return words[1];
	if (is_long(key, words))
		return PointerGetDatum(memcpy(
			palloc(key->length), VARDATA((text *) words[1]), key->length));
	if (header == VARHDRSZ)
		SET_VARSIZE(scratch, header + length);
	else
		SET_VARSIZE_SHORT(scratch, header + length);
	memcpy(scratch + header, bytes, sizeof(bytes));
	return PointerGetDatum(scratch);
}

/*
 * Writes an entry's keys to their columns.  They may lie in the current memory
 * context, or in "scratch", which has DJ_KEY_SCRATCH aligned bytes for each.
 */
void
dj_table_read_key(const DjTable *table, const DJEntry *entry, Datum *values,
				  bool *isnull, char *scratch)
{
	const uint64 *words = (const uint64 *) (entry + 1);

	for (int i = 0; i < table->num_keys; i++, scratch += DJ_KEY_SCRATCH)
	{
		const DjGroupKey *key = &table->keys[i];
		Datum *value = &values[key->column];

		isnull[key->column] = (entry->nulls >> i) & 1;
		if (key->by_value)
		{
			uint64 bits = key->shift > 0 ? words[-1] >> key->shift : *words++;

			*value = key->length == 8	? bits
					 : key->length == 4 ? Int32GetDatum((int32) bits)
					 : key->length == 2 ? Int16GetDatum((int16) bits)
										: CharGetDatum((char) bits);
			continue;
		}
		if (key->length == DJ_WIDE_KEY)
			*value = PointerGetDatum(words);
		else
			*value = read_string(key, words, scratch);
		words += 2;
	}
}

/* No fewer bytes do an entry's keys take in a tuple. */
Size
dj_table_key_bytes(const DjTable *table, const DJEntry *entry)
{
	const uint64 *words = (const uint64 *) (entry + 1);
	Size size = 0;

	for (int i = 0; i < table->num_keys; i++)
	{
		const DjGroupKey *key = &table->keys[i];

		if (!((entry->nulls >> i) & 1))
			size += key->length > 0		  ? (Size) key->length
					: is_long(key, words) ? VARSIZE_ANY((text *) words[1])
										  : 1 + (words[0] >> TOP_BYTE);
		words += key->by_value ? key->shift == 0 : 2;
	}
	return size;
}
