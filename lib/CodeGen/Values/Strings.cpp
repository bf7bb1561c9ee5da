//===- Strings.cpp - Bytes, read in place ---------------------------------===//

#include "Values/Strings.h"
#include "Core/Varlena.h"
#include "Values/Decimal.h"
#include "deformjit/Format.h"

using namespace deformjit;

static Values afterLongHeader(Builder &B, Value *Address) {
  return {B.at(Address, DJ_VARLENA_HEADER),
          B.CreateSub(varlena::longSize(B, Address),
                      B.getInt64(DJ_VARLENA_HEADER))};
}

Bytes deformjit::contentsOr(Kernel &K, const SqlValue &V,
                            function_ref<Bytes(Value *)> IfToasted) {
  if (V.Ty.Kind == TypeKind::Slice)
    return {V.Payload, V.Length};
  if (const unsigned Width = V.Ty.width())
    return {K.choose(V.IsNull, K.zeros(Width), V.Payload), K.getInt64(Width),
            V.Constant};

  if (V.Constant) {
    const Values Found = K.hoist([&] { return afterLongHeader(K, V.Payload); });
    return {Found[0], Found[1], true};
  }

  Value *Address = V.Payload ? V.Payload : packNumeric(K, *V.Unpacked);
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
        return K.ifElse(
            varlena::isPlain(K, Byte), "plain",
            [&] { return afterLongHeader(K, Address); },
            [&]() -> Values {
              const Bytes Instead = IfToasted(Address);
              return {Instead.Data, Instead.Length};
            },
            Odds::Likely);
      },
      Odds::Likely);
  return {Found[0], Found[1]};
}

/// A few harmless bytes.
static Bytes filler(Builder &B, Value *Length) { return {B.zeros(1), Length}; }

/// Keeps what the kernel has loaded valid across a call on a cold path.
static Value *changingNothingVisible(Value *Call) {
  auto *Instruction = llvm::cast<llvm::CallInst>(Call);
  Instruction->setMemoryEffects(llvm::MemoryEffects::readOnly() |
                                llvm::MemoryEffects::inaccessibleMemOnly());
  Instruction->addFnAttr(llvm::Attribute::Cold);
  return Call;
}

static Bytes detoast(RowExits &R, Value *Address) {
  Kernel &K = R.K;
  if (!K.description().CallsWhenRare) {
    R.handBackIf(K.getTrue(), K.getFalse());
    return filler(K, K.getInt64(0));
  }
  R.enterServer();
  const Values Found =
      afterLongHeader(K, changingNothingVisible(K.callRuntime(
                             offsetof(DJRuntime, detoast), "detoast",
                             K.getPtrTy(), {K.frame(), Address})));
  return {Found[0], Found[1]};
}

Bytes deformjit::contents(RowExits &R, const SqlValue &V) {
  return contentsOr(R.K, V,
                    [&](Value *Address) { return detoast(R, Address); });
}

Bytes deformjit::contentsToMatch(RowExits &R, const SqlValue &V,
                                 const Bytes &Other) {
  Kernel &K = R.K;
  if (!K.description().CallsWhenRare)
    return contents(R, V);
  return contentsOr(K, V, [&](Value *Address) -> Bytes {
    Value *Length = changingNothingVisible(
        K.callRuntime(offsetof(DJRuntime, detoasted_length), "detoasted_length",
                      K.getInt64Ty(), {Address}));
    auto Fields = [](const Bytes &Text) -> Values {
      return {Text.Data, Text.Length};
    };
    const Values Found = K.ifElse(
        K.CreateICmpEQ(Length, Other.Length), "same.length",
        [&] { return Fields(detoast(R, Address)); },
        [&] {
          return Fields(filler(
              K, K.CreateZExt(K.CreateIsNull(Other.Length), K.getInt64Ty())));
        });
    return {Found[0], Found[1]};
  });
}

Value *deformjit::packString(Kernel &K, const Bytes &Text) {
  Value *Result =
      K.allocate(K.CreateAdd(Text.Length, K.getInt64(DJ_VARLENA_HEADER)));
  K.callRuntime(offsetof(DJRuntime, pack_string), "pack_string", K.getVoidTy(),
                {Result, Text.Data, Text.Length});
  return Result;
}

Value *deformjit::wordEndingAt(Builder &B, Value *Data, Value *Length) {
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
