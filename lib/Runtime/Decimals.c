//===- Decimals.c - Dividing, rounding and converting scaled integers -----===//
//
// Kernels have no wide division of their own. The results are the server's, or
// else DJ_RARE.
//
//===----------------------------------------------------------------------===//

#include "deformjit/Format.h"
#include "deformjit/Qualifiers.h"
#include "deformjit/Runtime.h"

#include <string.h>

typedef unsigned __int128 Wide;

enum {
  WIDE_DIGITS = 38,    ///< So many always fit, with a sign.
  PER_DIGIT = 4,       ///< Decimal digits in one that the server stores.
  QUOTIENT_DIGITS = 16 ///< A quotient gets at least so many.
};

#define TEN_POWERS(first)                                                      \
  (first), (first) * 10, (first) * 100, (first) * 1000, (first) * 10000,       \
      (first) * 100000, (first) * 1000000, (first) * 10000000,                 \
      (first) * 100000000, (first) * 1000000000
#define E10 ((Wide)10000000000)
#define E30 (E10 * E10 * E10)
static const Wide powers[WIDE_DIGITS + 1] = {TEN_POWERS((Wide)1),
                                             TEN_POWERS(E10),
                                             TEN_POWERS(E10 *E10),
                                             E30,
                                             E30 * 10,
                                             E30 * 100,
                                             E30 * 1000,
                                             E30 * 10000,
                                             E30 * 100000,
                                             E30 * 1000000,
                                             E30 * 10000000,
                                             E30 * 100000000};

typedef struct Number {
  Wide size;
  bool negative;
  int scale;
} Number;

static inline Number number(uint64_t low, int64_t high, int64_t scale) {
  const Wide bits = (Wide)(uint64_t)high << 64 | low;
  return (Number){high < 0 ? -bits : bits, high < 0, (int)scale};
}

static inline Number load(const DJDecimal *decimal) {
  return number(decimal->low, decimal->high, decimal->scale);
}

static inline DJOutcome store(DJDecimal *result, Wide size, bool negative,
                              int scale) {
  const Wide bits = negative ? -size : size;
  *result = (DJDecimal){(uint64_t)bits, (int64_t)(bits >> 64), scale};
  return size >> 127 ? DJ_RARE : DJ_VALUE;
}

/// Of a number that is not zero.
static inline int count_bits(Wide size) {
  return size >> 64 ? 128 - __builtin_clzll((uint64_t)(size >> 64))
                    : 64 - __builtin_clzll((uint64_t)size);
}

static inline int count_digits(Wide size) {
  const int about = count_bits(size | 1) * 1233 >> 12; // log10(2)
  return about + (size >= powers[about]);
}

static inline Wide quotient_of(Wide dividend, Wide divisor) {
  // NOLINTBEGIN(clang-analyzer-core.DivideZero): callers refuse a zero.
  if ((dividend | divisor) >> 64)
    return dividend / divisor;
  return (uint64_t)dividend / (uint64_t)divisor;
  // NOLINTEND(clang-analyzer-core.DivideZero)
}

static inline bool add_zeros(Wide *size, int count) {
  if (count_digits(*size) + count > WIDE_DIGITS)
    return false;
  *size *= powers[count];
  return true;
}

/// Whether a quotient with this remainder grows when it is rounded.
static inline bool rounds_away(DJWord way, bool negative, Wide remainder,
                               Wide divisor) {
  if (way == DJ_NEAREST)
    return remainder >= divisor - remainder;
  return remainder != 0 && way == (negative ? DJ_DOWN : DJ_UP);
}

/// Long division, in as many digits at a time as fit.
static DJOutcome divide_at(DJDecimal *result, Number a, Number b, int scale,
                           DJWord way) {
  const bool negative = a.negative != b.negative;
  int zeros = scale - a.scale + b.scale;
  if (zeros < 0 && !add_zeros(&b.size, -zeros))
    return DJ_RARE;

  Wide quotient = 0;
  Wide rest = a.size;
  if (zeros > 0 && add_zeros(&rest, zeros))
    zeros = 0;
  for (;;) {
    const Wide part = quotient_of(rest, b.size);
    quotient += part;
    rest -= part * b.size;
    if (zeros <= 0)
      break;
    const int room = WIDE_DIGITS - count_digits(b.size);
    const int step = zeros < room ? zeros : room;
    if (step <= 0 || !add_zeros(&quotient, step))
      return DJ_RARE;
    rest *= powers[step];
    zeros -= step;
  }
  return store(result, quotient + rounds_away(way, negative, rest, b.size),
               negative, scale);
}

/// The first stored digit of a number, and its weight; both 0 for a zero.
typedef struct Leading {
  int weight;
  Wide digit;
} Leading;

static inline Leading leading(Number n) {
  if (n.size == 0)
    return (Leading){0, 0};
  const int bias = PER_DIGIT * DJ_MAX_SCALE; // To round down.
  const int weight =
      (count_digits(n.size) - 1 - n.scale + bias) / PER_DIGIT - DJ_MAX_SCALE;
  const int after = weight * PER_DIGIT + n.scale;
  return (Leading){weight, after > 0 ? quotient_of(n.size, powers[after])
                                     : n.size * powers[-after]};
}

/// The server guesses the quotient's weight from the first stored digits.
static inline int scale_of_quotient(Number a, Number b) {
  const Leading x = leading(a), y = leading(b);
  const int weight = x.weight - y.weight - (x.digit <= y.digit);
  const int wanted = QUOTIENT_DIGITS - weight * PER_DIGIT;
  const int least = a.scale > b.scale ? a.scale : b.scale;
  return wanted > least ? wanted : least;
}

DJOutcome dj_divide_decimals(DJDecimal *operands, int64_t max_scale) {
  const Number a = load(&operands[0]), b = load(&operands[1]);
  const int scale = scale_of_quotient(a, b);
  if (b.size == 0 || scale > max_scale)
    return DJ_RARE;
  return divide_at(operands, a, b, scale, DJ_NEAREST);
}

DJOutcome dj_decimal_remainder(DJDecimal *operands, int64_t scale) {
  Number a = load(&operands[0]), b = load(&operands[1]);
  if (b.size == 0 || !add_zeros(&a.size, (int)scale - a.scale) ||
      !add_zeros(&b.size, (int)scale - b.scale))
    return DJ_RARE;
  return store(operands, a.size - quotient_of(a.size, b.size) * b.size,
               a.negative, (int)scale);
}

DJOutcome dj_round_decimal(DJDecimal *operands, int64_t qualifier) {
  Number a = load(&operands[0]);
  const int scale = (int)dj_scale_of((unsigned)qualifier);
  if (scale >= a.scale)
    return add_zeros(&a.size, scale - a.scale)
               ? store(operands, a.size, a.negative, scale)
               : DJ_RARE;
  const Wide unit = powers[a.scale - scale];
  const Wide units = quotient_of(a.size, unit);
  return store(operands,
               units + rounds_away(dj_word_of((unsigned)qualifier), a.negative,
                                   a.size - units * unit, unit),
               a.negative, scale);
}

/// The server rounds twice, the first time by less than 1 in 2 * 10^16. With a
/// dividend under 10^16 of the result's units, that cannot carry the quotient
/// to or past a whole or half unit, so one rounding gives the same.
DJOutcome dj_round_quotient(DJDecimal *operands, int64_t qualifier) {
  const Number a = load(&operands[0]), b = load(&operands[1]);
  const int scale = (int)dj_scale_of((unsigned)qualifier);
  const DJWord way = dj_word_of((unsigned)qualifier);
  const int zeros = scale - a.scale + b.scale;
  const int up = zeros > 0 ? zeros : 0, down = up - zeros;
  if (b.size == 0)
    return DJ_RARE;
  if (up <= QUOTIENT_DIGITS && a.size < powers[QUOTIENT_DIGITS - up] &&
      down <= QUOTIENT_DIGITS && b.size < powers[QUOTIENT_DIGITS + 3 - down]) {
    const bool negative = a.negative != b.negative;
    const uint64_t dividend = (uint64_t)a.size * (uint64_t)powers[up];
    const uint64_t divisor = (uint64_t)b.size * (uint64_t)powers[down];
    return store(operands,
                 dividend / divisor +
                     rounds_away(way, negative, dividend % divisor, divisor),
                 negative, scale);
  }
  if (dj_divide_decimals(operands, DJ_MAX_SCALE) != DJ_VALUE)
    return DJ_RARE;
  return dj_round_decimal(operands, qualifier);
}

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, FLOAT8_DIGITS = 15 };

/// The server prints the number and reads it back, so this is the nearest
/// float.
DJOutcome dj_decimal_to_float8(DJResult *result, uint64_t low, int64_t high,
                               int64_t scale) {
  const Number n = number(low, high, scale);
  double size;
  if (n.size >> (FRACTION_BITS + 1) == 0 && (scale < 19 || n.size == 0)) {
    size =
        (double)(int64_t)n.size / (double)(int64_t)powers[n.size ? scale : 0];
  } else {
    // Divide by the fives to over 64 bits, and note in the last if any are
    // left.
    const Wide fives = powers[scale] >> scale;
    int twos = 128 - count_bits(n.size);
    Wide quotient = (n.size << twos) / fives;
    Wide rest = (n.size << twos) - quotient * fives;
    if (quotient >> 64 == 0) {
      quotient = quotient << 32 | (rest << 32) / fives;
      rest = (rest << 32) % fives;
      twos += 32;
    }
    const uint64_t bits = (uint64_t)(EXPONENT_BIAS - twos - scale)
                          << FRACTION_BITS;
    memcpy(&size, &bits, sizeof(size));
    size *= (double)(quotient | (rest != 0));
  }
  result->real = n.negative ? -size : size;
  return DJ_VALUE;
}

/// The server prints 15 digits, without zeros at the end, and reads those.
DJOutcome dj_float8_to_decimal(DJResult *result, double value) {
  const double size = __builtin_fabs(value);
  result->integer = result->scale = 0;
  if (size == 0)
    return DJ_VALUE;
  if (!(size >= 2e-8 && size < 1e15))
    return DJ_RARE;

  uint64_t bits;
  memcpy(&bits, &size, sizeof(bits));
  const uint64_t one = (uint64_t)1 << FRACTION_BITS;
  const Wide fraction = (bits & (one - 1)) | one;
  const int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
  const int twos = FRACTION_BITS - exponent;

  // The guess is right or one too many, and 10^22 is the most that fits.
  int scale = FLOAT8_DIGITS - 1 - (exponent * 1233 >> 12);
  if (fraction * powers[scale] >> twos >= powers[FLOAT8_DIGITS])
    scale--;
  const Wide exact = fraction * powers[scale];
  const Wide just_under_half = ((Wide)1 << (twos - 1)) - 1;
  int64_t digits =
      (int64_t)((exact + just_under_half + (exact >> twos & 1)) >> twos);
  for (; scale >= PER_DIGIT && digits % DJ_NUMERIC_BASE == 0;
       scale -= PER_DIGIT)
    digits /= DJ_NUMERIC_BASE;
  for (; scale > 0 && digits % 10 == 0; scale--)
    digits /= 10;
  result->integer = value < 0 ? -digits : digits;
  result->scale = scale;
  return DJ_VALUE;
}
