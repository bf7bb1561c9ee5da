//===- Strings.cpp - Bytes, read in place ---------------------------------===//

#include "Values/Strings.h"
#include "Core/Varlena.h"
#include "Operators/Operators.h"
#include "deformjit/Format.h"

using namespace deformjit;

Bytes deformjit::contents(Row &R, const SqlValue &V) {
  Kernel &K = R.K;
  if (V.Ty.Kind == TypeKind::Slice)
    return {V.Payload, V.Length};
  if (const unsigned Width = V.Ty.width())
    return {K.choose(V.IsNull, K.zeros(Width), V.Payload), K.getInt64(Width),
            V.Constant};

  auto AfterLongHeader = [&](Value *Address) -> Values {
    return {K.at(Address, DJ_VARLENA_HEADER),
            K.CreateSub(varlena::longSize(K, Address),
                        K.getInt64(DJ_VARLENA_HEADER))};
  };
  if (V.Constant) {
    const Values Found = K.hoist([&] { return AfterLongHeader(V.Payload); });
    return {Found[0], Found[1], true};
  }

  Value *Address = R.packed(V).Payload;
  if (V.IsNull != K.getFalse())
    Address = K.choose(V.IsNull, varlena::placeholder(K), Address);
  Value *Byte = K.load(K.getInt8Ty(), Address);
  const Values Found = K.ifElse(
      varlena::isShort(K, Byte), "short",
      [&]() -> Values {
        return {K.at(Address, 1),
                K.CreateSub(varlena::shortSize(K, Byte), K.getInt64(1))};
      },
      [&] {
        R.handBackIf(K.CreateNot(varlena::isPlain(K, Byte)), K.getFalse());
        return AfterLongHeader(Address);
      },
      Odds::Likely);
  return {Found[0], Found[1]};
}

static Value *wordEndingAt(Builder &B, Value *Data, Value *Length) {
  return B.littleEndian(B.load(B.getInt64Ty(), B.at(Data, Length), -8));
}

Value *deformjit::lastWord(Builder &B, const Bytes &Text) {
  return B.hoistIf(Text.Invariant, [&]() -> Value * {
    const auto *Known = llvm::dyn_cast<llvm::ConstantInt>(Text.Length);
    if (Known && Known->getZExtValue() < 8) {
      Value *Word = B.getInt64(0);
      for (int64_t I = Known->getSExtValue(); I-- > 0;)
        Word =
            B.CreateOr(B.CreateShl(Word, 8), B.loadUnsigned(8, Text.Data, I));
      return Word;
    }
    // Two shifts, because one of 64 bits is undefined.
    Value *Unused = B.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat,
                                            B.getInt64(8), Text.Length);
    Value *Half = B.CreateShl(Unused, 2);
    Value *Word = wordEndingAt(B, Text.Data, Text.Length);
    return B.CreateLShr(B.CreateLShr(Word, Half), Half, "last.word");
  });
}

Value *deformjit::callOnBytes(Kernel &K, size_t Offset, StringRef Name,
                              const Bytes &Left, const Bytes &Right) {
  return K.callRuntime(Offset, Name, K.getInt32Ty(),
                       {Left.Data, Left.Length, Right.Data, Right.Length});
}

Value *deformjit::equalBeforeLastWord(Kernel &K, const Bytes &Left,
                                      Value *Right) {
  auto Differs = [&](Value *Offset) {
    Value *Word = K.load(K.getInt64Ty(), K.at(Left.Data, Offset));
    return K.CreateXor(Word, K.load(K.getInt64Ty(), K.at(Right, Offset)));
  };
  Value *Last = K.CreateSub(Left.Length, K.getInt64(8));
  const Values Compared = K.loop(
      "compare", {K.getInt64(8), Differs(K.getInt64(0))},
      [&](const Values &At) {
        return K.CreateAnd(K.CreateICmpULT(At[0], Last), K.CreateIsNull(At[1]));
      },
      [&](const Values &At) -> Values {
        return {K.CreateAdd(At[0], K.getInt64(8)), Differs(At[0])};
      });
  return K.CreateIsNull(Compared[1]);
}

Value *deformjit::equalBytes(Kernel &K, const Bytes &Left, const Bytes &Right) {
  Value *LeftWord = lastWord(K, Left);
  Value *Alike = K.CreateAnd(K.CreateICmpEQ(LeftWord, lastWord(K, Right)),
                             K.CreateICmpEQ(Left.Length, Right.Length));
  // Ask the constant if there is one, so that the branch is predictable.
  Value *IsLong = K.CreateICmpUGT((Left.Invariant ? Left : Right).Length,
                                  K.getInt64(8), "is.long");
  auto Undecided = [&]() -> Values { return {Alike}; };
  return K.ifElse(
      IsLong, "long",
      [&] {
        return K.ifElse(
            Alike, "alike",
            [&]() -> Values {
              return {equalBeforeLastWord(K, Left, Right.Data)};
            },
            Undecided);
      },
      Undecided)[0];
}

Value *deformjit::orderBytes(Kernel &K, const Bytes &Left, const Bytes &Right) {
  auto CompareAll = [&]() -> Values {
    return {callOnBytes(K, offsetof(DJRuntime, compare_bytes), "compare_bytes",
                        Left, Right)};
  };
  // The first eight bytes, padded with zeros, usually decide.
  auto FirstBytes = [&](const Bytes &Text) {
    return K.hoistIf(Text.Invariant, [&] {
      const Bytes Head{Text.Data, K.minimum(Text.Length, K.getInt64(8))};
      return K.CreateUnaryIntrinsic(llvm::Intrinsic::bswap, lastWord(K, Head));
    });
  };
  Value *A = FirstBytes(Left), *B = FirstBytes(Right);
  return K.ifElse(K.CreateICmpEQ(A, B), "same.start", CompareAll,
                  [&]() -> Values {
                    return {K.choose(K.CreateICmpULT(A, B),
                                     K.getInt32(UINT32_MAX), K.getInt32(1))};
                  })[0];
}

/// Drops trailing blanks, eight at a time, as bpchar comparisons do.
SqlValue deformjit::emitTrim(const Operation &Op) {
  Kernel &K = Op.K;
  const Bytes Text = contents(Op.R, Op.Left);
  auto Blanks = [&](Value *Length) {
    Value *Word =
        K.CreateXor(wordEndingAt(K, Text.Data, Length), 0x2020202020202020);
    Value *Zeros =
        K.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, Word, K.getFalse());
    return K.minimum(K.CreateLShr(Zeros, 3), Length);
  };
  const Values Last = K.loop(
      "trim", {Text.Length, Blanks(Text.Length)},
      [&](const Values &At) { return K.CreateICmpEQ(At[1], K.getInt64(8)); },
      [&](const Values &At) -> Values {
        Value *Length = K.CreateSub(At[0], K.getInt64(8));
        return {Length, Blanks(Length)};
      });
  SqlValue Result = Op.result(Text.Data);
  Result.Length = K.CreateSub(Last[0], Last[1], "trimmed");
  return Result;
}

static SqlValue emitAffix(const Operation &Op, bool AtEnd) {
  Kernel &K = Op.K;
  const Bytes Text = contents(Op.R, Op.Left), Affix = contents(Op.R, Op.Right);
  Bytes Part{Text.Data, K.minimum(Text.Length, Affix.Length)};
  if (AtEnd)
    Part.Data = K.at(Text.Data, K.CreateSub(Text.Length, Part.Length));
  return Op.result(equalBytes(K, Part, Affix));
}

SqlValue deformjit::emitStartsWith(const Operation &Op) {
  return emitAffix(Op, false);
}

SqlValue deformjit::emitEndsWith(const Operation &Op) {
  return emitAffix(Op, true);
}

static SqlValue emitSearch(const Operation &Op, size_t Offset, StringRef Name) {
  const Bytes Text = contents(Op.R, Op.Left), Part = contents(Op.R, Op.Right);
  return Op.result(
      Op.K.CreateIsNotNull(callOnBytes(Op.K, Offset, Name, Text, Part)));
}

SqlValue deformjit::emitContains(const Operation &Op) {
  return emitSearch(Op, offsetof(DJRuntime, contains), "contains");
}

SqlValue deformjit::emitLike(const Operation &Op) {
  return emitSearch(Op, offsetof(DJRuntime, like), "like");
}
