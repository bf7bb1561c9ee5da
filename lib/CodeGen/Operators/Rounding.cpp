//===- Rounding.cpp - Rounding numerics and floats ------------------------===//

#include "Operators/Operators.h"
#include "Values/Decimal.h"

using namespace deformjit;
namespace Intrinsic = llvm::Intrinsic;

SqlValue deformjit::emitRound(const Operation &Op) {
  return Op.result(DecimalMath(Op.R, Op.IsNull)
                       .round(Op.R.unpacked(Op.Left), Op.word(), Op.scale()));
}

SqlValue deformjit::emitRoundQuotient(const Operation &Op) {
  const Decimal A = Op.R.unpacked(Op.Left), B = Op.R.unpacked(Op.Right);
  return Op.result(
      DecimalMath(Op.R, Op.IsNull).roundQuotient(A, B, Op.word(), Op.scale()));
}

SqlValue deformjit::emitPrecision(const Operation &Op) {
  return Op.result(DecimalMath(Op.R, Op.IsNull)
                       .withinDigits(Op.R.unpacked(Op.Left), Op.scale()));
}

SqlValue deformjit::emitNumericToInt8(const Operation &Op) {
  DecimalMath Math(Op.R, Op.IsNull);
  Decimal Whole = Math.round(Op.R.unpacked(Op.Left), DJ_NEAREST, 0);
  Math.narrow(Whole, 64);
  return Op.result(Whole.Mantissa);
}

/// Adding 2^52 drops the fraction, and needs neither SSE4.1 nor the C library.
Value *deformjit::roundFloat(Builder &B, Value *Double, DJWord Way) {
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, Double);
  auto WithSign = [&](Value *V) {
    return B.CreateBinaryIntrinsic(Intrinsic::copysign, V, Double);
  };
  Value *Whole = B.like(Double, int64_t(1) << 52), *One = B.like(Double, 1);
  Value *Rounded = B.CreateFSub(B.CreateFAdd(Size, Whole), Whole);
  if (Way != DJ_NEAREST) {
    Value *Exact = Way == DJ_TO_ZERO ? Size : Double;
    Value *Near = Way == DJ_TO_ZERO ? Rounded : WithSign(Rounded);
    Rounded = Way == DJ_UP ? B.choose(B.CreateFCmpOLT(Near, Exact),
                                      B.CreateFAdd(Near, One), Near)
                           : B.choose(B.CreateFCmpOGT(Near, Exact),
                                      B.CreateFSub(Near, One), Near);
  }
  return B.CreateSelect(B.CreateFCmpOLT(Size, Whole), WithSign(Rounded),
                        Double);
}

SqlValue deformjit::emitRoundFloat(const Operation &Op) {
  return Op.result(roundFloat(Op.K, Op.Left.Payload, Op.word()));
}

SqlValue deformjit::emitSquareRoot(const Operation &Op) {
  Value *V = Op.Left.Payload;
  Op.failIf(Op.K.CreateFCmpOLT(V, Op.K.like(V, 0)));
  return Op.result(Op.K.CreateUnaryIntrinsic(Intrinsic::sqrt, V));
}
