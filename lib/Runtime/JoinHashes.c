//===- JoinHashes.c - The server's hash of a string -----------------------===//
//
// Jenkins's lookup3, over words in the machine's byte order. Hash indexes store
// these values, so they never change.
//
//===----------------------------------------------------------------------===//

#include "deformjit/Runtime.h"

#include <string.h>

enum { IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

static uint32_t rotate(uint32_t word, unsigned bits) {
  return word << bits | word >> (32 - bits);
}

/// The word at `offset`, with zeros for what lies past `length`.
static inline uint32_t word_at(const char *bytes, size_t offset,
                               size_t length) {
  uint32_t word = 0;
  if (offset + sizeof(word) <= length) {
    memcpy(&word, bytes + offset, sizeof(word));
    return word;
  }
  if (offset >= length)
    return 0;
  const uint8_t *rest = (const uint8_t *)bytes + offset;
  const size_t last = length - offset - 1;
  word = rest[0] | (uint32_t)rest[last / 2] << 8 * (last / 2) |
         (uint32_t)rest[last] << 8 * last;
  return IS_BIG_ENDIAN ? __builtin_bswap32(word) : word;
}

static inline void stir(uint32_t *into, uint32_t *from, uint32_t third,
                        unsigned bits) {
  *into = (*into - *from) ^ rotate(*from, bits);
  *from += third;
}

static inline uint32_t fold(uint32_t into, uint32_t from, unsigned bits) {
  return (into ^ from) - rotate(from, bits);
}

DJOutcome dj_hash_string(DJResult *result, const char *bytes, size_t length) {
  uint32_t a = 0x9E3779B9U + (uint32_t)length + 3923095U, b = a, c = a;
  for (; length >= 12; bytes += 12, length -= 12) {
    a += word_at(bytes, 0, 12);
    b += word_at(bytes, 4, 12);
    c += word_at(bytes, 8, 12);
    stir(&a, &c, b, 4);
    stir(&b, &a, c, 6);
    stir(&c, &b, a, 8);
    stir(&a, &c, b, 16);
    stir(&b, &a, c, 19);
    stir(&c, &b, a, 4);
  }

  // The last word's lowest byte stays free.
  a += word_at(bytes, 0, length);
  b += word_at(bytes, 4, length);
  c += word_at(bytes, 8, length) << (IS_BIG_ENDIAN ? 0 : 8);
  c = fold(c, b, 14);
  a = fold(a, c, 11);
  b = fold(b, a, 25);
  c = fold(c, b, 16);
  a = fold(a, c, 4);
  b = fold(b, a, 14);
  result->integer = (int32_t)fold(c, b, 24);
  return DJ_VALUE;
}
