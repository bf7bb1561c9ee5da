//===- Operators.h - A small emitter for each operator --------------------===//
//
// An emitter computes its result from the payloads whether or not they are
// NULL, so it must not trap on any payload. Where the server would raise an
// error, it calls failIf, and the server raises it.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_OPERATORS_H
#define DEFORMJIT_LIB_CODEGEN_OPERATORS_H

#include "Values/RowValues.h"
#include "deformjit/Qualifiers.h"

namespace deformjit {

/// One use of an operator, with its operands evaluated.
struct Operation {
  RowValues &R;
  Kernel &K;
  const Expr &E;
  const SqlValue &Left;
  const SqlValue &Right; ///< The same as Left if there is one operand.
  const SqlValue &Last;  ///< The same as Right unless there are three.
  Value *IsNull;

  DJWord word() const { return dj_word_of(E.Index); }
  unsigned scale() const { return dj_scale_of(E.Index); }

  /// For an intrinsic that reports overflow, which is a rare case.
  Value *checked(llvm::Intrinsic::ID ID, Value *A, Value *B) const {
    Value *Pair = K.CreateBinaryIntrinsic(ID, A, B);
    failIf(K.CreateExtractValue(Pair, 1, "overflow"));
    return K.CreateExtractValue(Pair, 0);
  }
  void failIf(Value *Condition) const { R.handBackIf(Condition, IsNull); }
  SqlValue result(Value *Payload) const { return {E.Ty, Payload, IsNull}; }
  SqlValue result(const Decimal &Unpacked) const {
    SqlValue Result{E.Ty, nullptr, IsNull};
    Result.Unpacked = Unpacked;
    return Result;
  }
};

#define OPERATOR(Name, Spelling, Signature)                                    \
  SqlValue emit##Name(const Operation &Op);
#include "deformjit/Operators.def"

/// Calls a row of Helpers.def.
SqlValue emitHelper(RowValues &R, const Helper &H, Type Result,
                    ArrayRef<SqlValue> Operands);

/// Compares two values of one type in the server's order. \p Predicate is a
/// signed or equality predicate, whatever the type.
Value *compare(RowValues &R, llvm::CmpInst::Predicate Predicate,
               const SqlValue &Left, const SqlValue &Right);

Value *isInfinite(Builder &B, Value *Float);
Value *roundFloat(Builder &B, Value *Double, DJWord Way);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_OPERATORS_H
