//===- Flow.h - One row on its way through a pipeline ---------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_FLOW_H
#define DEFORMJIT_LIB_CODEGEN_FLOW_H

#include "Expressions/Row.h"
#include "deformjit/Pipeline.h"

namespace deformjit {

struct Flow {
  Row &R;
  /// Where to go when there is no more to do for this row.
  BasicBlock *Next;
  /// Makes a block that returns from the kernel, leaving the row to the host.
  function_ref<BasicBlock *(DJStatus)> Stop;
};

inline Value *runAddress(Kernel &K, size_t Offset) {
  return K.at(K.framePointer(offsetof(DJFrame, run), "run"), Offset);
}

inline Value *stageAddress(Kernel &K, unsigned Stage, size_t Offset) {
  return runAddress(K, offsetof(DJRun, stages) + Stage * sizeof(DJStageRun) +
                           Offset);
}

/// Counts a row that leaves a stage. Only a `kernel pipeline` has counters.
inline void countRow(Kernel &K, unsigned Stage) {
  if (K.description().Kind == KernelKind::Pipeline)
    K.increment(stageAddress(K, Stage, offsetof(DJStageRun, rows)));
}

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_FLOW_H
