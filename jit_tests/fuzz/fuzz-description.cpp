//===- fuzz-description.cpp - Any text is refused, or gives valid IR ------===//

#include "deformjit/Compiler.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"

using namespace deformjit;

static void require(bool Condition, const llvm::Twine &Problem) {
  if (Condition)
    return;
  llvm::errs() << Problem << '\n';
  std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  // One of each byte order.
  static const Target Targets[] = {llvm::cantFail(Target::create("x86_64")),
                                   llvm::cantFail(Target::create("s390x"))};
  static const llvm::Regex Placed("^text:[0-9]+:[0-9]+: error: [ -~]+$");

  llvm::Expected<Description> D =
      parseDescription({reinterpret_cast<const char *>(Data), Size}, "text");
  if (!D) {
    const std::string Message = toString(D.takeError());
    require(Placed.match(Message), "a badly formed message: " + Message);
    return 0;
  }
  llvm::Expected<Compilation> C = Compilation::generate(Targets[Size % 2], *D);
  if (!C)
    require(false, toString(C.takeError()));
  return 0;
}
