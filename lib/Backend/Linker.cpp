//===- Linker.cpp - From an object file to flat code ----------------------===//
//
// This uses RuntimeDyld because JITLink has no s390x before LLVM 22.
//
//===----------------------------------------------------------------------===//

#include "Linker.h"
#include "deformjit/Image.h"

#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Allocator.h"

using namespace deformjit;
using namespace llvm;

namespace {
/// Lays the sections out one after another, and resolves no symbol.
class FlatMemory final : public RuntimeDyld::MemoryManager,
                         public JITSymbolResolver {
public:
  struct Section {
    MutableArrayRef<uint8_t> Bytes;
    size_t Offset;
  };
  std::vector<Section> Sections;
  size_t Size = DJ_IMAGE_CODE_OFFSET;

  uint8_t *allocateCodeSection(uintptr_t Bytes, unsigned Alignment,
                               unsigned /*ID*/, StringRef /*Name*/) override {
    auto *Memory = static_cast<uint8_t *>(Allocator.Allocate(Bytes, Align(64)));
    std::fill_n(Memory, Bytes, 0);
    Sections.push_back(
        {{Memory, Bytes}, alignTo(Size, std::max(Alignment, 1U))});
    Size = Sections.back().Offset + Bytes;
    return Memory;
  }
  uint8_t *allocateDataSection(uintptr_t Bytes, unsigned Alignment, unsigned ID,
                               StringRef Name, bool /*ReadOnly*/) override {
    return allocateCodeSection(Bytes, Alignment, ID, Name);
  }
  void registerEHFrames(uint8_t *, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string *) override { return false; }

  void lookup(const LookupSet &, OnResolvedFunction Done) override {
    Done(LookupResult());
  }
  Expected<LookupSet> getResponsibilitySet(const LookupSet &Symbols) override {
    return Symbols;
  }

private:
  BumpPtrAllocator Allocator;
};
} // namespace

static Expected<FlatCode> linkAt(const object::ELFObjectFileBase &Object,
                                 StringRef Entry, uint64_t Base) {
  FlatMemory Memory;
  RuntimeDyld Linker(Memory, Memory);
  Linker.loadObject(Object);
  for (const FlatMemory::Section &S : Memory.Sections)
    Linker.mapSectionAddress(S.Bytes.data(), Base + S.Offset);
  Linker.resolveRelocations();
  if (Linker.hasError())
    return createStringError("cannot link the kernel: " +
                             Linker.getErrorString());

  FlatCode Code;
  Code.Bytes.resize(Memory.Size);
  for (const FlatMemory::Section &S : Memory.Sections)
    llvm::copy(S.Bytes, &Code.Bytes[S.Offset]);
  Code.Entry = Linker.getSymbol(Entry).getAddress() - Base;
  Code.Machine = Object.getEMachine();
  return Code;
}

/// On s390x LLVM calls even a local function through the PLT, for which
/// RuntimeDyld would add a stub that holds an absolute address.
static void makeCallsDirect(const object::ELF64BEObjectFile &Object) {
  for (const object::SectionRef &Section : Object.sections())
    for (const object::RelocationRef &R : Section.relocations())
      if (R.getType() == ELF::R_390_PLT32DBL)
        const_cast<object::ELF64BE::Rela *>(
            Object.getRela(R.getRawDataRefImpl()))
            ->setType(ELF::R_390_PC32DBL, /*IsMips64EL=*/false);
}

Expected<FlatCode> deformjit::linkFlat(StringRef Bytes, StringRef Entry) {
  std::string Writable(Bytes);
  auto File = object::ObjectFile::createELFObjectFile({Writable, "kernel"});
  if (!File)
    return File.takeError();
  const auto &Object = cast<object::ELFObjectFileBase>(**File);
  if (Object.getEMachine() == ELF::EM_S390)
    makeCallsDirect(cast<object::ELF64BEObjectFile>(Object));
  for (const object::ELFSymbolRef &Symbol : Object.symbols())
    if (cantFail(Symbol.getFlags()) & object::SymbolRef::SF_Undefined)
      return createStringError("the kernel needs the outside symbol '" +
                               cantFail(Symbol.getName()) + "'");

  Expected<FlatCode> Here = linkAt(Object, Entry, 0x10000);
  if (!Here)
    return Here;
  Expected<FlatCode> Elsewhere = linkAt(Object, Entry, 0x12345000);
  if (Elsewhere && Elsewhere->Bytes != Here->Bytes)
    return createStringError("the kernel is not position-independent");
  return Elsewhere;
}
