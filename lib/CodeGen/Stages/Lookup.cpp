//===- Lookup.cpp - The stage that asks the host for a row's partners -----===//
//
//   start(keys(row));
//   while (partner = next())
//     if (where(row, partner)) {
//       the later stages(row, partner);
//       if (unique) break;
//     }
//   if (there was none, and the join keeps such rows)
//     the later stages(row, NULLs);
//
//===----------------------------------------------------------------------===//

#include "Stages/Partner.h"
#include "Stages/Stages.h"
#include "deformjit/Join.h"

using namespace deformjit;

namespace {
class LookupEmitter {
public:
  LookupEmitter(const Flow &F, const Stage &S, unsigned Index)
      : F(F), R(F.R), K(F.R.K), S(S), Index(Index), Partner(K, S.Input),
        State(K.hoist([&] {
          return K.load(K.getPtrTy(),
                        stageAddress(K, Index, offsetof(DJStageRun, state)), 0,
                        "lookup");
        })),
        Matched(K.variable(K.getInt8(0), "matched")),
        Paused(K.variable(K.getInt8(0), "paused")) {}

  void emit(Rest Continue);

private:
  Value *pointer(size_t Field) { return K.load(K.getPtrTy(), State, Field); }
  Value *probe(size_t Field) {
    return K.at(pointer(offsetof(DJLookup, probe)), Field);
  }
  void callProbe(size_t Field, const Twine &Name) {
    K.callPointer(probe(0), Field, Name, K.getVoidTy(), {probe(0)});
  }

  void start();
  void fetch(BasicBlock *IfNone);

  const Flow &F;
  Row &R;
  Kernel &K;
  const Stage &S;
  unsigned Index;
  PartnerColumns Partner;
  Value *State;
  Value *Matched, *Paused; ///< Variables.
};
} // namespace

void LookupEmitter::start() {
  K.increment(K.load(K.getPtrTy(), probe(offsetof(DJProbe, rows))));
  for (unsigned I = 0; I < S.Probe.Keys; ++I) {
    const SqlValue Key = R.evaluate(S.Exprs[I]);
    Value *Datum = R.datum(Key);
    Value *To = K.at(pointer(offsetof(DJLookup, keys)), I * sizeof(DJArgument));
    K.store(Datum, To, offsetof(DJArgument, value));
    K.store(Key.IsNull, To, offsetof(DJArgument, isnull));
  }
  K.callPointer(State, offsetof(DJLookup, start), "start", K.getVoidTy(),
                {State});
}

void LookupEmitter::fetch(BasicBlock *IfNone) {
  Value *Found =
      K.callPointer(State, offsetof(DJLookup, next), "next", K.getInt32Ty(),
                    {State, K.getInt64(Partner.count())});
  K.leaveIf(K.CreateIsNull(Found), IfNone);
  Partner.setFromInput(K.at(State, offsetof(DJLookup, partner)), F.Next);
}

void LookupEmitter::emit(Rest Continue) {
  const Join &J = S.Probe;
  BasicBlock *Try = K.block("partner.try"), *Next = K.block("partner.next");
  BasicBlock *None = K.block("partner.none"), *Pair = K.block("lookup.pair");
  BasicBlock *Done = K.block("lookup.done");

  for (const Expr &E : S.Exprs)
    R.locate(E);
  start();
  R.setInput(S.Input, Partner.reader());
  K.CreateBr(Try);

  K.enter(Try);
  R.forgetCommonParts();
  fetch(None);
  requireOfPair(R, ArrayRef(S.Exprs).drop_front(J.Keys),
                probe(offsetof(DJProbe, rejected)), Next);
  K.store(K.getTrue(), Matched);
  K.CreateBr(J.Kind == JoinKind::Anti ? Done : Pair);

  K.enter(Next);
  K.ifThen(
      K.loadFlag(K.hasAllocated()), "pause",
      [&] {
        callProbe(offsetof(DJProbe, next_partner), "next_partner");
        K.store(K.getTrue(), Paused);
      },
      Odds::Unlikely);
  K.CreateBr(Try);

  K.enter(None);
  if (J.keepsUnmatched()) {
    K.leaveIf(K.loadFlag(Matched), Done);
    Partner.setNull();
  }
  K.CreateBr(J.keepsUnmatched() ? Pair : Done);

  K.enter(Done);
  K.ifThen(
      K.loadFlag(Paused), "unpause",
      [&] { callProbe(offsetof(DJProbe, end_partners), "end_partners"); },
      Odds::Unlikely);
  K.CreateBr(F.Next);

  // Asked again after its last row, the host would start afresh.
  BasicBlock *After = K.block("lookup.after");
  K.enter(After);
  K.CreateCondBr(J.IsUnique ? K.getFalse() : K.loadFlag(Matched), Next, Done);

  K.enter(Pair);
  R.forgetCommonParts();
  countRow(K, Index);
  Continue({R, After, F.Stop});
}

void deformjit::emitLookupStage(const Flow &F, const Stage &S, unsigned Index,
                                Rest Continue) {
  LookupEmitter(F, S, Index).emit(Continue);
}
