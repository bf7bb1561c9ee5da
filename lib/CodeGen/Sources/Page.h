//===- Page.h - Loops over the rows of a page -----------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_PAGE_H
#define DEFORMJIT_LIB_CODEGEN_PAGE_H

#include "Expressions/Row.h"

namespace deformjit {

/// Where the item with a line \p Number, from 1, lies in a page of any kind.
Value *itemOffset(Builder &B, Value *Data, Value *Number);

/// The DJPage of a kernel's one input. Positions and entries are i64.
class Page {
public:
  explicit Page(Kernel &K);

  Value *get(size_t Field, const Twine &Name);
  void set(size_t Field, Value *V);

  /// One turn of a loop.
  struct Step {
    Value *Position;  ///< In the visible rows, or in the selection.
    Value *Entry;     ///< As in a selection vector.
    BasicBlock *Next; ///< Goes on to the next row.
  };
  struct Loop {
    /// Over the selection from `cursor`, not the visible rows from `first`.
    bool Selected;
    unsigned Wanted;
    /// Both end their last block. Body may be emitted more than once.
    function_ref<void(Row &, const Step &)> Body;
    function_ref<void(const Step &)> HandBack;
    /// Worth a second copy of Body, for tuples without NULLs.
    bool IsHot = true;
  };
  void forEachRow(const Loop &L);
  /// Records how far a loop has got. The caller deals with the row at \p S.
  void stopAt(const Step &S);
  void stopAtEnd();

  /// Lists the rows that pass the clauses or are undecided, of those from
  /// `first` or else of the last list, and sets `selected` and `cursor`. The
  /// list starts \p Start entries into the selection. \p InTurn is Row's.
  void select(ArrayRef<Expr> Clauses, Value *Start, Value *InTurn);

private:
  Value *tupleOffset(Value *Position);
  void prefetch(Value *Offset, unsigned Wanted);
  void selectPass(ArrayRef<Expr> Clauses, Value *To, Value *InTurn);

  Kernel &K;
  const FinalizedLayout &Layout;
  Value *Address, *Data, *NextPage, *Visible, *Selection;
  Value *List = nullptr; ///< That the last pass has made.
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_PAGE_H
