//===- Strings.c - Hashing, comparing and searching bytes -----------------===//

#include "Bytes.h"
#include "deformjit/Format.h"

/// One-to-one, so that a change to any single word changes the hash.
static uint64_t mix(uint64_t hash) {
  hash *= 0x9E3779B97F4A7C15U;
  return hash ^ hash >> 29;
}

uint64_t dj_hash_bytes(const void *bytes, size_t length, uint64_t seed) {
  const char *next = bytes;
  uint64_t hash = mix(seed + length);
  for (; length >= 8; length -= 8, next += 8)
    hash = mix(hash ^ load_little_endian(next));
  uint64_t tail = 0;
  while (length > 0)
    tail = tail << 8 | (unsigned char)next[--length];
  return mix(mix(hash ^ tail));
}

int32_t dj_compare_bytes(const char *left, size_t left_length,
                         const char *right, size_t right_length) {
  int order = memcmp(left, right,
                     left_length < right_length ? left_length : right_length);
  if (order != 0)
    return order;
  return (left_length > right_length) - (left_length < right_length);
}

/// Which of the eight bytes equal `byte`, as the top bit of each.
static uint64_t equal_bytes(const char *bytes, char byte) {
  const uint64_t low_bits = 0x7F7F7F7F7F7F7F7FU;
  uint64_t difference =
      load_little_endian(bytes) ^ (unsigned char)byte * 0x0101010101010101U;
  return ~(((difference & low_bits) + low_bits) | difference | low_bits);
}

/// memmem takes longer to set up than a typical column takes to search. This
/// tries eight places at once, by the first and the last byte of the part.
const char *dj_find_bytes(const char *text, size_t length, const char *part,
                          size_t part_length) {
  if (part_length == 0)
    return text;
  if (part_length > length)
    return NULL;

  const size_t last = part_length - 1;
  const size_t places = length - last;
  if (places < 8) {
    for (size_t at = 0; at < places; at++)
      if (text[at] == part[0] && text[at + last] == part[last] &&
          (last < 2 || memcmp(text + at, part, last) == 0))
        return text + at;
    return NULL;
  }
  for (size_t at = 0; at < places; at += 8) {
    const char *block = text + (at + 8 <= places ? at : places - 8);
    uint64_t candidates =
        equal_bytes(block, part[0]) & equal_bytes(block + last, part[last]);
    for (; candidates != 0; candidates &= candidates - 1) {
      const char *candidate = block + __builtin_ctzll(candidates) / 8;
      if (last < 2 || memcmp(candidate, part, last) == 0)
        return candidate;
    }
  }
  return NULL;
}

int32_t dj_contains(const char *text, size_t length, const char *part,
                    size_t part_length) {
  return dj_find_bytes(text, length, part, part_length) != NULL;
}

int32_t dj_like(const char *text, size_t length, const char *pattern,
                size_t pattern_length) {
  const char *const text_end = text + length;
  const char *const pattern_end = pattern + pattern_length;

  for (; pattern < pattern_end && *pattern != '%'; pattern++, text++)
    if (text == text_end || *text != *pattern)
      return false;
  if (pattern == pattern_end)
    return text == text_end;

  // Each part between two wildcards matches as early as it can.
  for (;;) {
    const char *part = ++pattern;
    while (pattern < pattern_end && *pattern != '%')
      pattern++;
    const size_t part_length = (size_t)(pattern - part);
    const size_t left = (size_t)(text_end - text);
    if (pattern == pattern_end)
      return part_length <= left &&
             memcmp(text_end - part_length, part, part_length) == 0;
    text = dj_find_bytes(text, left, part, part_length);
    if (text == NULL)
      return false;
    text += part_length;
  }
}

void dj_pack_string(void *result, const char *bytes, size_t length) {
  uint32_t size = (uint32_t)length + DJ_VARLENA_HEADER;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  size <<= 2;
#endif
  memcpy(result, &size, sizeof(size));
  memcpy((char *)result + DJ_VARLENA_HEADER, bytes, length);
}

DJOutcome dj_concat(DJResult *result, const char *left, size_t left_length,
                    const char *right, size_t right_length) {
  if (left_length + right_length > DJ_SCRATCH_BYTES)
    return DJ_RARE;
  memcpy(result->scratch, left, left_length);
  memcpy(result->scratch + left_length, right, right_length);
  result->bytes = result->scratch;
  result->length = left_length + right_length;
  return DJ_VALUE;
}
