//===- Hashes.cpp - The server's hash values, for hash joins --------------===//

#include "Operators/Operators.h"

using namespace deformjit;

static Value *rotateLeft(Builder &B, Value *V, unsigned Bits) {
  return B.CreateIntrinsic(B.getInt32Ty(), llvm::Intrinsic::fshl,
                           {V, V, B.getInt32(Bits)});
}

/// As hashint2, hashint4 and hashint8, which agree on equal values: the last
/// rounds of Jenkins's lookup3. Hash indexes store these, so they never change.
SqlValue deformjit::emitHash(const Operation &Op) {
  Kernel &K = Op.K;
  Value *Key = K.CreateSExtOrTrunc(Op.Left.Payload, K.getInt32Ty());
  if (Op.Left.Ty.Kind == TypeKind::Int8) {
    Value *Wide = Op.Left.Payload;
    Value *High = K.CreateXor(K.CreateLShr(Wide, 32), K.CreateAShr(Wide, 63));
    Key = K.CreateXor(Key, K.CreateTrunc(High, K.getInt32Ty()));
  }

  Value *Seed = K.getInt32(0x9E3779B9U + sizeof(uint32_t) + 3923095U);
  Value *State[] = {K.CreateAdd(Seed, Key), Seed, Seed};
  unsigned Last = 1;
  for (const unsigned Rotation : {14, 11, 25, 16, 4, 14, 24}) {
    Value *From = State[Last];
    Last = (Last + 1) % 3;
    State[Last] = K.CreateSub(K.CreateXor(State[Last], From),
                              rotateLeft(K, From, Rotation));
  }
  return Op.result(State[Last]);
}

/// How a hash join folds the hash of its next key into those before.
SqlValue deformjit::emitHashCombine(const Operation &Op) {
  return Op.result(
      Op.K.CreateXor(rotateLeft(Op.K, Op.Left.Payload, 1), Op.Right.Payload));
}

SqlValue deformjit::emitHasBit(const Operation &Op) {
  Kernel &K = Op.K;
  const Values Bits = K.hoistIf(Op.Right.Constant, [&]() -> Values {
    Value *Set = K.choose(Op.Right.IsNull, K.zeros(sizeof(DJBitSet)),
                          K.CreateIntToPtr(Op.Right.Payload, K.getPtrTy()));
    Value *Words = K.load(K.getPtrTy(), Set, offsetof(DJBitSet, words));
    return {K.loadUnsigned(64, Set, offsetof(DJBitSet, mask), "bits.mask"),
            K.choose(Op.Right.IsNull, Set, Words, "bits")};
  });
  Value *Index =
      K.CreateAnd(K.CreateZExt(Op.Left.Payload, K.getInt64Ty()), Bits[0]);
  Value *Word =
      K.loadUnsigned(64, K.element(Bits[1], K.CreateLShr(Index, 6), 8));
  return Op.result(K.anyBits(K.CreateLShr(Word, K.CreateAnd(Index, 63)), 1));
}
