//===- SqlValue.cpp - A SQL value in registers ----------------------------===//

#include "Values/SqlValue.h"
#include "Core/Tuple.h"

using namespace deformjit;

llvm::Type *deformjit::payloadType(Builder &B, Type Ty) {
  if (Ty.Kind == TypeKind::Bool)
    return B.getInt1Ty();
  if (Ty.isFloat())
    return Ty.Kind == TypeKind::Float4 ? B.getFloatTy() : B.getDoubleTy();
  if (Ty.isByValue())
    return B.getIntNTy(8 * Ty.width());
  return B.getPtrTy();
}

SqlValue deformjit::nullValue(Builder &B, Type Ty) {
  return {Ty, llvm::Constant::getNullValue(payloadType(B, Ty)), B.getTrue()};
}

SqlValue deformjit::fromDatum(Builder &B, Type Ty, Value *Datum,
                              Value *IsNull) {
  Value *Payload = nullptr;
  if (Ty.Kind == TypeKind::Bool)
    Payload = B.CreateIsNotNull(Datum);
  else if (Ty.isByValue())
    Payload = B.CreateBitCast(B.CreateTrunc(Datum, B.getIntNTy(8 * Ty.width())),
                              payloadType(B, Ty));
  else
    Payload = B.CreateIntToPtr(Datum, B.getPtrTy());
  return {Ty, Payload, IsNull, Datum};
}

Value *deformjit::payloadToDatum(Builder &B, Type Ty, Value *Payload) {
  if (!Ty.isByValue())
    return B.CreatePtrToInt(Payload, B.getInt64Ty());
  if (Ty.Kind == TypeKind::Bool || Ty.Kind == TypeKind::Oid)
    return B.CreateZExt(Payload, B.getInt64Ty());
  return extendToDatum(B,
                       B.CreateBitCast(Payload, B.getIntNTy(8 * Ty.width())));
}
