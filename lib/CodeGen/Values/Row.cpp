//===- Row.cpp - Evaluating expressions on one row ------------------------===//

#include "Values/Row.h"
#include "Operators/Operators.h"
#include "Values/Decimal.h"
#include "Values/Numeric.h"

using namespace deformjit;

/// In simple instructions, about what a mispredicted branch costs.
static constexpr unsigned BranchCost = 12;

/// What it costs to evaluate \p E needlessly. That is too much if it may fail:
/// an earlier condition is often there to keep such rows away.
static unsigned needlessCost(const Expr &E) {
  unsigned Cost = 0;
  for (const Expr &Operand : E.Operands)
    Cost += needlessCost(Operand);
  switch (E.Op) {
  case Opcode::Column:
  case Opcode::Argument:
  case Opcode::Null:
  case Opcode::True:
  case Opcode::False:
  case Opcode::It:
  case Opcode::With:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Not:
  case Opcode::IsNull:
  case Opcode::IsTrue:
    return Cost;
  case Opcode::Equal:
  case Opcode::NotEqual:
  case Opcode::BitAnd:
    return Cost + (E.Operands[0].Ty.isByValue() ? 1 : 4);
  case Opcode::Less:
  case Opcode::LessOrEqual:
  case Opcode::Greater:
  case Opcode::GreaterOrEqual:
    return Cost + (E.Operands[0].Ty.isByValue()  ? 1
                   : E.Operands[0].Ty.isString() ? BranchCost
                                                 : 6);
  case Opcode::Trim:
    return Cost + 4;
  case Opcode::Cast:
    if (E.Ty.width() > E.Operands[0].Ty.width() &&
        E.Ty.isFloat() == E.Operands[0].Ty.isFloat())
      return Cost;
    [[fallthrough]];
  default:
    return Cost + BranchCost + 1;
  }
}

size_t deformjit::countBranchless(ArrayRef<Expr> Conditions) {
  unsigned Cost = needlessCost(Conditions.front());
  size_t Count = 1;
  for (; Count < Conditions.size(); ++Count) {
    Cost += needlessCost(Conditions[Count]);
    if (Cost > BranchCost)
      break;
  }
  return Count;
}

/// Forgets, at the end of its scope, the values computed within it.
class Row::Conditional {
public:
  explicit Conditional(Row &R)
      : R(R), Columns(R.Columns.size()), Decimals(R.Decimals.size()) {}
  Conditional(const Conditional &) = delete;
  Conditional &operator=(const Conditional &) = delete;
  ~Conditional() {
    R.Columns.truncate(Columns);
    R.Decimals.truncate(Decimals);
  }

private:
  Row &R;
  size_t Columns, Decimals;
};

SqlValue Row::evaluate(const Expr &E) {
  for (unsigned I = 0; I < Inputs.size(); ++I)
    Inputs[I]->locate(columnsRead(E, I));
  return emit(E);
}

Value *Row::isTrue(const SqlValue &V) {
  return K.CreateAnd(V.Payload, K.CreateNot(V.IsNull));
}

Value *Row::allTrue(ArrayRef<Expr> Clauses) {
  Value *All = K.getTrue();
  for (const Expr &Clause : Clauses)
    All = K.CreateAnd(All, isTrue(evaluate(Clause)), "passes");
  return All;
}

void Row::require(ArrayRef<Expr> Clauses, BasicBlock *Reject) {
  for (const Expr &Clause : Clauses)
    K.leaveIf(K.CreateNot(allTrue(Clause)), Reject);
}

void Row::handBackIf(Value *Condition, Value *IsNull) {
  K.leaveIf(K.CreateAnd(Condition, K.CreateNot(IsNull)), HandBack,
            Odds::Unlikely);
}

SqlValue Row::packed(const SqlValue &V) {
  if (V.Payload || !V.Unpacked)
    return V;
  return {V.Ty, packNumeric(K, *V.Unpacked), V.IsNull};
}

Decimal Row::unpacked(const SqlValue &V) {
  if (V.Unpacked)
    return *V.Unpacked;
  if (V.Ty.isInteger())
    return integerDecimal(K, V.Payload, 0);
  if (V.IsNull == K.getTrue() && llvm::isa<llvm::Constant>(V.Payload))
    return integerDecimal(K, K.getInt8(0), 0);
  for (const auto &[Payload, Known] : Decimals)
    if (Payload == V.Payload)
      return Known;
  return Decimals.emplace_back(V.Payload, unpackNumeric(*this, V)).second;
}

Value *Row::datum(const SqlValue &V) {
  if (V.Datum)
    return V.Datum;
  return K.choose(V.IsNull, K.getInt64(0),
                  payloadToDatum(K, V.Ty, packed(V).Payload));
}

SqlValue Row::emit(const Expr &E) {
  switch (E.Op) {
  case Opcode::Column:
    return emitColumn(E);
  case Opcode::Argument:
    handBackIf(K.isPending(E.Index), K.getFalse());
    return K.argument(E.Index);
  case Opcode::Null:
    return nullValue(K, E.Ty);
  case Opcode::True:
  case Opcode::False:
    return {E.Ty, K.getInt1(E.Op == Opcode::True), K.getFalse()};
  case Opcode::It:
    return Bound.back();
  case Opcode::With: {
    Bound.push_back(emit(E.Operands[0]));
    const SqlValue Result = emit(E.Operands[1]);
    Bound.pop_back();
    return Result;
  }
  case Opcode::And:
  case Opcode::Or:
    return emitLogical(E);
  case Opcode::If:
  case Opcode::Coalesce:
    return emitChoice(E);
  case Opcode::IsNull:
    return {E.Ty, emit(E.Operands[0]).IsNull, K.getFalse()};
  case Opcode::IsTrue:
    return {E.Ty, isTrue(emit(E.Operands[0])), K.getFalse()};
  case Opcode::Call:
  case Opcode::StrictCall:
    return emitCall(E);
  default:
    return emitOperator(E);
  }
}

SqlValue Row::emitColumn(const Expr &E) {
  for (const auto &[Read, Known] : Columns)
    if (Read->Input == E.Input && Read->Index == E.Index)
      return Known;
  return Columns.emplace_back(&E, Inputs[E.Input]->read(E.Index)).second;
}

/// AND is decided by a false operand and OR by a true one. Failing that, a NULL
/// operand makes it NULL.
SqlValue Row::emitLogical(const Expr &E) {
  const bool Decisive = E.Op == Opcode::Or;
  Value *Decided = K.getFalse(), *AnyNull = K.getFalse();
  SmallVector<Arm> Arms;
  std::optional<Conditional> Scope;

  for (ArrayRef<Expr> Rest = E.Operands;;) {
    const ArrayRef<Expr> Group = Rest.take_front(countBranchless(Rest));
    Rest = Rest.drop_front(Group.size());
    for (const Expr &Operand : Group) {
      SqlValue V = emit(Operand);
      V.Payload = K.CreateXor(V.Payload, K.getInt1(!Decisive));
      Decided = K.CreateOr(Decided, isTrue(V));
      AnyNull = K.CreateOr(AnyNull, V.IsNull);
    }
    if (Rest.empty())
      break;
    if (!Scope)
      Scope.emplace(*this);
    Arms.push_back(
        {{E.Ty, K.getInt1(Decisive), K.getFalse()}, K.block("decided")});
    K.leaveIf(Decided, Arms.back().Block);
    Decided = K.getFalse();
  }

  const SqlValue Last{E.Ty, K.CreateXor(Decided, K.getInt1(!Decisive)),
                      K.CreateAnd(AnyNull, K.CreateNot(Decided))};
  Arms.push_back({Last, K.GetInsertBlock()});
  return merge(E.Ty, Arms);
}

SqlValue Row::emitChoice(const Expr &E) {
  std::optional<Conditional> Scope(std::in_place, *this);
  SmallVector<Arm> Arms;
  ArrayRef<Expr> Rest = E.Operands;
  while (Rest.size() > 1) {
    const SqlValue First = emit(Rest[0]);
    BasicBlock *Then = K.block("then"), *Else = K.block("else");
    K.CreateCondBr(E.Op == Opcode::If ? isTrue(First)
                                      : K.CreateNot(First.IsNull),
                   Then, Else);
    K.enter(Then);
    const Conditional ArmScope(*this);
    SqlValue Result = E.Op == Opcode::If ? emit(Rest[1]) : First;
    if (E.Op == Opcode::Coalesce)
      Result.IsNull = K.getFalse();
    Arms.push_back({Result, K.GetInsertBlock()});
    K.enter(Else);
    Rest = Rest.drop_front(E.Op == Opcode::If ? 2 : 1);
  }
  const SqlValue Last = emit(Rest[0]);
  Arms.push_back({Last, K.GetInsertBlock()});
  // Merging adds code to every arm, which cannot use what later ones computed.
  Scope.reset();
  return merge(E.Ty, Arms);
}

/// Joins arms whose blocks are not yet ended.
SqlValue Row::merge(Type Ty, llvm::MutableArrayRef<Arm> Arms) {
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
  if (!Telling.empty() && llvm::all_of(Telling, [&](const SqlValue *V) {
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
    llvm::PHINode *Phi = K.CreatePHI(First->getType(), Arms.size());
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
  if (Ty.Kind == TypeKind::Oid)
    Result.Datum = Merged(&SqlValue::Datum);
  return Result;
}

SqlValue Row::emitCall(const Expr &E) {
  Values Datums, Nulls;
  Value *Skip = K.getFalse();
  for (const Expr &Operand : ArrayRef(E.Operands).drop_front()) {
    const SqlValue V = emit(Operand);
    Datums.push_back(datum(V));
    Nulls.push_back(V.IsNull);
    if (E.Op == Opcode::StrictCall)
      Skip = K.CreateOr(Skip, V.IsNull);
  }

  auto Invoke = [&]() -> Values {
    Value *Call =
        K.CreateIntToPtr(K.argument(E.Operands[0].Index).Payload, K.getPtrTy());
    auto Field = [&](size_t Offset, StringRef Name) {
      return K.load(K.getPtrTy(), Call, Offset, Name);
    };
    Value *Arguments = Field(offsetof(DJCall, arguments), "call.arguments");
    for (size_t I = 0; I < Datums.size(); ++I) {
      Value *Slot = K.at(Arguments, I * sizeof(DJArgument));
      K.store(Datums[I], Slot, offsetof(DJArgument, value));
      K.store(Nulls[I], Slot, offsetof(DJArgument, isnull));
    }
    Value *IsNull = Field(offsetof(DJCall, isnull), "call.isnull");
    K.store(K.getFalse(), IsNull);
    Value *Function = Field(offsetof(DJCall, function), "call.function");
    Value *Datum = K.CreateCall(
        llvm::FunctionType::get(K.getInt64Ty(), {K.getPtrTy()}, false),
        Function, {Field(offsetof(DJCall, info), "call.info")});
    return {Datum, K.loadFlag(IsNull)};
  };
  const Values Result = K.ifElse(
      K.CreateNot(Skip), "call", Invoke,
      [&]() -> Values { return {K.getInt64(0), K.getTrue()}; }, Odds::Likely);
  return fromDatum(K, E.Ty, Result[0], Result[1]);
}

SqlValue Row::emitOperator(const Expr &E) {
  const SqlValue Left = emit(E.Operands.front());
  const SqlValue Right = E.Operands.size() > 1 ? emit(E.Operands[1]) : Left;
  const Operation Op{*this, K,     E,
                     Left,  Right, K.CreateOr(Left.IsNull, Right.IsNull)};
  switch (E.Op) {
#define OPERATOR(Name, Spelling, Signature)                                    \
  case Opcode::Name:                                                           \
    return emit##Name(Op);
#include "deformjit/Operators.def"
  default:
    llvm_unreachable("emit() handles all but the operators");
  }
}

SmallVector<unsigned, DJ_MAX_INPUTS>
deformjit::columnsRead(const Description &D) {
  SmallVector<unsigned, DJ_MAX_INPUTS> Counts;
  for (unsigned I = 0; I < D.Inputs.size(); ++I) {
    unsigned Count =
        std::max({columnsRead(D.Clauses, I), columnsRead(D.Keys, I),
                  columnsRead(D.Outputs, I)});
    for (const Accumulator &A : D.Accumulators)
      Count = std::max(Count, columnsRead(A.Operand, I));
    Counts.push_back(Count);
  }
  return Counts;
}

void deformjit::emitSingleRow(Kernel &K, ArrayRef<unsigned> Wanted,
                              BasicBlock *HandBack,
                              function_ref<void(Row &)> Body) {
  const ArrayRef<Input> Inputs = K.description().Inputs;
  Values Tuples(Inputs.size(), nullptr);
  bool AnyNullable = false;
  for (unsigned I = 0; I < Inputs.size(); ++I) {
    if (Inputs[I].Form == InputForm::Values)
      continue;
    Tuples[I] = K.inputPointer(I, offsetof(DJInput, tuple), "tuple");
    AnyNullable |= Inputs[I].Layout.anyNullable(Wanted[I]);
  }

  auto EmitBody = [&](bool Plain) {
    Row::Readers Readers;
    for (unsigned I = 0; I < Inputs.size(); ++I)
      Readers.push_back(
          !Tuples[I] ? readValues(K, I)
          : Plain    ? readPlainTuple(K, I, Tuples[I], Wanted[I])
                     : readAnyTuple(K, I, Tuples[I], Wanted[I], HandBack));
    Row R(K, std::move(Readers), HandBack);
    Body(R);
  };
  if (AnyNullable) {
    BasicBlock *Sparse = K.block("sparse");
    for (unsigned I = 0; I < Inputs.size(); ++I)
      if (Tuples[I])
        K.leaveIf(K.CreateNot(isPlainTuple(K, Tuples[I], Wanted[I])), Sparse);
    EmitBody(true);
    K.enter(Sparse);
  }
  EmitBody(false);
}
