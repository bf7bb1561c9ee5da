//===- HostGroups.cpp - The end of a `kernel aggregate` -------------------===//
//
// Keys match only if they are the same bytes, which implies equality for every
// type. Equal keys that differ in their bytes, such as 1.0 and 1.00, get a
// DJGroup each. The host makes the groups, and takes any row that is rare.
//
//===----------------------------------------------------------------------===//

#include "Sinks/Accumulators.h"
#include "Sinks/Sinks.h"
#include "Values/Strings.h"

using namespace deformjit;

namespace {
/// A DJKey in registers.
struct Key {
  Value *Word, *Length;
  Value *Data = nullptr; ///< Of a string.

  Value *isLong(Builder &B) const {
    return Data ? B.CreateICmpSGT(Length, B.getInt64(8)) : B.getFalse();
  }
};
} // namespace

static Key makeKey(Row &R, const SqlValue &V) {
  Kernel &K = R.K;
  Key Result{nullptr, K.getInt64(0)};
  if (V.Ty.isByValue()) {
    Result.Word = payloadToDatum(K, V.Ty, V.Payload);
  } else {
    const Bytes Text = contents(R, V);
    Result = {lastWord(K, Text), Text.Length, Text.Data};
  }
  Result.Word = K.choose(V.IsNull, K.getInt64(0), Result.Word);
  Result.Length = K.choose(V.IsNull, K.like(Result.Length, -1), Result.Length);
  return Result;
}

/// Multiplicative hashing: the high bits choose the bucket.
static Value *mix(Builder &B, Value *Hash, Value *Word) {
  Hash = B.CreateIntrinsic(B.getInt64Ty(), llvm::Intrinsic::fshl,
                           {Hash, Hash, B.getInt64(32)});
  return B.CreateMul(B.CreateAdd(Hash, Word), B.getInt64(0x9E3779B97F4A7C15),
                     "hash");
}

static Value *hashKeys(Builder &B, ArrayRef<Key> Keys) {
  Value *Hash = B.getInt64(0);
  for (const Key &Next : Keys) {
    if (Next.Data) {
      Value *Last = B.CreateSub(Next.Length, B.getInt64(8));
      Hash = B.loop(
          "hash.words", {B.getInt64(0), Hash},
          [&](const Values &At) { return B.CreateICmpSLT(At[0], Last); },
          [&](const Values &At) -> Values {
            Value *Word = B.load(B.getInt64Ty(), B.at(Next.Data, At[0]));
            return {B.CreateAdd(At[0], B.getInt64(8)), mix(B, At[1], Word)};
          })[1];
    }
    Hash = mix(B, Hash, B.CreateAdd(Next.Word, Next.Length));
  }
  return Hash;
}

static void leaveUnlessEqual(Kernel &K, ArrayRef<Key> Keys, Value *Group,
                             BasicBlock *Different) {
  auto Stored = [&](size_t Index, llvm::Type *Ty, size_t Field) {
    return K.load(Ty, Group, sizeof(DJGroup) + Index * sizeof(DJKey) + Field);
  };
  Value *Difference = K.getInt64(0);
  for (size_t I = 0; I < Keys.size(); ++I) {
    Value *Word = Stored(I, K.getInt64Ty(), offsetof(DJKey, word));
    Value *Length = Stored(I, K.getInt64Ty(), offsetof(DJKey, length));
    Difference = K.CreateOr(Difference, K.CreateXor(Word, Keys[I].Word));
    Difference = K.CreateOr(Difference, K.CreateXor(Length, Keys[I].Length));
  }
  K.leaveIf(K.CreateIsNotNull(Difference), Different, Odds::Unlikely);

  for (size_t I = 0; I < Keys.size(); ++I)
    K.ifThen(Keys[I].isLong(K), "long.key", [&] {
      Value *Same =
          equalBeforeLastWord(K, {Keys[I].Data, Keys[I].Length},
                              Stored(I, K.getPtrTy(), offsetof(DJKey, bytes)));
      K.leaveIf(K.CreateNot(Same), Different, Odds::Unlikely);
    });
}

static void storeKeys(Kernel &K, ArrayRef<Key> Keys, Value *Hash) {
  Value *Slot = K.load(K.getPtrTy(), K.frame(), offsetof(DJFrame, new_keys));
  for (const Key &Next : Keys) {
    K.store(Next.Word, Slot, offsetof(DJKey, word));
    K.store(Next.Length, Slot, offsetof(DJKey, length));
    if (Next.Data)
      K.store(Next.Data, Slot, offsetof(DJKey, bytes));
    Slot = K.at(Slot, sizeof(DJKey));
  }
  K.store(Hash, K.frame(), offsetof(DJFrame, new_hash));
}

//   for (group = buckets[hash(keys) >> shift]; group; group = group->next)
//     if (same keys) return group;
//
// Sorted input has one chain, of the current group alone.
static Value *findGroup(Row &R, const GroupingSet &Set, BasicBlock *NewGroup) {
  Kernel &K = R.K;
  if (Set.Kind == SetKind::Plain)
    return K.framePointer(offsetof(DJFrame, group), "group");

  SmallVector<Key> Keys;
  for (const Expr &E : Set.Keys)
    Keys.push_back(makeKey(R, R.evaluate(E)));
  Value *Hash = K.getInt64(0), *Chain = nullptr;
  if (Set.Kind == SetKind::Hashed) {
    Hash = hashKeys(K, Keys);
    Value *Shift = K.hoist([&] {
      return K.loadUnsigned(64, K.frame(), offsetof(DJFrame, bucket_shift));
    });
    Value *Buckets = K.framePointer(offsetof(DJFrame, buckets), "buckets");
    Chain = K.load(K.getPtrTy(), K.element(Buckets, K.CreateLShr(Hash, Shift),
                                           sizeof(DJGroup *)));
  } else {
    Chain = K.framePointer(offsetof(DJFrame, group), "group");
  }

  Value *Candidate = K.variable(Chain, "candidate");
  BasicBlock *Probe = K.block("group.probe"), *Other = K.block("group.other");
  BasicBlock *Unknown = K.block("group.new"), *Found = K.block("group.found");
  K.CreateBr(Probe);
  K.enter(Probe);
  Value *Group = K.load(K.getPtrTy(), Candidate, 0, "group");
  K.leaveIf(K.CreateIsNull(Group), Unknown, Odds::Unlikely);
  leaveUnlessEqual(K, Keys, Group, Other);
  K.CreateBr(Found);

  K.enter(Other);
  K.store(K.load(K.getPtrTy(), Group, offsetof(DJGroup, next)), Candidate);
  K.CreateBr(Probe);
  K.enter(Unknown);
  storeKeys(K, Keys, Hash);
  K.CreateBr(NewGroup);
  K.enter(Found);
  return Group;
}

namespace {
class HostGroups final : public SinkEmitter {
public:
  HostGroups(Kernel &K, const Sink &S)
      : K(K), S(S),
        States(K, S.Accumulators, S.Sets[0].Keys.size() * sizeof(DJKey)) {}

  void begin(Page &P, bool Selected) override {
    if (S.Sets[0].Kind == SetKind::Plain) {
      stopUnlessStarted(P, Selected);
      States.keepInRegisters();
    }
    Absorbed =
        K.variable(P.get(offsetof(DJPage, absorbed), "absorbed"), "absorbed");
  }

  /// It changes no state unless it can change all.
  void consume(const Flow &F) override {
    Value *Group = findGroup(F.R, S.Sets[0], F.Stop(DJ_NEW_GROUP));
    for (unsigned I = 0; I < S.Accumulators.size(); ++I)
      States.prepare(I, F.R, F.R.evaluate(S.Accumulators[I].Operand), Group);
    States.commit();
    if (Absorbed)
      K.increment(Absorbed);
  }

  void end(Page &P) override {
    P.set(offsetof(DJPage, absorbed), K.load(K.getInt64Ty(), Absorbed));
    States.writeBack();
  }

  std::vector<DJSumLayout> takeSums() override { return States.takeSums(); }

private:
  void stopUnlessStarted(Page &P, bool Selected);

  Kernel &K;
  const Sink &S;
  Accumulators States;
  Value *Absorbed = nullptr;
};
} // namespace

/// The host makes the states when it gets the first row, so find it that one.
void HostGroups::stopUnlessStarted(Page &P, bool Selected) {
  BasicBlock *Started = K.block("started");
  K.leaveIf(
      K.CreateIsNotNull(K.framePointer(offsetof(DJFrame, group), "group")),
      Started, Odds::Likely);
  auto Stop = [&](const Page::Step &At) {
    P.stopAt(At);
    K.finish(DJ_NEW_GROUP);
  };
  P.forEachRow(
      {Selected, 0, [&](Row &, const Page::Step &At) { Stop(At); }, Stop});
  P.stopAtEnd();
  K.finish(DJ_DONE);
  K.enter(Started);
}

std::unique_ptr<SinkEmitter> deformjit::makeHostGroupsSink(Kernel &K,
                                                           const Sink &S) {
  return std::make_unique<HostGroups>(K, S);
}
