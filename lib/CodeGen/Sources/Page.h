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
  };
  void forEachRow(const Loop &L);
  /// Records how far a loop has got. The caller deals with the row at \p S.
  void stopAt(const Step &S);
  void stopAtEnd();

  /// Fills the selection with the rows from `first` that pass the clauses or
  /// are undecided, and sets `selected` and `cursor`.
  void select(ArrayRef<Expr> Clauses);

private:
  Value *tupleOffset(Value *Position);
  void prefetch(Value *Offset, unsigned Wanted);
  void selectPass(ArrayRef<Expr> Clauses, bool Selected);

  Kernel &K;
  const FinalizedLayout &Layout;
  Value *Address, *Data, *NextPage, *Visible, *Selection;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_PAGE_H
