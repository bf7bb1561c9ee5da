//===- Pruner.h - Keeping the cache within its size -----------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_PRUNER_H
#define DEFORMJIT_TOOLS_GEN_PRUNER_H

#include "llvm/ADT/StringRef.h"

namespace deformjit {

/// Removes the least recently used files in the directory of the job \p Stem,
/// other than locks and the job's own, until at most \p Limit bytes are left.
/// Backends copy an image as they load it, so any can go at any time.
void pruneCache(llvm::StringRef Stem, uint64_t Limit);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_PRUNER_H
