//===- Probe.cpp - The stage that finds a row's partners in a join --------===//
//
//   for (partner : the chain of hash(row))
//     if (partner.hash == hash(row) && match(row, partner) && where(...)) {
//       the later stages(row, partner);
//       if (unique) break;
//     }
//   if (there was none, and the join keeps such rows)
//     the later stages(row, NULLs);
//
//===----------------------------------------------------------------------===//

#include "Stages/Probe.h"
#include "Stages/Partner.h"
#include "Stages/Stages.h"
#include "deformjit/Format.h"
#include "deformjit/Join.h"

using namespace deformjit;

/// A join's table with fewer buckets stays in the CPU's caches.
static constexpr uint64_t PrefetchedChains = 1 << 14;
/// The rows of a page whose partners are fetched ahead. A power of two.
static constexpr unsigned PrefetchedPartners = 256;
/// The host hears of a stage's partners at least this often. A power of two.
static constexpr int64_t PartnersPerPause = 1024;

Value *deformjit::combineHashes(Row &R, ArrayRef<Expr> Hashes,
                                BasicBlock *IfNull) {
  Kernel &K = R.K;
  Value *Hash = K.getInt32(0);
  for (const Expr &E : Hashes) {
    const SqlValue Next = R.evaluate(E);
    if (IfNull)
      K.leaveIf(Next.IsNull, IfNull, Odds::Unlikely);
    Hash = K.CreateXor(
        K.CreateIntrinsic(K.getInt32Ty(), llvm::Intrinsic::fshl,
                          {Hash, Hash, K.getInt32(1)}),
        IfNull ? Next.Payload
               : K.choose(Next.IsNull, K.getInt32(0), Next.Payload));
  }
  return K.CreateZExt(Hash, K.getInt64Ty(), "hash");
}

namespace {
/// A stage's DJProbe.
class JoinTable {
public:
  JoinTable(Kernel &K, const Stage &S, unsigned Index)
      : K(K), IsShared(S.Probe.IsShared), State(K.hoist([&] {
          return K.load(K.getPtrTy(),
                        stageAddress(K, Index, offsetof(DJStageRun, state)), 0,
                        "probe");
        })) {}

  Value *at(size_t Field) { return K.at(State, Field); }
  Value *word(size_t Field) { return K.loadUnsigned(64, State, Field); }
  Value *pointer(size_t Field) { return K.load(K.getPtrTy(), State, Field); }
  Value *call(size_t Field, const Twine &Name, llvm::Type *Result,
              Value *Hash = nullptr) {
    return K.callPointer(State, Field, Name, Result,
                         Hash ? Values{State, Hash} : Values{State});
  }

  Value *hasBuckets() {
    return K.CreateIsNotNull(pointer(offsetof(DJProbe, chains.buckets)));
  }
  Value *bucket(Value *Hash) {
    return K.element(pointer(offsetof(DJProbe, chains.buckets)),
                     K.CreateAnd(Hash, word(offsetof(DJProbe, chains.mask))),
                     sizeof(DJLink));
  }
  Value *partner(Value *Link) {
    if (IsShared) {
      Value *Segment = K.CreateLShr(Link, word(offsetof(DJProbe, shift)));
      Link = K.CreateAdd(
          Link,
          K.loadUnsigned(64, K.element(pointer(offsetof(DJProbe, segments)),
                                       Segment, sizeof(uint64_t))));
    }
    return K.CreateIntToPtr(Link, K.getPtrTy(), "partner");
  }

private:
  Kernel &K;
  bool IsShared;
  Value *State;
};

class ProbeEmitter {
public:
  ProbeEmitter(const Flow &F, const Stage &S, unsigned Index);
  void emit(Rest Continue);

private:
  ArrayRef<Expr> keys() const { return ArrayRef(S.Exprs).take_front(J.Keys); }
  ArrayRef<Expr> row() const {
    return ArrayRef(S.Exprs).slice(J.Keys, J.Places.size());
  }
  ArrayRef<Expr> clauses() const {
    return ArrayRef(S.Exprs).drop_front(J.Keys + J.Places.size());
  }
  Value *get(Value *Variable) { return K.load(K.getInt64Ty(), Variable); }

  void lookUp(BasicBlock *Postponed);
  void start(BasicBlock *Postponed);
  void skipOtherHashes(BasicBlock *IfNone);
  void postpone();
  void pause();
  void tryPartner(BasicBlock *Next);

  const Flow &F;
  Row &R;
  Kernel &K;
  const Stage &S;
  const Join &J;
  unsigned Index;
  JoinTable Table;
  // Variables.
  Value *Hash, *Link, *Matched, *Tried, *Paused;
  PartnerColumns Columns;
};
} // namespace

ProbeEmitter::ProbeEmitter(const Flow &F, const Stage &S, unsigned Index)
    : F(F), R(F.R), K(F.R.K), S(S), J(S.Probe), Index(Index),
      Table(K, S, Index), Hash(K.variable(K.getInt64Ty(), "hash")),
      Link(K.variable(K.getInt64Ty(), "link")),
      Matched(K.variable(K.getInt8(0), "matched")),
      Tried(K.hoist([&] { return K.variable(K.getInt64(0), "tried"); })),
      Paused(K.variable(K.getInt8(0), "paused")), Columns(K, S.Input) {}

void ProbeEmitter::lookUp(BasicBlock *Postponed) {
  Value *Computed =
      combineHashes(R, keys(), J.keepsUnmatched() ? nullptr : F.Next);
  K.store(Computed, Hash);
  K.store(K.getTrue(), Table.pointer(offsetof(DJProbe, has_key)));
  const Values First = K.ifElse(
      Table.hasBuckets(), "one.batch",
      [&]() -> Values { return {K.loadUnsigned(64, Table.bucket(Computed))}; },
      [&]() -> Values {
        Value *Found = Table.call(offsetof(DJProbe, find), "find",
                                  K.getInt64Ty(), Computed);
        K.store(Found, Link);
        K.leaveIf(K.CreateICmpEQ(Found, K.getInt64(DJ_LATER_BATCH)), Postponed);
        return {Found};
      },
      Odds::Likely);
  K.store(First[0], Link);
}

/// Sets the hash, and the link to the first of the chain.
void ProbeEmitter::start(BasicBlock *Postponed) {
  K.increment(Table.pointer(offsetof(DJProbe, rows)));
  if (J.Keys > 0 && !J.Yields)
    return lookUp(Postponed);
  K.store(Table.word(offsetof(DJProbe, hash)), Hash);
  K.store(Table.word(offsetof(DJProbe, start)), Link);
  if (!J.Yields)
    return;
  Value *Resumes = K.loadFlag(Table.at(offsetof(DJProbe, resumes)));
  K.store(Resumes, Matched);
  if (J.Keys == 0)
    return;
  K.ifThen(K.CreateNot(Resumes), "new.row", [&] {
    const Row::Conditional Scope(R);
    lookUp(Postponed);
  });
}

void ProbeEmitter::skipOtherHashes(BasicBlock *IfNone) {
  BasicBlock *Head = K.block("chain"), *Found = K.block("same.hash");
  K.CreateBr(Head);
  K.enter(Head);
  K.leaveIf(K.CreateIsNull(get(Link)), IfNone);
  Value *Partner = Table.partner(get(Link));
  K.leaveIf(
      K.CreateICmpEQ(K.loadUnsigned(32, Partner, offsetof(DJPartner, hash)),
                     get(Hash)),
      Found, Odds::Likely);
  K.store(K.loadUnsigned(64, Partner, offsetof(DJPartner, next)), Link);
  K.CreateBr(Head);
  K.enter(Found);
}

void ProbeEmitter::postpone() {
  const Row::Conditional Scope(R);
  Value *Datums = Table.pointer(offsetof(DJProbe, values));
  Value *Nulls = Table.pointer(offsetof(DJProbe, isnull));
  for (auto [E, Place] : llvm::zip_equal(row(), J.Places)) {
    const SqlValue V = R.evaluate(E);
    K.store(R.datum(V), Datums, Place * sizeof(DJDatum));
    K.store(V.IsNull, Nulls, Place);
  }
  K.noteAllocation();
  Table.call(offsetof(DJProbe, postpone), "postpone", K.getVoidTy(), get(Hash));
}

/// One row with a million partners must neither keep their memory nor delay a
/// cancel. Several joins multiply their few partners, so the count goes on from
/// row to row.
void ProbeEmitter::pause() {
  K.increment(Tried);
  K.ifThen(
      K.CreateOr(K.loadFlag(K.hasAllocated()),
                 K.CreateNot(K.anyBits(get(Tried), PartnersPerPause - 1))),
      "pause",
      [&] {
        Table.call(offsetof(DJProbe, next_partner), "next_partner",
                   K.getVoidTy());
        K.store(K.getTrue(), Paused);
      },
      Odds::Unlikely);
}

/// Takes the partner at the link, and carries on if it matches.
void ProbeEmitter::tryPartner(BasicBlock *Next) {
  const Row::Conditional Scope(R);
  Value *Partner = Table.partner(get(Link));
  K.store(K.loadUnsigned(64, Partner, offsetof(DJPartner, next)), Link);
  Value *Tuple = K.at(Partner, DJ_PARTNER_TUPLE, "partner.tuple");
  auto Flags = [&] {
    return K.load(K.getInt16Ty(), Tuple, DJ_TUPLE_INFOMASK2);
  };
  Value *MatchedFlag = K.getInt16(DJ_PARTNER_MATCHED);
  auto IsMarked = [&] {
    return K.CreateIsNotNull(K.CreateAnd(Flags(), MatchedFlag));
  };
  Columns.setFromTuple(Tuple, F.Next);
  R.require(clauses().take_front(J.Matches), Next);
  if (J.Kind == JoinKind::RightSemi)
    K.leaveIf(IsMarked(), Next);

  if (J.Keys == 0)
    K.increment(Table.at(offsetof(DJProbe, candidates)));
  requireOfPair(R, clauses().drop_front(J.Matches),
                Table.at(offsetof(DJProbe, rejected)), Next);

  K.store(K.getTrue(), Matched);
  // Other processes may share the cache line, so it is written only once.
  if (J.Kind >= JoinKind::Right)
    K.ifThen(K.CreateNot(IsMarked()), "mark", [&] {
      K.store(K.CreateOr(Flags(), MatchedFlag), Tuple, DJ_TUPLE_INFOMASK2);
    });
  if (J.Yields && !J.IsUnique) {
    K.store(Partner, Table.at(offsetof(DJProbe, partner)));
    K.store(get(Hash), Table.at(offsetof(DJProbe, hash)));
  }
}

void ProbeEmitter::emit(Rest Continue) {
  BasicBlock *Located = K.block("probe.found"), *Try = K.block("partner.try");
  BasicBlock *Next = K.block("partner.next"), *Pair = K.block("probe.pair");
  BasicBlock *None = K.block("partner.none"), *Done = K.block("probe.done");

  // Most columns are only looked for once the row may have a partner.
  for (const Expr &E : keys())
    R.locate(E);
  {
    const Row::Conditional Scope(R);
    start(Located);
    skipOtherHashes(J.keepsUnmatched() ? Located : F.Next);
    K.CreateBr(Located);
  }
  K.enter(Located);
  for (const Expr &E : S.Exprs)
    R.locate(E);
  BasicBlock *Later = K.block("postpone");
  K.leaveIf(K.CreateICmpEQ(get(Link), K.getInt64(DJ_LATER_BATCH)), Later,
            Odds::Unlikely);
  K.CreateCondBr(K.CreateIsNull(get(Link)), None, Try);
  K.enter(Later);
  postpone();
  K.CreateBr(F.Next);

  R.setInput(S.Input, Columns.reader());
  BasicBlock *AfterMatch = J.IsUnique || J.Kind == JoinKind::Anti ? Done : Next;
  K.enter(Try);
  R.forgetCommonParts();
  tryPartner(Next);
  K.CreateBr(J.Kind == JoinKind::Anti || J.Kind == JoinKind::RightAnti
                 ? AfterMatch
                 : Pair);

  K.enter(Next);
  skipOtherHashes(None);
  pause();
  K.CreateBr(Try);

  K.enter(None);
  if (J.keepsUnmatched()) {
    K.leaveIf(K.loadFlag(Matched), Done);
    K.store(K.getTrue(), Matched);
    Columns.setNull();
  }
  K.CreateBr(J.keepsUnmatched() ? Pair : Done);

  K.enter(Done);
  K.ifThen(
      K.loadFlag(Paused), "unpause",
      [&] {
        Table.call(offsetof(DJProbe, end_partners), "end_partners",
                   K.getVoidTy());
      },
      Odds::Unlikely);
  K.CreateBr(F.Next);

  K.enter(Pair);
  R.forgetCommonParts();
  countRow(K, Index);
  Continue({R, AfterMatch, F.Stop});
}

void deformjit::emitProbeStage(const Flow &F, const Stage &S, unsigned Index,
                               Rest Continue) {
  ProbeEmitter(F, S, Index).emit(Continue);
}

static bool canRunAhead(ArrayRef<Expr> Hashes) {
  return !Hashes.empty() && llvm::none_of(Hashes, [](const Expr &E) {
    return E.hasCall() || E.any([](const Expr &Part) {
      return Part.Op == Opcode::Column && Part.Input != 0;
    });
  });
}

// This is only a hint, so it cannot change what a row raises or when.
void deformjit::prefetchBuckets(Kernel &K, Page &P, bool Selected,
                                ArrayRef<Expr> Hashes, Value *Chains,
                                function_ref<void(Value *Bucket)> Then) {
  if (!canRunAhead(Hashes))
    return;
  Value *First = K.load(K.getPtrTy(), Chains, offsetof(DJChains, buckets));
  Value *Mask = K.loadUnsigned(64, Chains, offsetof(DJChains, mask));
  Value *IsLarge = K.CreateICmpUGE(Mask, K.getInt64(PrefetchedChains - 1));
  Value *IsFresh =
      Selected ? K.CreateIsNull(P.get(offsetof(DJPage, cursor), "cursor"))
               : K.getTrue();
  BasicBlock *Done = K.block("prefetched");
  K.leaveIf(
      K.CreateNot(K.CreateAnd({K.CreateIsNotNull(First), IsLarge, IsFresh})),
      Done);

  Value *Buckets = K.variable(
      llvm::ArrayType::get(K.getPtrTy(), PrefetchedPartners), "buckets");
  Value *Count = K.variable(K.getInt64(0), "fetched");
  auto Skip = [&](const Page::Step &At) { K.CreateBr(At.Next); };
  auto FetchBucket = [&](Row &R, const Page::Step &At) {
    R.setInTurn(K.getFalse());
    Value *Bucket =
        K.element(First, K.CreateAnd(combineHashes(R, Hashes, At.Next), Mask),
                  sizeof(DJLink));
    K.prefetch(Bucket);
    Value *Slot =
        K.CreateAnd(K.load(K.getInt64Ty(), Count), PrefetchedPartners - 1);
    K.store(Bucket, K.element(Buckets, Slot, sizeof(void *)));
    K.increment(Count);
    Skip(At);
  };
  P.forEachRow({Selected, columnsRead(Hashes, 0), FetchBucket, Skip});

  Value *End =
      K.minimum(K.load(K.getInt64Ty(), Count), K.getInt64(PrefetchedPartners));
  if (Then)
    K.loop(
        "fetched.buckets", {K.getInt64(0)},
        [&](const Values &At) { return K.CreateICmpULT(At[0], End); },
        [&](const Values &At) -> Values {
          Then(K.load(K.getPtrTy(), K.element(Buckets, At[0], sizeof(void *))));
          return {K.CreateAdd(At[0], K.getInt64(1))};
        });
  K.CreateBr(Done);
  K.enter(Done);
}

void deformjit::prefetchPartners(Kernel &K, Page &P, bool Selected,
                                 const Stage &S, unsigned Index) {
  JoinTable Table(K, S, Index);
  auto FetchFirst = [&](Value *Bucket) {
    Value *Link = K.loadUnsigned(64, Bucket);
    // Fetching from a page that is not mapped is slow.
    Value *Partner =
        K.choose(K.CreateIsNull(Link), Bucket, Table.partner(Link));
    K.prefetch(Partner);
    K.prefetch(K.at(Partner, DJ_PARTNER_TUPLE + DJ_TUPLE_PLAIN_HOFF + 8));
  };
  prefetchBuckets(K, P, Selected, ArrayRef(S.Exprs).take_front(S.Probe.Keys),
                  Table.at(offsetof(DJProbe, chains)), FetchFirst);
}
