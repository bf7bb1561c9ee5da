//===- Partner.h - The row that a join pairs another with -----------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_PARTNER_H
#define DEFORMJIT_LIB_CODEGEN_PARTNER_H

#include "Expressions/Row.h"

namespace deformjit {

/// Variables for the columns of a `partner` input that are read. The later
/// stages are emitted once, so all the forms of a partner meet in these.
class PartnerColumns {
public:
  PartnerColumns(Kernel &K, unsigned Input);
  /// For only some of them.
  PartnerColumns(Kernel &K, unsigned Input, const std::vector<bool> &AreRead);

  /// One more than the last that is read.
  unsigned count() const { return Columns.size(); }
  std::unique_ptr<InputReader> reader() const;

  /// A partner has no hints that it could break, so \p Never is not reached.
  void setFromTuple(Value *Tuple, BasicBlock *Never);
  /// From a DJInput's `tuple`, or if that is null from its `values`.
  void setFromInput(Value *From, BasicBlock *Never);
  void setNull();

private:
  void setFromValues(Value *Datums, Value *Nulls);

  struct Variables {
    Value *Datum = nullptr, *IsNull = nullptr;
  };
  class Reader;

  Kernel &K;
  unsigned Input;
  SmallVector<Variables, 4> Columns;
};

/// A join filter. A pair that fails it is counted in \p Rejected, and goes to
/// \p Next.
void requireOfPair(Row &R, ArrayRef<Expr> Clauses, Value *Rejected,
                   BasicBlock *Next);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_PARTNER_H
