//===- Merge.cpp - The stage that joins two sorted inputs -----------------===//
//
//   for (;;) {
//     while (outer != inner)                       // skip
//       advance the side that is behind;
//     mark(inner);
//     do {
//       do                                         // next inner
//         if (where(outer, inner)) the later stages(outer, inner);
//       while (advance(inner) == outer);
//     } while (advance(outer) == marked && restore(inner));  // next outer
//   }
//
// A side that the join keeps is passed on with NULLs before it advances from a
// row without a match. Rows are fetched and compared just when the server's
// ExecMergeJoin would, so either can go on from any DJMergeStep.
//
//===----------------------------------------------------------------------===//

#include "Stages/Partner.h"
#include "Stages/Stages.h"
#include "deformjit/Join.h"

using namespace deformjit;

namespace {
class MergeEmitter {
public:
  MergeEmitter(const Flow &F, const Stage &S, unsigned Index);
  void emit(Rest Continue);

private:
  struct Side {
    size_t Offset; ///< Of its DJMergeSide.
    unsigned Input;
    unsigned Place; ///< Among a key's two columns.
    bool IsKept;    ///< Even without a match.
    PartnerColumns Columns;
    BasicBlock *Alone = nullptr; ///< Passes it on with NULLs.
  };
  /// Where to go with a row that can match, one that cannot, and none.
  struct Outcomes {
    BasicBlock *Matchable, *Unmatchable, *End;
  };

  Value *field(const Side &Of, size_t Field) {
    return K.at(State, Of.Offset + Field);
  }
  Value *row(const Side &Of) { return field(Of, offsetof(DJMergeSide, row)); }
  Value *matched(const Side &Of) {
    return field(Of, offsetof(DJMergeSide, is_matched));
  }
  Value *hasRow(const Side &Of) {
    return K.loadFlag(field(Of, offsetof(DJMergeSide, has_row)));
  }
  const Expr &key(const Side &Of, unsigned Key) const {
    return S.Exprs[2 * Key + Of.Place];
  }
  Value *keyAddress(const Side &Of, unsigned Key) {
    return K.at(K.load(K.getPtrTy(), field(Of, offsetof(DJMergeSide, keys))),
                Key * sizeof(DJDatum));
  }
  void call(size_t Field, const Twine &Name) {
    K.callPointer(State, Field, Name, K.getVoidTy(), {State});
  }
  void setStep(DJMergeStep Step) {
    K.store(K.getInt64(Step), State, offsetof(DJMerge, step));
  }

  void advance(DJMergeStep Step, Side &Moving);
  void readKeys(const Side &Of, Value *From, Outcomes To);
  void classify(const Side &Of, Outcomes To);
  void compareKeys(BasicBlock *IfBefore, BasicBlock *IfAfter);
  void emitSearch();
  void emitRuns();
  void emitMatch();
  void emitAlone(Side &Kept, Side &Other);

  const Flow &F;
  Row &R;
  Kernel &K;
  const Stage &S;
  const Join &J;
  unsigned Index;
  Value *State;
  Side Outer, Inner;
  BasicBlock *Steps[DJ_MERGE_DRAIN_INNER + 1] = {};
  BasicBlock *Resume = K.block("merge.resume"), *End = K.block("merge.end");
  BasicBlock *Search = K.block("merge.search"), *Match = K.block("merge.match");
  BasicBlock *Pair = K.block("merge.pair"), *Fail = K.block("merge.disorder");
  /// Where the end of a side leads, unless the other has ended too.
  BasicBlock *OuterEnd = K.block("outer.end"), *InnerEnd = K.block("inner.end");
};
} // namespace

MergeEmitter::MergeEmitter(const Flow &F, const Stage &S, unsigned Index)
    : F(F), R(F.R), K(F.R.K), S(S), J(S.Probe), Index(Index),
      State(K.hoist([&] {
        return K.load(K.getPtrTy(),
                      stageAddress(K, Index, offsetof(DJStageRun, state)), 0,
                      "merge");
      })),
      Outer{offsetof(DJMerge, outer), J.OuterInput, 0, J.keepsUnmatched(),
            PartnerColumns(K, J.OuterInput)},
      Inner{offsetof(DJMerge, inner), S.Input, 1, J.keepsUnmatchedPartners(),
            PartnerColumns(K, S.Input)} {
  for (BasicBlock *&Step : Steps)
    Step = K.block("merge.step");
  for (Side *Each : {&Outer, &Inner})
    Each->Alone = Each->IsKept ? K.block("merge.alone") : nullptr;
}

/// Starts a step, up to the fetch of its row.
void MergeEmitter::advance(DJMergeStep Step, Side &Moving) {
  K.enter(Steps[Step]);
  setStep(Step);
  if (Moving.IsKept)
    K.leaveIf(K.CreateNot(K.loadFlag(matched(Moving))), Moving.Alone);

  Value *Fuel = K.loadUnsigned(64, State, offsetof(DJMerge, fuel));
  K.leaveIf(K.CreateIsNull(Fuel), F.Next, Odds::Unlikely);
  K.store(K.CreateSub(Fuel, K.getInt64(1)), State, offsetof(DJMerge, fuel));
  K.ifThen(
      K.loadFlag(K.hasAllocated()), "free.row",
      [&] {
        K.callRuntime(offsetof(DJRuntime, start_row), "start_row",
                      K.getVoidTy(), {K.frame()});
        K.store(K.getFalse(), K.hasAllocated());
      },
      Odds::Unlikely);

  if (&Moving == &Outer)
    call(offsetof(DJMerge, next_outer), "next_outer");
  else if (Step == DJ_MERGE_NEXT_INNER)
    call(offsetof(DJMerge, next_inner), "next_inner");
  else
    call(offsetof(DJMerge, skip_inner), "skip_inner");
  K.store(K.getFalse(), matched(Moving));
}

/// Makes the keys of the DJInput \p From those of a side.
void MergeEmitter::readKeys(const Side &Of, Value *From, Outcomes To) {
  std::vector<bool> AreKeys(Of.Columns.count());
  for (unsigned I = 0; I < J.Keys; ++I)
    AreKeys[key(Of, I).Index] = true;
  PartnerColumns Keys(K, Of.Input, AreKeys);
  Keys.setFromInput(From, F.Next);

  // After a NULL that sorts last, no row can match.
  const bool NullEnds = !J.Orders[0].NullsFirst && !Of.IsKept;
  for (unsigned I = 0; I < J.Keys; ++I) {
    const SqlValue Key = Keys.reader()->read(key(Of, I).Index);
    K.leaveIf(Key.IsNull, I == 0 && NullEnds ? To.End : To.Unmatchable,
              Odds::Unlikely);
    K.store(Key.Datum, keyAddress(Of, I));
  }
  K.CreateBr(To.Matchable);
}

void MergeEmitter::classify(const Side &Of, Outcomes To) {
  K.leaveIf(K.CreateNot(hasRow(Of)), To.End, Odds::Unlikely);
  readKeys(Of, row(Of), To);
}

/// Carries on if the keys are equal, and otherwise says where the outer's are.
void MergeEmitter::compareKeys(BasicBlock *IfBefore, BasicBlock *IfAfter) {
  for (const auto &[I, Order] : llvm::enumerate(J.Orders)) {
    auto Integer = [&, I = I](const Side &Of) {
      return K.CreateSExt(fromDatum(K, key(Of, I).Ty,
                                    K.loadUnsigned(64, keyAddress(Of, I)),
                                    K.getFalse())
                              .Payload,
                          K.getInt64Ty());
    };
    Value *First = nullptr, *Second = K.getInt32(0);
    if (Order.IsCalled) {
      K.noteAllocation();
      First = K.callPointer(State, offsetof(DJMerge, compare), "compare",
                            K.getInt32Ty(), {State, K.getInt64(I)});
    } else {
      First = Integer(Order.Descending ? Inner : Outer);
      Second = Integer(Order.Descending ? Outer : Inner);
    }
    K.leaveIf(K.CreateICmpSLT(First, Second), IfBefore);
    K.leaveIf(K.CreateICmpSGT(First, Second), IfAfter);
  }
}

/// The steps that look for the next match, or find that there is none.
void MergeEmitter::emitSearch() {
  K.enter(Search);
  compareKeys(Steps[DJ_MERGE_SKIP_OUTER], Steps[DJ_MERGE_SKIP_INNER]);
  if (!J.IsUnmarked)
    call(offsetof(DJMerge, mark), "mark");
  K.CreateBr(Match);

  advance(DJ_MERGE_SKIP_OUTER, Outer);
  classify(Outer, {Search, Steps[DJ_MERGE_SKIP_OUTER], OuterEnd});
  advance(DJ_MERGE_SKIP_INNER, Inner);
  classify(Inner, {Search, Steps[DJ_MERGE_SKIP_INNER], InnerEnd});

  auto Drain = [&](BasicBlock *From, DJMergeStep Step, Side &Rest) {
    K.enter(From);
    K.CreateCondBr(Rest.IsKept ? hasRow(Rest) : K.getFalse(), Steps[Step], End);
    if (Rest.IsKept) {
      advance(Step, Rest);
      K.CreateBr(From);
    } else {
      K.enter(Steps[Step]);
      K.CreateBr(End);
    }
  };
  Drain(InnerEnd, DJ_MERGE_DRAIN_OUTER, Outer);
  Drain(OuterEnd, DJ_MERGE_DRAIN_INNER, Inner);
}

/// The steps that go on from a match, through the rows with the same keys.
void MergeEmitter::emitRuns() {
  BasicBlock *NextOuter = Steps[DJ_MERGE_NEXT_OUTER];
  BasicBlock *TestInner = K.block("inner.test");
  advance(DJ_MERGE_NEXT_INNER, Inner);
  classify(Inner, {TestInner, NextOuter, NextOuter});
  K.enter(TestInner);
  compareKeys(NextOuter, Fail);
  K.CreateBr(Match);

  BasicBlock *Recall = K.block("marked.keys"), *Test = K.block("marked.test");
  BasicBlock *Passed = K.block("marked.passed");
  advance(DJ_MERGE_NEXT_OUTER, Outer);
  classify(Outer, {Recall, NextOuter, OuterEnd});

  // Without marks, the inner side has not left the row that matched.
  K.enter(Recall);
  readKeys(Inner,
           J.IsUnmarked ? row(Inner) : K.at(State, offsetof(DJMerge, marked)),
           {Test, Fail, Fail});
  K.enter(Test);
  compareKeys(Fail, J.IsUnmarked ? Search : Passed);
  if (!J.IsUnmarked)
    call(offsetof(DJMerge, restore), "restore");
  K.CreateBr(Match);
  K.enter(Passed);
  classify(Inner, {Search, Steps[DJ_MERGE_SKIP_INNER], InnerEnd});
}

void MergeEmitter::emitMatch() {
  K.enter(Match);
  R.forgetCommonParts();
  for (Side *Each : {&Outer, &Inner})
    Each->Columns.setFromInput(row(*Each), F.Next);
  requireOfPair(R, ArrayRef(S.Exprs).drop_front(2 * size_t{J.Keys}),
                K.at(State, offsetof(DJMerge, rejected)),
                Steps[DJ_MERGE_NEXT_INNER]);
  for (const Side *Each : {&Outer, &Inner})
    K.store(K.getTrue(), matched(*Each));

  const DJMergeStep Then = J.IsUnique || J.Kind == JoinKind::Anti
                               ? DJ_MERGE_NEXT_OUTER
                               : DJ_MERGE_NEXT_INNER;
  setStep(Then);
  K.CreateBr(J.Kind == JoinKind::Anti || J.Kind == JoinKind::RightAnti
                 ? Steps[Then]
                 : Pair);
}

void MergeEmitter::emitAlone(Side &Kept, Side &Other) {
  if (!Kept.IsKept)
    return;
  K.enter(Kept.Alone);
  K.store(K.getTrue(), matched(Kept));
  Kept.Columns.setFromInput(row(Kept), F.Next);
  Other.Columns.setNull();
  K.CreateBr(Pair);
}

void MergeEmitter::emit(Rest Continue) {
  for (const Side *Each : {&Outer, &Inner})
    R.setInput(Each->Input, Each->Columns.reader());
  K.CreateBr(Resume);
  K.enter(Resume);
  Value *Step = K.loadUnsigned(64, State, offsetof(DJMerge, step), "step");
  llvm::SwitchInst *Choice = K.CreateSwitch(Step, End);
  for (const auto &[Number, Block] : llvm::enumerate(Steps))
    Choice->addCase(K.getInt64(Number), Block);

  emitSearch();
  emitRuns();
  emitMatch();
  emitAlone(Outer, Inner);
  emitAlone(Inner, Outer);

  K.enter(Fail);
  call(offsetof(DJMerge, fail), "fail");
  K.CreateBr(End);
  K.enter(End);
  K.store(K.getTrue(), State, offsetof(DJMerge, has_ended));
  K.CreateBr(F.Next);

  K.enter(Pair);
  R.forgetCommonParts();
  countRow(K, Index);
  Continue({R, Resume, F.Stop});
}

void deformjit::emitMergeStage(const Flow &F, const Stage &S, unsigned Index,
                               Rest Continue) {
  MergeEmitter(F, S, Index).emit(Continue);
}
