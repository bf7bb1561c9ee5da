//===- HashSets.c - Sets that are made in linear time ---------------------===//
//
// The slots are probed linearly. A bitmap before them turns most other values
// away at one predictable branch, so the slots can be three quarters full.
//
//===----------------------------------------------------------------------===//

#include "deformjit/Runtime.h"

#include <string.h>

struct DJHashSet {
  uint64_t slots;
  uint64_t filter_words;
  uint64_t lengths; ///< A bit for each string's length, modulo 64.
  uint64_t longest;
  bool has_zero;    ///< Zero marks an integer's slot as free.
  uint64_t words[]; ///< The bitmap, and then the slots.
};

static size_t count_slots(size_t capacity) {
  return capacity + capacity / 3 + 1;
}
static size_t count_filter_words(size_t capacity) { return capacity / 4 + 1; }

size_t dj_hash_set_size(size_t capacity, bool of_strings) {
  return sizeof(DJHashSet) + count_filter_words(capacity) * sizeof(uint64_t) +
         count_slots(capacity) * (of_strings ? sizeof(DJKey) : sizeof(int64_t));
}

DJHashSet *dj_make_hash_set(void *memory, size_t capacity) {
  DJHashSet *set = memory;
  set->slots = count_slots(capacity);
  set->filter_words = count_filter_words(capacity);
  return set;
}

/// Spreads the high half of a hash over `count` places.
static uint64_t place(uint64_t hash, uint64_t count) {
  return (hash >> 32) * count >> 32;
}

static uint64_t *filter_word(DJHashSet *set, uint64_t hash) {
  return &set->words[place(hash, set->filter_words)];
}

static uint64_t filter_bit(uint64_t hash) {
  return (uint64_t)1 << (hash >> 26 & 63);
}

static uint64_t hash_integer(int64_t item) {
  const uint64_t hash = (uint64_t)item * 0x9E3779B97F4A7C15U;
  return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
}

/// The slot that has the item, or else the free one where it belongs.
static uint64_t *find_integer(DJHashSet *set, uint64_t hash, int64_t item) {
  uint64_t *slots = set->words + set->filter_words;
  uint64_t at = place(hash, set->slots);
  while (slots[at] != 0 && slots[at] != (uint64_t)item)
    at = at + 1 == set->slots ? 0 : at + 1;
  return &slots[at];
}

static DJKey *find_string(DJHashSet *set, uint64_t hash, const char *bytes,
                          size_t length) {
  DJKey *slots = (DJKey *)(set->words + set->filter_words);
  uint64_t at = place(hash, set->slots);
  while (slots[at].bytes != NULL &&
         (slots[at].word != hash || slots[at].length != (int64_t)length ||
          memcmp(slots[at].bytes, bytes, length) != 0))
    at = at + 1 == set->slots ? 0 : at + 1;
  return &slots[at];
}

void dj_add_integer(DJHashSet *set, int64_t item) {
  const uint64_t hash = hash_integer(item);
  *filter_word(set, hash) |= filter_bit(hash);
  *find_integer(set, hash, item) = (uint64_t)item;
  set->has_zero |= item == 0;
}

void dj_add_string(DJHashSet *set, const char *bytes, size_t length) {
  const uint64_t hash = dj_hash_bytes(bytes, length, 0);
  *filter_word(set, hash) |= filter_bit(hash);
  *find_string(set, hash, bytes, length) =
      (DJKey){hash, (int64_t)length, bytes};
  set->lengths |= (uint64_t)1 << length % 64;
  if (length > set->longest)
    set->longest = length;
}

int32_t dj_integer_in(int64_t item, void *address) {
  DJHashSet *set = address;
  const uint64_t hash = hash_integer(item);
  if (!(*filter_word(set, hash) & filter_bit(hash)))
    return false;
  return item == 0 ? set->has_zero : *find_integer(set, hash, item) != 0;
}

int32_t dj_string_in(const char *bytes, size_t length, void *address) {
  DJHashSet *set = address;
  if (length > set->longest || !(set->lengths >> length % 64 & 1))
    return false;
  const uint64_t hash = dj_hash_bytes(bytes, length, 0);
  return (*filter_word(set, hash) & filter_bit(hash)) &&
         find_string(set, hash, bytes, length)->bytes != NULL;
}

static DJOutcome answer_for(DJResult *result, const DJSubquery *subquery,
                            bool is_null, bool is_found) {
  result->integer = is_found;
  if (is_null ? subquery->null_is_unknown : !is_found && subquery->has_null)
    return DJ_NULL;
  return DJ_VALUE;
}

DJOutcome dj_subquery_has_integer(DJResult *result, int64_t is_null,
                                  int64_t wanted, void *address) {
  const DJSubquery *subquery = address;
  if (subquery->values == NULL)
    return DJ_RARE;
  return answer_for(result, subquery, is_null,
                    !is_null && dj_integer_in(wanted, subquery->values));
}

DJOutcome dj_subquery_has_string(DJResult *result, int64_t is_null,
                                 const char *bytes, size_t length,
                                 void *address) {
  const DJSubquery *subquery = address;
  if (subquery->values == NULL)
    return DJ_RARE;
  return answer_for(result, subquery, is_null,
                    !is_null && dj_string_in(bytes, length, subquery->values));
}
