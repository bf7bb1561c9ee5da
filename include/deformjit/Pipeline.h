//===- Pipeline.h - How a pipeline's kernel is called ---------------------===//
//
// Plain C. A pipeline is a DJKernel whose frame also has a DJRun, with the
// state of its stages and its sink.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_PIPELINE_H
#define DEFORMJIT_PIPELINE_H

#include "deformjit/ABI.h"

enum {
  DJ_MAX_STAGES = 16,
  DJ_MAX_SETS = 64,
  DJ_MAX_KEYS = 32,
  /// Strings up to this long lie in a key's two words.
  DJ_SHORT_KEY = 15,
  /// The top byte of a longer one's first word.
  DJ_LONG_KEY = 0xFF,
  /// A fixed type of this width fills the two words without a length.
  DJ_WIDE_KEY = 16
};

typedef struct DJStageRun {
  void *state;
  /// Rows that left the stage: the length of a `select`'s list, or for another
  /// stage that drops or adds rows a count that the kernel increases.
  uint64_t rows;
} DJStageRun;

typedef struct DJRun {
  void *sink;
  /// The last `select` fills the page's selection. Stage i before it leaves its
  /// list (i + 1) times this many entries further on.
  uint64_t stride;
  /// The page has one row, whose turn has come: a `select` may call the server.
  bool in_turn;
  DJStageRun stages[DJ_MAX_STAGES]; ///< Only those in use need memory.
} DJRun;

/// A group. Its keys' words follow. Then come its states, a DJTransition for
/// each accumulator and the exact sums, or in an `aliased` table their address.
///
/// A by-value key is its bits without a sign, above those of the by-value key
/// before it if that word has room, or else in a new word. A string is two: its
/// length over its bytes from the ninth on, and its first eight bytes, least
/// significant first. A long one has DJ_LONG_KEY over its hash, and a datum.
typedef struct DJEntry {
  uint32_t nulls;    ///< A bit for each key. The bits of a NULL are zero.
  uint32_t found_at; ///< The table's `count` at its last look-up, or 0.
} DJEntry;

typedef struct DJBucket {
  uint32_t hash;
  uint32_t number; ///< One more than its entry's, or 0 if it is empty.
} DJBucket;

/// The groups of one grouping set, probed linearly from `hash >> shift`.
typedef struct DJTable {
  const DJBucket *buckets;
  uint64_t shift;
  uint64_t mask;
  char *const *chunks; ///< Of 2^chunk_bits entries each.
  uint64_t chunk_bits;
  uint64_t entry_size;
  DJEntry *current; ///< The one group of a `plain` or `sorted` set.
  DJEntry *key;     ///< Where the kernel writes a key that it has not found.
  uint32_t count;   ///< Of entries.
  /// A `growing` set adds entries itself while `count` is less than this.
  uint32_t room;
} DJTable;

/// The odd multiplier of a key's word, counted from 0. A hash is the top half
/// of the sum of their products, each folded to 64 bits; `nulls` is the last
/// word.
static inline uint64_t dj_key_multiplier(unsigned word) {
  return 0x9E3779B97F4A7C15U + word * 0x2545F4914F6CDD1EU;
}

/// The state of an `aggregate` sink.
typedef struct DJAggregation {
  DJTable *const *tables;
  /// The `row` is written here before add_group is called.
  DJDatum *values;
  bool *isnull;
  /// An accumulator's operands are written here before advance is called.
  DJArgument *operands;

  /// Returns the states for the table's `key`. It need not remember them.
  void *(*add_group)(struct DJAggregation *, uint64_t set, uint64_t hash);
  /// Has the server advance an accumulator in each set from `first_set` on.
  void (*advance)(struct DJAggregation *, uint64_t accumulator,
                  uint64_t first_set, void *const *states);
  /// Whether a long key's datum has these contents.
  int32_t (*holds)(DJDatum datum, const char *bytes, size_t length);

  /// What a `growing` set copies for a new group: a multiple of 8 bytes. The
  /// value of an `average` is the offset of its array in them.
  const void *first_states;
  uint64_t states_size;
} DJAggregation;

/// The state of a `sort` sink.
typedef struct DJSort {
  /// The keys of the last row that the sort keeps, or NULL while it keeps all.
  /// Adding a row may change them.
  const DJArgument *bound;
  /// The `row` is written here before add_values is called.
  DJDatum *values;
  bool *isnull;
  void (*add_values)(struct DJSort *);
  /// For a sink without a `row`. The tuple is NULL unless the input is a page.
  void (*add_input)(struct DJSort *, const void *tuple);
} DJSort;

#endif // DEFORMJIT_PIPELINE_H
