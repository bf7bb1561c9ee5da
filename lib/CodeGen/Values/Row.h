//===- Row.h - Evaluating expressions on one row --------------------------===//
//
// Strictness, three-valued logic and the order of evaluation are written here,
// once. Operators.h has what differs from one operator to the next.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_ROW_H
#define DEFORMJIT_LIB_CODEGEN_ROW_H

#include "Values/Inputs.h"

namespace deformjit {

/// How many of the leading conditions are together cheaper than a mispredicted
/// branch, and so are best evaluated without stopping. At least one.
size_t countBranchless(ArrayRef<Expr> Conditions);

class Row {
public:
  using Readers = SmallVector<std::unique_ptr<InputReader>, DJ_MAX_INPUTS>;

  Row(Kernel &K, Readers Inputs, BasicBlock *HandBack)
      : K(K), Inputs(std::move(Inputs)), HandBack(HandBack) {}

  /// Later calls must be emitted in code that this one's dominates.
  SqlValue evaluate(const Expr &E);
  /// Whether all are true, without stopping at one that is not.
  Value *allTrue(ArrayRef<Expr> Clauses);
  /// Jumps to \p Reject at the first that is not true.
  void require(ArrayRef<Expr> Clauses, BasicBlock *Reject);

  /// Leaves the row to the interpreter, unless \p IsNull makes that needless.
  void handBackIf(Value *Condition, Value *IsNull);

  /// The datum of \p V, or 0 if it is NULL.
  Value *datum(const SqlValue &V);
  /// A numeric in the form that is stored, and in the one for arithmetic.
  SqlValue packed(const SqlValue &V);
  Decimal unpacked(const SqlValue &V);

  Kernel &K;

private:
  class Conditional;

  SqlValue emit(const Expr &E);
  SqlValue emitColumn(const Expr &E);
  SqlValue emitLogical(const Expr &E);
  SqlValue emitChoice(const Expr &E);
  SqlValue emitCall(const Expr &E);
  SqlValue emitOperator(const Expr &E);
  Value *isTrue(const SqlValue &V);

  struct Arm {
    SqlValue Result;
    BasicBlock *Block;
  };
  SqlValue merge(Type Ty, llvm::MutableArrayRef<Arm> Arms);

  Readers Inputs;
  BasicBlock *HandBack;
  SmallVector<SqlValue> Bound;
  /// What has been read and unpacked on every path to the code being emitted.
  SmallVector<std::pair<const Expr *, SqlValue>> Columns;
  SmallVector<std::pair<Value *, Decimal>> Decimals;
};

/// Emits \p Body for a kernel that is called for one row: once for plain tuples
/// if that is simpler, and once for any. \p Body ends its last block.
void emitSingleRow(Kernel &K, ArrayRef<unsigned> Wanted, BasicBlock *HandBack,
                   function_ref<void(Row &)> Body);

/// For each input, one more than the last column that the kernel reads.
SmallVector<unsigned, DJ_MAX_INPUTS> columnsRead(const Description &D);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_ROW_H
