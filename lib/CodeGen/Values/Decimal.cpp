//===- Decimal.cpp - Exact arithmetic on scaled integers ------------------===//

#include "Values/Decimal.h"
#include "deformjit/Runtime.h"

using namespace deformjit;
using llvm::APInt;

static APInt power(unsigned Bits, unsigned Base, unsigned Exponent) {
  APInt Result(Bits, 1);
  while (Exponent-- > 0)
    Result *= Base;
  return Result;
}

unsigned deformjit::bitsOfDigits(unsigned Digits) {
  return Digits == 0 ? 0 : power(4 * Digits, 10, Digits).getActiveBits();
}

llvm::IntegerType *deformjit::wordsType(Builder &B, unsigned Bits) {
  return B.getIntNTy(llvm::alignTo(Bits, 64));
}

Value *deformjit::resize(Builder &B, Value *V, unsigned Bits) {
  return B.CreateSExtOrTrunc(V, wordsType(B, Bits));
}

Value *deformjit::powerOfTen(Builder &B, llvm::IntegerType *Ty, Value *Exponent,
                             unsigned MaxExponent) {
  const unsigned Bits = Ty->getBitWidth();
  auto Entry = [&](int64_t E) {
    return E < 0 ? power(Bits, 5, -E).multiplicativeInverse()
                 : power(Bits, 10, E);
  };
  if (const auto *Known = llvm::dyn_cast<llvm::ConstantInt>(Exponent))
    return B.getInt(Entry(Known->getSExtValue()));

  SmallVector<uint8_t> Table;
  for (int64_t E = MinExponent; E <= MaxExponent; ++E) {
    const APInt Power = B.isBigEndian() ? Entry(E).byteSwap() : Entry(E);
    for (unsigned Bit = 0; Bit < Bits; Bit += 8)
      Table.push_back(Power.extractBitsAsZExtValue(8, Bit));
  }
  Value *Powers = B.constantBytes(
      ("powers.i" + Twine(Bits) + "." + Twine(MaxExponent)).str(), Table);
  // The exponent of a NULL is arbitrary, but must not lead outside the table.
  Value *Index = B.minimum(B.CreateSub(Exponent, B.like(Exponent, MinExponent)),
                           B.getInt64(MaxExponent - MinExponent));
  return B.load(Ty, B.element(Powers, Index, Bits / 8), 0, "power");
}

Decimal deformjit::integerDecimal(Builder &B, Value *Integer, unsigned Scale) {
  const unsigned Bits = Integer->getType()->getIntegerBitWidth();
  return {resize(B, Integer, Bits), B.getInt64(Scale), Bits, Scale, Scale};
}

Decimal deformjit::boundsOfEither(const Decimal &A, const Decimal &B) {
  return {nullptr, nullptr, std::max(A.Bits, B.Bits),
          std::min(A.MinScale, B.MinScale), std::max(A.MaxScale, B.MaxScale)};
}

Value *deformjit::packNumeric(Kernel &K, const Decimal &D) {
  Value *Words = K.variable(D.Mantissa->getType(), "words");
  K.store(K.lowWordFirst(D.Mantissa), Words);
  Value *Result = K.allocate(K.getInt64(DJ_MAX_NUMERIC_BYTES));
  K.callRuntime(offsetof(DJRuntime, pack_numeric), "pack_numeric",
                K.getVoidTy(),
                {Result, Words, K.getInt64(llvm::divideCeil(D.Bits, 64)),
                 D.Scale, D.Scale});
  return Result;
}

void DecimalMath::narrow(Decimal &D) {
  if (D.Bits <= NarrowBits)
    return;
  Value *Narrow = resize(K, D.Mantissa, NarrowBits);
  R.handBackIf(K.CreateICmpNE(resize(K, Narrow, D.Bits), D.Mantissa), IsNull);
  D.Mantissa = Narrow;
  D.Bits = NarrowBits;
}

Decimal DecimalMath::bounded(Decimal D) {
  if (D.Bits > MaxDecimalBits)
    narrow(D);
  if (D.MaxScale > DJ_MAX_SCALE) {
    Value *Limit = K.getInt64(DJ_MAX_SCALE);
    R.handBackIf(K.CreateICmpUGT(D.Scale, Limit), IsNull);
    D.MaxScale = DJ_MAX_SCALE;
    D.MinScale = std::min(D.MinScale, D.MaxScale);
    D.Scale = D.MinScale == D.MaxScale ? Limit : K.minimum(D.Scale, Limit);
  }
  return D;
}

void DecimalMath::rescale(Decimal &D, Value *Scale, unsigned MinScale,
                          unsigned MaxScale) {
  const unsigned Digits = MaxScale - D.MinScale;
  const unsigned Extra = bitsOfDigits(Digits);
  if (D.Bits + Extra >= MaxDecimalBits)
    narrow(D);
  if (Digits > 0) {
    D.Bits += Extra;
    Value *Factor =
        powerOfTen(K, wordsType(K, Extra), K.CreateSub(Scale, D.Scale), Digits);
    Factor = K.CreateZExt(Factor, wordsType(K, D.Bits));
    D.Mantissa = K.CreateMul(resize(K, D.Mantissa, D.Bits), Factor);
  }
  D = {D.Mantissa, Scale, D.Bits, MinScale, MaxScale};
}

void DecimalMath::align(Decimal &A, Decimal &B) {
  const unsigned Min = std::max(A.MinScale, B.MinScale);
  const unsigned Max = std::max(A.MaxScale, B.MaxScale);
  Value *Scale = Min == Max ? K.getInt64(Max) : K.maximum(A.Scale, B.Scale);
  rescale(A, Scale, Min, Max);
  rescale(B, Scale, Min, Max);
  A.Bits = B.Bits = std::max(A.Bits, B.Bits) + 1;
  A.Mantissa = resize(K, A.Mantissa, A.Bits);
  B.Mantissa = resize(K, B.Mantissa, B.Bits);
}

Decimal DecimalMath::add(Decimal A, Decimal B) {
  align(A, B);
  A.Mantissa = K.CreateAdd(A.Mantissa, B.Mantissa, "sum");
  return A;
}

Decimal DecimalMath::subtract(Decimal A, Decimal B) {
  align(A, B);
  A.Mantissa = K.CreateSub(A.Mantissa, B.Mantissa, "difference");
  return A;
}

Decimal DecimalMath::multiply(Decimal A, Decimal B) {
  if (A.Bits + B.Bits > MaxDecimalBits) {
    narrow(A);
    narrow(B);
  }
  const unsigned Bits = A.Bits + B.Bits;
  Value *Left = resize(K, A.Mantissa, Bits);
  Value *Product = K.CreateMul(Left, resize(K, B.Mantissa, Bits), "product");
  return bounded({Product, K.CreateAdd(A.Scale, B.Scale), Bits,
                  A.MinScale + B.MinScale, A.MaxScale + B.MaxScale});
}

Value *DecimalMath::compare(llvm::CmpInst::Predicate P, Decimal A, Decimal B) {
  align(A, B);
  return K.CreateICmp(P, A.Mantissa, B.Mantissa);
}

Decimal DecimalMath::atMaxScale(Decimal D) {
  rescale(D, K.getInt64(D.MaxScale), D.MaxScale, D.MaxScale);
  return D;
}
