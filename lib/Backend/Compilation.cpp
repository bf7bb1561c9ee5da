//===- Compilation.cpp - From a description to an image -------------------===//

#include "Emitters.h"
#include "Linker.h"
#include "deformjit/Compiler.h"
#include "deformjit/Runtime.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace deformjit;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

Compilation::Compilation(const Target &T, KernelKind Kind, Tier Level)
    : T(T), Kind(Kind), Level(Level),
      Context(std::make_unique<llvm::LLVMContext>()),
      Module(std::make_unique<llvm::Module>("deformjit", *Context)) {
  Module->setDataLayout(T.machine().createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  Module->setTargetTriple(T.machine().getTargetTriple());
#else
  Module->setTargetTriple(T.machine().getTargetTriple().str());
#endif
}

Compilation::Compilation(Compilation &&) noexcept = default;
Compilation::~Compilation() = default;

/// Loop passes and the register allocator take quadratic time on a function
/// that is this large.
static bool isHuge(const llvm::Module &M) {
  constexpr unsigned MaxOptimizedInstructions = 30000;
  return llvm::any_of(M, [](const llvm::Function &F) {
    return F.getInstructionCount() > MaxOptimizedInstructions;
  });
}

Expected<Compilation> Compilation::generate(const Target &T,
                                            const Description &D, Tier Level) {
  Compilation C(T, D.Kind, Level);
  switch (D.Kind) {
  case KernelKind::Deform:
    emitDeformer(*C.Module, D);
    break;
  case KernelKind::Btree:
    emitBtree(*C.Module, D);
    break;
  default:
    C.Sums = emitPipeline(*C.Module, D);
  }

  std::string Problems;
  llvm::raw_string_ostream Out(Problems);
  if (llvm::verifyModule(*C.Module, &Out))
    return llvm::createStringError("the generated IR is invalid: " + Problems);
  if (isHuge(*C.Module))
    C.Level = Tier::Quick;
  return C;
}

void Compilation::slowDown(unsigned Steps) {
  llvm::Function &Entry = *Module->getFunction(spelling(Kind));
  llvm::IRBuilder<> B(Entry.getEntryBlock().getTerminator());
#if LLVM_VERSION_MAJOR >= 20
  const auto Place = B.GetInsertPoint();
#else
  auto *Place = &*B.GetInsertPoint();
#endif
  B.SetInsertPoint(
      llvm::SplitBlockAndInsertSimpleForLoop(B.getInt32(Steps), Place).first);
  B.CreateLoad(B.getInt8Ty(), Entry.getArg(0), /*isVolatile=*/true);
}

/// The emitters already specialise and vectorise, so a few clean-up passes give
/// the code of -O2 in a fraction of its time, and leave selects as they are.
static llvm::FunctionPassManager makePipeline() {
  using namespace llvm;
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.addPass(InstCombinePass());
  Passes.addPass(ADCEPass());
  Passes.addPass(SimplifyCFGPass());

  LoopPassManager LoopPasses;
  LoopPasses.addPass(LoopRotatePass());
  LoopPasses.addPass(LICMPass(LICMOptions()));
  Passes.addPass(createFunctionToLoopPassAdaptor(std::move(LoopPasses),
                                                 /*UseMemorySSA=*/true));
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(SimplifyCFGPass());
  return Passes;
}

/// The fast register allocator keeps values in memory between blocks, so no
/// pass makes quick code any faster.
void Compilation::optimize() {
  if (Level == Tier::Quick)
    return;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager CallGraph;
  llvm::ModuleAnalysisManager Modules;
  llvm::PassBuilder Registry(&T.machine());
  Registry.registerModuleAnalyses(Modules);
  Registry.registerCGSCCAnalyses(CallGraph);
  Registry.registerFunctionAnalyses(Functions);
  Registry.registerLoopAnalyses(Loops);
  Registry.crossRegisterProxies(Loops, Functions, CallGraph, Modules);
  llvm::createModuleToFunctionPassAdaptor(makePipeline()).run(*Module, Modules);
}

void Compilation::printIR(llvm::raw_ostream &Out) const {
  Module->print(Out, nullptr);
}

void Compilation::writeBitcode(llvm::raw_ostream &Out) const {
  llvm::WriteBitcodeToFile(*Module, Out);
}

/// Scheduling a block takes quadratic time or worse. Taking the address of each
/// piece keeps the code generator from joining them again.
static void splitLongBlocks(llvm::Module &M) {
  constexpr unsigned MaxBlockInstructions = 250;
  for (llvm::Function &F : M)
    for (llvm::BasicBlock &Block : F) {
      // Phis and variables must stay where they are.
      size_t Cut = MaxBlockInstructions;
      for (const auto &[Index, I] : llvm::enumerate(Block))
        if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(I))
          Cut = Index + MaxBlockInstructions;
      if (Cut < Block.size())
        llvm::BlockAddress::get(Block.splitBasicBlock(
            std::next(Block.begin(), static_cast<ptrdiff_t>(Cut))));
    }
}

static Expected<std::string> emitFile(llvm::TargetMachine &Machine,
                                      llvm::Module &M, Tier Level,
                                      llvm::CodeGenFileType Kind) {
  llvm::SmallString<0> Bytes;
  llvm::raw_svector_ostream Out(Bytes);
  Machine.setOptLevel(Level == Tier::Quick ? llvm::CodeGenOptLevel::None
                                           : llvm::CodeGenOptLevel::Default);
  Machine.setFastISel(Level == Tier::Quick);
  splitLongBlocks(M);
  llvm::legacy::PassManager Passes;
  if (Machine.addPassesToEmitFile(Passes, Out, nullptr, Kind))
    return llvm::createStringError("LLVM cannot emit code for this target");
  Passes.run(M);
  return std::string(Bytes);
}

Error Compilation::printAssembly(llvm::raw_ostream &Out) {
  Expected<std::string> Text = emitFile(T.machine(), *Module, Level,
                                        llvm::CodeGenFileType::AssemblyFile);
  if (!Text)
    return Text.takeError();
  Out << *Text;
  return Error::success();
}

Expected<std::string> Compilation::link(StringRef Text) {
  Expected<std::string> Object =
      emitFile(T.machine(), *Module, Level, llvm::CodeGenFileType::ObjectFile);
  if (!Object)
    return Object.takeError();
  Expected<FlatCode> Code = linkFlat(*Object, spelling(Kind));
  if (!Code)
    return Code.takeError();

  std::string Image = std::move(Code->Bytes);
  const llvm::endianness Order = Module->getDataLayout().isBigEndian()
                                     ? llvm::endianness::big
                                     : llvm::endianness::little;
  auto Put = [&](size_t Offset, auto Field) {
    llvm::support::endian::write(&Image[Offset], Field, Order);
  };
  // The sums, like the end of the header, are nothing but 32-bit fields.
  auto PutFields = [&](size_t Offset, const void *Fields, size_t Size) {
    for (size_t I = 0; I < Size / sizeof(uint32_t); ++I)
      Put(Offset + I * sizeof(uint32_t),
          static_cast<const uint32_t *>(Fields)[I]);
  };

  DJImageHeader Header{};
  Header.machine = Code->Machine;
  Header.entry = Code->Entry;
  Header.sums_offset = llvm::alignTo(Image.size(), alignof(DJSumLayout));
  Header.sum_count = Sums.size();
  Header.description_offset =
      Header.sums_offset + Sums.size() * sizeof(DJSumLayout);
  Header.size = Header.description_offset + Text.size();

  Image.resize(Header.description_offset);
  Image += Text;
  PutFields(Header.sums_offset, Sums.data(), Sums.size() * sizeof(DJSumLayout));
  Image.replace(0, sizeof(Header.magic), DJ_IMAGE_MAGIC);
  constexpr size_t Summed = offsetof(DJImageHeader, build);
  constexpr size_t Fields = offsetof(DJImageHeader, machine);
  Put(Summed, dj_build_id());
  Put(offsetof(DJImageHeader, cpu), T.cpuId());
  PutFields(Fields, reinterpret_cast<const char *>(&Header) + Fields,
            sizeof(Header) - Fields);
  Put(offsetof(DJImageHeader, checksum),
      dj_hash_bytes(&Image[Summed], Image.size() - Summed, 0));
  return Image;
}

Expected<std::string> deformjit::compileImage(const Target &T, StringRef Text,
                                              StringRef Name) {
  Expected<Description> D = parseDescription(Text, Name);
  if (!D)
    return D.takeError();
  Expected<Compilation> C = Compilation::generate(T, *D);
  if (!C)
    return C.takeError();
  C->optimize();
  return C->link(Text);
}
