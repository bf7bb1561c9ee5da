//===- Builder.h - Structured control flow over IRBuilder -----------------===//
//
// A C++ `if` decides while generating; these helpers decide for each row. They
// fold a constant condition, so code for a NULL that cannot occur is never
// emitted.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_BUILDER_H
#define DEFORMJIT_LIB_CODEGEN_BUILDER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace deformjit {

using llvm::ArrayRef;
using llvm::BasicBlock;
using llvm::function_ref;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using llvm::Value;

using Values = SmallVector<Value *, 4>;

enum class Odds : uint8_t { Even, Likely, Unlikely };

struct Parameter {
  StringRef Name;
  llvm::Type *Ty;
  bool NoAlias = false;
};

/// Builds one function.
class Builder : public llvm::IRBuilder<llvm::InstSimplifyFolder> {
public:
  Builder(llvm::Module &M, const Twine &Name, llvm::Type *Result,
          ArrayRef<Parameter> Parameters);

  llvm::Function *function() const { return Function; }
  llvm::Module &module() const { return *Function->getParent(); }
  Value *parameter(unsigned Index) const { return Function->getArg(Index); }
  bool isBigEndian() const { return module().getDataLayout().isBigEndian(); }
  bool isCharSigned() const;

  /// \p N in the type of \p Like.
  Value *like(Value *Like, int64_t N);
  /// A constant in the image, which may be read from eight bytes before.
  Value *constantBytes(StringRef Name, ArrayRef<uint8_t> Bytes);
  Value *zeros(unsigned Size);

  // Memory, without any assumption about alignment.
  Value *at(Value *Base, Value *Offset, const Twine &Name = "");
  Value *at(Value *Base, int64_t Offset, const Twine &Name = "");
  Value *element(Value *Base, Value *Index, unsigned Size);
  Value *load(llvm::Type *Ty, Value *Base, int64_t Offset = 0,
              const Twine &Name = "");
  /// An unsigned integer of \p Bits, as an i64.
  Value *loadUnsigned(unsigned Bits, Value *Base, int64_t Offset = 0,
                      const Twine &Name = "");
  Value *loadFlag(Value *Base, int64_t Offset = 0, const Twine &Name = "");
  /// Stores an i1 as a C bool.
  void store(Value *V, Value *Base, int64_t Offset = 0);
  void prefetch(Value *Address);
  /// Calls the function whose address lies at \p Offset from \p Base.
  Value *callPointer(Value *Base, size_t Offset, const Twine &Name,
                     llvm::Type *Result, ArrayRef<Value *> Operands);
  /// Converts between the target's byte order and least significant first.
  Value *littleEndian(Value *V);
  /// Likewise for the order of a wide integer's 64-bit words.
  Value *lowWordFirst(Value *V);
  /// A place for a value that changes in a loop. It ends up in a register.
  Value *variable(llvm::Type *Ty, const Twine &Name);
  Value *variable(Value *Initial, const Twine &Name);

  /// Adds one to an i64 in memory.
  void increment(Value *Address) {
    store(CreateAdd(load(getInt64Ty(), Address), getInt64(1)), Address);
  }

  /// A select that stays one, because a branch would be mispredicted.
  Value *choose(Value *Condition, Value *Then, Value *Else,
                const Twine &Name = "");
  Value *anyBits(Value *V, int64_t Mask, const Twine &Name = "");
  Value *minimum(Value *A, Value *B); ///< Unsigned.
  Value *maximum(Value *A, Value *B); ///< Unsigned.
  /// Whether the signed \p V is at least \p Begin and less than \p End.
  Value *inRange(Value *V, int64_t Begin, int64_t End);

  BasicBlock *block(const Twine &Name);
  /// Continues in \p Block, which is placed after the code so far.
  void enter(BasicBlock *Block);
  /// Jumps to \p Target if \p Condition holds, and otherwise carries on.
  void leaveIf(Value *Condition, BasicBlock *Target, Odds Chance = Odds::Even);
  void ifThen(Value *Condition, const Twine &Name, function_ref<void()> Then,
              Odds Chance = Odds::Even);
  /// Each arm yields the same number of values, which are merged.
  Values ifElse(Value *Condition, const Twine &Name,
                function_ref<Values()> Then, function_ref<Values()> Else,
                Odds Chance = Odds::Even);
  /// A loop that carries values, starting from \p Initial. Returns the first
  /// ones for which \p While is false.
  Values loop(const Twine &Name, const Values &Initial,
              function_ref<Value *(const Values &)> While,
              function_ref<Values(const Values &)> Body);

  /// Emits code without branches at the start of the function if \p Invariant,
  /// so that it runs once for a page and can be used anywhere.
  template <typename Emitter> auto hoistIf(bool Invariant, Emitter Emit) {
    if (!Invariant)
      return Emit();
    const InsertPointGuard Guard(*this);
    SetInsertPoint(Function->getEntryBlock().getTerminator());
    return Emit();
  }
  template <typename Emitter> auto hoist(Emitter Emit) {
    return hoistIf(true, Emit);
  }

private:
  void branch(Value *Condition, BasicBlock *Then, BasicBlock *Else,
              Odds Chance);

  llvm::Function *Function;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_BUILDER_H
