//===- Emitters.h - The emitters of whole kernels ------------------------===//
//
// Each adds a function named after its kind to the module.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_EMITTERS_H
#define DEFORMJIT_LIB_CODEGEN_EMITTERS_H

#include "deformjit/ABI.h"
#include "deformjit/Description.h"

namespace llvm {
class Module;
} // namespace llvm

namespace deformjit {

void emitDeformer(llvm::Module &M, const Description &D);
std::vector<DJSumLayout> emitPipeline(llvm::Module &M, const Description &D);
void emitBtree(llvm::Module &M, const Description &D);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_EMITTERS_H
