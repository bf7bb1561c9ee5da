//===- Supervisor.h - Compiling on behalf of a backend --------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_SUPERVISOR_H
#define DEFORMJIT_TOOLS_GEN_SUPERVISOR_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace deformjit {

struct JobLimits {
  unsigned Milliseconds;
  unsigned Megabytes;
  int Niceness;
};

/// Runs \p Compile in a process of its own, within limits, and leaves the files
/// that deformjit/Job.h describes. No crash of that process reaches this one.
void superviseJob(llvm::StringRef Stem, JobLimits Limits,
                  llvm::function_ref<llvm::Error()> Compile);

/// Writes a file of a job, which no reader sees half written. The lock on the
/// request keeps other writers away.
llvm::Error writeAtomically(const llvm::Twine &Path, llvm::StringRef Bytes);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_SUPERVISOR_H
