//===- Arrays.c - Searching a stored array in place -----------------------===//
//
// After its varlena header an array has the number of its dimensions, the
// offset of its items, their type, and the lengths and lower bounds of the
// dimensions. The offset is zero unless a bitmap of NULLs follows. A NULL takes
// no room among the items. With a short header, none of this is aligned.
//
//===----------------------------------------------------------------------===//

#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include <string.h>

typedef struct Items {
  const char *first;
  size_t count; ///< Of those that are not NULL.
  bool has_nulls;
} Items;

static int32_t load_int32(const char *bytes) {
  int32_t value;
  memcpy(&value, bytes, sizeof(value));
  return value;
}

static size_t align_up(size_t size, size_t alignment) {
  return (size + alignment - 1) & -alignment;
}

static inline Items find_items(const char *array) {
  enum { OFFSET = 4, LENGTHS = 12 };
  const size_t dimensions = (size_t)load_int32(array);
  const size_t offset = (size_t)load_int32(array + OFFSET);
  const size_t end = LENGTHS + 8 * dimensions;
  size_t count = dimensions > 0;
  for (size_t i = 0; i < dimensions; i++)
    count *= (size_t)load_int32(array + LENGTHS + 4 * i);
  if (offset == 0)
    return (Items){array + align_up(DJ_VARLENA_HEADER + end, DJ_MAX_ALIGN) -
                       DJ_VARLENA_HEADER,
                   count, false};

  size_t present = 0;
  for (size_t i = 0; i < count; i++)
    present += (uint8_t)array[end + i / 8] >> i % 8 & 1;
  return (Items){array + offset - DJ_VARLENA_HEADER, present, present < count};
}

/// In an empty array not even a NULL is in doubt.
static DJOutcome answer(DJResult *result, Items items, bool is_null,
                        bool found) {
  result->integer = found;
  if (is_null)
    return items.count > 0 || items.has_nulls ? DJ_NULL : DJ_VALUE;
  return !found && items.has_nulls ? DJ_NULL : DJ_VALUE;
}

/// Looks at a few items between branches, since a match is hard to predict.
#define DEFINE_SEARCH(type)                                                    \
  static bool has_##type(Items items, int64_t wanted) {                        \
    bool found = false;                                                        \
    for (size_t i = 0; i < items.count && (i % 16 != 0 || !found); i++) {      \
      type item;                                                               \
      memcpy(&item, items.first + i * sizeof(item), sizeof(item));             \
      found |= item == wanted;                                                 \
    }                                                                          \
    return found;                                                              \
  }
DEFINE_SEARCH(uint8_t)
DEFINE_SEARCH(int16_t)
DEFINE_SEARCH(int32_t)
DEFINE_SEARCH(int64_t)

DJOutcome dj_array_has_integer(DJResult *result, int64_t is_null,
                               int64_t wanted, const char *array, size_t length,
                               int64_t width) {
  (void)length;
  const Items items = find_items(array);
  return answer(result, items, is_null,
                !is_null && (width == 4   ? has_int32_t(items, wanted)
                             : width == 8 ? has_int64_t(items, wanted)
                             : width == 2 ? has_int16_t(items, wanted)
                                          : has_uint8_t(items, wanted)));
}

/// An array's items are never toasted, but the format allows a short header.
static const char *read_varlena(const char *item, size_t *length) {
  const uint8_t first = (uint8_t)*item;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  const bool is_short = first & 0x80;
  const size_t size = is_short ? first & 0x7FU : (uint32_t)load_int32(item);
#else
  const bool is_short = first & 1;
  const size_t size = is_short ? first >> 1U : (uint32_t)load_int32(item) >> 2U;
#endif
  const size_t header = is_short ? 1 : DJ_VARLENA_HEADER;
  *length = size - header;
  return item + header;
}

static bool has_string(Items items, const char *wanted, size_t wanted_length,
                       int64_t width) {
  const char *item = items.first;
  for (size_t i = 0; i < items.count; i++) {
    size_t length = (size_t)width;
    const char *bytes = width > 0 ? item : read_varlena(item, &length);
    item += width > 0 ? length : align_up((size_t)(bytes - item) + length, 4);
    while (width == DJ_PADDED_ITEMS && length > 0 && bytes[length - 1] == ' ')
      length--;
    if (length == wanted_length && memcmp(bytes, wanted, length) == 0)
      return true;
  }
  return false;
}

DJOutcome dj_array_has_string(DJResult *result, int64_t is_null,
                              const char *wanted, size_t wanted_length,
                              const char *array, size_t length, int64_t width) {
  (void)length;
  const Items items = find_items(array);
  return answer(result, items, is_null,
                !is_null && has_string(items, wanted, wanted_length, width));
}
