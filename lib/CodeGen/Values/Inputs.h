//===- Inputs.h - Reading the columns that a kernel needs -----------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_INPUTS_H
#define DEFORMJIT_LIB_CODEGEN_INPUTS_H

#include "Core/Tuple.h"
#include "Values/Kernel.h"

namespace deformjit {

/// One more than the last column of an input that \p E reads.
unsigned columnsRead(const Expr &E, unsigned Input);
unsigned columnsRead(ArrayRef<Expr> Exprs, unsigned Input);

/// One row of one input.
class InputReader {
public:
  virtual ~InputReader() = default;
  /// Finds the first \p Count columns. The code emitted here must dominate
  /// every later read.
  virtual void locate(unsigned Count) = 0;
  virtual SqlValue read(unsigned Column) = 0;

  Value *Tuple = nullptr; ///< Its header, if it has one.
};

std::unique_ptr<InputReader> readValues(Kernel &K, unsigned Input);
/// For a tuple that has passed isPlainTuple.
std::unique_ptr<InputReader> readPlainTuple(Kernel &K, unsigned Input,
                                            Value *Tuple, unsigned Wanted);
/// Jumps to \p HandBack if the tuple has a NULL in a NOT NULL column.
std::unique_ptr<InputReader> readAnyTuple(Kernel &K, unsigned Input,
                                          Value *Tuple, unsigned Wanted,
                                          BasicBlock *HandBack);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_INPUTS_H
