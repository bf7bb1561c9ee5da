//===- Run.h - Running a kernel on the rows of a file ---------------------===//
//
// This directory calls nothing in LLVM, so it can be cross-compiled to run the
// images of other targets.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_RUN_H
#define DEFORMJIT_TOOLS_GEN_RUN_RUN_H

#include "Rows.h"

namespace deformjit {

struct RunResult {
  std::string Output;
  /// Empty, or a whole error message.
  std::string Problem;
};

/// Loads \p Image, which was compiled from \p D, and runs it. It must not be a
/// btree kernel. Of the expressions in \p D only the types are read.
RunResult runKernel(const Description &D, std::string_view Image,
                    const RowsFile &File);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_RUN_H
