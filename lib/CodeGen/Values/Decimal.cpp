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

void DecimalMath::narrow(Decimal &D, unsigned Bits) {
  if (D.Bits <= Bits)
    return;
  Value *Narrow = resize(K, D.Mantissa, Bits);
  R.handBackIf(K.CreateICmpNE(resize(K, Narrow, D.Bits), D.Mantissa), IsNull);
  D.Mantissa = Narrow;
  D.Bits = Bits;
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
  // One whose scale is never the lesser stays as it is.
  const bool KeepsA = A.MinScale >= B.MaxScale;
  const bool KeepsB = B.MinScale >= A.MaxScale;
  for (auto [D, Keeps] : {std::pair(&A, KeepsA), std::pair(&B, KeepsB)}) {
    if (!Keeps)
      rescale(*D, Scale, Min, Max);
    else if (D->Bits >= MaxDecimalBits)
      narrow(*D);
  }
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

Values DecimalMath::fields(Decimal D) {
  narrow(D);
  Value *Wide = resize(K, D.Mantissa, NarrowBits);
  return {resize(K, Wide, 64), resize(K, K.CreateLShr(Wide, 64), 64), D.Scale};
}

Decimal DecimalMath::call(size_t Offset, StringRef Name,
                          ArrayRef<Decimal> Operands, Value *Argument,
                          Decimal Bounds) {
  llvm::Type *Word = K.getInt64Ty();
  Value *Memory = K.variable(
      llvm::ArrayType::get(Word, 2 * sizeof(DJDecimal) / sizeof(int64_t)),
      "decimals");
  int64_t Position = 0;
  for (const Decimal &D : Operands)
    for (Value *Field : fields(D))
      K.store(Field, Memory, 8 * Position++);

  Bounds.Bits = std::min(Bounds.Bits, NarrowBits);
  llvm::Type *Wide = wordsType(K, NarrowBits);
  const Values Result = K.ifElse(
      K.CreateNot(IsNull), Name,
      [&]() -> Values {
        R.handBackIf(K.CreateIsNotNull(K.callRuntime(
                         Offset, Name, K.getInt32Ty(), {Memory, Argument})),
                     K.getFalse());
        auto Half = [&](int64_t At) {
          return K.CreateZExt(K.load(Word, Memory, At), Wide);
        };
        Value *High = K.CreateShl(Half(offsetof(DJDecimal, high)), 64);
        return {K.CreateOr(High, Half(offsetof(DJDecimal, low))),
                K.load(Word, Memory, offsetof(DJDecimal, scale))};
      },
      [&]() -> Values {
        return {llvm::ConstantInt::get(Wide, 0), K.getInt64(Bounds.MinScale)};
      });
  Bounds.Mantissa = resize(K, Result[0], Bounds.Bits);
  Bounds.Scale = Bounds.MinScale == Bounds.MaxScale
                     ? K.getInt64(Bounds.MinScale)
                     : Result[1];
  return Bounds;
}

/// What a mantissa of \p Bits takes times 10^Exponent, rounded either way.
static unsigned bitsAfterShift(unsigned Bits, int Exponent) {
  if (Exponent >= 0)
    return Bits + bitsOfDigits(Exponent);
  const unsigned Fewer = bitsOfDigits(-Exponent) - 1;
  return std::max(Bits, Fewer + 1) - Fewer + 1;
}

/// The server gives a quotient 16 digits past a weight that it guesses, but no
/// fewer after the point than an operand has.
Decimal DecimalMath::divide(Decimal A, Decimal B) {
  constexpr unsigned GuessedBits = 69; // It is less than 2 * 10^20.
  const unsigned Inherited = std::max(A.MaxScale, B.MaxScale);
  const unsigned DivisorDigits = B.Bits * 31 / 100 + 1;
  const unsigned Weights =
      llvm::divideCeil(A.MaxScale, 4) +
      llvm::divideCeil(DivisorDigits - std::min(DivisorDigits, B.MinScale), 4);
  const unsigned Guessed =
      std::min<unsigned>(16 + 4 * std::max(Weights, 1U), DJ_MAX_SCALE);
  const unsigned Bits =
      A.Bits + 1 + bitsOfDigits(Inherited - A.MinScale + B.MaxScale);
  const Decimal Bounds{nullptr, nullptr, std::max(Bits, GuessedBits),
                       std::max(A.MinScale, B.MinScale),
                       std::max(Inherited, Guessed)};
  return call(offsetof(DJRuntime, divide_decimals), "divide_decimals", {A, B},
              K.getInt64(Bounds.MaxScale), Bounds);
}

Decimal DecimalMath::remainder(Decimal A, Decimal B) {
  Decimal Bounds{nullptr, nullptr, 0, std::max(A.MinScale, B.MinScale),
                 std::max(A.MaxScale, B.MaxScale)};
  Bounds.Bits = std::min(A.Bits + bitsOfDigits(Bounds.MaxScale - A.MinScale),
                         B.Bits + bitsOfDigits(Bounds.MaxScale - B.MinScale));
  return call(offsetof(DJRuntime, decimal_remainder), "decimal_remainder",
              {A, B}, K.maximum(A.Scale, B.Scale), Bounds);
}

Decimal DecimalMath::round(Decimal D, DJWord Way, unsigned Scale) {
  if (D.MaxScale <= Scale) {
    rescale(D, K.getInt64(Scale), Scale, Scale);
    return D;
  }
  const int Shift = static_cast<int>(Scale) - static_cast<int>(D.MinScale);
  Decimal Result{nullptr, K.getInt64(Scale), bitsAfterShift(D.Bits, Shift),
                 Scale, Scale};
  if (D.Bits > 64 || D.MinScale != D.MaxScale || bitsOfDigits(-Shift) > 62)
    return call(offsetof(DJRuntime, round_decimal), "round_decimal", {D},
                K.getInt64(dj_qualifier(Way, Scale)), Result);

  // One word, and a constant divisor.
  const APInt Unit = power(64, 10, -Shift);
  Value *Rest = K.CreateSRem(D.Mantissa, K.getInt(Unit));
  Value *Least = K.getInt(Way == DJ_NEAREST ? Unit.lshr(1) : APInt(64, 1));
  auto Count = [&](Value *Flag) { return K.CreateZExt(Flag, K.getInt64Ty()); };
  Value *Units = K.CreateSDiv(D.Mantissa, K.getInt(Unit));
  if (Way == DJ_NEAREST || Way == DJ_UP)
    Units = K.CreateAdd(Units, Count(K.CreateICmpSGE(Rest, Least)));
  if (Way == DJ_NEAREST || Way == DJ_DOWN)
    Units =
        K.CreateSub(Units, Count(K.CreateICmpSLE(Rest, K.CreateNeg(Least))));
  Result.Mantissa = Units;
  return Result;
}

Decimal DecimalMath::roundQuotient(Decimal A, Decimal B, DJWord Way,
                                   unsigned Scale) {
  const int Shift =
      static_cast<int>(Scale + B.MaxScale) - static_cast<int>(A.MinScale);
  return call(
      offsetof(DJRuntime, round_quotient), "round_quotient", {A, B},
      K.getInt64(dj_qualifier(Way, Scale)),
      {nullptr, nullptr, bitsAfterShift(A.Bits + 1, Shift), Scale, Scale});
}

Decimal DecimalMath::withinDigits(Decimal D, unsigned Digits) {
  const unsigned Bits = bitsOfDigits(Digits) + 1;
  if (D.Bits < Bits)
    return D;
  const APInt Limit =
      power(D.Mantissa->getType()->getIntegerBitWidth(), 10, Digits);
  Value *Size =
      K.CreateBinaryIntrinsic(llvm::Intrinsic::abs, D.Mantissa, K.getFalse());
  R.handBackIf(K.CreateICmpUGE(Size, K.getInt(Limit)), IsNull);
  D.Mantissa = resize(K, D.Mantissa, D.Bits = Bits);
  return D;
}
