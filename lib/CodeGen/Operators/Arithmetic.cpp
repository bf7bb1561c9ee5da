//===- Arithmetic.cpp - Operators on numbers ------------------------------===//
//
// The conditions for failure are those of the server's int.c, int8.c and
// float.h.
//
//===----------------------------------------------------------------------===//

#include "Operators/Operators.h"
#include "Values/Decimal.h"

#include <cmath>

using namespace deformjit;
namespace Intrinsic = llvm::Intrinsic;

Value *deformjit::isInfinite(Builder &B, Value *Float) {
  return B.CreateFCmpOEQ(B.CreateUnaryIntrinsic(Intrinsic::fabs, Float),
                         llvm::ConstantFP::getInfinity(Float->getType()));
}

static Value *isZero(Builder &B, Value *Float) {
  return B.CreateFCmpOEQ(Float, B.like(Float, 0));
}

/// A float operation overflows or underflows if its result has a property,
/// being infinite or zero, that none of the operands had.
static void failIfNew(const Operation &Op, Value *(*Has)(Builder &, Value *),
                      Value *Result, ArrayRef<Value *> Operands) {
  Value *IsNew = Has(Op.K, Result);
  for (Value *Operand : Operands)
    IsNew = Op.K.CreateAnd(IsNew, Op.K.CreateNot(Has(Op.K, Operand)));
  Op.failIf(IsNew);
}

using DecimalOperator = Decimal (DecimalMath::*)(Decimal, Decimal);

static SqlValue onDecimals(const Operation &Op, DecimalOperator Operator) {
  const Decimal A = Op.R.unpacked(Op.Left), B = Op.R.unpacked(Op.Right);
  DecimalMath Math(Op.R, Op.IsNull);
  return Op.result((Math.*Operator)(A, B));
}

static SqlValue emitBinary(const Operation &Op, Intrinsic::ID OnIntegers,
                           llvm::Instruction::BinaryOps OnFloats,
                           DecimalOperator OnDecimals) {
  if (Op.E.Ty.Kind == TypeKind::Numeric)
    return onDecimals(Op, OnDecimals);
  Value *Left = Op.Left.Payload, *Right = Op.Right.Payload;
  if (Op.E.Ty.isInteger())
    return Op.result(Op.checked(OnIntegers, Left, Right));
  Value *Result = Op.K.CreateBinOp(OnFloats, Left, Right);
  failIfNew(Op, isInfinite, Result, {Left, Right});
  if (OnFloats == llvm::Instruction::FMul)
    failIfNew(Op, isZero, Result, {Left, Right});
  return Op.result(Result);
}

SqlValue deformjit::emitAdd(const Operation &Op) {
  return emitBinary(Op, Intrinsic::sadd_with_overflow, llvm::Instruction::FAdd,
                    &DecimalMath::add);
}

SqlValue deformjit::emitSubtract(const Operation &Op) {
  return emitBinary(Op, Intrinsic::ssub_with_overflow, llvm::Instruction::FSub,
                    &DecimalMath::subtract);
}

SqlValue deformjit::emitMultiply(const Operation &Op) {
  return emitBinary(Op, Intrinsic::smul_with_overflow, llvm::Instruction::FMul,
                    &DecimalMath::multiply);
}

static Value *isSmallest(Builder &B, Value *Integer) {
  const unsigned Bits = Integer->getType()->getIntegerBitWidth();
  return B.CreateICmpEQ(Integer,
                        B.getInt(llvm::APInt::getSignedMinValue(Bits)));
}

/// Fails on a zero divisor, and returns one that cannot trap: 1 in place of
/// zero, and in place of -1 under the smallest dividend.
static Value *safeDivisor(const Operation &Op, bool OverflowFails) {
  Kernel &K = Op.K;
  Value *Divisor = Op.Right.Payload;
  Value *ByZero = K.CreateIsNull(Divisor);
  Value *Traps = K.CreateOr(
      ByZero, K.CreateAnd(isSmallest(K, Op.Left.Payload),
                          K.CreateICmpEQ(Divisor, K.like(Divisor, -1))));
  Op.failIf(OverflowFails ? Traps : ByZero);
  return K.CreateSelect(Traps, K.like(Divisor, 1), Divisor);
}

SqlValue deformjit::emitDivide(const Operation &Op) {
  if (Op.E.Ty.Kind == TypeKind::Numeric)
    return onDecimals(Op, &DecimalMath::divide);
  Kernel &K = Op.K;
  Value *Left = Op.Left.Payload, *Right = Op.Right.Payload;
  if (Op.E.Ty.isInteger())
    return Op.result(K.CreateSDiv(Left, safeDivisor(Op, true)));
  Op.failIf(isZero(K, Right));
  Value *Result = K.CreateFDiv(Left, Right);
  failIfNew(Op, isInfinite, Result, {Left});
  failIfNew(Op, isZero, Result, {Left});
  return Op.result(Result);
}

SqlValue deformjit::emitRemainder(const Operation &Op) {
  if (Op.E.Ty.Kind == TypeKind::Numeric)
    return onDecimals(Op, &DecimalMath::remainder);
  return Op.result(Op.K.CreateSRem(Op.Left.Payload, safeDivisor(Op, false)));
}

static SqlValue emitSign(const Operation &Op, bool Absolute) {
  Kernel &K = Op.K;
  auto OnInteger = [&](Value *V) {
    return Absolute ? K.CreateBinaryIntrinsic(Intrinsic::abs, V, K.getFalse())
                    : K.CreateNeg(V);
  };
  if (Op.E.Ty.Kind == TypeKind::Numeric) {
    Decimal D = Op.R.unpacked(Op.Left);
    D.Mantissa = OnInteger(resize(K, D.Mantissa, ++D.Bits));
    return Op.result(DecimalMath(Op.R, Op.IsNull).bounded(D));
  }
  Value *V = Op.Left.Payload;
  if (Op.E.Ty.isFloat())
    return Op.result(Absolute ? K.CreateUnaryIntrinsic(Intrinsic::fabs, V)
                              : K.CreateFNeg(V));
  Op.failIf(isSmallest(K, V));
  return Op.result(OnInteger(V));
}

SqlValue deformjit::emitNegate(const Operation &Op) {
  return emitSign(Op, false);
}

SqlValue deformjit::emitAbsolute(const Operation &Op) {
  return emitSign(Op, true);
}

SqlValue deformjit::emitBitAnd(const Operation &Op) {
  return Op.result(Op.K.CreateAnd(Op.Left.Payload, Op.Right.Payload));
}

SqlValue deformjit::emitBitOr(const Operation &Op) {
  return Op.result(Op.K.CreateOr(Op.Left.Payload, Op.Right.Payload));
}

SqlValue deformjit::emitBitXor(const Operation &Op) {
  return Op.result(Op.K.CreateXor(Op.Left.Payload, Op.Right.Payload));
}

static Value *floatToInteger(const Operation &Op, llvm::Type *To) {
  Kernel &K = Op.K;
  Value *V = roundFloat(K, K.CreateFPExt(Op.Left.Payload, K.getDoubleTy()),
                        DJ_NEAREST);
  Value *Limit = llvm::ConstantFP::get(
      K.getDoubleTy(),
      std::ldexp(1.0, static_cast<int>(To->getIntegerBitWidth()) - 1));
  Op.failIf(K.CreateOr(K.CreateFCmpULT(V, K.CreateFNeg(Limit)),
                       K.CreateFCmpUGE(V, Limit)));
  return K.CreateFreeze(K.CreateFPToSI(V, To));
}

SqlValue deformjit::emitCast(const Operation &Op) {
  Kernel &K = Op.K;
  const Type From = Op.Left.Ty, To = Op.E.Ty;
  llvm::Type *Target = payloadType(K, To);
  Value *V = Op.Left.Payload;
  if (To.Kind == TypeKind::Bool)
    return Op.result(K.CreateIsNotNull(V));
  if (From.isFloat() != To.isFloat())
    return Op.result(To.isFloat() ? K.CreateSIToFP(V, Target)
                                  : floatToInteger(Op, Target));

  const bool Narrows = To.width() < From.width();
  if (To.isFloat()) {
    Value *Result = K.CreateFPCast(V, Target);
    if (Narrows) {
      failIfNew(Op, isInfinite, Result, {V});
      failIfNew(Op, isZero, Result, {V});
    }
    return Op.result(Result);
  }
  SqlValue Result = Op.result(K.CreateIntCast(V, Target, From.isInteger()));
  if (Narrows)
    Op.failIf(K.CreateICmpNE(K.CreateSExt(Result.Payload, V->getType()), V));
  // Between int4 and oid the server only relabels the datum.
  if (To.width() == From.width())
    Result.Datum = Op.R.datum(Op.Left);
  return Result;
}

SqlValue deformjit::emitScaled(const Operation &Op) {
  return Op.result(integerDecimal(Op.K, Op.Left.Payload, Op.E.Index));
}
