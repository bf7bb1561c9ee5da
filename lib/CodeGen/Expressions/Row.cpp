//===- Row.cpp - Evaluating expressions on one row ------------------------===//

#include "Expressions/Row.h"
#include "Operators/Operators.h"

using namespace deformjit;

/// In simple instructions, about what a mispredicted branch costs.
static constexpr unsigned BranchCost = 12;
static constexpr unsigned TooCostly = BranchCost + 1;

static unsigned operatorCost(const Expr &E) {
  const Type From = E.Operands.front().Ty;
  const unsigned CostNEVER = 0, CostSOMETIMES = TooCostly;
  const unsigned CostIF_NARROWING = // NOLINT(readability-identifier-naming)
      E.Ty.width() > From.width() && E.Ty.isFloat() == From.isFloat()
          ? 0
          : TooCostly;
  if (!From.isByValue() && E.Op != Opcode::Trim) {
    if (E.Op == Opcode::Equal || E.Op == Opcode::NotEqual)
      return 4;
    const bool Orders = E.Op >= Opcode::Less && E.Op <= Opcode::GreaterOrEqual;
    return !Orders ? TooCostly : From.isString() ? BranchCost : 6;
  }
  const std::pair<Opcode, unsigned> Costs[] = {
#define DJ_OPERATOR(Name, Spelling, Signature, Rare, Instructions)             \
  {Opcode::Name, Cost##Rare + (Instructions)},
#include "deformjit/Operators.def"
  };
  for (const auto &[Op, Cost] : Costs)
    if (Op == E.Op)
      return Cost;
  return TooCostly;
}

/// What it costs to evaluate \p E needlessly. That is too much if it may fail:
/// an earlier condition is often there to keep such rows away.
static unsigned needlessCost(const Expr &E) {
  if (E.Operands.empty())
    return E.Resolves ? TooCostly : 0;
  unsigned Cost = 0;
  for (const Expr &Operand : E.Operands)
    Cost += needlessCost(Operand);
  switch (E.Op) {
  case Opcode::With:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::IsNull:
  case Opcode::IsTrue:
    return Cost;
  default:
    return Cost + operatorCost(E);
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

void Row::setInput(unsigned Input, std::unique_ptr<InputReader> Reader) {
  if (Input >= Inputs.size())
    Inputs.resize(Input + 1);
  if (Inputs[Input])
    CommonParts.clear();
  Inputs[Input] = std::move(Reader);
  Start = K.GetInsertBlock();
  // A Conditional may have counted the entries, so they stay.
  for (KnownColumn &Known : Columns)
    if (Known.Input == Input)
      Known.Input = UINT_MAX;
}

void Row::locate(const Expr &E) {
  for (unsigned I = 0; I < Inputs.size(); ++I)
    if (Inputs[I])
      Inputs[I]->locate(columnsRead(E, I));
}

SqlValue Row::evaluate(const Expr &E) {
  locate(E);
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

SqlValue Row::emit(const Expr &E) {
  switch (E.Op) {
  case Opcode::Column:
    return emitColumn(E);
  case Opcode::Argument:
    return emitArgument(E);
  case Opcode::Operand:
    return RescueOperands[E.Index];
  case Opcode::Rescue:
    return emitRescue(E);
  case Opcode::Common:
    return emitCommon(E);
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

SmallVector<SqlValue, 4> Row::emitEach(ArrayRef<Expr> Exprs) {
  SmallVector<SqlValue, 4> Results;
  for (const Expr &E : Exprs)
    Results.push_back(emit(E));
  return Results;
}

SqlValue Row::emitColumn(const Expr &E) {
  for (const KnownColumn &Known : Columns)
    if (Known.Input == E.Input && Known.Index == E.Index)
      return Known.Result;
  Columns.push_back({E.Input, E.Index, Inputs[E.Input]->read(E.Index)});
  return Columns.back().Result;
}

SqlValue Row::emitArgument(const Expr &E) {
  if (!E.Resolves)
    handBackIf(K.isPending(E.Index), K.getFalse());
  else
    K.ifThen(
        K.isPending(E.Index), "resolve",
        [&] {
          enterServer();
          K.callRuntime(offsetof(DJRuntime, resolve), "resolve", K.getVoidTy(),
                        {K.frame(), K.getInt64(E.Index)});
        },
        Odds::Unlikely);
  return K.argument(E.Index);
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

SqlValue Row::emitOperator(const Expr &E) {
  for (const Helper &H : helpers())
    if (H.Op == E.Op)
      return emitHelper(*this, H, E.Ty, emitEach(E.Operands));

  const SqlValue Left = emit(E.Operands.front());
  const SqlValue Right = E.Operands.size() > 1 ? emit(E.Operands[1]) : Left;
  const SqlValue Last = E.Operands.size() > 2 ? emit(E.Operands[2]) : Right;
  Value *IsNull = K.CreateOr({Left.IsNull, Right.IsNull, Last.IsNull});
  const Operation Op{*this, K, E, Left, Right, Last, IsNull};
  switch (E.Op) {
#define OPERATOR(Name, Spelling, Signature)                                    \
  case Opcode::Name:                                                           \
    return emit##Name(Op);
#include "deformjit/Operators.def"
  default:
    llvm_unreachable("emit() handles all but the operators");
  }
}
