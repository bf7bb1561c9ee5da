/*
 * encode.c
 *		Packing the keys of some rows into a word that orders them.
 *
 * A survey of the rows finds how many bits each key needs among them: for its
 * range if it is a number, and after the common prefix if it is a string.  So
 * several keys mostly fit one word.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sink/sort/dictionary.h"
#include "sink/sort/encode.h"
#include "sink/sort/images.h"

#define CHUNK 128
#define MOST_PARTS 8

/* A dictionary is given up once it has a value for every few rows. */
#define ROWS_PER_VALUE 4
#define MOST_VALUES 4096
#define FEWEST_VALUES 8

/* One key's share of the word. */
typedef struct Part
{
	const DjSortKey *key;
	const DjField *field;
	bool has_nulls;
	bool has_values;
	bool is_rounded;   /* some images stand for more than one value */
	bool is_unchecked; /* the survey has not seen every row */
	int64 width;	   /* the bits that its values need */

	uint64 least; /* of the images of numbers */
	uint64 greatest;
	const char *example; /* of the strings */
	int prefix;
	int longest;
	DjDictionary *dictionary;
} Part;

/* One key of a few rows.  The values become their images. */
typedef struct Chunk
{
	int count;
	bool has_nulls;
	Datum values[CHUNK];
	bool isnull[CHUNK];
} Chunk;

/* The field is a copy, so that a constant length folds into the loop. */
static pg_attribute_always_inline void
read_fields(const DjTupleForm *form, int column, DjField field,
			const DjSortItem *items, int left, Chunk *chunk)
{
	const int ahead = 24;
	int count = chunk->count;

	for (int i = 0; i < count; i++)
	{
		MinimalTuple tuple = (MinimalTuple) DatumGetPointer(items[i].row);

		if (i + ahead < left)
			__builtin_prefetch(DatumGetPointer(items[i + ahead].row) +
							   SizeofMinimalTupleHeader);
		if (likely(dj_has_fixed_place(tuple, &field, column)))
			chunk->values[i] = dj_read_fixed_place(tuple, &field);
		else
		{
			chunk->values[i] =
				dj_find_field(form, tuple, column, &chunk->isnull[i]);
			chunk->has_nulls |= chunk->isnull[i];
		}
	}
}

static void
read_chunk(const DjSortedRows *rows, const DjSortKey *key,
		   const DjSortItem *items, int left, Chunk *chunk)
{
	DjField field = rows->form->fields[key->column];

	chunk->count = Min(left, CHUNK);
	chunk->has_nulls = false;
	memset(chunk->isnull, false, sizeof(chunk->isnull));
	if (rows->are_values)
		for (int i = 0; i < chunk->count; i++)
		{
			chunk->values[i] = items[i].row;
			chunk->has_nulls |= chunk->isnull[i] = items[i].isnull;
		}
	else if (field.by_value && field.length == 8)
		read_fields(rows->form, key->column,
					(DjField) {8, .by_value = true, .offset = field.offset},
					items, left, chunk);
	else if (field.by_value && field.length == 4)
		read_fields(rows->form, key->column,
					(DjField) {4, .by_value = true, .offset = field.offset},
					items, left, chunk);
	else
		read_fields(rows->form, key->column, field, items, left, chunk);
}

/* A number's image is an unsigned word in the same order. */
static void
make_images(Part *part, Chunk *chunk)
{
	int unused = 64 - 8 * part->field->length;
	Datum *values = chunk->values;
	int count = chunk->count;

	switch (part->key->kind)
	{
		case DJ_KEY_SIGNED:
			for (int i = 0; i < count; i++)
				values[i] = ((values[i] << unused) ^ DJ_TOP_BIT) >> unused;
			break;
		case DJ_KEY_UNSIGNED:
			for (int i = 0; i < count; i++)
				values[i] = values[i] << unused >> unused;
			break;
		case DJ_KEY_FLOAT:
			/* A float4 leaves the low bits of a double unused. */
			for (int i = 0; i < count; i++)
				values[i] =
					unused > 0
						? dj_float_image(DatumGetFloat4(values[i])) >> 29
						: dj_float_image(DatumGetFloat8(values[i]));
			break;
		default:
			for (int i = 0; i < count; i++)
				if (!chunk->isnull[i])
					values[i] = dj_numeric_image(DatumGetPointer(values[i]),
												 &part->is_rounded);
	}
}

static inline int
bits_for(uint64 span)
{
	return span == 0 ? 0 : pg_leftmost_one_pos64(span) + 1;
}

static void
survey_numbers(Part *part, Chunk *chunk)
{
	uint64 least;
	uint64 greatest;

	make_images(part, chunk);
	least = part->least;
	greatest = part->greatest;
	for (int i = 0; i < chunk->count; i++)
	{
		uint64 null = -(uint64) chunk->isnull[i];

		least = Min(least, chunk->values[i] | null);
		greatest = Max(greatest, chunk->values[i] & ~null);
	}
	part->least = least;
	part->greatest = greatest;
	part->has_values = least <= greatest;
	part->width = part->has_values ? bits_for(greatest - least) : 0;
}

static void
survey_strings(Part *part, const Chunk *chunk)
{
	for (int i = 0; i < chunk->count; i++)
	{
		const char *bytes;
		int length;
		int same = 0;

		if (chunk->isnull[i])
			continue;
		bytes =
			dj_string_of(part->key, part->field, chunk->values[i], &length);
		if (!part->has_values)
		{
			part->has_values = true;
			part->example = bytes;
			part->prefix = length;
		}
		part->longest = Max(part->longest, length);
		part->prefix = Min(part->prefix, length);
		if (part->prefix == 0 ||
			memcmp(bytes, part->example, part->prefix) == 0)
			continue;
		while (bytes[same] == part->example[same])
			same++;
		part->prefix = same;
	}
	part->width = 8 * (int64) (part->longest - part->prefix);
}

static bool
survey_opaque(Part *part, const Chunk *chunk, int rows)
{
	int limit = Min(rows / ROWS_PER_VALUE, Min(MOST_VALUES, work_mem * 2));
	int count = 0;

	if (limit < FEWEST_VALUES)
		return false;
	if (part->dictionary == NULL)
		part->dictionary = dj_dictionary_create(part->field, limit);
	for (int i = 0; i < chunk->count && count >= 0; i++)
		if (!chunk->isnull[i])
			count = dj_dictionary_add(part->dictionary, chunk->values[i]);
	if (count > 0)
	{
		part->has_values = true;
		part->width = bits_for(count - 1);
	}
	return count >= 0;
}

static bool
has_toasted(const Part *part, const Chunk *chunk)
{
	for (int i = 0; part->field->length < 0 && i < chunk->count; i++)
		if (!chunk->isnull[i] && dj_is_toasted(chunk->values[i]))
			return true;
	return false;
}

/* Returns false if the key cannot be encoded. */
static bool
survey_chunk(Part *part, Chunk *chunk, int rows)
{
	if (has_toasted(part, chunk))
		return false;
	part->has_nulls |= chunk->has_nulls;
	if (part->key->kind == DJ_KEY_OPAQUE)
		return survey_opaque(part, chunk, rows);
	if (dj_key_is_string(part->key))
		survey_strings(part, chunk);
	else
		survey_numbers(part, chunk);
	return true;
}

static inline int
null_bits(const Part *part)
{
	return part->has_nulls && part->has_values;
}

/* Returns how many of the parts are to be used.  Widths only grow. */
static int
survey(const DjSortedRows *rows, Part *parts, int num_parts,
	   const DjSortItem *items, int count)
{
	for (int done = 0; done < count && num_parts > 0; done += CHUNK)
	{
		int64 bits = 0;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < num_parts; i++)
		{
			Part *part = &parts[i];
			Chunk chunk;

			read_chunk(rows, part->key, items + done, count - done, &chunk);
			if (!survey_chunk(part, &chunk, count))
				num_parts = i;
			else if ((bits += null_bits(part) + part->width) >= 64 ||
					 part->is_rounded)
				num_parts = i + 1;
		}

		/* Later rows could only add NULLs, so leave a bit for those. */
		if (num_parts == 1 && dj_key_is_string(parts->key) &&
			parts->prefix == 0 && parts->width > 64 && done + CHUNK < count)
		{
			parts->has_nulls = parts->is_unchecked = true;
			break;
		}
	}
	return num_parts;
}

/* Makes each value a word whose top "width" bits order it.  That is not 0. */
static void
align_images(Part *part, Chunk *chunk)
{
	Datum *values = chunk->values;

	if (part->dictionary == NULL && !dj_key_is_string(part->key))
	{
		uint64 least = part->least;
		int unused = 64 - (int) part->width;

		make_images(part, chunk);
		for (int i = 0; i < chunk->count; i++)
			values[i] = (values[i] - least) << unused;
		return;
	}
	for (int i = 0; i < chunk->count; i++)
	{
		const char *bytes;
		int length;

		if (chunk->isnull[i])
			continue;
		if (part->dictionary != NULL)
		{
			values[i] =
				(uint64) dj_dictionary_rank(part->dictionary, values[i])
				<< (64 - part->width);
			continue;
		}
		bytes = dj_string_of(part->key, part->field, values[i], &length);
		values[i] =
			dj_string_image(bytes + part->prefix, length - part->prefix);
	}
}

/* Adds a part's bits below the top "used" ones.  Returns those now used. */
static int
add_part(Part *part, Chunk *chunk, uint64 *words, int used)
{
	const DjSortKey *key = part->key;
	uint64 flip =
		key->descending && part->dictionary == NULL ? PG_UINT64_MAX : 0;
	uint64 mask;
	int width;

	for (int i = 0; null_bits(part) && i < chunk->count; i++)
		words[i] |= (uint64) (chunk->isnull[i] != key->nulls_first)
					<< (63 - used);
	used += null_bits(part);
	width = (int) Min(part->width, 64 - used);
	if (width == 0)
		return used;

	align_images(part, chunk);
	mask = PG_UINT64_MAX << (64 - width);
	for (int i = 0; i < chunk->count; i++)
		words[i] |= ((chunk->values[i] ^ flip) & mask &
					 ((uint64) chunk->isnull[i] - 1)) >>
					used;
	return used + width;
}

/* Returns false if it meets a toasted value. */
static bool
encode(const DjSortedRows *rows, Part *parts, int num_parts, DjSortItem *items,
	   int count)
{
	for (int done = 0; done < count; done += CHUNK)
	{
		int size = Min(count - done, CHUNK);
		uint64 words[CHUNK];
		int used = 0;

		CHECK_FOR_INTERRUPTS();
		memset(words, 0, size * sizeof(uint64));
		for (int i = 0; i < num_parts; i++)
		{
			Chunk chunk;

			if (null_bits(&parts[i]) + parts[i].width == 0)
				continue;
			read_chunk(rows, parts[i].key, items + done, count - done, &chunk);
			if (parts[i].is_unchecked && has_toasted(&parts[i], &chunk))
				return false;
			used = add_part(&parts[i], &chunk, words, used);
		}
		for (int i = 0; i < size; i++)
			items[done + i].word = words[i];
	}
	return true;
}

int
dj_encode_keys(const DjSortedRows *rows, int first, DjSortItem *items,
			   int count)
{
	Part parts[MOST_PARTS];
	int offered = Min(rows->num_keys - first, MOST_PARTS);
	int num_parts;
	int64 bits = 0;
	int next = -1;

	for (int i = 0; i < offered; i++)
	{
		const DjSortKey *key = &rows->keys[first + i];

		parts[i] = (Part) {.key = key,
						   .field = &rows->form->fields[key->column],
						   .least = PG_UINT64_MAX};
	}
	num_parts = survey(rows, parts, offered, items, count);
	for (int i = 0; i < num_parts; i++)
	{
		bits += null_bits(&parts[i]) + parts[i].width;
		if (parts[i].dictionary != NULL)
			dj_dictionary_sort(parts[i].dictionary,
							   &rows->comparators[first + i]);
	}

	if (num_parts > 0 && !(bits == 0 && parts[0].is_rounded) &&
		encode(rows, parts, num_parts, items, count))
		next =
			first + num_parts - (bits > 64 || parts[num_parts - 1].is_rounded);
	for (int i = 0; i < offered; i++)
		if (parts[i].dictionary != NULL)
			pfree(parts[i].dictionary);
	return next;
}
