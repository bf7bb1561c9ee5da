/*
 * merge.c
 *		The words by which a row from a sort's tape is merged.
 *
 * There can be no survey of the rows to come, so keys are not packed.  Each
 * has words of its own, and no value's words begin with all those of another.
 */
#include "postgres.h"

#include "sink/sort/images.h"
#include "sink/sort/merge.h"

/* NULL is two words of the least or greatest kind, so such a word gets a
 * second. */
static inline uint64 *
add_first_word(uint64 *at, uint64 word)
{
	at[0] = word;
	at[1] = 1;
	return at + 1 + (word == 0 || word == PG_UINT64_MAX);
}

static inline uint64
number_image(DjKeyKind kind, int length, Datum value, bool *is_rounded)
{
	switch (kind)
	{
		case DJ_KEY_SIGNED:
			return (value << (64 - 8 * length)) ^ DJ_TOP_BIT;
		case DJ_KEY_UNSIGNED:
			return value << (64 - 8 * length);
		case DJ_KEY_FLOAT:
			return dj_float_image(length == sizeof(float4)
									  ? DatumGetFloat4(value)
									  : DatumGetFloat8(value));
		default:
			return dj_numeric_image(DatumGetPointer(value), is_rounded);
	}
}

void
dj_encode_for_merge(const DjSortedRows *rows, MinimalTuple tuple,
					DjMergeKey *merged)
{
	uint64 *at = merged->words;
	const uint64 *end = at + lengthof(merged->words);
	bool is_cut = false;

	for (int i = 0; i < rows->num_keys && !is_cut; i++)
	{
		const DjSortKey *key = &rows->keys[i];
		const DjField *field = &rows->form->fields[key->column];
		uint64 flip = key->descending ? PG_UINT64_MAX : 0;
		bool isnull;
		Datum value = dj_read_field(rows->form, tuple, key->column, &isnull);

		if (end - at < 2 || key->kind == DJ_KEY_OPAQUE ||
			(!isnull && field->length < 0 && dj_is_toasted(value)))
			is_cut = true;
		else if (isnull)
		{
			at[0] = at[1] = key->nulls_first ? 0 : PG_UINT64_MAX;
			at += 2;
		}
		else if (!dj_key_is_string(key))
			at = add_first_word(
				at,
				number_image(key->kind, field->length, value, &is_cut) ^ flip);
		else
		{
			int left;
			const char *bytes = dj_string_of(key, field, value, &left);

			/* The last word is one that the string does not fill. */
			at = add_first_word(at, dj_string_image(bytes, left) ^ flip);
			while ((left -= 8) >= 0 && at < end)
				*at++ = dj_string_image(bytes += 8, left) ^ flip;
			is_cut = left >= 0;
		}
	}
	merged->count = (int) (at - merged->words);
	merged->is_whole = !is_cut;
}
