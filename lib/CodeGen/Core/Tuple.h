//===- Tuple.h - Finding columns in a heap tuple --------------------------===//
//
// Nothing here reads past the end of a tuple, or its first 16 bytes, which a
// minimal tuple does not have.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_TUPLE_H
#define DEFORMJIT_LIB_CODEGEN_TUPLE_H

#include "Core/Builder.h"
#include "deformjit/Layout.h"

namespace deformjit {

constexpr unsigned WordColumns = FinalizedLayout::WordColumns;

/// "att3" for column 2: IR counts columns as SQL does.
std::string columnName(unsigned Index);

/// The one guard of the common case: the tuple has the first \p Wanted columns
/// and no NULLs, so its data starts at plainData().
Value *isPlainTuple(Builder &B, Value *Tuple, unsigned Wanted);
Value *plainData(Builder &B, Value *Tuple);

/// The header of any tuple, decoded without a branch.
class TupleHeader {
public:
  /// Reads the part of the bitmap for columns \p First to before \p End.
  TupleHeader(Builder &B, Value *Tuple, unsigned First, unsigned End);
  /// A header of another format, decoded by the caller: a bit for each column.
  TupleHeader(Builder &B, Value *Data, Value *Present)
      : B(B), First(0), End(FinalizedLayout::WordColumns), Data(Data),
        StoredColumns(B.getInt64(End)), Words{Present} {}

  Value *data() const { return Data; }
  Value *storedColumns() const { return StoredColumns; }
  /// A bit for each of \p Count columns, set if the tuple stores a value. The
  /// columns lie within one word of the bitmap.
  Value *present(unsigned Column, unsigned Count) const;
  Value *satisfies(const FinalizedLayout &Layout, Assumption Assumed) const;

private:
  Value *readWord(Value *Tuple, Value *HasNulls, unsigned Column) const;

  Builder &B;
  unsigned First, End;
  Value *Data, *StoredColumns;
  Values Words;
};

/// Where a span lies in one tuple.
struct SpanPosition {
  Span S;
  unsigned Width;
  Value *Start;   ///< The address of the first value that is present.
  Value *Present; ///< A bit for each column.

  /// Meaningless if the column is absent.
  Value *address(Builder &B, unsigned Column) const;
  Value *isAbsent(Builder &B, unsigned Column) const;
};

/// Steps through a tuple's data, with the offset in a register.
class SpanWalker {
public:
  /// \p Header may be null if no span is optional.
  SpanWalker(Builder &B, const FinalizedLayout &Layout,
             const TupleHeader *Header, Value *Data, Value *Anchor)
      : B(B), Layout(Layout), Header(Header), Data(Data), Anchor(Anchor) {}

  /// Locates \p S, which follows the last span, and moves past it.
  SpanPosition step(const Span &S);
  /// Moves past \p Spans, which have no cstring, in a loop. The code does not
  /// grow with their number.
  void skip(ArrayRef<Span> Spans);
  Value *anchor() const { return Anchor; }

private:
  Value *alignUp(Value *Offset, const Span &S);
  Value *stepFixed(const SpanPosition &P, Value *PreviousEnd);
  Value *stepVarlena(const SpanPosition &P, Value *PreviousEnd);
  Value *presenceWords(unsigned First, unsigned End);
  Value *stepCString(const SpanPosition &P, Value *PreviousEnd);

  Builder &B;
  const FinalizedLayout &Layout;
  const TupleHeader *Header;
  Value *Data, *Anchor;
};

/// A column's datum as the server's fetch_att gives it, or 0 if it is absent.
Value *fetchDatum(Builder &B, const SpanPosition &P, unsigned Column, Type Ty);
/// Widens one stored by-value column, or a vector of them, to datums.
Value *extendToDatum(Builder &B, Value *Stored, const Twine &Name = "");

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_TUPLE_H
