//===- Aggregates.cpp - Parsing accumulators, and the sink that has them --===//

#include "Aggregates.h"
#include "deformjit/Pipeline.h"

using namespace deformjit;
using llvm::ArrayRef;
using llvm::StringLiteral;
using llvm::Twine;

namespace {
enum class Operands : uint8_t {
  Any,
  SmallNumbers,
  ExactNumbers,
  Ordered,
  Text,
  Int8,
  Integers,
  Interval,
  Datums
};
} // namespace

static constexpr StringLiteral AccumulatorNames[] = {
#define ACCUMULATOR(Name, Spelling, Types) Spelling,
#include "deformjit/Accumulators.def"
};
static constexpr Operands AccumulatorOperands[] = {
#define ACCUMULATOR(Name, Spelling, Types) Operands::Types,
#include "deformjit/Accumulators.def"
};

static bool isAmong(Type Ty, Operands Types) {
  constexpr unsigned IntervalSize = 16;
  const bool IsNumeric = Ty.Kind == TypeKind::Numeric;
  switch (Types) {
  case Operands::Any:
  case Operands::Datums:
    return true;
  case Operands::SmallNumbers:
    return Ty.isFloat() || (Ty.isInteger() && Ty.Kind != TypeKind::Int8);
  case Operands::ExactNumbers:
    return Ty.isInteger() || IsNumeric;
  case Operands::Ordered:
    return Ty.isByValue() || IsNumeric;
  case Operands::Text:
    return Ty.Kind == TypeKind::Text || Ty.Kind == TypeKind::Slice;
  case Operands::Int8:
    return Ty.Kind == TypeKind::Int8;
  case Operands::Integers:
    return Ty.isInteger();
  case Operands::Interval:
    return Ty.Kind == TypeKind::Fixed && Ty.width() == IntervalSize;
  }
  return false;
}

static Accumulator parseAccumulator(Source &S, ExprParser &Exprs, const Form &F,
                                    bool InPipeline) {
  if (InPipeline && F.Word == "when" && S.expectCount(F, 2, 2)) {
    Expr Condition = Exprs.parseBoolean(F.Rest[0]);
    if (F.Rest[1].Word == "when")
      S.fail(F.Rest[1], "an accumulator has at most one 'when'");
    Accumulator A = parseAccumulator(S, Exprs, F.Rest[1], !S.failed());
    A.Condition = std::move(Condition);
    return A;
  }

  const size_t Known = InPipeline ? std::size(AccumulatorNames)
                                  : size_t(AccumulatorKind::Max) + 1;
  Accumulator A{S.choose<AccumulatorKind>(F, "accumulator",
                                          ArrayRef(AccumulatorNames, Known)),
                {}};
  A.Operand.Op = Opcode::True;
  if (A.Kind == AccumulatorKind::Server) {
    for (const Form &Operand : F.Rest)
      A.ServerOperands.push_back(Exprs.parse(Operand));
    return A;
  }
  if (S.expectCount(F, A.Kind == AccumulatorKind::Count ? 0 : 1, 1) &&
      !F.Rest.empty())
    A.Operand = Exprs.parse(F.Rest[0]);
  if (!isAmong(A.Operand.Ty, AccumulatorOperands[size_t(A.Kind)]))
    S.fail(F,
           "'" + F.Word + "' does not apply to " + spelling(A.Operand.Ty.Kind));
  return A;
}

std::vector<Accumulator> deformjit::parseAccumulators(Source &S,
                                                      ExprParser &Exprs,
                                                      const Form &F,
                                                      bool InPipeline) {
  std::vector<Accumulator> All;
  for (const Form &Each : F.Rest) {
    if (All.size() == DJ_MAX_ACCUMULATORS)
      S.fail(Each, "a kernel has at most " + Twine(DJ_MAX_ACCUMULATORS) +
                       " accumulators");
    All.push_back(parseAccumulator(S, Exprs, Each, InPipeline));
  }
  return All;
}

Expr deformjit::parseColumn(Source &S, ExprParser &Exprs, const Form &F) {
  Expr E = Exprs.parse(F);
  if (E.Op != Opcode::Column)
    S.fail(F, "expected a column; a 'project' stage can compute it");
  return E;
}

static GroupingSet parseSet(Source &S, ExprParser &Exprs, const Form &F) {
  static constexpr StringLiteral Names[] = {"plain", "sorted", "hashed",
                                            "aliased", "growing"};
  GroupingSet Set{S.choose<SetKind>(F, "grouping set", Names), {}};
  const bool HasKeys = Set.Kind != SetKind::Plain;
  S.expectCount(F, 0, HasKeys ? DJ_MAX_KEYS : 0);
  for (const Form &Key : F.Rest) {
    Set.Keys.push_back(parseColumn(S, Exprs, Key));
    if (Set.Keys.back().Ty.Kind == TypeKind::CString)
      S.fail(Key, "a cstring cannot be a key");
  }
  return Set;
}

Sink deformjit::parseAggregateSink(Source &S, ExprParser &Exprs,
                                   const Form &F) {
  Sink Result;
  Result.Kind = SinkKind::Aggregate;
  for (const Form &Part : F.Rest) {
    if (Part.Word == "accumulate") {
      Result.Accumulators = parseAccumulators(S, Exprs, Part, true);
    } else if (Part.Word != "row") {
      Result.Sets.push_back(parseSet(S, Exprs, Part));
    } else if (Part.Rest.size() % 2 != 0) {
      S.fail(Part, "'row' takes pairs of a place and a column");
    } else {
      for (size_t I = 0; I < Part.Rest.size(); I += 2) {
        Result.Places.push_back(
            S.number(Part.Rest[I], "the place", 1, DJ_MAX_COLUMNS) - 1);
        Result.Values.push_back(parseColumn(S, Exprs, Part.Rest[I + 1]));
      }
    }
  }
  if (Result.Sets.empty() || Result.Sets.size() > DJ_MAX_SETS)
    S.fail(F, "an aggregate has 1 to " + Twine(DJ_MAX_SETS) + " grouping sets");
  return Result;
}
