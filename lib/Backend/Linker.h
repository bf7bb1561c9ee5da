//===- Linker.h - From an object file to flat code ------------------------===//

#ifndef DEFORMJIT_LIB_BACKEND_LINKER_H
#define DEFORMJIT_LIB_BACKEND_LINKER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace deformjit {

struct FlatCode {
  /// Room for the image's header, then code and constants.
  std::string Bytes;
  uint32_t Entry = 0;
  uint32_t Machine = 0;
};

/// Fails unless the result calls nothing outside itself and is the same at any
/// page boundary.
llvm::Expected<FlatCode> linkFlat(llvm::StringRef Object,
                                  llvm::StringRef Entry);

} // namespace deformjit

#endif // DEFORMJIT_LIB_BACKEND_LINKER_H
