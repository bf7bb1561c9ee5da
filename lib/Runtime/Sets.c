//===- Sets.c - The right sides of long IN lists --------------------------===//

#include "deformjit/Runtime.h"

#include <stdlib.h>

/// Also orders DJKeys, by the word that they start with.
static int compare_integers(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

void dj_make_integer_set(DJSet *set, int64_t *items, size_t count) {
  qsort(items, count, sizeof(*items), compare_integers);
  *set = (DJSet){.count = count, .items = items};
}

void dj_make_string_set(DJSet *set, DJKey *strings, int64_t *hashes,
                        size_t count) {
  for (size_t i = 0; i < count; i++)
    strings[i].word =
        dj_hash_bytes(strings[i].bytes, (size_t)strings[i].length, 0);
  qsort(strings, count, sizeof(*strings), compare_integers);
  for (size_t i = 0; i < count; i++)
    hashes[i] = (int64_t)strings[i].word;
  *set = (DJSet){.count = count, .items = hashes, .strings = strings};
}

int32_t dj_set_has_string(const DJSet *set, const char *bytes, size_t length) {
  const int64_t hash = (int64_t)dj_hash_bytes(bytes, length, 0);

  // Finds the last item that is not greater, without branching on the items.
  size_t at = 0;
  for (size_t left = set->count; left > 1; left -= left / 2)
    at += left / 2 & -(size_t)(set->items[at + left / 2] <= hash);

  for (at++; at > 0 && set->items[at - 1] == hash; at--) {
    const DJKey *string = &set->strings[at - 1];
    if (dj_compare_bytes(string->bytes, (size_t)string->length, bytes,
                         length) == 0)
      return true;
  }
  return false;
}
