//===- Patterns.c - Changing case, LIKE and ILIKE -------------------------===//

#include "Bytes.h"
#include "deformjit/Text.h"

/// No value that lies uncompressed in a page of the usual size is longer.
enum { MAX_FOLDED_BYTES = 8192 };

/// Returns the character's length, or 0 if it is zero or not valid UTF-8.
static size_t decode(const char *text, size_t length, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const size_t size = character_length(*text);
  *code = (unsigned char)*text;
  if (size == 1 || size > length)
    return *code > 0 && *code < 0x80;
  *code &= 0x7FU >> size;
  for (size_t i = 1; i < size; i++) {
    if (!is_continuation(text[i]))
      return 0;
    *code = *code << 6 | (text[i] & 0x3F);
  }
  const bool is_surrogate = *code >> 11 == 0xD800 >> 11;
  return *code < smallest[size] || *code > 0x10FFFF || is_surrogate ? 0 : size;
}

static char *encode(char *out, uint32_t code) {
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *out++ = (char)(more ? 0xFF80 >> more | code >> 6 * more : code);
  for (int i = more; i-- > 0;)
    *out++ = (char)(0x80 | (code >> 6 * i & 0x3F));
  return out;
}

/// Returns false, and writes nothing, unless the eight bytes are ASCII and
/// not zero.
static bool map_word(char *out, const char *text, unsigned first_letter) {
  uint64_t word;
  memcpy(&word, text, sizeof(word));
  if ((word | (word - EACH_BYTE(1))) & EACH_BYTE(0x80))
    return false;
  const uint64_t letters = (word + EACH_BYTE(0x80 - first_letter)) &
                           ~(word + EACH_BYTE(0x80 - first_letter - 26));
  word ^= (letters & EACH_BYTE(0x80)) >> 2;
  memcpy(out, &word, sizeof(word));
  return true;
}

/// Returns the end of what it has written, or NULL for a rare case.
static char *map_into(char *out, size_t room, const char *text, size_t length,
                      const DJCaseMap *map) {
  size_t at = 0;
  if (length > room)
    return NULL;
  if (map->first_letter != 0 && length >= 8) {
    while (at + 8 < length && map_word(out + at, text + at, map->first_letter))
      at += 8;
    if (at + 8 >= length &&
        map_word(out + length - 8, text + length - 8, map->first_letter))
      return out + length;
  }

  // A character may grow, so the rest must still fit after each.
  const char *const limit = out + room;
  for (out += at; at < length;) {
    const uint8_t byte = map->bytes[(unsigned char)text[at]];
    if (byte != 0) {
      *out++ = (char)byte;
      at++;
      continue;
    }
    uint32_t code;
    const size_t size = map->wide ? decode(text + at, length - at, &code) : 0;
    at += size;
    if (size == 0 || length - at + 4 > (size_t)(limit - out))
      return NULL;
    out = encode(out, map->wide(code, map->locale));
  }
  return out;
}

DJOutcome dj_map_case(DJResult *result, const char *text, size_t length,
                      void *map) {
  char *const out = result->scratch;
  const char *end = map_into(out, DJ_SCRATCH_BYTES, text, length, map);
  return end ? give_string(result, out, (size_t)(end - out)) : DJ_RARE;
}

/// What is left of a string.
typedef struct Rest {
  const char *next;
  const char *end;
} Rest;

static size_t size_of(Rest rest) { return (size_t)(rest.end - rest.next); }

static bool skip_character(Rest *text, bool is_utf8) {
  if (text->next == text->end)
    return false;
  do
    text->next++;
  while (is_utf8 && text->next < text->end && is_continuation(*text->next));
  return true;
}

/// Matches the pattern up to its next `%` or its end.
static inline bool match_part(Rest *text, Rest *pattern, bool is_utf8) {
  for (; pattern->next < pattern->end && *pattern->next != '%';
       pattern->next++) {
    if (*pattern->next == '_') {
      if (!skip_character(text, is_utf8))
        return false;
      continue;
    }
    pattern->next += *pattern->next == '\\';
    if (text->next == text->end || *text->next++ != *pattern->next)
      return false;
  }
  return true;
}

/// Matches a part that starts with no wildcard as early as it can, but so that
/// the last one ends with the text.
static bool find_part(Rest *text, Rest *pattern, bool is_utf8) {
  const char *const literal = pattern->next + (*pattern->next == '\\');
  const char *after = literal + 1;
  while (after < pattern->end && *after != '%' && *after != '_' &&
         *after != '\\')
    after++;
  const size_t length = (size_t)(after - literal);
  if (after == pattern->end) {
    const bool fits = length <= size_of(*text);
    pattern->next = after;
    text->next = text->end;
    return fits && memcmp(text->end - length, literal, length) == 0;
  }

  const char *const part = pattern->next;
  for (Rest from = *text; from.next < from.end; from.next++) {
    // A search for each place would be slow where the literal is everywhere.
    if (*from.next != *literal)
      from.next = dj_find_bytes(from.next, size_of(from), literal, length);
    if (from.next == NULL)
      break;
    text->next = from.next;
    pattern->next = part;
    if (match_part(text, pattern, is_utf8) &&
        (pattern->next < pattern->end || text->next == text->end))
      return true;
  }
  return false;
}

static bool matches(Rest text, Rest pattern, bool is_utf8) {
  if (!match_part(&text, &pattern, is_utf8))
    return false;
  while (pattern.next < pattern.end) {
    for (; *pattern.next == '%' || *pattern.next == '_';) {
      if (*pattern.next == '_' && !skip_character(&text, is_utf8))
        return false;
      if (++pattern.next == pattern.end)
        return true;
    }
    if (!find_part(&text, &pattern, is_utf8))
      return false;
  }
  return text.next == text.end;
}

DJOutcome dj_matches(DJResult *result, const char *text, size_t length,
                     const char *pattern, size_t pattern_length,
                     int64_t is_utf8) {
  // An escape at the end is an error, but only for texts that get that far.
  size_t escapes = 0;
  while (escapes < pattern_length &&
         pattern[pattern_length - 1 - escapes] == '\\')
    escapes++;
  if (escapes % 2 != 0)
    return DJ_RARE;
  return give_integer(result, matches((Rest){text, text + length},
                                      (Rest){pattern, pattern + pattern_length},
                                      is_utf8));
}

DJOutcome dj_mapped_matches(DJResult *result, const char *text, size_t length,
                            const char *pattern, size_t pattern_length,
                            int64_t is_utf8, void *map) {
  char mapped[MAX_FOLDED_BYTES];
  const char *end = map_into(mapped, sizeof(mapped), text, length, map);
  if (end == NULL)
    return DJ_RARE;
  return dj_matches(result, mapped, (size_t)(end - mapped), pattern,
                    pattern_length, is_utf8);
}
