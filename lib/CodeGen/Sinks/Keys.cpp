//===- Keys.cpp - A group's key, in registers -----------------------------===//

#include "Sinks/Keys.h"
#include "deformjit/Pipeline.h"

using namespace deformjit;

static constexpr unsigned TopByte = 56;

static Value *foldWord(Builder &B, Value *Word, unsigned Index) {
  Value *Product = B.CreateMul(B.CreateZExt(Word, B.getInt128Ty()),
                               B.getIntN(128, dj_key_multiplier(Index)));
  return B.CreateXor(B.CreateTrunc(Product, B.getInt64Ty()),
                     B.CreateTrunc(B.CreateLShr(Product, 64), B.getInt64Ty()));
}

static Value *hashLongString(Builder &B, const Bytes &Text) {
  Value *Hash = B.loop(
      "hash.words", {B.getInt64(8), Text.Length},
      [&](const Values &At) { return B.CreateICmpULT(At[0], Text.Length); },
      [&](const Values &At) -> Values {
        Value *Word = wordEndingAt(B, Text.Data, At[0]);
        return {B.CreateAdd(At[0], B.getInt64(8)),
                foldWord(B, B.CreateXor(At[1], Word), 0)};
      })[1];
  Hash = foldWord(B, B.CreateXor(Hash, wordEndingAt(B, Text.Data, Text.Length)),
                  0);
  return B.CreateOr(Hash, uint64_t(DJ_LONG_KEY) << TopByte);
}

void GroupKey::addString(const Bytes &Text, Value *IsNull) {
  Value *IsLong =
      K.CreateAnd(K.CreateICmpUGT(Text.Length, K.getInt64(DJ_SHORT_KEY)),
                  K.CreateNot(IsNull));
  const Values Pair = K.ifElse(
      IsLong, "long.key",
      [&]() -> Values { return {hashLongString(K, Text), K.getInt64(0)}; },
      [&]() -> Values {
        // A fixed type's length is known, and is then not cut short by a NULL.
        const bool MayBeLong = !llvm::isa<llvm::Constant>(Text.Length);
        Value *Length = MayBeLong
                            ? Text.Length
                            : K.minimum(Text.Length, K.getInt64(DJ_SHORT_KEY));
        Value *Head = K.minimum(Length, K.getInt64(8));
        Value *Tail =
            lastWord(K, {K.at(Text.Data, Head), K.CreateSub(Length, Head)});
        return {
            K.choose(IsNull, K.getInt64(0),
                     K.CreateOr(Tail, K.CreateShl(Length, TopByte))),
            K.choose(IsNull, K.getInt64(0), lastWord(K, {Text.Data, Head}))};
      });
  Words.push_back({Pair[0]});
  Words.push_back({Pair[1], IsLong, Text});
}

GroupKey::GroupKey(Row &R, ArrayRef<Expr> Keys) : K(R.K), Nulls(K.getInt64(0)) {
  unsigned Used = 64;
  for (const auto &[Index, E] : llvm::enumerate(Keys)) {
    const SqlValue V = R.evaluate(E);
    Nulls = K.CreateOr(
        Nulls, K.CreateShl(K.CreateZExt(V.IsNull, K.getInt64Ty()), Index));
    if (V.Ty.isByValue()) {
      Value *Bits =
          V.Ty.isFloat()
              ? K.CreateBitCast(V.Payload, K.getIntNTy(8 * V.Ty.width()))
              : V.Payload;
      Bits =
          K.choose(V.IsNull, K.getInt64(0), K.CreateZExt(Bits, K.getInt64Ty()));
      if (Used + 8 * V.Ty.width() > 64) {
        Words.push_back({Bits});
        Used = 0;
      } else {
        Words.back().Bits =
            K.CreateOr(Words.back().Bits, K.CreateShl(Bits, Used));
      }
      Used += 8 * V.Ty.width();
      continue;
    }
    Used = 64;
    if (V.Ty.width() == DJ_WIDE_KEY) {
      Value *Data = R.bytes(V).Data;
      Words.push_back({K.load(K.getInt64Ty(), Data)});
      Words.push_back({K.load(K.getInt64Ty(), Data, 8)});
    } else {
      addString(R.bytes(V), V.IsNull);
    }
  }
}

size_t GroupKey::size() const { return sizeof(DJEntry) + 8 * Words.size(); }

Value *GroupKey::hash() const {
  Value *Sum = foldWord(K, Nulls, Words.size());
  for (const auto &[Index, W] : llvm::enumerate(Words))
    Sum = K.CreateAdd(Sum, foldWord(K, W.Bits, Index));
  return K.CreateLShr(Sum, 32, "hash");
}

Value *GroupKey::isLong() const {
  Value *Any = K.getFalse();
  for (const Word &W : Words)
    if (W.IsLong)
      Any = K.CreateOr(Any, W.IsLong);
  return Any;
}

bool GroupKey::mayBeLong() const {
  return llvm::any_of(Words, [](const Word &W) { return W.IsLong; });
}

void GroupKey::prefetchLongKeys(Value *Entry) const {
  for (const auto &[Index, W] : llvm::enumerate(Words))
    if (W.IsLong)
      K.prefetch(K.choose(
          W.IsLong, K.load(K.getPtrTy(), Entry, sizeof(DJEntry) + 8 * Index),
          Entry));
}

void GroupKey::store(Value *Entry) const {
  K.store(K.CreateTrunc(Nulls, K.getInt32Ty()), Entry,
          offsetof(DJEntry, nulls));
  for (const auto &[Index, W] : llvm::enumerate(Words))
    K.store(W.Bits, Entry, sizeof(DJEntry) + 8 * Index);
}

void GroupKey::leaveUnlessIn(Value *Entry, Value *Aggregation,
                             BasicBlock *Different) const {
  auto Stored = [&](size_t Index) {
    return K.load(K.getInt64Ty(), Entry, sizeof(DJEntry) + 8 * Index);
  };
  Value *Difference =
      K.CreateXor(Nulls, K.loadUnsigned(32, Entry, offsetof(DJEntry, nulls)));
  for (const auto &[Index, W] : llvm::enumerate(Words)) {
    Value *Bits = K.CreateXor(W.Bits, Stored(Index));
    Difference = K.CreateOr(
        Difference, W.IsLong ? K.choose(W.IsLong, K.getInt64(0), Bits) : Bits);
  }
  K.leaveIf(K.CreateIsNotNull(Difference), Different, Odds::Unlikely);

  for (size_t I = 0; I < Words.size(); ++I) {
    if (!Words[I].IsLong)
      continue;
    K.ifThen(Words[I].IsLong, "long.key", [&] {
      Value *Holds = K.callPointer(
          Aggregation, offsetof(DJAggregation, holds), "holds", K.getInt32Ty(),
          {Stored(I), Words[I].Text.Data, Words[I].Text.Length});
      K.leaveIf(K.CreateIsNull(Holds), Different, Odds::Unlikely);
    });
  }
}
