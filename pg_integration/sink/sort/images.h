/*
 * images.h
 *		Unsigned words that are in the same order as a key's values.
 */
#ifndef DJ_SINK_SORT_IMAGES_H
#define DJ_SINK_SORT_IMAGES_H

#include <math.h>

#include "port/pg_bswap.h"

#include "deformjit/Format.h"

#include "sink/sort/keys.h"

#define DJ_TOP_BIT (UINT64CONST(1) << 63)

/* All NaNs are equal and greatest, and so are both zeros equal. */
static inline uint64
dj_float_image(double value)
{
	uint64 bits;

	if (isnan(value))
		return PG_UINT64_MAX;
	if (value == 0)
		return DJ_TOP_BIT;
	memcpy(&bits, &value, sizeof(bits));
	return (bits & DJ_TOP_BIT) ? ~bits : bits | DJ_TOP_BIT;
}

static inline int
dj_load_digit(const char *at)
{
	uint16 digit;

	memcpy(&digit, at, sizeof(digit));
	return digit;
}

/*
 * The weight, four digits, and whether there are more.  Sets *is_rounded if
 * other values could have the same image.
 */
static inline uint64
dj_numeric_image(const char *varlena, bool *is_rounded)
{
	const int rank_shift = 55;
	const int top_rank = 127;
	const char *at = VARDATA_ANY(varlena);
	const char *end = at + VARSIZE_ANY_EXHDR(varlena);
	int header = dj_load_digit(at);
	int form = header & DJ_NUMERIC_FORM_MASK;
	bool is_negative = form == DJ_NUMERIC_LONG_NEGATIVE;
	uint64 magnitude = 0;
	int rank = top_rank / 2;

	if (form == DJ_NUMERIC_NAN)
	{
		magnitude = (uint64) top_rank << rank_shift;
		return header == DJ_NUMERIC_NAN ? DJ_TOP_BIT + magnitude + 1
			   : header == DJ_NUMERIC_PLUS_INFINITY ? DJ_TOP_BIT + magnitude
													: DJ_TOP_BIT - magnitude;
	}
	at += sizeof(uint16);
	if (form == DJ_NUMERIC_SHORT)
	{
		int sign = 1 << (DJ_NUMERIC_SHORT_WEIGHT_BITS - 1);

		is_negative = (header & DJ_NUMERIC_SHORT_NEGATIVE) != 0;
		rank += (header & (sign - 1)) - (header & sign);
	}
	else
	{
		rank += (int16) dj_load_digit(at);
		at += sizeof(int16);
	}

	if (at == end)
		return DJ_TOP_BIT;
	if (rank <= 0 || rank >= top_rank - 1)
		magnitude = rank <= 0 ? 1 : (uint64) (top_rank - 1) << rank_shift | 1;
	else
	{
		for (int i = 0; i < 4; i++, at += sizeof(uint16))
			magnitude = magnitude * DJ_NUMERIC_BASE +
						(at < end ? dj_load_digit(at) : 0);
		magnitude = (uint64) rank << rank_shift | magnitude << 1 | (at < end);
	}
	*is_rounded |= magnitude & 1;
	return is_negative ? DJ_TOP_BIT - magnitude : DJ_TOP_BIT + magnitude;
}

static inline bool
dj_key_is_string(const DjSortKey *key)
{
	return key->kind == DJ_KEY_BYTES || key->kind == DJ_KEY_PADDED;
}

/* The bytes that count. */
static inline const char *
dj_string_of(const DjSortKey *key, const DjField *field, Datum value,
			 int *length)
{
	const char *bytes = DatumGetPointer(value);
	int left = field->length;

	if (left < 0)
	{
		left = (int) VARSIZE_ANY_EXHDR(bytes);
		bytes = VARDATA_ANY(bytes);
	}
	if (key->kind == DJ_KEY_PADDED)
	{
		while (left >= 8 && memcmp(bytes + left - 8, "        ", 8) == 0)
			left -= 8;
		while (left > 0 && bytes[left - 1] == ' ')
			left--;
	}
	*length = left;
	return bytes;
}

/* A header lies before every value, so a word can be read that ends in it. */
static inline uint64
dj_string_image(const char *bytes, int length)
{
	int used = Min(length, 8);
	uint64 word;

	memcpy(&word, bytes + used - 8, sizeof(word));
	return used == 0 ? 0 : pg_ntoh64(word) << (64 - 8 * used);
}

#endif /* DJ_SINK_SORT_IMAGES_H */
