//===- Comparisons.cpp - Ordering, equality and membership ----------------===//

#include "Operators/Operators.h"
#include "Values/Decimal.h"
#include "Values/ShortNumeric.h"
#include "Values/Strings.h"

using namespace deformjit;
using Predicate = llvm::CmpInst::Predicate;

/// To the server, NaN equals itself and is greater than any other float.
static Value *compareFloats(Builder &B, Predicate P, Value *Left,
                            Value *Right) {
  auto IsNaN = [&](Value *V) { return B.CreateFCmpUNO(V, V); };
  switch (P) {
  case Predicate::ICMP_EQ:
    return B.CreateOr(B.CreateFCmpOEQ(Left, Right),
                      B.CreateAnd(IsNaN(Left), IsNaN(Right)));
  case Predicate::ICMP_SLE:
    return B.CreateOr(B.CreateFCmpOLE(Left, Right), IsNaN(Right));
  case Predicate::ICMP_SGE:
    return compareFloats(B, Predicate::ICMP_SLE, Right, Left);
  default:
    return B.CreateNot(
        compareFloats(B, llvm::CmpInst::getInversePredicate(P), Left, Right));
  }
}

Value *deformjit::compare(RowValues &R, Predicate P, const SqlValue &Left,
                          const SqlValue &Right) {
  Kernel &K = R.K;
  if (Left.Ty.isFloat())
    return compareFloats(K, P, Left.Payload, Right.Payload);
  if (Left.Ty.isByValue()) {
    if (!Left.Ty.isInteger() && llvm::CmpInst::isSigned(P))
      P = llvm::ICmpInst::getUnsignedPredicate(P);
    return K.CreateICmp(P, Left.Payload, Right.Payload);
  }
  if (Left.Unpacked || Right.Unpacked) {
    const Decimal A = R.unpacked(Left), B = R.unpacked(Right);
    return DecimalMath(R, K.CreateOr(Left.IsNull, Right.IsNull))
        .compare(P, A, B);
  }

  if (Left.Ty.isString() && llvm::CmpInst::isEquality(P)) {
    const Bytes A = contents(R, Left.Constant ? Left : Right);
    const Bytes B = contentsToMatch(R, Left.Constant ? Right : Left, A);
    return K.CreateICmp(P, equalBytes(K, A, B), K.getTrue());
  }
  if (!Left.Ty.isString())
    return K.CreateICmp(P, orderStoredNumerics(R, Left, Right), K.getInt64(0));
  const Bytes A = contents(R, Left), B = contents(R, Right);
  return K.CreateICmp(P, orderBytes(K, A, B), K.getInt32(0));
}

static SqlValue emitComparison(const Operation &Op, Predicate P) {
  return Op.result(compare(Op.R, P, Op.Left, Op.Right));
}

SqlValue deformjit::emitEqual(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_EQ);
}

SqlValue deformjit::emitNotEqual(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_NE);
}

SqlValue deformjit::emitLess(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_SLT);
}

SqlValue deformjit::emitLessOrEqual(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_SLE);
}

SqlValue deformjit::emitGreater(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_SGT);
}

SqlValue deformjit::emitGreaterOrEqual(const Operation &Op) {
  return emitComparison(Op, Predicate::ICMP_SGE);
}

SqlValue deformjit::emitDistinct(const Operation &Op) {
  Kernel &K = Op.K;
  Value *Differs = compare(Op.R, Predicate::ICMP_NE, Op.Left, Op.Right);
  return {Op.E.Ty,
          K.choose(Op.IsNull, K.CreateXor(Op.Left.IsNull, Op.Right.IsNull),
                   Differs),
          K.getFalse()};
}

/// Ignores a NULL, and of equal values keeps the first.
static SqlValue emitExtreme(const Operation &Op, Predicate P) {
  Kernel &K = Op.K;
  Value *Wins = K.CreateAnd(compare(Op.R, P, Op.Right, Op.Left),
                            K.CreateNot(Op.Right.IsNull));
  return Op.R.either(Op.E.Ty, K.CreateOr(Op.Left.IsNull, Wins), Op.Right,
                     Op.Left);
}

SqlValue deformjit::emitGreatest(const Operation &Op) {
  return emitExtreme(Op, Predicate::ICMP_SGT);
}

SqlValue deformjit::emitLeast(const Operation &Op) {
  return emitExtreme(Op, Predicate::ICMP_SLT);
}

SqlValue deformjit::emitNot(const Operation &Op) {
  return Op.result(Op.K.CreateNot(Op.Left.Payload));
}

SqlValue deformjit::emitGuard(const Operation &Op) {
  Op.failIf(Op.K.CreateNot(Op.Left.Payload));
  return Op.result(Op.Right.Payload);
}

/// A binary search whose only branch depends on the size of the set. Integers
/// are in it with their sign extended, and other types without.
static Value *searchIntegers(Kernel &K, Value *Set, const SqlValue &V) {
  llvm::Type *Int64 = K.getInt64Ty();
  Value *Wanted = K.CreateIntCast(V.Payload, Int64, V.Ty.isInteger());
  const Values Found = K.loop(
      "search",
      {K.load(K.getPtrTy(), Set, offsetof(DJSet, items), "set.items"),
       K.load(Int64, Set, offsetof(DJSet, count), "set.count")},
      [&](const Values &Range) {
        return K.CreateICmpUGT(Range[1], K.getInt64(1));
      },
      [&](const Values &Range) -> Values {
        Value *Half = K.CreateLShr(Range[1], 1);
        Value *Middle = K.element(Range[0], Half, sizeof(int64_t));
        return {K.choose(K.CreateICmpSLE(K.load(Int64, Middle), Wanted), Middle,
                         Range[0]),
                K.CreateSub(Range[1], Half)};
      });
  return K.CreateICmpEQ(K.load(Int64, Found[0]), Wanted);
}

SqlValue deformjit::emitMember(const Operation &Op) {
  Kernel &K = Op.K;
  Value *Set = K.CreateIntToPtr(Op.Right.Payload, K.getPtrTy());
  auto Search = [&]() -> Values {
    if (Op.Left.Ty.isByValue())
      return {searchIntegers(K, Set, Op.Left)};
    const Bytes Text = contents(Op.R, Op.Left);
    return {K.CreateIsNotNull(K.callRuntime(offsetof(DJRuntime, set_has_string),
                                            "set_has_string", K.getInt32Ty(),
                                            {Set, Text.Data, Text.Length}))};
  };
  return Op.result(K.ifElse(
      Op.Right.IsNull, "no.set", [&]() -> Values { return {K.getFalse()}; },
      Search)[0]);
}
