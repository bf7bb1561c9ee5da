//===- ABI.h - How kernels are called -------------------------------------===//
//
// Plain C, shared by the generator and by everything that runs a kernel.
// Kernels see no server struct except through the mirrors here, which the
// provider checks against the server's headers when it is built.
//
// Kernels read a short string as the word that ends with it, so the eight
// bytes before a varlena's contents must be readable. A tuple, array or
// allocator header always precedes one in the server.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_ABI_H
#define DEFORMJIT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Limits on a description. Past them the generator refuses it.
enum {
  DJ_MAX_DESCRIPTION_BYTES = 1 << 20,
  DJ_MAX_NESTING = 200,
  DJ_MAX_OPERATIONS = 4000,
  DJ_MAX_COLUMNS = 1664,
  DJ_MAX_INPUTS = 4,
  DJ_MAX_ACCUMULATORS = 400,
  /// The most digits, and digits after the point, that a type may declare.
  DJ_MAX_PRECISION = 72,
  DJ_MAX_SCALE = 38,
  /// The widest integer that a kernel stores, in 64-bit words.
  DJ_MAX_WORDS = 9
};

typedef uint64_t DJDatum;

/// A constant, parameter or address. Starts like NullableDatum.
typedef struct DJArgument {
  DJDatum value;
  bool isnull;
  /// Not computed yet: a row that needs this `lazy` argument is handed back, or
  /// under `(rare call)` has it resolved.
  bool pending;
} DJArgument;

/// What a column holds in rows that predate it. Mirrors AttrMissing.
typedef struct DJDefault {
  bool present;
  DJDatum value;
} DJDefault;

/// Deforms columns `from` and later. `offset` is where column `from - 1` ends
/// in the tuple's data; the result is where the last column ends.
typedef uint32_t (*DJDeformer)(const void *tuple, DJDatum *values, bool *isnull,
                               uint32_t from, uint32_t offset,
                               const DJDefault *defaults);

typedef struct DJInput {
  const void *tuple;         ///< `tuple` inputs: the heap tuple header.
  const DJDefault *defaults; ///< By column; read for `missing` columns only.
  const DJDatum *values;     ///< `values` inputs.
  const bool *isnull;
} DJInput;

/// The function behind a `call` or `rescue`, which names it by argument.
typedef struct DJCall {
  DJDatum (*function)(void *info);
  void *info;
  DJArgument *arguments; ///< Only `value` and `isnull` are written.
  bool *isnull;
} DJCall;

/// The right side of `member`: integers in ascending order, or for
/// strings their hashes, with the strings in the same order.
typedef struct DJSet {
  uint64_t count; ///< At least one.
  const int64_t *items;
  const struct DJKey *strings;
} DJSet;

/// The right side of `has-bit`: `mask + 1` bits, a power of two and at
/// least 64.
typedef struct DJBitSet {
  uint64_t mask;
  const uint64_t *words;
} DJBitSet;

/// An entry of a selection vector is `row << DJ_ROW_SHIFT | tuple offset`.
enum {
  DJ_ROW_SHIFT = 16,
  DJ_OFFSET_MASK = 0x7FFF,
  /// The kernel could not decide: the caller must evaluate the clauses.
  DJ_UNDECIDED = 0x8000
};

/// The visible rows of a heap page, and how far a kernel has got with them.
typedef struct DJPage {
  const char *data;
  const char *next;        ///< A guess at the next page, only prefetched.
  const uint16_t *visible; ///< Line numbers, from 1. A row indexes this.
  uint32_t *selection;     ///< Room for `count` entries.
  int32_t first;           ///< The first row not yet consumed.
  int32_t count;
  int32_t selected; ///< Entries in `selection`; set to -1 for a new page.
  int32_t cursor;   ///< The first entry not yet consumed.
  int32_t absorbed; ///< Incremented for each row that is aggregated.
} DJPage;

/// An aggregate's state in the server. Mirrors AggStatePerGroupData.
typedef struct DJTransition {
  DJDatum value;
  bool isnull;
  bool unset;
} DJTransition;

/// One column of a group's key. Keys match if they are the same bytes.
typedef struct DJKey {
  uint64_t word;     ///< The value, or the last bytes of a string.
  int64_t length;    ///< Of a string; 0 for other values and -1 for NULL.
  const char *bytes; ///< Read only if there are more than eight.
} DJKey;

/// A group. It is followed by its keys, and then by its exact sums.
typedef struct DJGroup {
  struct DJGroup *next;
  uint64_t hash;
  DJTransition *transitions; ///< One for each accumulator.
} DJGroup;

/// Where an `exact-sum` or `exact-squares` keeps its state. It starts as zero
/// bytes and is a DJSum, the sum, then the sum of squares: two's complement
/// integers, least significant word first.
typedef struct DJSumLayout {
  uint32_t accumulator;
  uint32_t offset; ///< From the end of the keys.
  uint32_t sum_words;
  uint32_t square_words;
  uint32_t scale;     ///< The sum counts units of 10^-scale.
  uint32_t min_scale; ///< No input has a smaller display scale.
} DJSumLayout;

typedef struct DJSum {
  uint64_t count;
  uint64_t max_scale; ///< Kept only if `min_scale` is less than `scale`.
} DJSum;

/// Where a sum's state ends, like its `offset`.
static inline uint32_t dj_sum_end(const DJSumLayout *layout) {
  return layout->offset + (uint32_t)sizeof(DJSum) +
         8 * (layout->sum_words + layout->square_words);
}

enum {
  DJ_SCRATCH_BYTES = 504,
  /// The greatest scale of a helper's DECIMAL result.
  DJ_MAX_HELPER_SCALE = 24
};

/// What a helper gives: see Helpers.def. Each use of one has its own.
typedef struct DJResult {
  int64_t integer;
  int64_t scale;
  double real;
  const char *bytes;
  size_t length;
  char scratch[DJ_SCRATCH_BYTES]; ///< Lasts until the kernel's next row.
} DJResult;

typedef enum DJOutcome { DJ_VALUE, DJ_NULL, DJ_RARE } DJOutcome;

/// A finite numeric: an integer of two words, in units of 10^-scale.
typedef struct DJDecimal {
  uint64_t low;
  int64_t high;
  int64_t scale;
} DJDecimal;

/// Takes one or two operands, and writes its result over the first.
typedef DJOutcome DJDecimalFunction(DJDecimal *, int64_t);

#define DJ_C_BOOL int64_t
#define DJ_C_INT4 int64_t
#define DJ_C_INT8 int64_t
#define DJ_C_FLOAT8 double
#define DJ_C_STRING const char *, size_t
#define DJ_C_UNTOASTED const char *, size_t
#define DJ_C_NUMERIC const char *, size_t
#define DJ_C_DECIMAL uint64_t, int64_t, int64_t
#define DJ_C_ADDRESS void *

struct DJFrame;

/// Everything that a kernel calls, other than a DJCall.
typedef struct DJRuntime {
  // Pure functions: see Runtime.h.
  int32_t (*compare_bytes)(const char *, size_t, const char *, size_t);
  int32_t (*compare_numerics)(const char *, size_t, const char *, size_t);
  int32_t (*contains)(const char *, size_t, const char *, size_t);
  int32_t (*like)(const char *, size_t, const char *, size_t);
  int32_t (*set_has_string)(const DJSet *, const char *, size_t);
  void (*pack_numeric)(void *, const uint64_t *, size_t, size_t, size_t);

  /// Memory for a result, which must last as long as the row.
  void *(*allocate)(struct DJFrame *, size_t);
  /// A page kernel that makes calls is about to start another row.
  void (*start_row)(struct DJFrame *);
  /// Makes a copy of a plain varlena the state's value.
  void (*keep_value)(struct DJFrame *, DJTransition *, const void *);

  // Only kernels with `(rare call)` need these three.
  /// A copy with a plain four-byte header, which must last as long as the row.
  const void *(*detoast)(struct DJFrame *, const void *);
  /// The length of what that copy would hold. It must not fail.
  size_t (*detoasted_length)(const void *);
  /// Gives a value to a pending argument, counted from 0. If that stays
  /// pending, it is resolved again for its next use.
  void (*resolve)(struct DJFrame *, size_t);

  void (*pack_string)(void *, const char *, size_t);
  DJDecimalFunction *divide_decimals, *decimal_remainder, *round_decimal,
      *round_quotient;

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define DJ_IN(type) DJ_C_##type
#define DJ_EARLY_PREDICATE(...)
#define DJ_PREDICATE(Name, function, spelling, ...)                            \
  int32_t (*function)(__VA_ARGS__);
#define DJ_HELPER(Name, function, spelling, result, rare, ...)                 \
  DJOutcome (*function)(DJResult *, __VA_ARGS__);
#include "deformjit/Helpers.def"
  // NOLINTEND(bugprone-macro-parentheses)
} DJRuntime;

/// Everything that a kernel other than a deformer reads and writes.
typedef struct DJFrame {
  const DJRuntime *runtime;
  const DJArgument *arguments;
  DJInput inputs[DJ_MAX_INPUTS];
  DJPage *page;

  DJDatum *values; ///< A projection's results.
  bool *isnull;

  /// The one group, unless grouping is hashed. A kernel that has keys or reads
  /// a page takes NULL to mean that every row is of a new group.
  DJGroup *group;
  DJGroup **buckets; ///< Hashed: chains, by `hash >> bucket_shift`.
  uint64_t bucket_shift;
  DJKey *new_keys; ///< Written with DJ_NEW_GROUP, like `new_hash`.
  uint64_t new_hash;

  struct DJRun *run; ///< Of a pipeline: see Pipeline.h.
} DJFrame;

typedef enum DJStatus {
  DJ_REJECTED = 0,
  DJ_DONE = 1,
  /// The row (`page->first` on a page) is left to the caller. No aggregate has
  /// seen it, but a projection may have written some of its results.
  DJ_HANDED_BACK = 2,
  /// Likewise, because its group is unknown.
  DJ_NEW_GROUP = 3
} DJStatus;

typedef DJStatus (*DJKernel)(DJFrame *);

#endif // DEFORMJIT_ABI_H
