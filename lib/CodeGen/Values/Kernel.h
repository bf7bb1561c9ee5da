//===- Kernel.h - A function of a DJFrame ---------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_KERNEL_H
#define DEFORMJIT_LIB_CODEGEN_KERNEL_H

#include "Values/SqlValue.h"
#include "deformjit/ABI.h"
#include "deformjit/Description.h"

namespace deformjit {

/// Builds a DJKernel. Whatever comes from the frame is loaded on entry.
class Kernel : public Builder {
public:
  Kernel(llvm::Module &M, const Description &D);

  const Description &description() const { return D; }
  Value *frame() const { return parameter(0); }
  Value *framePointer(size_t Offset, const Twine &Name);
  Value *inputPointer(unsigned Input, size_t Offset, const Twine &Name);

  /// One that may be resolved is read here, and any other on entry.
  SqlValue argument(unsigned Index);
  Value *isPending(unsigned Index);

  /// Calls the function at \p Offset in the DJRuntime.
  Value *callRuntime(size_t Offset, const Twine &Name, llvm::Type *Result,
                     ArrayRef<Value *> Operands);

  /// The address of a flag that is set wherever the row's memory may be used:
  /// by calls, cold paths and packing. It starts clear, and a loop may clear
  /// it.
  Value *hasAllocated();
  void noteAllocation() { store(getTrue(), hasAllocated()); }
  /// Memory that lasts as long as the row.
  Value *allocate(Value *Size);

  void finish(DJStatus Status) { CreateRet(getInt32(Status)); }
  /// A block that returns \p Status.
  BasicBlock *exitBlock(DJStatus Status, const Twine &Name);

private:
  Value *argumentAddress(unsigned Index);

  bool resolves(unsigned Index) const {
    return D.CallsWhenRare && D.Arguments[Index].Lazy;
  }

  const Description &D;
  Value *Allocated = nullptr;
  llvm::DenseMap<size_t, Value *> FramePointers;
  llvm::DenseMap<unsigned, SqlValue> Arguments;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_KERNEL_H
