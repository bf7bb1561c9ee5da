//===- Page.cpp - Loops over the rows of a page ---------------------------===//

#include "Sources/Page.h"
#include "deformjit/Format.h"

using namespace deformjit;

/// Each pass finds its columns anew, so later clauses share the last one.
static constexpr unsigned MaxPasses = 4;

Page::Page(Kernel &K)
    : K(K), Layout(K.description().Inputs[0].Layout),
      Address(K.framePointer(offsetof(DJFrame, page), "page")) {
  auto Pointer = [&](size_t Field, StringRef Name) {
    return K.load(K.getPtrTy(), Address, Field, Name);
  };
  Data = Pointer(offsetof(DJPage, data), "page.data");
  NextPage = Pointer(offsetof(DJPage, next), "page.next");
  Visible = Pointer(offsetof(DJPage, visible), "visible");
  Selection = Pointer(offsetof(DJPage, selection), "selection");
}

Value *Page::get(size_t Field, const Twine &Name) {
  return K.CreateSExt(K.load(K.getInt32Ty(), Address, Field), K.getInt64Ty(),
                      Name);
}

void Page::set(size_t Field, Value *V) {
  K.store(K.CreateTrunc(V, K.getInt32Ty()), Address, Field);
}

Value *deformjit::itemOffset(Builder &B, Value *Data, Value *Number) {
  Value *Line =
      B.loadUnsigned(32, B.element(Data, Number, 4), DJ_PAGE_LINES - 4);
  return B.isBigEndian() ? B.CreateLShr(Line, 32 - DJ_LINE_OFFSET_BITS)
                         : B.CreateAnd(Line, DJ_OFFSET_MASK);
}

Value *Page::tupleOffset(Value *Position) {
  return itemOffset(
      K, Data, K.loadUnsigned(16, K.element(Visible, Position, 2), 0, "line"));
}

/// Rows lie at about the same places in the next page. Fetching those now hides
/// the wait for memory, which is most of what a scan has left to do.
void Page::prefetch(Value *Offset, unsigned Wanted) {
  constexpr unsigned CacheLine = 64, TypicalVarlena = 8, MaxLines = 4;
  auto Fetch = [&](unsigned InTuple) {
    K.prefetch(K.at(K.at(NextPage, Offset), InTuple));
  };
  unsigned End = DJ_TUPLE_PLAIN_HOFF;
  for (unsigned I = 0; I < Wanted; ++I)
    End += Layout[I].Ty.width() ? Layout[I].Ty.width() : TypicalVarlena;
  for (unsigned Line = 0;
       Line < MaxLines && DJ_TUPLE_HOFF + Line * CacheLine < End; ++Line)
    Fetch(DJ_TUPLE_HOFF + Line * CacheLine);
  if (End > DJ_TUPLE_HOFF + CacheLine / 2)
    Fetch(End - 1);
}

//   for (; i < end && plain(row i); i++) body(row i, at constant offsets);
//   for (; i < end; i++) body(row i);
//
// The second loop keeps the rest of the page, so scattered NULLs cost one
// mispredicted branch for the page and none for each row.
void Page::forEachRow(const Loop &L) {
  Value *Counter = K.variable(
      get(L.Selected ? offsetof(DJPage, cursor) : offsetof(DJPage, first),
          "begin"),
      "position");
  Value *End = get(
      L.Selected ? offsetof(DJPage, selected) : offsetof(DJPage, count), "end");
  BasicBlock *Done = K.block("rows.done"), *Sparse = K.block("rows.sparse");

  auto EmitLoop = [&](BasicBlock *Head, bool Plain) {
    BasicBlock *HandBack = K.block("hand.back");
    Step S{K.load(K.getInt64Ty(), Counter, 0, "i"), nullptr,
           K.block("row.next")};
    K.leaveIf(K.CreateICmpSGE(S.Position, End), Done, Odds::Unlikely);
    Value *Offset = nullptr;
    if (L.Selected) {
      S.Entry = K.loadUnsigned(32, K.element(List, S.Position, 4), 0, "entry");
      K.leaveIf(K.anyBits(S.Entry, DJ_UNDECIDED), HandBack, Odds::Unlikely);
      Offset = K.CreateAnd(S.Entry, DJ_OFFSET_MASK);
    } else {
      Offset = tupleOffset(S.Position);
      S.Entry = K.CreateOr(K.CreateShl(S.Position, DJ_ROW_SHIFT), Offset);
      if (L.Wanted > 0 && L.IsHot)
        prefetch(Offset, L.Wanted);
    }

    Value *Tuple = K.at(Data, Offset, "tuple");
    Row::Readers Readers;
    if (Plain)
      K.leaveIf(K.CreateNot(isPlainTuple(K, Tuple, L.Wanted)), Sparse,
                Odds::Unlikely);
    Readers.push_back(Plain ? readPlainTuple(K, 0, Tuple, L.Wanted)
                            : readAnyTuple(K, 0, Tuple, L.Wanted, HandBack));
    Row R(K, std::move(Readers), HandBack);
    L.Body(R, S);

    K.enter(HandBack);
    L.HandBack(S);
    K.enter(S.Next);
    K.store(K.CreateAdd(S.Position, K.getInt64(1)), Counter);
    K.CreateBr(Head);
  };

  const bool HasPlainLoop = L.Wanted > 0 && L.IsHot;
  BasicBlock *First = HasPlainLoop ? K.block("rows.plain") : Sparse;
  K.CreateBr(First);
  if (HasPlainLoop) {
    K.enter(First);
    EmitLoop(First, true);
  }
  K.enter(Sparse);
  EmitLoop(Sparse, false);
  K.enter(Done);
}

void Page::stopAt(const Step &S) {
  set(offsetof(DJPage, first), K.CreateLShr(S.Entry, DJ_ROW_SHIFT));
  set(offsetof(DJPage, cursor), K.CreateAdd(S.Position, K.getInt64(1)));
}

void Page::stopAtEnd() {
  set(offsetof(DJPage, first), get(offsetof(DJPage, count), "count"));
}

//   for (entry : rows) {
//     selection[n] = entry;
//     n += clauses(entry);    // no branch on the outcome
//   }
void Page::selectPass(ArrayRef<Expr> Clauses, Value *To, Value *InTurn) {
  Value *Count = K.variable(K.getInt64(0), "kept");
  auto Keep = [&](const Step &S, Value *Entry, Value *Passes) {
    Value *N = K.load(K.getInt64Ty(), Count);
    K.store(K.CreateTrunc(Entry, K.getInt32Ty()), K.element(To, N, 4));
    K.store(K.CreateAdd(N, K.CreateZExt(Passes, K.getInt64Ty())), Count);
    K.CreateBr(S.Next);
  };
  forEachRow({List != nullptr, columnsRead(Clauses, 0),
              [&](Row &R, const Step &S) {
                R.setInTurn(InTurn);
                ArrayRef<Expr> Rest = Clauses;
                for (size_t N = 0; (N = countBranchless(Rest)) < Rest.size();
                     Rest = Rest.drop_front(N))
                  K.leaveIf(K.CreateNot(R.allTrue(Rest.take_front(N))), S.Next);
                Keep(S, S.Entry, R.allTrue(Rest));
              },
              [&](const Step &S) {
                Keep(S, K.CreateOr(S.Entry, DJ_UNDECIDED), K.getTrue());
              }});
  set(offsetof(DJPage, selected), K.load(K.getInt64Ty(), Count));
  set(offsetof(DJPage, cursor), K.getInt64(0));
  List = To;
}

/// Clauses share a pass while they are cheap and no varlena lies between their
/// columns, or if they have a common part. Each later pass sees only the rows
/// that passed the ones before.
void Page::select(ArrayRef<Expr> Clauses, Value *Start, Value *InTurn) {
  Value *To = K.element(Selection, Start, 4);
  auto VarlenasRead = [&](ArrayRef<Expr> Some) {
    return llvm::count_if(llvm::seq(0U, columnsRead(Some, 0)), [&](unsigned I) {
      return Layout[I].Ty.width() == 0;
    });
  };
  for (unsigned Pass = 1; !Clauses.empty(); ++Pass) {
    size_t Count = Clauses.size();
    if (Pass < MaxPasses) {
      Count = countBranchless(Clauses);
      while (VarlenasRead(Clauses.take_front(Count)) >
             VarlenasRead(Clauses.front()))
        --Count;
      while (Count < Clauses.size() &&
             haveCommonPart(Clauses.take_front(Count), Clauses[Count]))
        ++Count;
    }
    selectPass(Clauses.take_front(Count), To, InTurn);
    Clauses = Clauses.drop_front(Count);
  }
}
