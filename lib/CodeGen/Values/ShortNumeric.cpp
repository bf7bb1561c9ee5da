//===- ShortNumeric.cpp - The short form of a numeric, and its order ------===//

#include "Values/ShortNumeric.h"
#include "Core/Varlena.h"
#include "Values/Numeric.h"
#include "deformjit/Format.h"

using namespace deformjit;
using llvm::APInt;

/// Of the header, and of each digit.
static constexpr unsigned UnitBytes = 2;

static_assert(ShortNumeric::WeightMask ==
              (1 << DJ_NUMERIC_SHORT_WEIGHT_BITS) - 1);

Value *deformjit::constantTable(Builder &B, const Twine &Name,
                                ArrayRef<APInt> Entries) {
  SmallVector<uint8_t> Table;
  for (const APInt &Entry : Entries) {
    const unsigned Bytes = Entry.getBitWidth() / 8;
    for (unsigned I = 0; I < Bytes; ++I)
      Table.push_back(Entry.extractBitsAsZExtValue(
          8, 8 * (B.isBigEndian() ? Bytes - 1 - I : I)));
  }
  return B.constantBytes(Name.str(), Table);
}

/// The one-byte varlena header of a numeric without digits.
static uint8_t leastByte(Builder &B) {
  constexpr uint8_t Size = 1 + UnitBytes;
  return B.isBigEndian() ? 0x80 | Size : Size << 1 | 1;
}

static Value *withoutDigits(Builder &B, unsigned Header) {
  return constantTable(B, "numeric." + Twine(Header),
                       {APInt(8, leastByte(B)), APInt(16, Header)});
}

/// The contents and the number of digits.
static Values digitsAfterLongHeader(Builder &B, Value *Address) {
  Value *Bytes = B.CreateSub(varlena::longSize(B, Address),
                             B.getInt64(DJ_VARLENA_HEADER + UnitBytes));
  return {B.at(Address, DJ_VARLENA_HEADER), B.CreateLShr(Bytes, 1)};
}

static Values findDigits(Kernel &K, const SqlValue &V) {
  if (V.Constant)
    return digitsAfterLongHeader(K, V.Payload);
  Value *Address = V.Payload;
  if (V.IsNull != K.getFalse())
    Address = K.choose(
        V.IsNull,
        withoutDigits(K, DJ_NUMERIC_SHORT |
                             V.Ty.Scale << DJ_NUMERIC_SHORT_SCALE_SHIFT),
        Address);

  // The rotation leaves the count of a one-byte header, and else a huge number.
  Value *Byte = K.load(K.getInt8Ty(), Address);
  Value *Count =
      K.CreateSub(K.CreateZExt(Byte, K.getInt64Ty()), K.getInt64(leastByte(K)));
  Count =
      K.CreateIntrinsic(K.getInt64Ty(), llvm::Intrinsic::fshr,
                        {Count, Count, K.getInt64(K.isBigEndian() ? 1 : 2)});
  return K.ifElse(
      K.CreateICmpULE(Count, K.getInt64(INT8_MAX)), "short",
      [&]() -> Values { return {K.at(Address, 1), Count}; },
      [&] {
        return K.ifElse(
            varlena::isPlain(K, Byte), "plain",
            [&] { return digitsAfterLongHeader(K, Address); },
            [&]() -> Values {
              return {K.at(withoutDigits(K, DJ_NUMERIC_NAN), 1), K.getInt64(0)};
            },
            Odds::Likely);
      },
      Odds::Likely);
}

ShortNumeric::ShortNumeric(Kernel &K, const SqlValue &V) : K(K) {
  const Values Found = findDigits(K, V);
  Data = Found[0];
  Count = Found[1];
  Header = K.loadUnsigned(16, Data, 0, "numeric.header");
}

Value *ShortNumeric::isShort() const {
  return K.CreateICmpEQ(K.CreateAnd(Header, DJ_NUMERIC_FORM_MASK),
                        K.getInt64(DJ_NUMERIC_SHORT));
}

Value *ShortNumeric::scale() const {
  return K.CreateAnd(K.CreateLShr(Header, DJ_NUMERIC_SHORT_SCALE_SHIFT),
                     DJ_NUMERIC_SHORT_SCALE_MAX, "dscale");
}

Value *ShortNumeric::biasedHeader() const {
  return K.CreateXor(
      K.CreateAnd(Header, UINT16_MAX & ~DJ_NUMERIC_SHORT_NEGATIVE), WeightBias);
}

/// The same digits in the opposite order.
static Value *reverseDigits(Builder &B, Value *Word) {
  Value *Digits = B.CreateBitCast(
      Word,
      llvm::FixedVectorType::get(B.getInt16Ty(), ShortNumeric::WordDigits));
  return B.CreateBitCast(B.CreateVectorReverse(Digits), B.getInt64Ty());
}

Value *ShortNumeric::wordEndingAt(Value *Digits) const {
  Value *Word = K.load(K.getInt64Ty(), K.element(Data, Digits, UnitBytes),
                       int64_t(UnitBytes) - 8, "digits");
  return K.isBigEndian() ? reverseDigits(K, Word) : Word;
}

Value *ShortNumeric::withSign(Value *Magnitude) const {
  return K.choose(K.anyBits(Header, DJ_NUMERIC_SHORT_NEGATIVE, "negative"),
                  K.CreateNeg(Magnitude), Magnitude);
}

NumericKey deformjit::numericKey(Kernel &K, const SqlValue &V) {
  // A digit has 14 bits. The fourth loses some, so that keys can be subtracted.
  constexpr unsigned Most = ShortNumeric::WordDigits, Dropped = 7;
  constexpr unsigned DigitBits = 62 - Dropped;
  // By the number of digits: what moves the first to the top of the word, and
  // what moves the weight above them. Zero has neither.
  SmallVector<APInt> Factors(2 * (Most + 1), APInt(64, 0));
  for (unsigned Used = 1; Used <= Most; ++Used) {
    Factors[Used].setBit(16 * (Most - Used));
    Factors[Most + 1 + Used].setBit(DigitBits);
  }

  return K.hoistIf(V.Constant, [&]() -> NumericKey {
    const ShortNumeric N(K, V);
    Value *Used = K.minimum(N.count(), K.getInt64(Most));
    Value *Entry = K.element(constantTable(K, "key.factors", Factors), Used, 8);
    Value *Digits = K.CreateMul(reverseDigits(K, N.wordEndingAt(Used)),
                                K.loadUnsigned(64, Entry));
    Value *Weight =
        K.CreateMul(K.CreateAnd(N.biasedHeader(), ShortNumeric::WeightMask),
                    K.loadUnsigned(64, Entry, int64_t(8) * (Most + 1)));
    Value *IsCut = K.CreateUDiv(Used, K.getInt64(Most));
    return {
        N.withSign(K.CreateOr({Weight, K.CreateLShr(Digits, Dropped), IsCut})),
        N.isShort()};
  });
}

Value *deformjit::orderStoredNumerics(RowExits &R, const SqlValue &Left,
                                      const SqlValue &Right) {
  Kernel &K = R.K;
  const NumericKey A = numericKey(K, Left), B = numericKey(K, Right);
  // The only branch on the keys is on whether they are equal and odd.
  const NumericKey &Known = Left.Constant ? A : B,
                   &Other = Left.Constant ? B : A;
  Value *Doubtful = K.hoistIf(Left.Constant || Right.Constant, [&] {
    return K.choose(K.anyBits(Known.Key, 1), Known.Key, K.getInt64(INT64_MIN));
  });
  Value *Decides =
      K.CreateAnd({A.IsValid, B.IsValid, K.CreateICmpNE(Other.Key, Doubtful)});
  return K.ifElse(
      Decides, "keys.decide",
      [&]() -> Values { return {K.CreateSub(A.Key, B.Key, "order")}; },
      [&]() -> Values {
        const Bytes First = contents(R, Left), Second = contents(R, Right);
        return {orderNumerics(K, First, Second)};
      },
      Odds::Likely)[0];
}
