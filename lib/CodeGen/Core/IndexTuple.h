//===- IndexTuple.h - The header of a btree's tuple -----------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_INDEXTUPLE_H
#define DEFORMJIT_LIB_CODEGEN_INDEXTUPLE_H

#include "Core/Tuple.h"

namespace deformjit {

/// A leaf tuple, a posting list or a pivot.
class IndexTuple {
public:
  IndexTuple(Builder &B, Value *Address);

  Value *hasNulls() const;
  /// The key columns that a pivot has kept; for other tuples, at least all.
  Value *storedColumns() const;
  /// Where the values start, if there are no NULLs.
  Value *plainData() const;
  /// Where they start in any tuple, and which are present.
  TupleHeader header() const;

  /// The lowest and highest heap TID as `block << 16 | position`, or 0 for a
  /// pivot that has none.
  Values tidRange() const;

private:
  Value *isAlternate() const;
  Value *isPivot() const;
  Value *loadTid(Value *From) const;

  Builder &B;
  Value *Address, *Info, *Position;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_INDEXTUPLE_H
