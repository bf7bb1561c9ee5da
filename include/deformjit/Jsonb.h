//===- Jsonb.h - The stored form of jsonb, and paths into it --------------===//
//
// A container is a header word, an entry word for each child, and then the
// children's bytes. An object has all its keys first, ordered by length and
// then by bytes, and their values in the same order. A number or a container
// is padded in front to a multiple of four, and the padding counts as its own.
// A document that is a scalar is an array of one, with a flag.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_JSONB_H
#define DEFORMJIT_JSONB_H

#include <stdbool.h>
#include <stdint.h>

enum {
  DJ_JSONB_COUNT_MASK = 0x0FFFFFFF,
  DJ_JSONB_IS_SCALAR = 0x10000000,
  DJ_JSONB_IS_OBJECT = 0x20000000,
  DJ_JSONB_IS_ARRAY = 0x40000000,

  DJ_JSONB_SIZE_MASK = 0x0FFFFFFF,
  DJ_JSONB_TYPE_MASK = 0x70000000,
  DJ_JSONB_STRING = 0x00000000,
  DJ_JSONB_NUMBER = 0x10000000,
  DJ_JSONB_FALSE = 0x20000000,
  DJ_JSONB_TRUE = 0x30000000,
  DJ_JSONB_NULL = 0x40000000,
  DJ_JSONB_CONTAINER = 0x50000000
};

/// The entry holds where its child ends, rather than its length.
#define DJ_JSONB_HAS_END 0x80000000U

typedef struct DJJsonbStep {
  /// For an object, or NULL. The eight bytes before it must be readable.
  const char *key;
  uint32_t length;
  int32_t index; ///< For an array; from the end if it is negative.
  bool has_index;
  bool keeps_scalar; ///< As `-> 0` does.
} DJJsonbStep;

typedef struct DJJsonbPath {
  uint32_t count;
  const DJJsonbStep *steps;
} DJJsonbPath;

/// An object that another is to contain, as a list of what must lie where.
typedef struct DJJsonbField {
  const DJJsonbPath *path;
  const char *bytes; ///< As they are stored, after eight that are readable.
  uint32_t length;
  uint32_t type;
  const struct DJJsonbField *next;
} DJJsonbField;

#endif // DEFORMJIT_JSONB_H
