//===- Calls.cpp - Calls of the server, planned and rare ------------------===//

#include "Expressions/Row.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace deformjit;

/// Returns the datum, and whether it is NULL.
Values Row::invoke(const Expr &Callee, ArrayRef<SqlValue> Operands) {
  Values Datums;
  for (const SqlValue &V : Operands)
    Datums.push_back(datum(V));
  Value *Call =
      K.CreateIntToPtr(K.argument(Callee.Index).Payload, K.getPtrTy());
  auto Field = [&](size_t Offset, StringRef Name) {
    return K.load(K.getPtrTy(), Call, Offset, Name);
  };
  Value *Arguments = Field(offsetof(DJCall, arguments), "call.arguments");
  for (size_t I = 0; I < Datums.size(); ++I) {
    Value *Slot = K.at(Arguments, I * sizeof(DJArgument));
    K.store(Datums[I], Slot, offsetof(DJArgument, value));
    K.store(Operands[I].IsNull, Slot, offsetof(DJArgument, isnull));
  }
  Value *IsNull = Field(offsetof(DJCall, isnull), "call.isnull");
  K.store(K.getFalse(), IsNull);
  K.noteAllocation();
  Value *Function = Field(offsetof(DJCall, function), "call.function");
  Value *Datum = K.CreateCall(
      llvm::FunctionType::get(K.getInt64Ty(), {K.getPtrTy()}, false), Function,
      {Field(offsetof(DJCall, info), "call.info")});
  return {Datum, K.loadFlag(IsNull)};
}

SqlValue Row::emitCall(const Expr &E) {
  const auto Operands = emitEach(ArrayRef(E.Operands).drop_front());
  Value *Skip = K.getFalse();
  if (E.Op == Opcode::StrictCall)
    for (const SqlValue &V : Operands)
      Skip = K.CreateOr(Skip, V.IsNull);
  const Values Result = K.ifElse(
      K.CreateNot(Skip), "call",
      [&] { return invoke(E.Operands[0], Operands); },
      [&]() -> Values { return {K.getInt64(0), K.getTrue()}; }, Odds::Likely);
  return fromDatum(K, E.Ty, Result[0], Result[1]);
}

/// What a rescue computes is lost where its cold path rejoins. So the numeric
/// columns that it always unpacks are unpacked first, for later ones to share.
void Row::unpackAhead(const Expr &E) {
  if (E.Ty.Kind != TypeKind::Numeric || E.Op == Opcode::If ||
      E.Op == Opcode::Coalesce || E.Op == Opcode::With)
    return;
  if (E.Op == Opcode::Column)
    tryToUnpack(emitColumn(E));
  for (const Expr &Operand : E.Operands)
    unpackAhead(Operand);
}

/// The distinct columns of \p E, in the order in which they are written.
static void collectColumns(const Expr &E, SmallVector<const Expr *> &Found) {
  if (E.Op == Opcode::Column && llvm::none_of(Found, [&](const Expr *Seen) {
        return Seen->Input == E.Input && Seen->Index == E.Index;
      }))
    Found.push_back(&E);
  for (const Expr &Operand : E.Operands)
    collectColumns(Operand, Found);
}

/// As attempt(), but the callbacks' blocks are left for them to end.
void Row::emitBothPaths(const Expr &E, FastPath Fast, RarePath IfRare) {
  const bool IsRescue = E.Op == Opcode::Rescue;
  auto Operands =
      emitEach(IsRescue ? ArrayRef(E.Operands).drop_front(2) : ArrayRef(E));
  if (IsRescue)
    unpackAhead(E.Operands[1]);
  else if (E.Op == Opcode::Column)
    unpackAhead(E);

  BasicBlock *Cold = K.block("rare");
  {
    const Conditional Scope(*this);
    const llvm::SaveAndRestore Target(Rare, Cold);
    const llvm::SaveAndRestore Given(RescueOperands,
                                     ArrayRef<SqlValue>(Operands));
    Fast(IsRescue ? emit(E.Operands[1]) : Operands[0]);
  }
  if (Cold->use_empty()) {
    Cold->eraseFromParent();
    return;
  }

  const Conditional Scope(*this);
  K.enter(Cold);
  enterServer();
  if (!IsRescue)
    return IfRare(datum(Operands[0]), Operands[0].IsNull);
  SmallVector<const Expr *> Read;
  collectColumns(E.Operands[1], Read);
  for (const Expr *Column : Read)
    Operands.push_back(emitColumn(*Column));
  const Values Result = invoke(E.Operands[0], Operands);
  IfRare(Result[0], Result[1]);
}

SqlValue Row::emitRescue(const Expr &E) {
  const bool IsSlice = E.Ty.Kind == TypeKind::Slice;
  SmallVector<Arm, 2> Arms;
  auto AddArm = [&](const SqlValue &V) {
    Arms.push_back({V, K.GetInsertBlock()});
  };
  emitBothPaths(
      E, [&](const SqlValue &V) { AddArm(IsSlice ? V : packed(V)); },
      [&](Value *Datum, Value *IsNull) {
        AddArm(
            fromDatum(K, IsSlice ? Type{TypeKind::Text} : E.Ty, Datum, IsNull));
      });
  return merge(E.Ty, Arms);
}

void Row::attempt(const Expr &E, FastPath Fast, RarePath IfRare) {
  locate(E);
  BasicBlock *Join = K.block("attempted");
  emitBothPaths(
      E,
      [&](const SqlValue &V) {
        Fast(V);
        K.CreateBr(Join);
      },
      [&](Value *Datum, Value *IsNull) {
        IfRare(Datum, IsNull);
        K.CreateBr(Join);
      });
  K.enter(Join);
}
