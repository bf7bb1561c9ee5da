//===- RowValues.cpp - The forms of one row's values ----------------------===//

#include "Values/RowValues.h"
#include "Values/Decimal.h"

using namespace deformjit;

SqlValue RowValues::packed(const SqlValue &V) {
  if (V.Ty.Kind == TypeKind::Slice)
    return {{TypeKind::Text}, packString(K, {V.Payload, V.Length}), V.IsNull};
  if (V.Payload || !V.Unpacked)
    return V;
  return {V.Ty, packNumeric(K, *V.Unpacked), V.IsNull};
}

UnpackedNumeric RowValues::tryToUnpack(const SqlValue &V) {
  if (V.Unpacked)
    return {*V.Unpacked, K.getFalse()};
  if (V.Ty.isInteger())
    return {integerDecimal(K, V.Payload, 0), K.getFalse()};
  if (V.IsNull == K.getTrue() && llvm::isa<llvm::Constant>(V.Payload))
    return {integerDecimal(K, K.getInt8(0), 0), K.getFalse()};
  for (const auto &[Payload, Known] : Decimals)
    if (Payload == V.Payload)
      return Known;
  return Decimals.emplace_back(V.Payload, unpackNumeric(K, V)).second;
}

Decimal RowValues::unpacked(const SqlValue &V) {
  const UnpackedNumeric Result = tryToUnpack(V);
  handBackIf(Result.IsRare, K.getFalse());
  return Result.Number;
}

Bytes RowValues::bytes(const SqlValue &V) {
  if (!V.Ty.isVarlena() || !V.Payload)
    return contents(*this, V);
  for (const auto &[Payload, Known] : Contents)
    if (Payload == V.Payload)
      return Known;
  return Contents.emplace_back(V.Payload, contents(*this, V)).second;
}

Value *RowValues::datum(const SqlValue &V) {
  if (V.Datum)
    return V.Datum;
  return K.choose(V.IsNull, K.getInt64(0),
                  payloadToDatum(K, V.Ty, packed(V).Payload));
}

SqlValue RowValues::merge(Type Ty, llvm::MutableArrayRef<Arm> Arms) {
  if (Arms.size() == 1)
    return Arms[0].Result;
  auto InEachArm = [&](auto Emit) {
    for (Arm &A : Arms) {
      const Conditional Scope(*this);
      K.SetInsertPoint(A.Block);
      Emit(A.Result);
      A.Block = K.GetInsertBlock();
    }
  };

  // A (null ...) says nothing about a numeric's form or scale.
  SmallVector<SqlValue *> Telling;
  for (Arm &A : Arms)
    if (!llvm::isa_and_present<llvm::ConstantPointerNull>(A.Result.Payload))
      Telling.push_back(&A.Result);
  if (Ty.Kind == TypeKind::Numeric && !Telling.empty() &&
      llvm::all_of(Telling, [&](const SqlValue *V) {
        return V->Ty.Precision == Telling[0]->Ty.Precision &&
               V->Ty.Scale == Telling[0]->Ty.Scale;
      }))
    Ty = Telling[0]->Ty;

  SqlValue Result{Ty};
  if (llvm::any_of(Telling,
                   [](const SqlValue *V) { return V->Unpacked.has_value(); })) {
    Decimal Bounds{nullptr, nullptr, 0, DJ_MAX_SCALE, 0};
    InEachArm([&](SqlValue &V) {
      const Decimal D = V.Unpacked.emplace(unpacked(V));
      if (llvm::is_contained(Telling, &V))
        Bounds = boundsOfEither(Bounds, D);
    });
    InEachArm([&](SqlValue &V) {
      const Decimal D = unpacked(V);
      V.Payload = resize(K, D.Mantissa, Bounds.Bits);
      V.Length = llvm::is_contained(Telling, &V) ? D.Scale
                                                 : K.getInt64(Bounds.MinScale);
    });
    Result.Unpacked = Bounds;
  } else if (Ty.Kind == TypeKind::Slice) {
    InEachArm([&](SqlValue &V) {
      const Bytes Text = bytes(V);
      V.Payload = Text.Data;
      V.Length = Text.Length;
    });
  } else if (Ty.Kind == TypeKind::Oid) {
    InEachArm([&](SqlValue &V) { V.Datum = datum(V); });
  }

  BasicBlock *Join = K.block("join");
  InEachArm([&](SqlValue &) { K.CreateBr(Join); });
  K.enter(Join);
  auto Merged = [&](Value *SqlValue::*Field) -> Value * {
    Value *First = Arms[0].Result.*Field;
    if (llvm::isa<llvm::Constant>(First) &&
        llvm::all_of(Arms, [&](Arm &A) { return A.Result.*Field == First; }))
      return First;
    llvm::PHINode *Phi = llvm::PHINode::Create(First->getType(), Arms.size(),
                                               "", Join->getFirstInsertionPt());
    for (const Arm &A : Arms)
      Phi->addIncoming(A.Result.*Field, A.Block);
    return Phi;
  };
  Result.IsNull = Merged(&SqlValue::IsNull);
  if (Result.Unpacked) {
    Result.Unpacked->Mantissa = Merged(&SqlValue::Payload);
    Result.Unpacked->Scale = Merged(&SqlValue::Length);
    return Result;
  }
  Result.Payload = Merged(&SqlValue::Payload);
  if (Ty.Kind == TypeKind::Slice)
    Result.Length = Merged(&SqlValue::Length);
  if (Ty.Kind == TypeKind::Oid)
    Result.Datum = Merged(&SqlValue::Datum);
  return Result;
}

SqlValue RowValues::either(Type Ty, Value *Condition, const SqlValue &Then,
                           const SqlValue &Else) {
  if (Ty.isInteger() || Ty.isFloat())
    return {Ty, K.choose(Condition, Then.Payload, Else.Payload),
            K.choose(Condition, Then.IsNull, Else.IsNull)};
  Arm Arms[] = {{Then, K.block("then")}, {Else, K.block("else")}};
  K.CreateCondBr(Condition, Arms[0].Block, Arms[1].Block);
  return merge(Ty, Arms);
}
