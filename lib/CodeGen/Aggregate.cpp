//===- Aggregate.cpp - Filtering, grouping and accumulating ---------------===//

#include "Emitters.h"
#include "Sinks/Accumulators.h"
#include "Sinks/Groups.h"
#include "Sources/Page.h"

using namespace deformjit;

/// More would only be copied to the stack.
static constexpr size_t MaxStatesInRegisters = 16;

static void emitForRow(Kernel &K, Accumulators &States) {
  const Description &D = K.description();
  BasicBlock *Reject = K.exitBlock(DJ_REJECTED, "qual.fail");
  BasicBlock *NewGroup = K.exitBlock(DJ_NEW_GROUP, "new.group");
  emitSingleRow(K, columnsRead(D), K.exitBlock(DJ_HANDED_BACK, "hand.back"),
                [&](Row &R) {
                  R.require(D.Clauses, Reject);
                  States.advance(R, findGroup(R, NewGroup));
                  K.finish(DJ_DONE);
                });
}

/// The server makes the states when it gets the first row, so find it that one.
static void stopUnlessStarted(Kernel &K, Page &P, bool Selected) {
  BasicBlock *Started = K.block("started");
  K.leaveIf(
      K.CreateIsNotNull(K.framePointer(offsetof(DJFrame, group), "group")),
      Started, Odds::Likely);
  auto Stop = [&](const Page::Step &S) {
    P.stopAt(S);
    K.finish(DJ_NEW_GROUP);
  };
  P.forEachRow(
      {Selected, 0, [&](Row &, const Page::Step &S) { Stop(S); }, Stop});
  P.stopAtEnd();
  K.finish(DJ_DONE);
  K.enter(Started);
}

//   if (page->selected < 0)
//     select the rows that pass the leading clauses, which make no calls;
//   for (row : selected rows from the cursor) {
//     if (!the other clauses(row)) continue;
//     group = find(keys(row));
//     if (!group || the row cannot be done here) {
//       page->first = row;
//       return why;
//     }
//     advance(group, row);
//   }
static void emitForPage(Kernel &K, Accumulators &States) {
  const Description &D = K.description();
  const ArrayRef<Expr> Ahead = ArrayRef(D.Clauses).take_until(
      [](const Expr &Clause) { return Clause.hasCall(); });
  const ArrayRef<Expr> InOrder = ArrayRef(D.Clauses).drop_front(Ahead.size());
  unsigned Wanted = std::max(columnsRead(InOrder, 0), columnsRead(D.Keys, 0));
  bool Calls = !InOrder.empty() ||
               llvm::any_of(D.Keys, [](const Expr &E) { return E.hasCall(); });
  for (const Accumulator &A : D.Accumulators) {
    Wanted = std::max(Wanted, columnsRead(A.Operand, 0));
    Calls |= A.Operand.hasCall();
  }

  Page P(K);
  if (!Ahead.empty())
    K.ifThen(K.CreateIsNeg(P.get(offsetof(DJPage, selected), "selected")),
             "select", [&] { P.select(Ahead); });

  if (D.Grouped == Grouping::None) {
    stopUnlessStarted(K, P, !Ahead.empty());
    if (D.Accumulators.size() <= MaxStatesInRegisters)
      States.keepInRegisters();
  }

  Value *Absorbed =
      K.variable(P.get(offsetof(DJPage, absorbed), "absorbed"), "absorbed");
  Value *Status = K.variable(K.getInt32Ty(), "status");
  BasicBlock *Exit = K.block("exit");
  auto Leave = [&](DJStatus Why) {
    K.store(K.getInt32(Why), Status);
    K.CreateBr(Exit);
  };
  auto StopAt = [&](DJStatus Why, const Page::Step &S) {
    P.stopAt(S);
    Leave(Why);
  };
  auto Body = [&](Row &R, const Page::Step &S) {
    if (Calls)
      K.callRuntime(offsetof(DJRuntime, start_row), "start_row", K.getVoidTy(),
                    {K.frame()});
    R.require(InOrder, S.Next);
    BasicBlock *NewGroup = K.block("new.group");
    States.advance(R, findGroup(R, NewGroup));
    K.store(K.CreateAdd(K.load(K.getInt64Ty(), Absorbed), K.getInt64(1)),
            Absorbed);
    K.CreateBr(S.Next);
    K.enter(NewGroup);
    StopAt(DJ_NEW_GROUP, S);
  };
  P.forEachRow({!Ahead.empty(), Wanted, Body,
                [&](const Page::Step &S) { StopAt(DJ_HANDED_BACK, S); }});
  P.stopAtEnd();
  Leave(DJ_DONE);

  K.enter(Exit);
  P.set(offsetof(DJPage, absorbed), K.load(K.getInt64Ty(), Absorbed));
  States.writeBack();
  K.CreateRet(K.load(K.getInt32Ty(), Status));
}

std::vector<DJSumLayout> deformjit::emitAggregate(llvm::Module &M,
                                                  const Description &D) {
  Kernel K(M, D);
  const bool OverPage =
      !D.Inputs.empty() && D.Inputs[0].Form == InputForm::Page;
  Accumulators States(K);
  OverPage ? emitForPage(K, States) : emitForRow(K, States);
  return States.takeSums();
}
