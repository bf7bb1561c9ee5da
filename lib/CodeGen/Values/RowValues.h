//===- RowValues.h - The forms of one row's values ------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_ROWVALUES_H
#define DEFORMJIT_LIB_CODEGEN_ROWVALUES_H

#include "Values/Numeric.h"

namespace deformjit {

/// Converts values, and remembers what it has converted on every path to the
/// code being emitted.
class RowValues : public RowExits {
public:
  using RowExits::RowExits;

  /// Forgets, at the end of its scope, the values computed within it. Code that
  /// only some rows reach needs one.
  class Conditional {
  public:
    explicit Conditional(RowValues &R)
        : R(R), Columns(R.Columns.size()), Decimals(R.Decimals.size()),
          Contents(R.Contents.size()) {}
    Conditional(const Conditional &) = delete;
    Conditional &operator=(const Conditional &) = delete;
    ~Conditional() {
      R.Columns.truncate(Columns);
      R.Decimals.truncate(Decimals);
      R.Contents.truncate(Contents);
    }

  private:
    RowValues &R;
    size_t Columns, Decimals, Contents;
  };

  /// The datum of \p V, or 0 if it is NULL.
  Value *datum(const SqlValue &V);
  /// A numeric or slice in the form that is stored.
  SqlValue packed(const SqlValue &V);
  /// A numeric in the form for arithmetic. Not all have one.
  Decimal unpacked(const SqlValue &V);
  /// As contents(), but a value is detoasted only once.
  Bytes bytes(const SqlValue &V);
  /// One of two values that are both computed already.
  SqlValue either(Type Ty, Value *Condition, const SqlValue &Then,
                  const SqlValue &Else);

protected:
  struct Arm {
    SqlValue Result;
    BasicBlock *Block;
  };
  /// Joins arms whose blocks are not yet ended.
  SqlValue merge(Type Ty, llvm::MutableArrayRef<Arm> Arms);
  UnpackedNumeric tryToUnpack(const SqlValue &V);

  struct KnownColumn {
    unsigned Input, Index;
    SqlValue Result;
  };
  SmallVector<KnownColumn, 4> Columns;

private:
  SmallVector<std::pair<Value *, UnpackedNumeric>> Decimals;
  SmallVector<std::pair<Value *, Bytes>> Contents;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_ROWVALUES_H
