//===- Run.h - Running a kernel on the rows of a file ---------------------===//
//
// This directory calls nothing in LLVM, so it can be cross-compiled to run the
// images of other targets.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_RUN_H
#define DEFORMJIT_TOOLS_GEN_RUN_RUN_H

#include "deformjit/Description.h"

#include <string_view>

namespace deformjit {

struct RunResult {
  std::string Output;
  /// Empty, or a whole error message.
  std::string Problem;
};

/// Loads \p Image, which was compiled from \p D, and runs it. Of the
/// expressions in \p D only the types are read.
RunResult runKernel(const Description &D, std::string_view Image,
                    std::string_view Rows, std::string_view RowsName);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_RUN_H
