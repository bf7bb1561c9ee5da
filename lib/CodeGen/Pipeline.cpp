//===- Pipeline.cpp - A source, its stages and a sink in one function -----===//

#include "Emitters.h"
#include "Sinks/Sinks.h"
#include "Sources/SingleRow.h"
#include "Stages/Probe.h"
#include "Stages/Stages.h"

using namespace deformjit;

static std::unique_ptr<SinkEmitter> makeSink(Kernel &K, const Sink &S) {
  switch (S.Kind) {
  case SinkKind::Aggregate:
    return makeAggregateSink(K, S);
  case SinkKind::Build:
    return makeBuildSink(K, S);
  case SinkKind::Sort:
    return makeSortSink(K, S);
  case SinkKind::Output:
    return makeOutputSink(K, S);
  case SinkKind::HostGroups:
    return makeHostGroupsSink(K, S);
  case SinkKind::Selection:
  case SinkKind::Verdict:
    break;
  }
  return std::make_unique<SinkEmitter>();
}

namespace {
class PipelineEmitter {
public:
  PipelineEmitter(llvm::Module &M, const Description &D)
      : K(M, D), HasRun(D.Kind == KernelKind::Pipeline), P(asPipeline(D)),
        End(makeSink(K, P.End)) {}

  void emitForRow();
  void emitForPage();
  std::vector<DJSumLayout> takeSums() { return End->takeSums(); }

private:
  SmallVector<const Expr *> exprsInTurn() const;
  unsigned columnsInTurn(unsigned Input) const;
  void emitFrom(unsigned Index, const Flow &F, BasicBlock *Done);
  void select(Page &Rows, unsigned Stages);

  Kernel K;
  bool HasRun;
  Pipeline P;
  std::unique_ptr<SinkEmitter> End;
};
} // namespace

SmallVector<const Expr *> PipelineEmitter::exprsInTurn() const {
  SmallVector<const Expr *> All;
  auto Add = [&](ArrayRef<Expr> Exprs) {
    llvm::append_range(All, llvm::make_pointer_range(Exprs));
  };
  for (const Stage &S : P.Stages)
    if (S.Kind != StageKind::Select)
      Add(S.Exprs);
  Add(P.End.Values);
  Add(P.End.Hashes);
  for (const OrderedKey &Key : P.End.Bound)
    Add(Key.Column);
  for (const GroupingSet &Set : P.End.Sets)
    Add(Set.Keys);
  for (const Accumulator &A : P.End.Accumulators) {
    Add(A.Operand);
    Add(A.ServerOperands);
    if (A.Condition)
      Add(*A.Condition);
  }
  return All;
}

unsigned PipelineEmitter::columnsInTurn(unsigned Input) const {
  unsigned Count = 0;
  for (const Expr *E : exprsInTurn())
    Count = std::max(Count, columnsRead(*E, Input));
  return Count;
}

/// A row that the sink has taken goes to \p Done, or if that is null to the
/// flow's next row.
void PipelineEmitter::emitFrom(unsigned Index, const Flow &F,
                               BasicBlock *Done) {
  if (Index == P.Stages.size()) {
    End->consume(F);
    K.CreateBr(Done ? Done : F.Next);
    return;
  }
  auto Continue = [&](const Flow &Later) {
    emitFrom(Index + 1, Later, Later.Next == F.Next ? Done : nullptr);
  };
  switch (P.Stages[Index].Kind) {
#define STAGE(Name, Spelling)                                                  \
  case StageKind::Name:                                                        \
    return emit##Name##Stage(F, P.Stages[Index], Index, Continue);
#include "deformjit/Stages.def"
  }
}

void PipelineEmitter::emitForRow() {
  SmallVector<unsigned> Wanted;
  for (unsigned I = 0; I < K.description().Inputs.size(); ++I)
    Wanted.push_back(columnsInTurn(I));
  auto Stop = [&](DJStatus Why) { return K.exitBlock(Why, "stop"); };
  BasicBlock *Reject = K.exitBlock(DJ_REJECTED, "qual.fail");
  BasicBlock *Done = K.exitBlock(DJ_DONE, "done");
  emitSingleRow(K, Wanted, K.exitBlock(DJ_HANDED_BACK, "hand.back"),
                [&](Row &R) { emitFrom(0, {R, Reject, Stop}, Done); });
}

void PipelineEmitter::select(Page &Rows, unsigned Stages) {
  Value *InTurn = HasRun ? K.loadFlag(runAddress(K, offsetof(DJRun, in_turn)))
                         : K.getFalse();
  for (unsigned I = 0; I < Stages; ++I) {
    Value *Start = K.getInt64(0);
    if (I + 1 < Stages)
      Start = K.CreateMul(
          K.loadUnsigned(64, runAddress(K, offsetof(DJRun, stride))),
          K.getInt64(I + 1));
    Rows.select(P.Stages[I].Exprs, Start, InTurn);
    if (HasRun)
      K.store(Rows.get(offsetof(DJPage, selected), "selected"),
              stageAddress(K, I, offsetof(DJStageRun, rows)));
  }
}

//   if (page->selected < 0)
//     select the rows that pass the stages that can run ahead;
//   for (row : selected rows from the cursor) {
//     if (the row is undecided, or cannot be done here) {
//       page->first = row;
//       return why;
//     }
//     the other stages(row), and the sink(row);
//   }
void PipelineEmitter::emitForPage() {
  const unsigned Ahead = llvm::count_if(
      P.Stages, [](const Stage &S) { return S.Kind == StageKind::Select; });
  Page Rows(K);
  if (P.End.Kind == SinkKind::Selection) {
    select(Rows, Ahead);
    return K.finish(DJ_DONE);
  }
  if (Ahead > 0)
    K.ifThen(K.CreateIsNeg(Rows.get(offsetof(DJPage, selected), "selected")),
             "select", [&] { select(Rows, Ahead); });
  if (Ahead < P.Stages.size() && P.Stages[Ahead].Kind == StageKind::Probe)
    prefetchPartners(K, Rows, Ahead > 0, P.Stages[Ahead], Ahead);
  End->begin(Rows, Ahead > 0);

  Value *Status = K.variable(K.getInt32Ty(), "status");
  BasicBlock *Exit = K.block("exit");
  auto Leave = [&](DJStatus Why) {
    K.store(K.getInt32(Why), Status);
    K.CreateBr(Exit);
  };
  auto StopAt = [&](DJStatus Why, const Page::Step &At) {
    Rows.stopAt(At);
    Leave(Why);
  };
  auto StartRow = [&] {
    K.callRuntime(offsetof(DJRuntime, start_row), "start_row", K.getVoidTy(),
                  {K.frame()});
  };
  auto Body = [&](Row &R, const Page::Step &At) {
    if (K.description().CallsWhenRare)
      K.ifThen(
          K.loadFlag(K.hasAllocated()), "free.row",
          [&] {
            StartRow();
            K.store(K.getFalse(), K.hasAllocated());
          },
          Odds::Unlikely);
    else if (llvm::any_of(exprsInTurn(),
                          [](const Expr *E) { return E->hasCall(); }))
      StartRow();
    auto Stop = [&](DJStatus Why) {
      const Builder::InsertPointGuard Guard(K);
      BasicBlock *Block = K.block("stop");
      K.SetInsertPoint(Block);
      StopAt(Why, At);
      return Block;
    };
    emitFrom(0, {R, At.Next, Stop}, nullptr);
  };
  Rows.forEachRow({Ahead > 0, columnsInTurn(0), Body,
                   [&](const Page::Step &At) { StopAt(DJ_HANDED_BACK, At); }});
  Rows.stopAtEnd();
  Leave(DJ_DONE);

  K.enter(Exit);
  End->end(Rows);
  K.CreateRet(K.load(K.getInt32Ty(), Status));
}

std::vector<DJSumLayout> deformjit::emitPipeline(llvm::Module &M,
                                                 const Description &D) {
  PipelineEmitter Emitter(M, D);
  if (!D.Inputs.empty() && D.Inputs[0].Form == InputForm::Page)
    Emitter.emitForPage();
  else
    Emitter.emitForRow();
  return Emitter.takeSums();
}
