//===- Probe.h - What else needs a join's hashes --------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_PROBE_H
#define DEFORMJIT_LIB_CODEGEN_PROBE_H

#include "Sources/Page.h"

namespace deformjit {

/// The server's hash of a row, as an i64. At the first NULL it jumps to
/// \p IfNull, or if there is none counts that as zero.
Value *combineHashes(Row &R, ArrayRef<Expr> Hashes, BasicBlock *IfNull);

/// Fetches the bucket of each row of a page in the DJChains, if the table is
/// large and the rows can be hashed ahead. \p Then gets each one afterwards.
void prefetchBuckets(Kernel &K, Page &P, bool Selected, ArrayRef<Expr> Hashes,
                     Value *Chains,
                     function_ref<void(Value *Bucket)> Then = nullptr);

/// Fetches what the stage will read for the rows of a page, if it can tell.
void prefetchPartners(Kernel &K, Page &P, bool Selected, const Stage &S,
                      unsigned Index);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_PROBE_H
