//===- Target.cpp - The machines that kernels are compiled for ------------===//

#include "deformjit/Compiler.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/Triple.h"

using llvm::StringRef;
using llvm::Triple;

/// Registers LLVM's back end, if the architecture is one that is tested.
static bool initialize(Triple::ArchType Architecture) {
#define INITIALIZE(Name)                                                       \
  LLVMInitialize##Name##TargetInfo();                                          \
  LLVMInitialize##Name##Target();                                              \
  LLVMInitialize##Name##TargetMC();                                            \
  LLVMInitialize##Name##AsmPrinter();
  switch (Architecture) {
  case Triple::x86_64:
    INITIALIZE(X86)
    return true;
  case Triple::aarch64:
    INITIALIZE(AArch64)
    return true;
  case Triple::systemz:
    INITIALIZE(SystemZ)
    return true;
  default:
    return false;
  }
#undef INITIALIZE
}

/// Kernels select where the data is unpredictable. This pass would turn those
/// that LLVM's own rewrites have left unmarked back into branches.
static void keepConditionalMoves() {
  llvm::cl::Option *Option =
      llvm::cl::getRegisteredOptions().lookup("x86-cmov-converter");
  if (Option && Option->getNumOccurrences() == 0)
    Option->addOccurrence(0, Option->ArgStr, "false");
}

static std::string hostFeatures() {
  llvm::SubtargetFeatures Features;
  for (const auto &Feature : llvm::sys::getHostCPUFeatures())
    Features.AddFeature(Feature.first(), Feature.second);
  return Features.getString();
}

namespace deformjit {

llvm::Expected<Target> Target::create(StringRef TripleName, StringRef CPU) {
  const Triple Host(llvm::sys::getProcessTriple());
  Triple Wanted =
      TripleName.empty() ? Host : Triple(Triple::normalize(TripleName.lower()));
  if (Wanted.getOS() == Triple::UnknownOS)
    Wanted.setOS(Triple::Linux);
  if (!Wanted.isOSLinux() || Wanted.isX32() ||
      Wanted.getEnvironment() == Triple::GNUILP32 ||
      !initialize(Wanted.getArch()))
    return llvm::createStringError("unsupported target '" + TripleName +
                                   "'; expected x86_64, aarch64 or s390x, on "
                                   "64-bit Linux");
  keepConditionalMoves();

#if LLVM_VERSION_MAJOR >= 21
  const Triple &Key = Wanted;
#else
  const std::string &Key = Wanted.str();
#endif
  std::string Problem;
  const llvm::Target *BackEnd =
      llvm::TargetRegistry::lookupTarget(Key, Problem);
  if (!BackEnd)
    return llvm::createStringError(Problem);

  const bool Native =
      Wanted.getArch() == Host.getArch() && (CPU.empty() || CPU == "native");
  const std::unique_ptr<llvm::MCSubtargetInfo> Known(
      BackEnd->createMCSubtargetInfo(Key, "", ""));
  if (!Native && !CPU.empty() && !Known->isCPUStringValid(CPU))
    return llvm::createStringError("unknown CPU '" + CPU + "' for " +
                                   Wanted.getArchName());
  if (!Native && !CPU.empty() && Wanted.isX86()) {
    Known->setDefaultFeatures(CPU, CPU, "");
    if (!Known->checkFeatures("+64bit"))
      return llvm::createStringError("the CPU '" + CPU +
                                     "' has no 64-bit mode");
  }

  // A fused multiply-add would round differently from the interpreter.
  llvm::TargetOptions Options;
  Options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  Options.MCOptions.AsmVerbose = true;
  return Target(BackEnd->createTargetMachine(
                    Key, Native ? llvm::sys::getHostCPUName() : CPU,
                    Native ? hostFeatures() : "", Options, llvm::Reloc::PIC_,
                    llvm::CodeModel::Small),
                Native ? dj_cpu_id() : 0);
}

Target::Target(llvm::TargetMachine *Machine, uint64_t CpuId)
    : Machine(Machine), CpuId(CpuId) {}
Target::Target(Target &&) noexcept = default;
Target::~Target() = default;

} // namespace deformjit
