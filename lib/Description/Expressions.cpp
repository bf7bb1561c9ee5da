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

static TypeKind kindOf(Helper::Passed As) {
  constexpr TypeKind Kinds[] = {
      TypeKind::Bool,    TypeKind::Int4,    TypeKind::Int8,
      TypeKind::Float8,  TypeKind::Slice,   TypeKind::Slice,
      TypeKind::Numeric, TypeKind::Numeric, TypeKind::Int8};
  static_assert(std::size(Kinds) == Helper::AsADDRESS + 1);
  return Kinds[As];
}

static std::string operandTypes(const Expr &E) {
  return llvm::join(llvm::map_range(E.Operands,
                                    [](const Expr &Operand) {
                                      return spelling(Operand.Ty.Kind);
                                    }),
                    " and ");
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
  if (F.Word == "common")
    return parseCommon(F);
  if (F.Word == "rescue")
    return parseRescue(F);
  for (const Helper &H : helpers())
    if (H.Spelling == F.Word)
      return parseHelper(H, F);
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
  if (Word.consume_front("$")) {
    if (!Rescue || Word.getAsInteger(10, Number) || Number < 1 ||
        Number > Rescue->Operands.size() - 2) {
      S.fail(F, "there is no operand " + F.Word + " of a 'rescue'");
      return {};
    }
    Expr E = makeExpr(Opcode::Operand, Rescue->Operands[Number + 1].Ty);
    E.Index = Number - 1;
    return E;
  }
  if (Word.getAsInteger(10, Number) || Number < 1 ||
      Number > D.Arguments.size()) {
    S.fail(F, "there is no argument " + F.Word + "; " +
                  Twine(D.Arguments.size()) + " declared");
    return {};
  }
  Expr E = makeExpr(Opcode::Argument, D.Arguments[Number - 1].Ty);
  E.Resolves = D.CallsWhenRare && D.Arguments[Number - 1].Lazy;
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
    Found->IsRead.resize(Found->Layout.size());
    Found->IsRead[Number - 1] = true;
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
    E.Operands.push_back(parse(F.Rest[I]));
    Type Ty = E.Operands.back().Ty;
    // One slice makes slices of the other texts.
    if (Typed && Ty.Kind == TypeKind::Slice && E.Ty.Kind == TypeKind::Text)
      E.Ty = Ty;
    if (Ty.Kind == TypeKind::Text && E.Ty.Kind == TypeKind::Slice)
      Ty = E.Ty;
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

Expr ExprParser::parseCommon(const Form &F) {
  Expr E = makeExpr(Opcode::Common);
  if (!S.expectCount(F, 2, 2))
    return E;
  E.Index = S.number(F.Rest[0], "the part's number", 1, DJ_MAX_OPERATIONS);
  E.Ty = E.Operands.emplace_back(parse(F.Rest[1])).Ty;
  return E;
}

bool ExprParser::fits(const Expr &E, Helper::Passed As) const {
  switch (As) {
  case Helper::AsSTRING:
  case Helper::AsUNTOASTED:
    return E.Ty.isString();
  case Helper::AsADDRESS:
    return E.Op == Opcode::Argument && E.Ty.Kind == TypeKind::Int8 &&
           D.Arguments[E.Index].Constant;
  case Helper::AsINT8:
    return E.Ty.isByValue() && !E.Ty.isFloat();
  default:
    return E.Ty.Kind == kindOf(As);
  }
}

Expr ExprParser::parseCallee(const Form &F) {
  Expr E = parse(F);
  if (!fits(E, Helper::AsADDRESS))
    S.fail(F, "the function must be an (address constant) argument");
  return E;
}

Expr ExprParser::parseCall(Opcode Op, const Form &F) {
  if (!S.expectCount(F, 2, AnyNumber))
    return {};
  if (Rescue)
    S.fail(F, "the body of 'rescue' cannot make calls");
  Expr E = makeExpr(Op, parseType(S, F.Rest[0]));
  E.Operands.push_back(parseCallee(F.Rest[1]));
  for (const Form &Operand : ArrayRef(F.Rest).drop_front(2))
    E.Operands.push_back(parse(Operand));
  return E;
}

Expr ExprParser::parseRescue(const Form &F) {
  if (!D.CallsWhenRare)
    S.fail(F, "'rescue' needs the section (rare call)");
  if (Rescue)
    S.fail(F, "the body of 'rescue' cannot have another");
  if (!S.expectCount(F, 2, AnyNumber))
    return {};
  Expr E = makeExpr(Opcode::Rescue);
  E.Operands = {parseCallee(F.Rest[0]), Expr()};
  for (const Form &Operand : ArrayRef(F.Rest).drop_front(2))
    E.Operands.push_back(parse(Operand));
  Rescue = &E;
  E.Operands[1] = parse(F.Rest[1]);
  Rescue = nullptr;
  E.Ty = {E.Operands[1].Ty.Kind, E.Operands[1].Ty.FixedLength};
  return E;
}

Expr ExprParser::parseHelper(const Helper &H, const Form &F) {
  Expr E = makeExpr(H.Op, {kindOf(H.Result)});
  if (!S.expectCount(F, H.Operands.size(), H.Operands.size()))
    return {};
  bool AllFit = true;
  for (auto [Operand, As] : llvm::zip_equal(F.Rest, H.Operands))
    AllFit &= fits(E.Operands.emplace_back(parse(Operand)), As);
  if (!AllFit)
    S.fail(F, "'" + F.Word + "' does not apply to " + operandTypes(E));
  return E;
}

static DJWord parseQualifier(Source &S, const Form &F, ArrayRef<DJWord> Words) {
  for (const DJWord Word : Words)
    if (!F.IsList && F.Word == dj_word_spelling(Word))
      return Word;
  S.fail(F, "expected one of " +
                llvm::join(llvm::map_range(Words,
                                           [](DJWord Word) {
                                             return StringRef(
                                                 dj_word_spelling(Word));
                                           }),
                           ", "));
  return Words.front();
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
  const Qualifiers Q = qualifiers(Found->Sig);
  const unsigned Qualified =
      (Found->Sig == Signature::Conversion) + !Q.Words.empty() + Q.HasNumber;
  const unsigned Count = arity(Found->Sig) + Qualified;
  if (!S.expectCount(F, Count, Count))
    return {};
  if (Found->Sig == Signature::Conversion)
    E.Ty = parseType(S, Operands.front());
  if (Q.HasNumber)
    E.Index =
        S.number(Operands[Qualified - 1],
                 E.Op == Opcode::Precision ? "the precision" : "the scale", 0,
                 DJ_MAX_SCALE);
  if (!Q.Words.empty())
    E.Index = dj_qualifier(parseQualifier(S, Operands[0], Q.Words), E.Index);

  for (const Form &Operand : Operands.drop_front(Qualified))
    E.Operands.push_back(parse(Operand));
  if (const std::optional<Type> Result = resultType(Found->Sig, E))
    E.Ty = *Result;
  else if (Found->Sig == Signature::Conversion)
    S.fail(F, "cannot cast " + operandTypes(E) + " to " + spelling(E.Ty.Kind));
  else
    S.fail(F, "'" + F.Word + "' does not apply to " + operandTypes(E));
  return E;
}
