//===- Common.cpp - Parts that a row computes only once -------------------===//
//
// The first use may lie in a branch, or meet a rare case. So a flag says
// whether the row has the value. Where it always has, the optimiser drops the
// later uses' code.
//
//===----------------------------------------------------------------------===//

#include "Expressions/Row.h"

using namespace deformjit;

/// Where a value has its registers. Some are null.
static SmallVector<Value **, 6> fieldsOf(SqlValue &V) {
  SmallVector<Value **, 6> Fields{&V.Payload, &V.IsNull, &V.Datum, &V.Length};
  if (V.Unpacked)
    Fields.append({&V.Unpacked->Mantissa, &V.Unpacked->Scale});
  return Fields;
}

/// Whether all that is known of them while generating is the same.
static bool haveSameForm(SqlValue A, SqlValue B) {
  auto Facts = [](const SqlValue &V) {
    const Decimal D = V.Unpacked.value_or(Decimal{});
    return std::tuple(V.Ty.Kind, V.Ty.FixedLength, V.Ty.Precision, V.Ty.Scale,
                      D.Bits, D.MinScale, D.MaxScale);
  };
  auto HaveSameType = [](Value **X, Value **Y) {
    return *X && *Y ? (*X)->getType() == (*Y)->getType() : *X == *Y;
  };
  return Facts(A) == Facts(B) &&
         llvm::equal(fieldsOf(A), fieldsOf(B), HaveSameType);
}

/// The variables start anew with the row, so no loop carries them.
Row::CommonPart Row::makeCommonPart(SqlValue V) {
  const Builder::InsertPointGuard Guard(K);
  K.SetInsertPoint(Start, Start->getFirstInsertionPt());
  auto Zeroed = [&](llvm::Type *Ty) {
    Value *Variable = K.variable(Ty, "common");
    K.CreateStore(llvm::Constant::getNullValue(Ty), Variable);
    return Variable;
  };
  CommonPart Part{V, Zeroed(K.getInt1Ty())};
  for (Value **Field : fieldsOf(V))
    Part.Variables.push_back(*Field ? Zeroed((*Field)->getType()) : nullptr);
  return Part;
}

void Row::keep(const CommonPart &Part, SqlValue V) {
  for (auto [Field, Variable] : llvm::zip_equal(fieldsOf(V), Part.Variables))
    if (Variable)
      K.CreateStore(*Field, Variable);
  K.CreateStore(K.getTrue(), Part.IsKnown);
}

//   if (!known) {
//     kept = operand;
//     known = true;
//   }
//   return kept;
SqlValue Row::emitCommon(const Expr &E) {
  if (!CommonParts.contains(E.Index)) {
    const SqlValue V = emit(E.Operands[0]);
    keep(CommonParts.try_emplace(E.Index, makeCommonPart(V)).first->second, V);
    return V;
  }

  const CommonPart Part = CommonParts.at(E.Index);
  BasicBlock *Compute = K.block("common.compute");
  BasicBlock *Join = K.block("common.join");
  llvm::BranchInst *Test =
      K.CreateCondBr(K.CreateLoad(K.getInt1Ty(), Part.IsKnown), Join, Compute);
  K.enter(Compute);
  const Conditional Scope(*this);
  SqlValue V = emit(E.Operands[0]);
  if (!haveSameForm(V, Part.First)) {
    Test->setSuccessor(0, Compute);
    Join->eraseFromParent();
    return V;
  }

  keep(Part, V);
  K.CreateBr(Join);
  K.enter(Join);
  for (auto [Field, Variable] : llvm::zip_equal(fieldsOf(V), Part.Variables))
    if (Variable && !llvm::isa<llvm::Constant>(*Field))
      *Field = K.CreateLoad((*Field)->getType(), Variable);
  V.Constant = false;
  return V;
}

static void collectCommon(const Expr &E, SmallVector<unsigned> &Numbers) {
  if (E.Op == Opcode::Common)
    Numbers.push_back(E.Index);
  for (const Expr &Operand : E.Operands)
    collectCommon(Operand, Numbers);
}

bool deformjit::haveCommonPart(ArrayRef<Expr> Some, const Expr &Other) {
  SmallVector<unsigned> Numbers;
  for (const Expr &E : Some)
    collectCommon(E, Numbers);
  return Other.any([&](const Expr &E) {
    return E.Op == Opcode::Common && llvm::is_contained(Numbers, E.Index);
  });
}
