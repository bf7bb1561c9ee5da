//===- JsonbValues.h - Walking jsonb in its stored bytes ------------------===//
//
// A document after a one-byte header is not aligned. Every offset is checked,
// so damaged bytes give a rare case.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_RUNTIME_JSONBVALUES_H
#define DEFORMJIT_LIB_RUNTIME_JSONBVALUES_H

#include "Bytes.h"
#include "deformjit/Format.h"
#include "deformjit/Jsonb.h"

/// A Value that is only passed in registers is what makes a walk cheap.
#define IN_LINE static inline __attribute__((always_inline))

/// Besides the types that an entry can have.
enum { MISSING = 1, DAMAGED = 2 };

/// Without the padding in front.
typedef struct Value {
  const char *bytes;
  uint32_t length;
  uint32_t type;
} Value;

typedef struct Container {
  const char *entries;
  const char *data;
  uint32_t size;  ///< Of the data.
  uint32_t count; ///< Of elements or of keys.
  uint32_t flags; ///< 0 if it is damaged.
} Container;

IN_LINE uint32_t load_word(const char *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof(word));
  return word;
}

IN_LINE bool is_found(Value value) {
  return !(value.type & (MISSING | DAMAGED));
}

IN_LINE DJOutcome outcome_if_not_found(Value value) {
  return value.type == MISSING ? DJ_NULL : DJ_RARE;
}

IN_LINE Container open_container(Value value) {
  if (value.length < 4)
    return (Container){0};
  const uint32_t header = load_word(value.bytes);
  const uint32_t count = header & DJ_JSONB_COUNT_MASK;
  const uint32_t start = 4 + count * (header & DJ_JSONB_IS_OBJECT ? 8 : 4);
  if (start > value.length)
    return (Container){0};
  return (Container){value.bytes + 4, value.bytes + start, value.length - start,
                     count, header & ~(uint32_t)DJ_JSONB_COUNT_MASK};
}

IN_LINE uint32_t entry_at(const Container *in, uint32_t index) {
  return load_word(in->entries + 4 * (size_t)index);
}

IN_LINE uint32_t end_of(uint32_t entry, uint32_t start) {
  return (entry & DJ_JSONB_SIZE_MASK) + (entry & DJ_JSONB_HAS_END ? 0 : start);
}

IN_LINE uint32_t start_of(const Container *in, uint32_t index) {
  uint32_t start = 0;
  for (uint32_t entry = 0; index > 0 && !(entry & DJ_JSONB_HAS_END);) {
    entry = entry_at(in, --index);
    start += entry & DJ_JSONB_SIZE_MASK;
  }
  return start;
}

/// Takes the child that starts at `*offset`, and moves that to its end.
IN_LINE Value take_child(const Container *in, uint32_t index,
                         uint32_t *offset) {
  const uint32_t entry = entry_at(in, index);
  const uint32_t type = entry & DJ_JSONB_TYPE_MASK;
  const bool is_padded = type == DJ_JSONB_NUMBER || type == DJ_JSONB_CONTAINER;
  const uint32_t start = is_padded ? (*offset + 3) & ~3U : *offset;
  const uint32_t end = *offset = end_of(entry, *offset);
  if (start > end || end > in->size || type > DJ_JSONB_CONTAINER)
    return (Value){.type = DAMAGED};
  return (Value){in->data + start, end - start, type};
}

IN_LINE Value child(const Container *in, uint32_t index) {
  uint32_t offset = start_of(in, index);
  return take_child(in, index, &offset);
}

static inline Value search_member(const Container *in, const char *key,
                                  uint32_t length) {
  for (uint32_t low = 0, high = in->count; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    const Value met = child(in, middle);
    if (!is_found(met))
      return met;
    const int order = met.length == length  ? memcmp(met.bytes, key, length)
                      : met.length < length ? -1
                                            : 1;
    if (order == 0)
      return child(in, in->count + middle);
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return (Value){.type = MISSING};
}

/// Only every 32nd entry gives an offset, so a search pays for larger objects.
IN_LINE Value member(const Container *in, const char *key, uint32_t length) {
  if (in->count > 64) {
    const Container copy = *in;
    return search_member(&copy, key, length);
  }
  for (uint32_t index = 0, start = 0; index < in->count; index++) {
    const uint32_t end = end_of(entry_at(in, index), start);
    if (end - start >= length) {
      if (end > in->size || start > end)
        return (Value){.type = DAMAGED};
      if (end - start > length)
        break;
      if (same_bytes(in->data + start, key, length))
        return child(in, in->count + index);
    }
    start = end;
  }
  return (Value){.type = MISSING};
}

/// A scalar is taken out of its array.
IN_LINE Value root_of(const char *document, size_t length) {
  const Value root = {document, (uint32_t)length, DJ_JSONB_CONTAINER};
  if (length >= 4 && !(load_word(document) & DJ_JSONB_IS_SCALAR))
    return root;
  const Container in = open_container(root);
  const Value scalar = in.count == 1 ? child(&in, 0) : root;
  return scalar.type == DJ_JSONB_CONTAINER ? (Value){.type = DAMAGED} : scalar;
}

IN_LINE Value take_step(Value from, const DJJsonbStep *step) {
  const Value missing = {.type = MISSING};
  if (from.type != DJ_JSONB_CONTAINER)
    return step->keeps_scalar || !is_found(from) ? from : missing;
  const Container in = open_container(from);
  if (in.flags & DJ_JSONB_IS_OBJECT)
    return step->key ? member(&in, step->key, step->length) : missing;
  if (!(in.flags & DJ_JSONB_IS_ARRAY))
    return (Value){.type = DAMAGED};
  const uint32_t index =
      (uint32_t)step->index + (step->index < 0 ? in.count : 0);
  return step->has_index && index < in.count ? child(&in, index) : missing;
}

IN_LINE Value walk(Value value, const DJJsonbPath *path) {
  for (uint32_t i = 0; i < path->count; i++)
    value = take_step(value, &path->steps[i]);
  return value;
}

IN_LINE Value follow(const char *document, size_t length,
                     const DJJsonbPath *path) {
  return walk(root_of(document, length), path);
}

/// A number is a whole numeric datum. Returns it without its varlena header.
IN_LINE Value numeric_of(Value number) {
  const int short_bit = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0x01 : 0x80;
  const Value damaged = {.type = DAMAGED};
  if (number.length == 0)
    return damaged;
  const uint32_t header = *number.bytes & short_bit ? 1 : DJ_VARLENA_HEADER;
  if (number.length < header + 2)
    return damaged;
  number.bytes += header;
  number.length -= header;
  uint16_t form;
  memcpy(&form, number.bytes, sizeof(form));
  if (form >= DJ_NUMERIC_NAN || (form < DJ_NUMERIC_SHORT && number.length < 4))
    return damaged;
  return number;
}

#endif // DEFORMJIT_LIB_RUNTIME_JSONBVALUES_H
