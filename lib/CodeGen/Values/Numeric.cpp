//===- Numeric.cpp - Numerics as they are stored --------------------------===//

#include "Values/Numeric.h"
#include "Values/Decimal.h"
#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

using namespace deformjit;

/// What is unpacked where the type declares nothing: enough for the result of a
/// division, in 128 bits.
static constexpr unsigned UndeclaredDigits = 38;
static constexpr unsigned UndeclaredScale = 24;

/// Decimal digits in a stored digit, and in a word of four.
static constexpr unsigned PerDigit = 4;
static constexpr unsigned PerWord = 16;

namespace {
/// The fields of the short form, which mean nothing unless IsShort holds.
struct ShortForm {
  ShortForm(Builder &B, const Bytes &Numeric)
      : Header(B.loadUnsigned(16, Numeric.Data, 0, "numeric.header")),
        IsShort(B.CreateICmpEQ(B.CreateAnd(Header, DJ_NUMERIC_FORM_MASK),
                               B.getInt64(DJ_NUMERIC_SHORT))),
        Weight(B.CreateSExt(
            B.CreateTrunc(Header, B.getIntNTy(DJ_NUMERIC_SHORT_WEIGHT_BITS)),
            B.getInt64Ty(), "weight")),
        Scale(B.CreateAnd(B.CreateLShr(Header, DJ_NUMERIC_SHORT_SCALE_SHIFT),
                          DJ_NUMERIC_SHORT_SCALE_MAX, "dscale")),
        IsNegative(B.anyBits(Header, DJ_NUMERIC_SHORT_NEGATIVE, "negative")),
        Digits(B.at(Numeric.Data, 2)),
        DigitBytes(B.CreateSub(Numeric.Length, B.getInt64(2))) {}

  Value *Header, *IsShort, *Weight, *Scale, *IsNegative, *Digits, *DigitBytes;
};
} // namespace

/// The four digits that end at \p End, the first in the lowest bits.
static Value *loadDigits(Builder &B, Value *End) {
  if (!B.isBigEndian())
    return B.load(B.getInt64Ty(), End, -8, "digits");
  Value *Digits =
      B.load(llvm::FixedVectorType::get(B.getInt16Ty(), 4), End, -8);
  return B.CreateBitCast(B.CreateVectorReverse(Digits), B.getInt64Ty());
}

/// The number that four such digits make, in two multiplications.
static Value *combineDigits(Builder &B, Value *Digits) {
  constexpr uint64_t EvenDigits = 0x0000FFFF0000FFFF;
  constexpr uint64_t Base = DJ_NUMERIC_BASE;
  Value *High = B.CreateMul(B.CreateAnd(Digits, EvenDigits), B.getInt64(Base));
  Value *Pairs =
      B.CreateAdd(High, B.CreateAnd(B.CreateLShr(Digits, 16), EvenDigits));
  High = B.CreateMul(B.CreateAnd(Pairs, UINT32_MAX), B.getInt64(Base * Base));
  return B.CreateAdd(High, B.CreateLShr(Pairs, 32));
}

/// The last four digits of the first \p DigitBytes, or all if there are fewer.
static Value *lastDigits(Builder &B, const ShortForm &N, Value *DigitBytes) {
  // Two shifts, because one of 64 bits is undefined.
  Value *Half = B.CreateShl(B.minimum(DigitBytes, B.getInt64(8)), 2);
  Value *Unused = B.CreateLShr(B.CreateLShr(B.like(Half, -1), Half), Half);
  Value *Digits = loadDigits(B, B.at(N.Digits, DigitBytes));
  return combineDigits(B, B.CreateAnd(Digits, B.CreateNot(Unused)));
}

static Value *withSign(Builder &B, const ShortForm &N, Value *Magnitude) {
  return B.choose(N.IsNegative, B.CreateNeg(Magnitude), Magnitude);
}

UnpackedNumeric deformjit::unpackNumeric(Kernel &K, const SqlValue &V) {
  const bool Declared = V.Ty.Precision != 0;
  const unsigned Whole =
      V.Ty.Precision > V.Ty.Scale ? V.Ty.Precision - V.Ty.Scale : 1;
  const unsigned MaxDigits =
      Declared ? llvm::alignTo(Whole, PerDigit) + V.Ty.Scale : UndeclaredDigits;
  // A toasted value reads as NaN.
  const ShortForm N(K, contentsOr(K, V, [&](Value *) -> Bytes {
                      const uint8_t High = DJ_NUMERIC_FORM_MASK >> 8;
                      return {K.constantBytes("not.a.number", {High, High}),
                              K.getInt64(2)};
                    }));
  Decimal D{nullptr, Declared ? K.getInt64(V.Ty.Scale) : N.Scale,
            bitsOfDigits(MaxDigits) + 1, V.Ty.Scale,
            Declared ? V.Ty.Scale : UndeclaredScale};

  // The mantissa has at most Top decimal digits. It is the stored digits times
  // 10^Exponent, where a negative exponent drops zeros that pad the last one.
  Value *Top = K.CreateAdd(
      K.CreateMul(K.CreateAdd(N.Weight, K.getInt64(1)), K.getInt64(PerDigit)),
      D.Scale);
  Value *Exponent = K.CreateSub(
      Top, K.CreateMul(N.DigitBytes, K.getInt64(PerDigit / 2)), "exponent");
  constexpr uint64_t FormAndScale =
      DJ_NUMERIC_FORM_MASK | DJ_NUMERIC_SHORT_SCALE_MAX
                                 << DJ_NUMERIC_SHORT_SCALE_SHIFT;
  Value *Expected =
      Declared ? K.CreateICmpEQ(
                     K.CreateAnd(N.Header, FormAndScale),
                     K.getInt64(DJ_NUMERIC_SHORT |
                                V.Ty.Scale << DJ_NUMERIC_SHORT_SCALE_SHIFT))
               : K.CreateAnd(N.IsShort,
                             K.CreateICmpULE(N.Scale, K.getInt64(D.MaxScale)));
  // A NULL reads as the placeholder, which is in range.
  Value *IsRare =
      K.CreateOr({K.CreateAnd(K.CreateNot(Expected), K.CreateNot(V.IsNull)),
                  K.CreateICmpSGT(Top, K.getInt64(MaxDigits)),
                  K.CreateICmpSLT(Exponent, K.like(Exponent, MinExponent))});

  llvm::IntegerType *Ty = wordsType(K, D.Bits);
  auto Term = [&](Value *Digits, unsigned Word) {
    Value *Power = powerOfTen(
        K, Ty, K.CreateAdd(Exponent, K.getInt64(uint64_t(Word) * PerWord)),
        MaxDigits);
    return K.CreateMul(K.CreateZExt(Digits, Ty), Power);
  };
  Value *Twos =
      K.CreateAnd(K.CreateBinaryIntrinsic(llvm::Intrinsic::smax,
                                          K.CreateNeg(Exponent), K.getInt64(0)),
                  63);
  Value *Magnitude =
      Term(K.CreateLShr(lastDigits(K, N, N.DigitBytes), Twos), 0);

  const unsigned MaxStored = (MaxDigits - MinExponent) / PerDigit;
  for (unsigned Word = 1; 4 * Word < MaxStored; ++Word) {
    Value *Done = K.getInt64(uint64_t(8) * Word);
    Magnitude = K.ifElse(
        K.CreateICmpUGT(N.DigitBytes, Done), "more.digits",
        [&]() -> Values {
          Value *Digits = lastDigits(K, N, K.CreateSub(N.DigitBytes, Done));
          return {K.CreateAdd(Magnitude, Term(Digits, Word))};
        },
        [&]() -> Values { return {Magnitude}; })[0];
  }
  D.Mantissa = withSign(K, N, Magnitude);
  return {D, IsRare};
}

namespace {
/// A number that orders like the numeric's sign, weight and first four digits.
struct SortKey {
  Value *Key, *IsValid, *IsComplete;
};
} // namespace

static SortKey sortKey(Builder &B, const Bytes &Numeric) {
  return B.hoistIf(Numeric.Invariant, [&]() -> SortKey {
    constexpr unsigned DigitBits = 54; // 10^16 fits.
    const ShortForm N(B, Numeric);
    Value *Used = B.minimum(N.DigitBytes, B.getInt64(8));
    Value *Unused = B.CreateAnd(B.CreateNeg(B.CreateShl(Used, 3)), 63);
    Value *Digits = B.CreateLShr(loadDigits(B, B.at(N.Digits, Used)), Unused);
    Value *Rank = B.CreateAdd(N.Weight, B.getInt64(64));
    Value *Key =
        B.CreateAdd(B.CreateShl(Rank, DigitBits), combineDigits(B, Digits));
    Key = B.choose(B.CreateIsNull(Used), B.getInt64(0), Key);
    return {withSign(B, N, Key), N.IsShort,
            B.CreateICmpULE(N.DigitBytes, B.getInt64(8))};
  });
}

Value *deformjit::orderNumerics(Kernel &K, const Bytes &Left,
                                const Bytes &Right) {
  const SortKey A = sortKey(K, Left), B = sortKey(K, Right);
  Value *Order = K.CreateSub(A.Key, B.Key, "order");
  // As one number, so that the only branch is on whether the keys decide.
  Value *Telling =
      K.CreateOr(Order, K.CreateZExt(K.CreateAnd(A.IsComplete, B.IsComplete),
                                     K.getInt64Ty()));
  Telling = K.choose(K.CreateAnd(A.IsValid, B.IsValid), Telling, K.getInt64(0));
  return K.ifElse(
      K.CreateIsNull(K.CreateFreeze(Telling)), "undecided",
      [&]() -> Values {
        return {
            K.CreateSExt(callOnBytes(K, offsetof(DJRuntime, compare_numerics),
                                     "compare_numerics", Left, Right),
                         K.getInt64Ty())};
      },
      [&]() -> Values { return {Order}; }, Odds::Unlikely)[0];
}
