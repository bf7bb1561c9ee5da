//===- Characters.c - Counting characters, and taking parts of text -------===//
//
// Without `is_utf8`, each byte is a character.
//
//===----------------------------------------------------------------------===//

#include "Bytes.h"

/// A prefix of a string. It is longer than a damaged string: one that ends
/// within a character, or has a zero byte, at which some functions stop.
typedef struct Prefix {
  size_t bytes;
  int64_t characters;
} Prefix;

/// Marks at least the bytes that are zero or not ASCII.
static uint64_t unusual_bytes(const char *word) {
  const uint64_t bytes = load_little_endian(word);
  return (bytes | (bytes - EACH_BYTE(1))) & EACH_BYTE(0x80);
}

static Prefix prefix(const char *text, size_t length, int64_t limit,
                     bool is_utf8) {
  if (limit <= 0)
    return (Prefix){0, 0};
  const size_t most = (uint64_t)limit < length ? (size_t)limit : length;
  if (!is_utf8)
    return (Prefix){most, (int64_t)most};

  size_t at = 0;
  while (at + 8 <= most && !unusual_bytes(text + at))
    at += 8;
  if (at + 8 > most) {
    const size_t half = 4 * (8 - (most - at));
    if (!(unusual_bytes(text + most - 8) >> half >> half))
      return (Prefix){most, (int64_t)most};
  }
  int64_t count = (int64_t)at;
  for (; at < length && count < limit; count++) {
    if (text[at] == 0)
      return (Prefix){length + 1, 0};
    at += (signed char)text[at] >= 0 ? 1 : character_length(text[at]);
  }
  return (Prefix){at, count};
}

DJOutcome dj_octet_length(DJResult *result, const char *text, size_t length) {
  (void)text;
  return give_integer(result, (int64_t)length);
}

DJOutcome dj_utf8_length(DJResult *result, const char *text, size_t length) {
  const Prefix all = prefix(text, length, INT64_MAX, true);
  return all.bytes > length ? DJ_RARE : give_integer(result, all.characters);
}

DJOutcome dj_substring(DJResult *result, const char *text, size_t length,
                       int64_t start, int64_t count, int64_t is_utf8) {
  if (count < 0)
    return DJ_RARE;
  // The server counts to the end if the last place is past its integers.
  if (count > INT32_MAX - start)
    count = INT64_MAX;
  else if (start < 1)
    count += start - 1;
  const size_t skipped = prefix(text, length, start - 1, is_utf8).bytes;
  if (skipped > length)
    return DJ_RARE;
  const size_t taken =
      prefix(text + skipped, length - skipped, count, is_utf8).bytes;
  return skipped + taken > length ? DJ_RARE
                                  : give_string(result, text + skipped, taken);
}

DJOutcome dj_left(DJResult *result, const char *text, size_t length,
                  int64_t count, int64_t is_utf8) {
  if (count >= 0)
    return dj_substring(result, text, length, 1, count, is_utf8);
  const Prefix all = prefix(text, length, INT64_MAX, is_utf8);
  if (all.bytes > length)
    return DJ_RARE;
  return give_string(
      result, text,
      prefix(text, length, all.characters + count, is_utf8).bytes);
}

DJOutcome dj_right(DJResult *result, const char *text, size_t length,
                   int64_t count, int64_t is_utf8) {
  const Prefix all = prefix(text, length, INT64_MAX, is_utf8);
  if (all.bytes > length || count == INT32_MIN)
    return DJ_RARE;
  const size_t skipped =
      prefix(text, length, count < 0 ? -count : all.characters - count, is_utf8)
          .bytes;
  return give_string(result, text + skipped, length - skipped);
}

DJOutcome dj_position(DJResult *result, const char *text, size_t length,
                      const char *part, size_t part_length, int64_t is_utf8) {
  const char *found = dj_find_bytes(text, length, part, part_length);
  if (found == NULL)
    return give_integer(result, 0);
  const size_t offset = (size_t)(found - text);
  const Prefix before = prefix(text, offset, INT64_MAX, is_utf8);
  return before.bytes > offset ? DJ_RARE
                               : give_integer(result, before.characters + 1);
}

/// Where the field that starts at `field` ends. NULL if that is the last.
static const char *next_separator(const char *field, const char *end,
                                  const char *separator, size_t length) {
  return length == 0
             ? NULL
             : dj_find_bytes(field, (size_t)(end - field), separator, length);
}

DJOutcome dj_split_part(DJResult *result, const char *text, size_t length,
                        const char *separator, size_t separator_length,
                        int64_t number) {
  const char *const end = text + length;
  if (number == 0)
    return DJ_RARE;
  // Separators can overlap, so even the last field is found from the front.
  if (number < 0) {
    number += 2;
    for (const char *at = text;
         (at = next_separator(at, end, separator, separator_length)) != NULL;
         at += separator_length)
      number++;
  }
  for (; number > 0; number--) {
    const char *found = next_separator(text, end, separator, separator_length);
    if (number == 1)
      return give_string(result, text, (size_t)((found ? found : end) - text));
    if (found == NULL)
      break;
    text = found + separator_length;
  }
  return give_string(result, text, 0);
}

DJOutcome dj_trim_start(DJResult *result, const char *text, size_t length) {
  size_t blanks = 0;
  while (blanks < length && text[blanks] == ' ')
    blanks++;
  return give_string(result, text + blanks, length - blanks);
}
