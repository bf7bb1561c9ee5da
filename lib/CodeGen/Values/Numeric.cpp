//===- Numeric.cpp - Numerics as they are stored --------------------------===//

#include "Values/Numeric.h"
#include "Values/Decimal.h"
#include "Values/ShortNumeric.h"
#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/TargetParser/Triple.h"

using namespace deformjit;
using llvm::APInt;

/// What is unpacked where the type declares nothing: enough for the result of a
/// division, in 128 bits.
static constexpr unsigned UndeclaredDigits = 38;
static constexpr unsigned UndeclaredScale = 24;

/// Decimal digits in a stored digit.
static constexpr unsigned PerDigit = 4;
static constexpr unsigned WordDigits = ShortNumeric::WordDigits;

/// Makes one number of the two digits in each half of the word.
static Value *combinePairs(Builder &B, Value *Digits) {
  if (llvm::Triple(B.module().getTargetTriple()).isX86()) {
    auto *Words = llvm::FixedVectorType::get(B.getInt64Ty(), 2);
    auto *Units = llvm::FixedVectorType::get(B.getInt16Ty(), 2 * WordDigits);
    Value *Vector = B.CreateInsertElement(llvm::Constant::getNullValue(Words),
                                          Digits, uint64_t(0));
    const uint16_t Factors[2 * WordDigits] = {DJ_NUMERIC_BASE, 1,
                                              DJ_NUMERIC_BASE, 1};
    Vector = B.CreateIntrinsic(
        llvm::Intrinsic::x86_sse2_pmadd_wd, {},
        {B.CreateBitCast(Vector, Units),
         llvm::ConstantDataVector::get(B.getContext(), Factors)});
    return B.CreateExtractElement(B.CreateBitCast(Vector, Words), uint64_t(0));
  }
  constexpr uint64_t EvenDigits = 0x0000FFFF0000FFFF;
  Value *High =
      B.CreateMul(B.CreateAnd(Digits, EvenDigits), B.getInt64(DJ_NUMERIC_BASE));
  return B.CreateAdd(High, B.CreateAnd(B.CreateLShr(Digits, 16), EvenDigits));
}

/// The number that a word of digits makes.
static Value *combineDigits(Builder &B, Value *Digits) {
  constexpr uint64_t Base = DJ_NUMERIC_BASE;
  Value *Pairs = combinePairs(B, Digits);
  Value *High =
      B.CreateMul(B.CreateAnd(Pairs, UINT32_MAX), B.getInt64(Base * Base));
  return B.CreateAdd(High, B.CreateLShr(Pairs, 32));
}

namespace {
/// A mantissa is the stored digits times 10^(Stride * Steps - Padding), where
/// only Steps depends on the value. A negative exponent drops the zeros that
/// pad the last digit.
struct Decoder {
  llvm::IntegerType *Ty;
  unsigned MaxDigits, Stride, Padding;

  unsigned maxCount() const { return (MaxDigits + Padding) / PerDigit; }
  unsigned maxSteps() const { return (MaxDigits + Padding) / Stride; }
  Value *table(Builder &B) const;
  Value *magnitude(Builder &B, const ShortNumeric &N, Value *Steps) const;
};
} // namespace

/// By count, the mask of the digits in the last word. Then by steps, the
/// factor, and then the shift that comes before it. One table takes one
/// register.
Value *Decoder::table(Builder &B) const {
  SmallVector<APInt> Entries, Shifts;
  for (unsigned Count = 0; Count <= maxCount(); ++Count)
    Entries.push_back(
        APInt::getHighBitsSet(64, 16 * std::min(Count, WordDigits)));
  for (unsigned Steps = 0; Steps <= maxSteps(); ++Steps) {
    const int64_t Exponent = int64_t(Stride) * Steps - Padding;
    Entries.push_back(llvm::cast<llvm::ConstantInt>(
                          powerOfTen(B, Ty, B.getInt64(Exponent), MaxDigits))
                          ->getValue());
    Shifts.emplace_back(8, std::max<int64_t>(-Exponent, 0));
  }
  Entries.append(Shifts);
  return constantTable(B,
                       "decoder." + Twine(MaxDigits) + "." + Twine(Stride) +
                           "." + Twine(Padding),
                       Entries);
}

Value *Decoder::magnitude(Builder &B, const ShortNumeric &N,
                          Value *Steps) const {
  const int64_t FactorBytes = Ty->getBitWidth() / 8;
  const int64_t Factors = int64_t(8) * (maxCount() + 1);
  const int64_t Shifts = Factors + FactorBytes * (maxSteps() + 1);
  Value *Table = table(B);
  // What a word is worth, if that many digits follow it.
  auto Term = [&](unsigned Later) {
    Value *Count = B.CreateSub(N.count(), B.getInt64(Later));
    Value *Digits = combineDigits(
        B, B.CreateAnd(N.wordEndingAt(Count),
                       B.loadUnsigned(64, B.element(Table, Count, 8))));
    if (Later == 0 && Padding > 0)
      Digits =
          B.CreateLShr(Digits, B.loadUnsigned(8, B.at(Table, Steps), Shifts));
    Value *Factor =
        B.load(Ty, B.element(Table, Steps, FactorBytes),
               Factors + FactorBytes * (Later * PerDigit / Stride), "power");
    return B.CreateMul(B.CreateZExt(Digits, Ty), Factor);
  };

  Value *Sum = Term(0);
  for (unsigned Later = WordDigits; Later < maxCount(); Later += WordDigits)
    Sum = B.ifElse(
        B.CreateICmpUGT(N.count(), B.getInt64(Later)), "more.digits",
        [&]() -> Values { return {B.CreateAdd(Sum, Term(Later))}; },
        [&]() -> Values { return {Sum}; })[0];
  return Sum;
}

UnpackedNumeric deformjit::unpackNumeric(Kernel &K, const SqlValue &V) {
  const bool Declared = V.Ty.Precision != 0;
  const unsigned Scale = V.Ty.Scale;
  const unsigned Whole = V.Ty.Precision > Scale ? V.Ty.Precision - Scale : 1;
  const unsigned MaxDigits =
      Declared ? llvm::alignTo(Whole, PerDigit) + Scale : UndeclaredDigits;
  const ShortNumeric N(K, V);
  Decimal D{nullptr, Declared ? K.getInt64(Scale) : N.scale(),
            bitsOfDigits(MaxDigits) + 1, Scale,
            Declared ? Scale : UndeclaredScale};
  const Decoder How{wordsType(K, D.Bits), MaxDigits, Declared ? PerDigit : 1,
                    Declared ? -Scale % PerDigit : -MinExponent};

  // The steps that the value would have without any digits.
  Value *Top = nullptr, *Fits = K.getTrue();
  if (Declared) {
    // Any other form or scale puts this out of range.
    const unsigned Least =
        DJ_NUMERIC_SHORT + (Scale << DJ_NUMERIC_SHORT_SCALE_SHIFT) +
        ShortNumeric::WeightBias - 1 - llvm::divideCeil(Scale, PerDigit);
    Top = K.CreateSub(N.biasedHeader(), K.getInt64(Least));
  } else {
    Value *Weight = K.CreateAnd(N.biasedHeader(), ShortNumeric::WeightMask);
    Top = K.CreateSub(
        K.CreateAdd(K.CreateMul(Weight, K.getInt64(PerDigit)), D.Scale),
        K.getInt64(PerDigit * (ShortNumeric::WeightBias - 1) - How.Padding));
    Fits = K.CreateAnd(N.isShort(),
                       K.CreateICmpULE(D.Scale, K.getInt64(D.MaxScale)));
  }
  Value *Used = K.CreateMul(N.count(), K.getInt64(PerDigit / How.Stride));
  Fits = K.CreateAnd({Fits, K.CreateICmpULE(Top, K.getInt64(How.maxSteps())),
                      K.CreateICmpULE(Used, Top)});

  const Values Result = K.ifElse(
      Fits, "unpack",
      [&]() -> Values {
        return {N.withSign(How.magnitude(K, N, K.CreateSub(Top, Used))),
                K.getFalse()};
      },
      [&]() -> Values {
        return {llvm::ConstantInt::get(How.Ty, 0), K.getTrue()};
      },
      Odds::Likely);
  D.Mantissa = Result[0];
  return {D, Result[1]};
}

Value *deformjit::orderNumerics(Kernel &K, const Bytes &Left,
                                const Bytes &Right) {
  return K.CreateSExt(callOnBytes(K, offsetof(DJRuntime, compare_numerics),
                                  "compare_numerics", Left, Right),
                      K.getInt64Ty());
}
