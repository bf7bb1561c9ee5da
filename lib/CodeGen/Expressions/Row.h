//===- Row.h - Evaluating expressions on one row --------------------------===//
//
// Strictness, three-valued logic and the order of evaluation are written here,
// once. Operators.h has what differs from one operator to the next.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_ROW_H
#define DEFORMJIT_LIB_CODEGEN_ROW_H

#include "Values/Inputs.h"
#include "Values/RowValues.h"

namespace deformjit {

/// How many of the leading conditions are together cheaper than a mispredicted
/// branch, and so are best evaluated without stopping. At least one.
size_t countBranchless(ArrayRef<Expr> Conditions);

/// Whether \p Other could use what one of \p Some has computed.
bool haveCommonPart(ArrayRef<Expr> Some, const Expr &Other);

class Row : public RowValues {
public:
  using Readers = SmallVector<std::unique_ptr<InputReader>, DJ_MAX_INPUTS>;
  using FastPath = function_ref<void(const SqlValue &)>;
  using RarePath = function_ref<void(Value *Datum, Value *IsNull)>;

  /// An input that no expression reads yet needs no reader. For \p InTurn, see
  /// setInTurn().
  Row(Kernel &K, Readers Inputs, BasicBlock *HandBack, Value *InTurn = nullptr)
      : RowValues(K, HandBack, InTurn), Inputs(std::move(Inputs)),
        Start(K.GetInsertBlock()) {}

  /// Adds or replaces an input.
  void setInput(unsigned Input, std::unique_ptr<InputReader> Reader);
  /// For the head of a loop: nothing later shares a part with earlier code.
  void forgetCommonParts() {
    CommonParts.clear();
    Start = K.GetInsertBlock();
  }

  /// The header of an input that is a tuple.
  Value *tuple(unsigned Input) const { return Inputs[Input]->Tuple; }

  /// Later calls must be emitted in code that this one's dominates.
  SqlValue evaluate(const Expr &E);
  /// Evaluates \p E once, and passes it to \p Fast without packing it. After a
  /// rare case, in a rescue's body or from handBackIf() in \p Fast, \p IfRare
  /// gets the datum instead, in the row's turn. Both then carry on from here.
  void attempt(const Expr &E, FastPath Fast, RarePath IfRare);
  /// Whether all are true, without stopping at one that is not.
  Value *allTrue(ArrayRef<Expr> Clauses);
  /// Jumps to \p Reject at the first that is not true.
  void require(ArrayRef<Expr> Clauses, BasicBlock *Reject);

  /// Finds the columns of \p E here, so that a branch may evaluate it.
  void locate(const Expr &E);

private:
  SqlValue emit(const Expr &E);
  SmallVector<SqlValue, 4> emitEach(ArrayRef<Expr> Exprs);
  SqlValue emitColumn(const Expr &E);
  SqlValue emitArgument(const Expr &E);
  SqlValue emitLogical(const Expr &E);
  SqlValue emitChoice(const Expr &E);
  SqlValue emitOperator(const Expr &E);
  Value *isTrue(const SqlValue &V);

  // Calls.cpp
  Values invoke(const Expr &Callee, ArrayRef<SqlValue> Operands);
  SqlValue emitCall(const Expr &E);
  SqlValue emitRescue(const Expr &E);
  void emitBothPaths(const Expr &E, FastPath Fast, RarePath IfRare);
  void unpackAhead(const Expr &E);

  // Common.cpp
  struct CommonPart {
    SqlValue First;
    Value *IsKnown;
    Values Variables = {};
  };
  SqlValue emitCommon(const Expr &E);
  CommonPart makeCommonPart(SqlValue V);
  void keep(const CommonPart &Part, SqlValue V);

  Readers Inputs;
  BasicBlock *Start; ///< Where the latest input gets its row.
  llvm::DenseMap<unsigned, CommonPart> CommonParts;
  SmallVector<SqlValue> Bound;
  ArrayRef<SqlValue> RescueOperands;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_ROW_H
