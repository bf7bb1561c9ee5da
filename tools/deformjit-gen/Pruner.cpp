//===- Pruner.cpp - Keeping the cache within its size ---------------------===//

#include "Pruner.h"
#include "deformjit/Job.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace {
struct CachedFile {
  sys::TimePoint<> Used;
  uint64_t Bytes;
  std::string Path;
};
} // namespace

/// A file takes whole blocks, however short it is.
static constexpr uint64_t BlockSize = 4096;
/// No job lasts this long, so its files are then left over from a crash.
static constexpr std::chrono::hours Abandoned(2);

void deformjit::pruneCache(StringRef Stem, uint64_t Limit) {
  const auto Now = std::chrono::system_clock::now();
  std::vector<CachedFile> Files;
  uint64_t Total = 0;
  std::error_code Problem;
  for (sys::fs::directory_iterator Entry(sys::path::parent_path(Stem), Problem),
       End;
       Entry != End && !Problem; Entry.increment(Problem)) {
    const StringRef Path = Entry->path();
    const StringRef Suffix = sys::path::extension(Path);
    const ErrorOr<sys::fs::basic_file_status> Status = Entry->status();
    if (!Status)
      continue;
    const CachedFile File{Status->getLastModificationTime(),
                          alignTo(Status->getSize(), BlockSize), Path.str()};
    const bool Finished =
        Suffix == DJ_IMAGE_SUFFIX || Suffix == DJ_FAILURE_SUFFIX;
    const bool Unfinished =
        Suffix == DJ_REQUEST_SUFFIX || Suffix == DJ_PARTIAL_SUFFIX;
    if (!Finished && (!Unfinished || Now - File.Used < Abandoned))
      continue;
    Total += File.Bytes;
    if (!Path.starts_with(Stem))
      Files.push_back(File);
  }

  sort(Files, [](const CachedFile &A, const CachedFile &B) {
    return A.Used < B.Used;
  });
  for (const CachedFile &File : Files)
    if (Total > Limit && !sys::fs::remove(File.Path))
      Total -= File.Bytes;
}
