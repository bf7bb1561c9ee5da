//===- Layout.h - Where columns lie in a tuple ----------------------------===//
//
// Everything that can be known of a tuple before seeing one, as plain data.
// Nothing here depends on LLVM. Columns are counted from 0, and alignments are
// in bytes.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LAYOUT_H
#define DEFORMJIT_LAYOUT_H

#include <cstdint>
#include <optional>
#include <vector>

namespace deformjit {

/// Types that are stored and compared alike share a kind: a date is an Int4.
enum class TypeKind : uint8_t {
  Bool,
  Char,
  Int2,
  Int4,
  Int8,
  Oid,
  Float4,
  Float8,
  Fixed, ///< By reference, such as a uuid.
  Text,  ///< Any varlena but a numeric.
  Numeric,
  CString,
  Slice ///< Bytes that become a Text only when a datum is needed.
};

struct Type {
  TypeKind Kind = TypeKind::Bool;
  unsigned FixedLength = 0;
  /// What a Numeric is expected to fit; a precision of 0 expects nothing.
  unsigned Precision = 0;
  unsigned Scale = 0;

  bool isByValue() const { return Kind <= TypeKind::Float8; }
  bool isInteger() const {
    return Kind >= TypeKind::Int2 && Kind <= TypeKind::Int8;
  }
  bool isFloat() const {
    return Kind == TypeKind::Float4 || Kind == TypeKind::Float8;
  }
  bool isVarlena() const {
    return Kind == TypeKind::Text || Kind == TypeKind::Numeric;
  }
  bool isString() const {
    return Kind == TypeKind::Text || Kind == TypeKind::Slice ||
           Kind == TypeKind::Fixed;
  }
  /// The bytes that a value takes, or 0 if that varies.
  unsigned width() const;
};

struct Column {
  Type Ty;
  unsigned Alignment = 1;
  /// A hint, never a guarantee: kernels check it in each tuple.
  bool NotNull = false;
  /// Older tuples lack the column, and it then has a default.
  bool HasMissing = false;
};

/// What a kernel has checked about a tuple before it reads the columns.
enum class Assumption : uint8_t {
  NoNulls, ///< Every column is stored.
  Hints,   ///< Those in the expected prefix that are NOT NULL are stored.
  Nothing  ///< Any may be absent, and reading may start at any of them.
};

/// Adjacent columns of one width, or a single column of varying width.
///
/// Offsets are constants from an anchor, the last offset that was computed at
/// run time. It starts at 0. It moves to the start of a span that is realigned,
/// and to the end of one that is optional or of varying width.
struct Span {
  unsigned First = 0;
  unsigned Count = 1;
  /// Some of the columns may be absent.
  bool Optional = false;
  /// Where the column before ends, and the alignment that is known there.
  unsigned PreviousEnd = 0;
  unsigned KnownAlignment = 1;
  /// Where the span starts, unless the padding must be computed at run time.
  std::optional<unsigned> Start;
  /// Where it ends, from the anchor as it is afterwards.
  unsigned End = 0;
};

class FinalizedLayout {
public:
  /// Spans never cross a multiple of this, the bits in a word of the bitmap.
  static constexpr unsigned WordColumns = 64;

  explicit FinalizedLayout(std::vector<Column> Columns);

  unsigned size() const { return static_cast<unsigned>(Columns.size()); }
  const Column &operator[](unsigned Index) const { return Columns[Index]; }

  /// The column's offset in a tuple without NULLs: the server's attcacheoff.
  std::optional<unsigned> cachedOffset(unsigned Index) const;
  /// The first column without a cached offset, or size().
  unsigned firstUncached() const {
    return static_cast<unsigned>(CachedOffsets.size());
  }
  /// How many columns every tuple should have: up to the last NOT NULL one
  /// that has no default for older rows.
  unsigned expectedPrefix() const { return ExpectedPrefix; }
  /// How many leading columns are expected, NOT NULL and by value.
  unsigned guaranteedPrefix() const { return GuaranteedPrefix; }

  bool mayBeAbsent(unsigned Index, Assumption Assumed) const;
  /// Whether any of the first \p Wanted may be absent although the hints hold.
  bool anyNullable(unsigned Wanted) const;
  /// The alignment that is known where the column before this one ends.
  unsigned knownAlignment(unsigned Index, Assumption Assumed) const;
  /// How to reach each of the first \p Wanted columns.
  std::vector<Span> spans(Assumption Assumed, unsigned Wanted) const;

private:
  std::vector<Column> Columns;
  std::vector<unsigned> CachedOffsets;
  unsigned ExpectedPrefix = 0;
  unsigned GuaranteedPrefix = 0;
};

} // namespace deformjit

#endif // DEFORMJIT_LAYOUT_H
