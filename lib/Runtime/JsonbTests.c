//===- JsonbTests.c - Whether jsonb has a key, or contains a document -----===//

#include "JsonbValues.h"

/// Deeper than this, the server's check of its stack is wanted.
enum { MAX_DEPTH = 32 };

typedef enum Answer { NO, YES, UNKNOWN } Answer;

static DJOutcome give_answer(DJResult *result, Answer answer) {
  return answer == UNKNOWN ? DJ_RARE : give_integer(result, answer);
}

static Answer same_numbers(Value left, Value right) {
  left = numeric_of(left);
  right = numeric_of(right);
  if (!is_found(left) || !is_found(right))
    return UNKNOWN;
  return dj_compare_numerics(left.bytes, left.length, right.bytes,
                             right.length) == 0;
}

static Answer contains_children(Value whole, Value part, int depth);

/// Below the top, an array does not contain a scalar.
IN_LINE Answer contains(Value whole, Value part, int depth) {
  if (whole.type == DAMAGED || part.type == DAMAGED)
    return UNKNOWN;
  if (whole.type != part.type)
    return NO;
  if (part.type == DJ_JSONB_STRING)
    return whole.length == part.length &&
           same_bytes(whole.bytes, part.bytes, part.length);
  if (part.type == DJ_JSONB_CONTAINER)
    return contains_children(whole, part, depth + 1);
  return part.type == DJ_JSONB_NUMBER ? same_numbers(whole, part) : YES;
}

static Answer has_element(Value array, Value part, int depth) {
  const Container in = open_container(array);
  if (in.flags != DJ_JSONB_IS_ARRAY)
    return in.flags == DJ_JSONB_IS_OBJECT ? NO : UNKNOWN;
  Answer answer = NO;
  for (uint32_t i = 0, offset = 0; i < in.count && answer == NO; i++)
    answer = contains(take_child(&in, i, &offset), part, depth);
  return answer;
}

static Answer contains_children(Value whole, Value part, int depth) {
  const Container in = open_container(whole);
  const Container wanted = open_container(part);
  if (in.flags == 0 || wanted.flags == 0 || depth > MAX_DEPTH)
    return UNKNOWN;
  if (in.flags != wanted.flags)
    return NO;

  Answer answer = YES;
  if (!(in.flags & DJ_JSONB_IS_OBJECT)) {
    for (uint32_t i = 0, offset = 0; i < wanted.count && answer == YES; i++)
      answer = has_element(whole, take_child(&wanted, i, &offset), depth);
    return answer;
  }
  uint32_t key_offset = 0;
  uint32_t value_offset = start_of(&wanted, wanted.count);
  for (uint32_t i = 0; i < wanted.count && answer == YES; i++) {
    const Value key = take_child(&wanted, i, &key_offset);
    if (!is_found(key))
      return UNKNOWN;
    answer =
        contains(member(&in, key.bytes, key.length),
                 take_child(&wanted, wanted.count + i, &value_offset), depth);
  }
  return answer;
}

DJOutcome dj_jsonb_contains(DJResult *result, const char *document,
                            size_t length, void *path, const char *other,
                            size_t other_length) {
  const Value whole = follow(document, length, path);
  const Value part = root_of(other, other_length);
  if (!is_found(whole))
    return outcome_if_not_found(whole);
  if (whole.type == DJ_JSONB_CONTAINER && part.type != DJ_JSONB_CONTAINER)
    return give_answer(result, has_element(whole, part, 0));
  return give_answer(result, contains(whole, part, 0));
}

DJOutcome dj_jsonb_has_fields(DJResult *result, const char *document,
                              size_t length, void *path, void *fields) {
  const Value whole = follow(document, length, path);
  if (!is_found(whole))
    return outcome_if_not_found(whole);
  Answer answer = YES;
  for (const DJJsonbField *field = fields; field != NULL && answer == YES;
       field = field->next)
    answer = contains(walk(whole, field->path),
                      (Value){field->bytes, field->length, field->type}, 0);
  return give_answer(result, answer);
}

/// A key of an object, an element of an array, or the string itself.
static Answer has_key(Value value, const DJJsonbStep *key) {
  const Value string = {key->key, key->length, DJ_JSONB_STRING};
  if (value.type != DJ_JSONB_CONTAINER)
    return contains(value, string, 0);
  const Container in = open_container(value);
  if (in.flags != DJ_JSONB_IS_OBJECT)
    return has_element(value, string, 0);
  const Value found = member(&in, key->key, key->length);
  return found.type == DAMAGED ? UNKNOWN : found.type != MISSING;
}

DJOutcome dj_jsonb_has_keys(DJResult *result, const char *document,
                            size_t length, void *path, void *keys,
                            int64_t needs_all) {
  const DJJsonbPath *list = keys;
  const Value value = follow(document, length, path);
  if (!is_found(value))
    return outcome_if_not_found(value);
  const Answer undecided = needs_all ? YES : NO;
  Answer answer = undecided;
  for (uint32_t i = 0; i < list->count && answer == undecided; i++)
    answer = has_key(value, &list->steps[i]);
  return give_answer(result, answer);
}
