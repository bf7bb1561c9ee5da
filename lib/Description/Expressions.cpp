//===- Expressions.cpp - Parsing and typing expressions -------------------===//

#include "Expressions.h"
#include "Signatures.h"
#include "Types.h"
#include "deformjit/ABI.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace deformjit;
using llvm::ArrayRef;
using llvm::StringRef;
using llvm::Twine;

namespace {
struct OperatorName {
  llvm::StringLiteral Spelling;
  Opcode Op;
  Signature Sig;
};
} // namespace

static constexpr OperatorName OperatorNames[] = {
#define OPERATOR(Name, Spelling, Sig) {Spelling, Opcode::Name, Signature::Sig},
#include "deformjit/Operators.def"
};

static Expr makeExpr(Opcode Op, Type Ty = {TypeKind::Bool}) {
  Expr E;
  E.Op = Op;
  E.Ty = Ty;
  return E;
}

Expr ExprParser::parse(const Form &F) {
  if (++Operations > DJ_MAX_OPERATIONS)
    S.fail(F, "a kernel has at most " + Twine(DJ_MAX_OPERATIONS) +
                  " operators and operands");
  if (S.failed())
    return {};
  if (!F.IsList)
    return parseWord(F);

  if (F.Word == "and" || F.Word == "or")
    return parseLogical(F.Word == "and" ? Opcode::And : Opcode::Or, F);
  if (F.Word == "if" || F.Word == "coalesce")
    return parseChoice(F.Word == "if" ? Opcode::If : Opcode::Coalesce, F);
  if (F.Word == "call" || F.Word == "strict-call")
    return parseCall(F.Word == "call" ? Opcode::Call : Opcode::StrictCall, F);
  if (F.Word == "with")
    return parseWith(F);
  if (F.Word != "null" && F.Word != "is-null" && F.Word != "is-true")
    return parseOperator(F);

  if (!S.expectCount(F, 1, 1))
    return {};
  if (F.Word == "null")
    return makeExpr(Opcode::Null, parseType(S, F.Rest[0]));
  Expr E = makeExpr(F.Word == "is-null" ? Opcode::IsNull : Opcode::IsTrue);
  E.Operands.push_back(E.Op == Opcode::IsNull ? parse(F.Rest[0])
                                              : parseBoolean(F.Rest[0]));
  return E;
}

Expr ExprParser::parseBoolean(const Form &F) {
  Expr E = parse(F);
  if (E.Ty.Kind != TypeKind::Bool)
    S.fail(F, "expected a bool, not " + spelling(E.Ty.Kind));
  return E;
}

Expr ExprParser::parseDatum(const Form &F) {
  Expr E = parse(F);
  if (E.Ty.Kind == TypeKind::Slice)
    S.fail(F, "the result of 'trim' can only be compared, matched or grouped");
  return E;
}

Expr ExprParser::parseWord(const Form &F) {
  if (F.Word == "true" || F.Word == "false")
    return makeExpr(F.Word == "true" ? Opcode::True : Opcode::False);
  if (F.Word == "it") {
    if (!Bound.empty())
      return makeExpr(Opcode::It, Bound.back());
    S.fail(F, "'it' is outside any 'with'");
    return {};
  }

  StringRef Word = F.Word;
  if (!Word.consume_front("$"))
    return parseColumn(F);
  unsigned Number = 0;
  if (Word.getAsInteger(10, Number) || Number < 1 ||
      Number > D.Arguments.size()) {
    S.fail(F, "there is no argument " + F.Word + "; " +
                  Twine(D.Arguments.size()) + " declared");
    return {};
  }
  Expr E = makeExpr(Opcode::Argument, D.Arguments[Number - 1].Ty);
  E.Index = Number - 1;
  return E;
}

Expr ExprParser::parseColumn(const Form &F) {
  const StringRef Name = StringRef(F.Word).split('.').first;
  const StringRef Suffix = StringRef(F.Word).split('.').second;
  const auto Found =
      llvm::find_if(D.Inputs, [&](const Input &I) { return I.Name == Name; });
  unsigned Number = 0;
  if (llvm::isDigit(F.Word[0]) || F.Word[0] == '-') {
    S.fail(F, "constants are passed as arguments: declare one and write $1");
  } else if (Suffix.getAsInteger(10, Number)) {
    S.fail(F,
           "'" + F.Word + "' is not an expression; a column is written as t.1");
  } else if (Found == D.Inputs.end()) {
    S.fail(F, "there is no input '" + Name + "'");
  } else if (Number < 1 || Number > Found->Layout.size()) {
    S.fail(F, "there is no column " + F.Word + "; '" + Name + "' has " +
                  Twine(Found->Layout.size()));
  } else {
    Expr E = makeExpr(Opcode::Column, Found->Layout[Number - 1].Ty);
    E.Input = static_cast<unsigned>(Found - D.Inputs.begin());
    E.Index = Number - 1;
    return E;
  }
  return {};
}

Expr ExprParser::parseLogical(Opcode Op, const Form &F) {
  Expr E = makeExpr(Op);
  S.expectCount(F, 1, AnyNumber);
  for (const Form &Operand : F.Rest)
    E.Operands.push_back(parseBoolean(Operand));
  return E;
}

Expr ExprParser::parseChoice(Opcode Op, const Form &F) {
  Expr E = makeExpr(Op);
  if (!S.expectCount(F, Op == Opcode::If ? 3 : 1, AnyNumber))
    return E;
  if (Op == Opcode::If && F.Rest.size() % 2 == 0)
    S.fail(F, "'if' takes pairs of a condition and a value, then a last value");

  bool Typed = false;
  for (size_t I = 0; I < F.Rest.size(); ++I) {
    if (Op == Opcode::If && I % 2 == 0 && I + 1 < F.Rest.size()) {
      E.Operands.push_back(parseBoolean(F.Rest[I]));
      continue;
    }
    E.Operands.push_back(parseDatum(F.Rest[I]));
    const Type Ty = E.Operands.back().Ty;
    if (Typed && (Ty.Kind != E.Ty.Kind || Ty.width() != E.Ty.width()))
      S.fail(F.Rest[I], "the values of '" + F.Word + "' differ in type: " +
                            spelling(E.Ty.Kind) + " and " + spelling(Ty.Kind));
    E.Ty = {Ty.Kind, Ty.FixedLength};
    Typed = true;
  }
  return E;
}

Expr ExprParser::parseWith(const Form &F) {
  Expr E = makeExpr(Opcode::With);
  if (!S.expectCount(F, 2, 2))
    return E;
  E.Operands.push_back(parse(F.Rest[0]));
  Bound.push_back(E.Operands[0].Ty);
  E.Operands.push_back(parse(F.Rest[1]));
  Bound.pop_back();
  E.Ty = E.Operands[1].Ty;
  return E;
}

Expr ExprParser::parseCall(Opcode Op, const Form &F) {
  if (!S.expectCount(F, 2, AnyNumber))
    return {};
  Expr E = makeExpr(Op, parseType(S, F.Rest[0]));
  for (const Form &Operand : ArrayRef(F.Rest).drop_front())
    E.Operands.push_back(parseDatum(Operand));
  const Expr &Callee = E.Operands.front();
  if (Callee.Op != Opcode::Argument || Callee.Ty.Kind != TypeKind::Int8 ||
      !D.Arguments[Callee.Index].Constant)
    S.fail(F.Rest[1], "the function must be an (address constant) argument");
  return E;
}

Expr ExprParser::parseOperator(const Form &F) {
  const OperatorName *Found =
      llvm::find_if(OperatorNames, [&](const OperatorName &Entry) {
        return Entry.Spelling == F.Word;
      });
  if (Found == std::end(OperatorNames)) {
    S.fail(F, "unknown operator '" + F.Word + "'");
    return {};
  }

  Expr E = makeExpr(Found->Op);
  ArrayRef<Form> Operands = F.Rest;
  const bool Qualified =
      Found->Sig == Signature::Conversion || Found->Sig == Signature::Scaling;
  const unsigned Count = arity(Found->Sig) + Qualified;
  if (!S.expectCount(F, Count, Count))
    return {};
  if (Found->Sig == Signature::Conversion)
    E.Ty = parseType(S, Operands.front());
  if (Found->Sig == Signature::Scaling)
    E.Index = S.number(Operands.front(), "the scale", 0, DJ_MAX_SCALE);

  std::string Types;
  for (const Form &Operand : Operands.drop_front(Qualified)) {
    E.Operands.push_back(parse(Operand));
    Types += Types.empty() ? "" : " and ";
    Types += spelling(E.Operands.back().Ty.Kind);
  }
  if (const std::optional<Type> Result = resultType(Found->Sig, E))
    E.Ty = *Result;
  else if (Found->Sig == Signature::Conversion)
    S.fail(F, "cannot cast " + Types + " to " + spelling(E.Ty.Kind));
  else
    S.fail(F, "'" + F.Word + "' does not apply to " + Types);
  return E;
}
