//===- Kernel.cpp - A function of a DJFrame -------------------------------===//

#include "Values/Kernel.h"

using namespace deformjit;

Kernel::Kernel(llvm::Module &M, const Description &D)
    : Builder(M, spelling(D.Kind), llvm::Type::getInt32Ty(M.getContext()),
              {{"frame", llvm::PointerType::getUnqual(M.getContext())}}),
      D(D) {
  function()->addRetAttr(llvm::Attribute::ZExt);
}

Value *Kernel::framePointer(size_t Offset, const Twine &Name) {
  Value *&Pointer = FramePointers[Offset];
  if (!Pointer)
    Pointer = hoist([&] { return load(getPtrTy(), frame(), Offset, Name); });
  return Pointer;
}

Value *Kernel::inputPointer(unsigned Input, size_t Offset, const Twine &Name) {
  return framePointer(offsetof(DJFrame, inputs) + Input * sizeof(DJInput) +
                          Offset,
                      D.Inputs[Input].Name + "." + Name);
}

Value *Kernel::argumentAddress(unsigned Index) {
  return at(framePointer(offsetof(DJFrame, arguments), "arguments"),
            Index * sizeof(DJArgument));
}

SqlValue Kernel::argument(unsigned Index) {
  SqlValue &Result = Arguments[Index];
  if (Result.Payload && !resolves(Index))
    return Result;

  const Argument &A = D.Arguments[Index];
  const std::string Name = "arg" + std::to_string(Index + 1);
  Result = hoistIf(!resolves(Index), [&] {
    Value *Address = argumentAddress(Index);
    Value *IsNull = A.Constant ? getFalse()
                               : loadFlag(Address, offsetof(DJArgument, isnull),
                                          Name + ".isnull");
    return fromDatum(*this, A.Ty, load(getInt64Ty(), Address, 0, Name), IsNull);
  });
  Result.Constant = A.Constant;
  return Result;
}

Value *Kernel::isPending(unsigned Index) {
  if (!D.Arguments[Index].Lazy)
    return getFalse();
  return hoistIf(!resolves(Index), [&] {
    return loadFlag(argumentAddress(Index), offsetof(DJArgument, pending),
                    "arg" + Twine(Index + 1) + ".pending");
  });
}

Value *Kernel::callRuntime(size_t Offset, const Twine &Name, llvm::Type *Result,
                           ArrayRef<Value *> Operands) {
  // Calls are rare or slow, so this is not worth a register.
  Value *Runtime = load(getPtrTy(), frame(), offsetof(DJFrame, runtime));
  return callPointer(Runtime, Offset, Name, Result, Operands);
}

Value *Kernel::hasAllocated() {
  if (!Allocated)
    Allocated = hoist([&] { return variable(getInt8(0), "has.allocated"); });
  return Allocated;
}

Value *Kernel::allocate(Value *Size) {
  noteAllocation();
  return callRuntime(offsetof(DJRuntime, allocate), "allocate", getPtrTy(),
                     {frame(), Size});
}

BasicBlock *Kernel::exitBlock(DJStatus Status, const Twine &Name) {
  const InsertPointGuard Guard(*this);
  SetInsertPoint(block(Name));
  finish(Status);
  return GetInsertBlock();
}
