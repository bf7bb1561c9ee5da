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

  /// One more than the last that is read.
  unsigned count() const { return Columns.size(); }
  std::unique_ptr<InputReader> reader() const;

  /// A partner has no hints that it could break, so \p Never is not reached.
  void setFromTuple(Value *Tuple, BasicBlock *Never);
  void setFromValues(Value *Datums, Value *Nulls);
  void setNull();

private:
  struct Variables {
    Value *Datum = nullptr, *IsNull = nullptr;
  };
  class Reader;

  Kernel &K;
  unsigned Input;
  SmallVector<Variables, 4> Columns;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_PARTNER_H
