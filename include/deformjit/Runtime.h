//===- Runtime.h - Functions that kernels call ----------------------------===//
//
// Plain C without LLVM or PostgreSQL. None of it allocates or fails.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_RUNTIME_H
#define DEFORMJIT_RUNTIME_H

#include "deformjit/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Fills in the pure functions, and leaves the rest to the host.
void dj_init_runtime(DJRuntime *runtime);

/// Not cryptographic: it finds damage and spreads keys.
uint64_t dj_hash_bytes(const void *bytes, size_t length, uint64_t seed);

/// Negative, zero or positive, in the order of the C collation.
int32_t dj_compare_bytes(const char *left, size_t left_length,
                         const char *right, size_t right_length);
/// Writes a datum of four more bytes than `length`.
void dj_pack_string(void *result, const char *bytes, size_t length);

// NOLINTBEGIN(readability-named-parameter)
#define DJ_IN(type) DJ_C_##type
#define DJ_PREDICATE(Name, function, spelling, ...)                            \
  int32_t dj_##function(__VA_ARGS__);
#define DJ_HELPER(Name, function, spelling, result, rare, ...)                 \
  DJOutcome dj_##function(DJResult *, __VA_ARGS__);
#include "deformjit/Helpers.def"
// NOLINTEND(readability-named-parameter)

/// Widths for `array-has-string`. Padded items' trailing blanks do not count.
enum { DJ_VARLENA_ITEMS = -1, DJ_PADDED_ITEMS = -2 };

typedef struct DJLabel {
  uint32_t oid; ///< Zero in a free slot.
  float place;
} DJLabel;

/// The right side of `enum-place`: a hash table that has free slots.
typedef struct DJEnum {
  uint32_t mask;
  DJLabel *labels;
} DJEnum;

/// The slot that has the label, or else the free one where it belongs.
DJLabel *dj_find_label(DJEnum *type, uint32_t oid);

/// The right side of `integer-in` or `string-in`, but not of both.
typedef struct DJHashSet DJHashSet;

/// The bytes that a set needs for up to `capacity` items.
size_t dj_hash_set_size(size_t capacity, bool of_strings);
/// Makes an empty set in that much zeroed memory.
DJHashSet *dj_make_hash_set(void *memory, size_t capacity);
void dj_add_integer(DJHashSet *set, int64_t item);
/// The bytes are not copied.
void dj_add_string(DJHashSet *set, const char *bytes, size_t length);

/// The right side of `subquery-has-integer` or `subquery-has-string`.
typedef struct DJSubquery {
  DJHashSet *values;    ///< While this is NULL, every row is a rare case.
  bool null_is_unknown; ///< The answer for a NULL is NULL, and not false.
  bool has_null;        ///< Likewise for a value that is not in the set.
} DJSubquery;

/// Sorts `items` in place, and points the set at them.
void dj_make_integer_set(DJSet *set, int64_t *items, size_t count);
/// Likewise for the `bytes` and `length` of `strings`; `hashes` is filled in.
void dj_make_string_set(DJSet *set, DJKey *strings, int64_t *hashes,
                        size_t count);
int32_t dj_set_has_string(const DJSet *set, const char *bytes, size_t length);

/// Orders two numerics of any form, given without their varlena headers.
int32_t dj_compare_numerics(const char *left, size_t left_length,
                            const char *right, size_t right_length);

/// Reads a numeric, given without its varlena header, in units of 10^-scale.
/// Its display scale goes in the result's `scale`. Returns false if that is
/// greater, if it is no number, or if it does not fit.
bool dj_unpack_numeric(DJDecimal *result, const char *bytes, size_t length,
                       size_t scale);

/// At the scale that the server would choose, if that is at most `max_scale`.
DJOutcome dj_divide_decimals(DJDecimal *operands, int64_t max_scale);
/// `scale` is the greater of the operands'.
DJOutcome dj_decimal_remainder(DJDecimal *operands, int64_t scale);
/// The qualifier holds a way to round and a scale: see Qualifiers.h.
DJOutcome dj_round_decimal(DJDecimal *operands, int64_t qualifier);
DJOutcome dj_round_quotient(DJDecimal *operands, int64_t qualifier);

enum {
  DJ_MAX_DIGITS = 5 * DJ_MAX_WORDS + 6,
  DJ_MAX_NUMERIC_BYTES = 8 + 2 * DJ_MAX_DIGITS
};

/// The sum of `digits[i] * 10000^(weight - i)`, with no zero at either end.
typedef struct DJDigits {
  bool negative;
  int weight;
  int count;
  int16_t digits[DJ_MAX_DIGITS];
} DJDigits;

/// Converts an integer of `count` words, in units of 10^-scale.
void dj_split_digits(DJDigits *result, const uint64_t *words, size_t count,
                     size_t scale);
/// Writes the same as a numeric datum of at most DJ_MAX_NUMERIC_BYTES.
void dj_pack_numeric(void *result, const uint64_t *words, size_t count,
                     size_t scale, size_t display_scale);

#ifdef __cplusplus
}
#endif

#endif // DEFORMJIT_RUNTIME_H
