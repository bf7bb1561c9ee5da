//===- JsonbFields.c - What lies at the end of a path, as each type -------===//
//
// With `via_text` the value is cast as `(doc ->> 'a')::type` does, and without
// as `(doc -> 'a')::type`.
//
//===----------------------------------------------------------------------===//

#include "JsonbValues.h"

/// The sum of `digit(i) * 10000^(weight - i)`, shown with `scale` decimals.
typedef struct Number {
  const char *digits;
  int count;
  int weight;
  int scale;
  bool negative;
} Number;

IN_LINE int load_short(const char *bytes) {
  uint16_t value;
  memcpy(&value, bytes, sizeof(value));
  return value;
}

IN_LINE bool read_number(Value value, Number *number) {
  const Value numeric = numeric_of(value);
  if (!is_found(numeric))
    return false;
  const int header = load_short(numeric.bytes);
  if (header & DJ_NUMERIC_SHORT) {
    const int sign = 1 << (DJ_NUMERIC_SHORT_WEIGHT_BITS - 1);
    *number = (Number){numeric.bytes + 2, (int)numeric.length / 2 - 1,
                       (header & (sign - 1)) - (header & sign),
                       header >> DJ_NUMERIC_SHORT_SCALE_SHIFT &
                           DJ_NUMERIC_SHORT_SCALE_MAX,
                       header & DJ_NUMERIC_SHORT_NEGATIVE};
  } else {
    *number = (Number){numeric.bytes + 4, (int)numeric.length / 2 - 2,
                       (int16_t)load_short(numeric.bytes + 2),
                       header & ~DJ_NUMERIC_FORM_MASK,
                       header & DJ_NUMERIC_LONG_NEGATIVE};
  }
  return true;
}

IN_LINE unsigned digit_at(const Number *number, int index) {
  return index >= 0 && index < number->count
             ? (unsigned)load_short(number->digits + 2 * (size_t)index)
             : 0;
}

static DJOutcome give_decimal(DJResult *result, Value value) {
  static const unsigned powers[] = {1, 10, 100, 1000};
  Number number;
  if (!read_number(value, &number) || number.scale > DJ_MAX_HELPER_SCALE ||
      number.weight > 4)
    return DJ_RARE;
  const int whole_digits = number.weight + 1 + number.scale / 4;
  const unsigned rest = powers[number.scale % 4];
  int64_t mantissa = 0;
  for (int i = 0; i < whole_digits; i++)
    if (__builtin_mul_overflow(mantissa, DJ_NUMERIC_BASE, &mantissa) ||
        __builtin_add_overflow(mantissa, digit_at(&number, i), &mantissa))
      return DJ_RARE;
  const unsigned last =
      digit_at(&number, whole_digits) * rest / DJ_NUMERIC_BASE;
  if (__builtin_mul_overflow(mantissa, rest, &mantissa) ||
      __builtin_add_overflow(mantissa, last, &mantissa))
    return DJ_RARE;
  result->scale = number.scale;
  return give_integer(result, number.negative ? -mantissa : mantissa);
}

static char *write_digit(char *out, unsigned digit) {
  out[0] = (char)('0' + digit / 1000);
  out[1] = (char)('0' + digit / 100 % 10);
  out[2] = (char)('0' + digit / 10 % 10);
  out[3] = (char)('0' + digit % 10);
  return out + 4;
}

static DJOutcome give_spelling(DJResult *result, Value value) {
  Number number;
  if (!read_number(value, &number))
    return DJ_RARE;
  const int first = number.weight < 0 ? number.weight : 0;
  if (4 * (number.weight - first + 1) + number.scale + 5 > DJ_SCRATCH_BYTES)
    return DJ_RARE;

  char *start = result->scratch + 1;
  char *out = start;
  for (int i = first; i <= number.weight; i++)
    out = write_digit(out, digit_at(&number, i));
  while (*start == '0' && start + 1 < out)
    start++;
  if (number.negative)
    *--start = '-';
  if (number.scale > 0)
    *out++ = '.';
  const char *const end = out + number.scale;
  for (int i = number.weight + 1; out < end; i++)
    out = write_digit(out, digit_at(&number, i));
  return give_string(result, start, (size_t)(end - start));
}

IN_LINE DJOutcome give_word(DJResult *result, const char *word) {
  memcpy(result->scratch, word, strlen(word) + 1);
  return give_string(result, result->scratch, strlen(word));
}

/// The text of a container is the server's to write.
IN_LINE DJOutcome give_text(DJResult *result, Value value) {
  if (value.type == DJ_JSONB_STRING)
    return give_string(result, value.bytes, value.length);
  switch (value.type) {
  case DJ_JSONB_NUMBER:
    return give_spelling(result, value);
  case DJ_JSONB_FALSE:
    return give_word(result, "false");
  case DJ_JSONB_TRUE:
    return give_word(result, "true");
  case DJ_JSONB_NULL:
  case MISSING:
    return DJ_NULL;
  default:
    return DJ_RARE;
  }
}

DJOutcome dj_jsonb_text(DJResult *result, const char *document, size_t length,
                        void *path) {
  return give_text(result, follow(document, length, path));
}

/// One copy of the walk serves the less common helpers.
static Value field(const char *document, size_t length, void *path) {
  return follow(document, length, path);
}

DJOutcome dj_jsonb_get(DJResult *result, const char *document, size_t length,
                       void *path) {
  const Value value = field(document, length, path);
  if (!is_found(value))
    return outcome_if_not_found(value);
  if (value.type == DJ_JSONB_CONTAINER)
    return give_string(result, value.bytes, value.length);

  const uint32_t head[] = {DJ_JSONB_IS_ARRAY | DJ_JSONB_IS_SCALAR | 1,
                           DJ_JSONB_HAS_END | value.type | value.length};
  if (sizeof(head) + value.length > DJ_SCRATCH_BYTES)
    return DJ_RARE;
  memcpy(result->scratch, head, sizeof(head));
  memcpy(result->scratch + sizeof(head), value.bytes, value.length);
  return give_string(result, result->scratch, sizeof(head) + value.length);
}

/// For a value that is neither of the wanted type nor a string to parse. A
/// direct cast of a JSON null is an error in some versions.
static DJOutcome outcome_of_other(Value value, bool via_text) {
  return value.type == DJ_JSONB_NULL && via_text ? DJ_NULL
                                                 : outcome_if_not_found(value);
}

DJOutcome dj_jsonb_decimal(DJResult *result, const char *document,
                           size_t length, void *path, int64_t via_text) {
  const Value value = field(document, length, path);
  if (value.type == DJ_JSONB_NUMBER)
    return give_decimal(result, value);
  if (value.type == DJ_JSONB_STRING && via_text)
    return dj_parse_decimal(result, value.bytes, value.length);
  return outcome_of_other(value, via_text);
}

DJOutcome dj_jsonb_integer(DJResult *result, const char *document,
                           size_t length, void *path, int64_t via_text) {
  const DJOutcome outcome =
      dj_jsonb_decimal(result, document, length, path, via_text);
  if (outcome != DJ_VALUE || result->scale == 0)
    return outcome;
  if (via_text)
    return DJ_RARE;
  // A half is rounded away from zero.
  int64_t tenths = result->integer;
  for (int64_t i = 1; i < result->scale; i++)
    tenths /= 10;
  return give_integer(result, tenths / 10 + tenths % 10 / 5);
}

/// The server, too, turns a numeric into a float by way of its spelling.
DJOutcome dj_jsonb_float(DJResult *result, const char *document, size_t length,
                         void *path, int64_t via_text, int64_t is_single) {
  const Value value = field(document, length, path);
  if (value.type != DJ_JSONB_NUMBER &&
      !(value.type == DJ_JSONB_STRING && via_text))
    return outcome_of_other(value, via_text);
  if (give_text(result, value) != DJ_VALUE)
    return DJ_RARE;
  return dj_parse_float(result, result->bytes, result->length, is_single);
}

DJOutcome dj_jsonb_bool(DJResult *result, const char *document, size_t length,
                        void *path, int64_t via_text) {
  const Value value = field(document, length, path);
  if (value.type == DJ_JSONB_TRUE || value.type == DJ_JSONB_FALSE)
    return give_integer(result, value.type == DJ_JSONB_TRUE);
  if (!via_text)
    return outcome_if_not_found(value);
  const DJOutcome outcome = give_text(result, value);
  return outcome == DJ_VALUE
             ? dj_parse_bool(result, result->bytes, result->length)
             : outcome;
}

DJOutcome dj_jsonb_type(DJResult *result, const char *document, size_t length,
                        void *path) {
  const Value value = field(document, length, path);
  switch (value.type) {
  case DJ_JSONB_STRING:
    return give_word(result, "string");
  case DJ_JSONB_NUMBER:
    return give_word(result, "number");
  case DJ_JSONB_FALSE:
  case DJ_JSONB_TRUE:
    return give_word(result, "boolean");
  case DJ_JSONB_NULL:
    return give_word(result, "null");
  case DJ_JSONB_CONTAINER: {
    const uint32_t flags = open_container(value).flags;
    return flags == DJ_JSONB_IS_OBJECT  ? give_word(result, "object")
           : flags == DJ_JSONB_IS_ARRAY ? give_word(result, "array")
                                        : DJ_RARE;
  }
  default:
    return outcome_if_not_found(value);
  }
}

DJOutcome dj_jsonb_length(DJResult *result, const char *document, size_t length,
                          void *path) {
  const Value value = field(document, length, path);
  if (value.type != DJ_JSONB_CONTAINER)
    return outcome_if_not_found(value);
  const Container in = open_container(value);
  return in.flags == DJ_JSONB_IS_ARRAY ? give_integer(result, in.count)
                                       : DJ_RARE;
}
