//===- Btree.h - How a btree kernel is called -----------------------------===//
//
// A btree kernel searches a range of items on one index page. It takes no lock
// and follows no link: the descent around it is the caller's. Plain C, like
// ABI.h; the provider checks the format against the server's headers.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_BTREE_H
#define DEFORMJIT_BTREE_H

#include "deformjit/ABI.h"

/// An index tuple in a btree of version 4.
enum {
  DJ_MAX_INDEX_COLUMNS = 32,

  DJ_TID_POSITION = 4, ///< After the two halves of the block number.
  DJ_TID_SIZE = 6,

  DJ_INDEX_INFO = 6,
  DJ_INDEX_SIZE_MASK = 0x1FFF,
  /// A pivot or a posting list: the leading TID describes the tuple instead.
  DJ_INDEX_ALTERNATE_TID = 0x2000,
  DJ_INDEX_HAS_NULLS = 0x8000,
  DJ_INDEX_BITMAP = 8,
  DJ_INDEX_PLAIN_DATA = 8,
  DJ_INDEX_DATA_AFTER_BITMAP = 16,

  // In the position of an alternate TID.
  DJ_INDEX_COUNT_MASK = 0x0FFF, ///< A pivot's columns, or a list's TIDs.
  DJ_INDEX_PIVOT_HAS_TID = 0x1000,
  DJ_INDEX_IS_POSTING = 0x2000
};

typedef struct DJSearchColumn {
  /// For `inline` and `collated` columns: an integer, widened from whichever
  /// type it had, or the address of `length` bytes without a varlena header.
  DJDatum value;
  uint64_t length;
  bool isnull;
} DJSearchColumn;

/// Work that a kernel has done. It only adds to these.
typedef struct DJSearchCounts {
  uint64_t tuples;
  uint64_t columns; ///< Compared, or skipped as part of a known prefix.
  uint64_t skipped;
} DJSearchCounts;

typedef struct DJSearch {
  const DJRuntime *runtime;

  // The key, which the kernel only reads.
  DJSearchColumn columns[DJ_MAX_INDEX_COLUMNS];
  uint64_t count; ///< Of leading columns, at most those of the description.
  uint64_t tid;   ///< `block << 16 | position`, or 0 if the key has none.
  bool has_nulls;
  bool after_equal; ///< Items that equal the key lie before it.
  /// The operator class's order of `stored` against the key's column.
  int32_t (*compare)(struct DJSearch *, uint64_t column, DJDatum stored);

  /// In and out: how many leading columns are known to equal the key's, in an
  /// item before the range and in one after it. Zero is always safe.
  uint64_t low_equal;
  uint64_t high_equal;
  /// Out: an item that was compared equals the key, or is a posting list that
  /// spans its TID. Unless `after_equal`, that is so if any in the range does.
  bool found;
  DJSearchCounts counts;

  // What to search: line numbers from `low` to before `high`. The first item
  // of an internal page has no key, and must be left out.
  const char *page;
  uint64_t low;
  uint64_t high;
} DJSearch;

/// Returns the first line in the range that is not before the key, or `high`.
typedef uint32_t (*DJSearcher)(DJSearch *);

#endif // DEFORMJIT_BTREE_H
