//===- SingleRow.h - A kernel that is called for each row -----------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_SINGLEROW_H
#define DEFORMJIT_LIB_CODEGEN_SINGLEROW_H

#include "Expressions/Row.h"

namespace deformjit {

/// Emits \p Body once for plain tuples if that is simpler, and once for any.
/// \p Wanted has the number of columns of each input. \p Body ends its last
/// block.
void emitSingleRow(Kernel &K, ArrayRef<unsigned> Wanted, BasicBlock *HandBack,
                   function_ref<void(Row &)> Body);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_SINGLEROW_H
