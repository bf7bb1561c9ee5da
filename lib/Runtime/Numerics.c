//===- Numerics.c - Comparing and writing packed numerics -----------------===//

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include <string.h>

/// The classes of value, in the order in which they sort.
enum Rank { MINUS_INFINITY, NEGATIVE, ZERO, POSITIVE, PLUS_INFINITY, NAN_RANK };

typedef struct Numeric {
  enum Rank rank;
  int weight;
  size_t count;
  const char *digits;
} Numeric;

static int16_t load_int16(const char *bytes) {
  int16_t value;
  memcpy(&value, bytes, sizeof(value));
  return value;
}

static Numeric read_numeric(const char *bytes, size_t length) {
  const unsigned header = (uint16_t)load_int16(bytes);
  const unsigned form = header & DJ_NUMERIC_FORM_MASK;
  if (header == DJ_NUMERIC_NAN)
    return (Numeric){.rank = NAN_RANK};
  if (form == DJ_NUMERIC_NAN)
    return (Numeric){.rank = header == DJ_NUMERIC_PLUS_INFINITY
                                 ? PLUS_INFINITY
                                 : MINUS_INFINITY};

  Numeric result;
  if (form == DJ_NUMERIC_SHORT) {
    const int sign = 1 << (DJ_NUMERIC_SHORT_WEIGHT_BITS - 1);
    result.rank = header & DJ_NUMERIC_SHORT_NEGATIVE ? NEGATIVE : POSITIVE;
    result.weight = ((int)header & (sign - 1)) - ((int)header & sign);
    result.digits = bytes + 2;
  } else {
    result.rank = form == DJ_NUMERIC_LONG_NEGATIVE ? NEGATIVE : POSITIVE;
    result.weight = load_int16(bytes + 2);
    result.digits = bytes + 4;
  }
  result.count = (size_t)(bytes + length - result.digits) / 2;
  if (result.count == 0)
    result.rank = ZERO;
  return result;
}

static int compare_magnitudes(const Numeric *left, const Numeric *right) {
  if (left->weight != right->weight)
    return left->weight - right->weight;
  for (size_t i = 0; i < left->count && i < right->count; i++) {
    int order =
        load_int16(left->digits + 2 * i) - load_int16(right->digits + 2 * i);
    if (order != 0)
      return order;
  }
  return (left->count > right->count) - (left->count < right->count);
}

int32_t dj_compare_numerics(const char *left, size_t left_length,
                            const char *right, size_t right_length) {
  const Numeric a = read_numeric(left, left_length);
  const Numeric b = read_numeric(right, right_length);
  if (a.rank != b.rank)
    return (int)a.rank - (int)b.rank;
  if (a.rank == POSITIVE)
    return compare_magnitudes(&a, &b);
  return a.rank == NEGATIVE ? compare_magnitudes(&b, &a) : 0;
}

bool dj_unpack_numeric(DJDecimal *result, const char *bytes, size_t length,
                       size_t scale) {
  const Numeric number = read_numeric(bytes, length);
  const unsigned header = (uint16_t)load_int16(bytes);
  result->scale =
      (header & DJ_NUMERIC_FORM_MASK) == DJ_NUMERIC_SHORT
          ? header >> DJ_NUMERIC_SHORT_SCALE_SHIFT & DJ_NUMERIC_SHORT_SCALE_MAX
          : header & ~DJ_NUMERIC_FORM_MASK;
  if (number.rank < NEGATIVE || number.rank > POSITIVE ||
      (size_t)result->scale > scale)
    return false;

  // The last digit may reach past the scale, with zeros.
  const int fraction = (int)(scale + 3) / 4;
  __int128 value = 0;
  for (int i = 0; number.rank != ZERO && i <= number.weight + fraction; i++) {
    if (value >> 112 != 0)
      return false;
    value =
        value * DJ_NUMERIC_BASE +
        ((size_t)i < number.count ? load_int16(number.digits + 2 * (size_t)i)
                                  : 0);
  }
  for (size_t extra = 4 * (size_t)fraction - scale; extra > 0; extra--)
    value /= 10;
  if (number.rank == NEGATIVE)
    value = -value;
  result->low = (uint64_t)value;
  result->high = (int64_t)(value >> 64);
  return true;
}

/// Divides in place by 10^16, and returns the remainder.
static uint64_t take_four_digits(uint64_t *words, size_t count) {
  const uint64_t divisor = 10000000000000000U;
  uint64_t remainder = words[count - 1] % divisor;
  words[count - 1] /= divisor;
  for (size_t i = count - 1; i-- > 0;) {
    const unsigned __int128 part =
        (unsigned __int128)remainder << 64 | words[i];
    words[i] = (uint64_t)(part / divisor);
    remainder = (uint64_t)part - words[i] * divisor;
  }
  return remainder;
}

void dj_split_digits(DJDigits *result, const uint64_t *words, size_t count,
                     size_t scale) {
  // The point must fall between two digits, so pad the scale with zeros.
  static const uint64_t padding[] = {1, 1000, 100, 10};
  result->negative = (int64_t)words[count - 1] < 0;

  uint64_t magnitude[DJ_MAX_WORDS + 1];
  const uint64_t flip = result->negative ? UINT64_MAX : 0;
  unsigned __int128 carry = result->negative ? padding[scale % 4] : 0;
  for (size_t i = 0; i < count; i++) {
    carry += (unsigned __int128)(words[i] ^ flip) * padding[scale % 4];
    magnitude[i] = (uint64_t)carry;
    carry >>= 64;
  }
  magnitude[count++] = (uint64_t)carry;

  int16_t reversed[DJ_MAX_DIGITS];
  int high = 0;
  for (;;) {
    while (count > 0 && magnitude[count - 1] == 0)
      count--;
    if (count == 0)
      break;
    uint64_t digits = take_four_digits(magnitude, count);
    for (int i = 0; i < 4; i++, digits /= DJ_NUMERIC_BASE)
      reversed[high++] = (int16_t)(digits % DJ_NUMERIC_BASE);
  }

  int low = 0;
  while (high > 0 && reversed[high - 1] == 0)
    high--;
  while (low < high && reversed[low] == 0)
    low++;
  result->weight = high == 0 ? 0 : high - 1 - (int)(scale + 3) / 4;
  result->count = high - low;
  for (int i = 0; i < result->count; i++)
    result->digits[i] = reversed[high - 1 - i];
}

void dj_pack_numeric(void *result, const uint64_t *words, size_t count,
                     size_t scale, size_t display_scale) {
  DJDigits value;
  dj_split_digits(&value, words, count, scale);

  // Every weight that DJ_MAX_WORDS can reach fits the short form.
  uint16_t *next = (uint16_t *)((char *)result + DJ_VARLENA_HEADER);
  if (display_scale <= DJ_NUMERIC_SHORT_SCALE_MAX) {
    *next++ = DJ_NUMERIC_SHORT |
              (value.negative ? DJ_NUMERIC_SHORT_NEGATIVE : 0) |
              display_scale << DJ_NUMERIC_SHORT_SCALE_SHIFT |
              (value.weight & ((1 << DJ_NUMERIC_SHORT_WEIGHT_BITS) - 1));
  } else {
    *next++ = (value.negative ? DJ_NUMERIC_LONG_NEGATIVE : 0) | display_scale;
    *next++ = (uint16_t)value.weight;
  }
  for (int i = 0; i < value.count; i++)
    *next++ = (uint16_t)value.digits[i];

  uint32_t size = (uint32_t)((char *)next - (char *)result);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  size <<= 2;
#endif
  memcpy(result, &size, sizeof(size));
}
