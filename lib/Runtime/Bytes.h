//===- Bytes.h - What the helpers of strings share ------------------------===//

#ifndef DEFORMJIT_LIB_RUNTIME_BYTES_H
#define DEFORMJIT_LIB_RUNTIME_BYTES_H

#include "deformjit/Runtime.h"

#include <string.h>

#define EACH_BYTE(byte) ((byte) * UINT64_C(0x0101010101010101))

static inline uint64_t load_little_endian(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  return word;
}

/// The eight bytes before both strings must be readable.
static inline bool same_bytes(const char *left, const char *right,
                              size_t length) {
  if (length > 8)
    return memcmp(left, right, length) == 0;
  const uint64_t difference = load_little_endian(left + length - 8) ^
                              load_little_endian(right + length - 8);
  return length == 0 || difference >> (64 - 8 * length) == 0;
}

static inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// The bytes of a UTF-8 character, as the server tells from its first.
static inline size_t character_length(char first) {
  const int ones = __builtin_clz(~((uint32_t)(unsigned char)first << 24));
  return ones >= 2 && ones <= 4 ? (size_t)ones : 1;
}

static inline DJOutcome give_string(DJResult *result, const char *bytes,
                                    size_t length) {
  result->bytes = bytes;
  result->length = length;
  return DJ_VALUE;
}

static inline DJOutcome give_integer(DJResult *result, int64_t value) {
  result->integer = value;
  return DJ_VALUE;
}

/// The first place of `part` in `text`, or NULL.
const char *dj_find_bytes(const char *text, size_t length, const char *part,
                          size_t part_length);

#endif // DEFORMJIT_LIB_RUNTIME_BYTES_H
