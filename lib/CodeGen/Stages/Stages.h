//===- Stages.h - One emitter for each stage ------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_STAGES_H
#define DEFORMJIT_LIB_CODEGEN_STAGES_H

#include "Sources/Flow.h"

namespace deformjit {

/// Emits the later stages and the sink, and ends their last block.
using Rest = function_ref<void(const Flow &)>;

#define STAGE(Name, Spelling)                                                  \
  void emit##Name##Stage(const Flow &F, const Stage &S, unsigned Index,        \
                         Rest Continue);
#include "deformjit/Stages.def"

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_STAGES_H
