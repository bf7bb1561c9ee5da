//===- Compiler.h - From a description to an image ------------------------===//
//
// A Target can compile any number of descriptions, one at a time:
//
//   generate -> optimize -> link        (or printIR, printAssembly, ...)
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_COMPILER_H
#define DEFORMJIT_COMPILER_H

#include "deformjit/Description.h"
#include "deformjit/Image.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
class raw_ostream;
} // namespace llvm

namespace deformjit {

class Target {
public:
  /// An empty \p Triple means this machine's. An empty \p CPU means this
  /// machine's too, or for another architecture its baseline.
  static llvm::Expected<Target> create(llvm::StringRef Triple = "",
                                       llvm::StringRef CPU = "");
  Target(Target &&) noexcept;
  ~Target();

  llvm::TargetMachine &machine() const { return *Machine; }
  /// What an image's header records of the CPU.
  uint64_t cpuId() const { return CpuId; }

private:
  Target(llvm::TargetMachine *Machine, uint64_t CpuId);

  std::unique_ptr<llvm::TargetMachine> Machine;
  uint64_t CpuId;
};

/// Quick code takes a fraction of the time to compile, and runs slower.
enum class Tier : uint8_t { Quick, Optimized };

/// One kernel on its way to machine code. It must not outlive its Target.
class Compilation {
public:
  /// Generates and verifies the IR.
  static llvm::Expected<Compilation>
  generate(const Target &T, const Description &D, Tier Level = Tier::Optimized);
  Compilation(Compilation &&) noexcept;
  ~Compilation();

  /// Makes each call waste \p Steps loads, to test what hosts do about that.
  void slowDown(unsigned Steps);
  void optimize();
  void printIR(llvm::raw_ostream &Out) const;
  void writeBitcode(llvm::raw_ostream &Out) const;

  // Only one of these may be called, once.
  llvm::Error printAssembly(llvm::raw_ostream &Out);
  /// The bytes of an image, which keeps \p Text as its description.
  llvm::Expected<std::string> link(llvm::StringRef Text);

private:
  Compilation(const Target &T, KernelKind Kind, Tier Level);

  const Target &T;
  KernelKind Kind;
  Tier Level;
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> Module;
  std::vector<DJSumLayout> Sums;
};

/// Parses, generates, optimizes and links. \p Name is for error messages.
llvm::Expected<std::string> compileImage(const Target &T, llvm::StringRef Text,
                                         llvm::StringRef Name);

} // namespace deformjit

#endif // DEFORMJIT_COMPILER_H
