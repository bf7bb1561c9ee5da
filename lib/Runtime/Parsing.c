//===- Parsing.c - Numbers and bools from their plain spellings -----------===//
//
// Blanks, plus signs, other bases and special values are left to the server,
// whose versions disagree on some of them.
//
//===----------------------------------------------------------------------===//

#include "Bytes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

DJOutcome dj_parse_decimal(DJResult *result, const char *text, size_t length) {
  const bool negative = length > 0 && *text == '-';
  size_t point = 0;
  int64_t mantissa = 0;
  if (length == negative)
    return DJ_RARE;
  for (size_t at = negative; at < length; at++) {
    const unsigned digit = (unsigned char)text[at] - '0';
    if (text[at] == '.' && point == 0 && at > negative && at + 1 < length)
      point = at;
    else if (digit > 9 || __builtin_mul_overflow(mantissa, 10, &mantissa) ||
             __builtin_add_overflow(mantissa, (int64_t)digit, &mantissa))
      return DJ_RARE;
  }
  result->scale = point == 0 ? 0 : (int64_t)(length - point - 1);
  if (result->scale > DJ_MAX_HELPER_SCALE)
    return DJ_RARE;
  return give_integer(result, negative ? -mantissa : mantissa);
}

DJOutcome dj_parse_integer(DJResult *result, const char *text, size_t length) {
  const DJOutcome outcome = dj_parse_decimal(result, text, length);
  return outcome == DJ_VALUE && result->scale == 0 ? DJ_VALUE : DJ_RARE;
}

/// What the server calls too. Zero and subnormal results may be its errors.
static DJOutcome parse_long_float(DJResult *result, const char *text,
                                  size_t length, bool is_single) {
  char copy[64];
  char *end;
  if (length == 0 || length >= sizeof(copy))
    return DJ_RARE;
  memcpy(copy, text, length);
  copy[length] = '\0';
  if (strspn(copy, "0123456789.eE+-") != length)
    return DJ_RARE;
  result->real = is_single ? strtof(copy, &end) : strtod(copy, &end);
  const double size = fabs(result->real);
  return *end == '\0' && size > (is_single ? FLT_MIN : DBL_MIN) &&
                 size <= DBL_MAX
             ? DJ_VALUE
             : DJ_RARE;
}

DJOutcome dj_parse_float(DJResult *result, const char *text, size_t length,
                         int64_t is_single) {
  static const double powers[] = {
      1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  // If the digits and the power are both exact, one division rounds rightly.
  if (dj_parse_decimal(result, text, length) != DJ_VALUE ||
      llabs(result->integer) >> (is_single ? FLT_MANT_DIG : DBL_MANT_DIG) ||
      result->scale > (is_single ? 10 : 22))
    return parse_long_float(result, text, length, is_single);
  const double digits = (double)llabs(result->integer);
  const double power = powers[result->scale];
  const double size = is_single ? (float)digits / (float)power : digits / power;
  result->real = *text == '-' ? -size : size;
  return DJ_VALUE;
}

DJOutcome dj_parse_bool(DJResult *result, const char *text, size_t length) {
  if (length == 1 ? *text == 't' || *text == '1'
                  : length == 4 && memcmp(text, "true", 4) == 0)
    return give_integer(result, true);
  if (length == 1 ? *text == 'f' || *text == '0'
                  : length == 5 && memcmp(text, "false", 5) == 0)
    return give_integer(result, false);
  return DJ_RARE;
}
