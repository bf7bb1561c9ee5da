//===- Helpers.cpp - The one emitter of all runtime helpers ---------------===//

#include "Core/Varlena.h"
#include "Operators/Operators.h"
#include "Values/Decimal.h"

using namespace deformjit;

static void pass(RowValues &R, Helper::Passed As, const SqlValue &V,
                 Value *IsNull, Values &Passed) {
  Kernel &K = R.K;
  switch (As) {
  case Helper::AsBOOL:
  case Helper::AsINT4:
  case Helper::AsINT8:
    return Passed.push_back(
        K.CreateIntCast(V.Payload, K.getInt64Ty(), V.Ty.isInteger()));
  case Helper::AsFLOAT8:
    return Passed.push_back(V.Payload);
  case Helper::AsADDRESS:
    return Passed.push_back(K.CreateIntToPtr(V.Payload, K.getPtrTy()));
  case Helper::AsUNTOASTED: {
    const Bytes Text = contentsOr(K, V, [&](Value *) -> Bytes {
      R.handBackIf(K.getTrue(), K.getFalse());
      return {K.zeros(1), K.getInt64(0)};
    });
    return Passed.append({Text.Data, Text.Length});
  }
  case Helper::AsSTRING:
  case Helper::AsNUMERIC: {
    const Bytes Text = R.bytes(V);
    return Passed.append({Text.Data, Text.Length});
  }
  case Helper::AsDECIMAL:
    return Passed.append(DecimalMath(R, IsNull).fields(R.unpacked(V)));
  }
}

/// The fields are not written for a NULL, whose payload must still be harmless.
static SqlValue receive(Kernel &K, Helper::Passed As, Type Ty, Value *Result,
                        Value *IsNull) {
  auto Field = [&](size_t Offset, Value *IfNull) {
    return K.CreateSelect(IsNull, IfNull,
                          K.load(IfNull->getType(), Result, Offset));
  };
  auto Word = [&](size_t Offset) { return Field(Offset, K.getInt64(0)); };
  SqlValue V{Ty, nullptr, IsNull};
  if (As == Helper::AsSTRING || As == Helper::AsNUMERIC)
    V.Payload = Field(offsetof(DJResult, bytes), varlena::placeholder(K));
  else if (As == Helper::AsFLOAT8)
    V.Payload = Field(offsetof(DJResult, real),
                      llvm::ConstantFP::getZero(K.getDoubleTy()));
  else if (As == Helper::AsDECIMAL)
    V.Unpacked = {Word(offsetof(DJResult, integer)),
                  Word(offsetof(DJResult, scale)), 64, 0, DJ_MAX_HELPER_SCALE};
  else
    V.Payload =
        fromDatum(K, Ty, Word(offsetof(DJResult, integer)), IsNull).Payload;
  if (As == Helper::AsSTRING)
    V.Length = Word(offsetof(DJResult, length));
  return V;
}

SqlValue deformjit::emitHelper(RowValues &R, const Helper &H, Type Result,
                               ArrayRef<SqlValue> Operands) {
  Kernel &K = R.K;
  Value *IsNull = K.getFalse();
  for (const SqlValue &V : Operands)
    IsNull = K.CreateOr(IsNull, V.IsNull);
  Values Passed;
  if (!H.IsPredicate)
    Passed.push_back(
        K.variable(llvm::ArrayType::get(K.getInt64Ty(),
                                        sizeof(DJResult) / sizeof(int64_t)),
                   H.Function + ".result"));
  for (auto [As, V] : llvm::zip_equal(H.Operands, Operands))
    pass(R, As, V, IsNull, Passed);

  auto Call = [&]() -> Values {
    return {K.callRuntime(H.Offset, H.Function, K.getInt32Ty(), Passed)};
  };
  if (H.IsPredicate)
    return {Result, K.CreateIsNotNull(Call()[0]), IsNull};
  Value *Outcome =
      K.ifElse(K.CreateNot(IsNull), "helper", Call,
               [&]() -> Values { return {K.getInt32(DJ_NULL)}; })[0];
  if (H.HasRareCases)
    R.handBackIf(K.CreateICmpEQ(Outcome, K.getInt32(DJ_RARE)), K.getFalse());
  return receive(K, H.Result, Result, Passed[0],
                 K.CreateICmpEQ(Outcome, K.getInt32(DJ_NULL)));
}
