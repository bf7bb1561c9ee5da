//===- Types.cpp - Parsing types, columns and arguments -------------------===//

#include "Types.h"
#include "deformjit/ABI.h"
#include "deformjit/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace deformjit;
using namespace llvm;

namespace {
struct TypeName {
  StringLiteral Name;
  TypeKind Kind;
  unsigned Alignment;
  unsigned FixedLength = 0;
};
} // namespace

/// The first name of a kind is the one used in messages.
static constexpr TypeName TypeNames[] = {
    {"bool", TypeKind::Bool, 1},        {"char", TypeKind::Char, 1},
    {"int2", TypeKind::Int2, 2},        {"int4", TypeKind::Int4, 4},
    {"int8", TypeKind::Int8, 8},        {"oid", TypeKind::Oid, 4},
    {"float4", TypeKind::Float4, 4},    {"float8", TypeKind::Float8, 8},
    {"date", TypeKind::Int4, 4},        {"timestamp", TypeKind::Int8, 8},
    {"timestamptz", TypeKind::Int8, 8}, {"address", TypeKind::Int8, 8},
    {"fixed", TypeKind::Fixed, 1},      {"uuid", TypeKind::Fixed, 1, 16},
    {"name", TypeKind::Fixed, 1, 64},   {"text", TypeKind::Text, 4},
    {"varlena", TypeKind::Text, 4},     {"numeric", TypeKind::Numeric, 4},
    {"cstring", TypeKind::CString, 1}};

StringRef deformjit::spelling(TypeKind Kind) {
  for (const TypeName &Entry : TypeNames)
    if (Entry.Kind == Kind)
      return Entry.Name;
  return "slice";
}

/// Parses a type's name and numbers, and leaves what follows in \p Options.
static Column parseStorage(Source &S, const Form &F, ArrayRef<Form> &Options) {
  Column C;
  Options = F.Rest;
  const TypeName *Found = find_if(
      TypeNames, [&](const TypeName &Entry) { return Entry.Name == F.Word; });
  if (Found == std::end(TypeNames)) {
    S.fail(F, "unknown type '" + F.Word + "'");
    return C;
  }
  C.Ty = {Found->Kind, Found->FixedLength};
  C.Alignment = Found->Alignment;

  auto TakeNumber = [&](StringRef What, unsigned Min, unsigned Max) {
    if (Options.empty() || !isDigit(Options.front().Word[0]))
      return 0U;
    const unsigned Value = S.number(Options.front(), What, Min, Max);
    Options = Options.drop_front();
    return Value;
  };
  if (F.Word == "fixed") {
    C.Ty.FixedLength = TakeNumber("the length", 1, INT16_MAX);
    if (C.Ty.FixedLength == 0)
      S.fail(F, "'fixed' needs a length, as in (fixed 12)");
  } else if (F.Word == "numeric") {
    C.Ty.Precision = TakeNumber("the precision", 1, DJ_MAX_PRECISION);
    C.Ty.Scale = TakeNumber("the scale", 0, DJ_MAX_SCALE);
  }
  return C;
}

deformjit::Type deformjit::parseType(Source &S, const Form &F) {
  ArrayRef<Form> Options;
  const Column C = parseStorage(S, F, Options);
  if (!Options.empty())
    S.fail(Options.front(),
           "unexpected '" + Options.front().Word + "' after the type");
  return C.Ty;
}

static void appendColumn(Source &S, const Form &F,
                         std::vector<Column> &Columns) {
  ArrayRef<Form> Options;
  Column C = parseStorage(S, F, Options);
  unsigned Repeat = 1;
  bool Dropped = false;
  for (; !Options.empty() && !S.failed(); Options = Options.drop_front()) {
    const Form &Option = Options.front();
    if (Option.IsList) {
      S.fail(Option, "a column's options are words, not lists");
    } else if (Option.Word == "not-null") {
      C.NotNull = true;
    } else if (Option.Word == "missing") {
      C.HasMissing = true;
    } else if (Option.Word == "dropped") {
      Dropped = true;
    } else if (Option.Word != "align" && Option.Word != "repeat") {
      S.fail(Option, "unknown column option '" + Option.Word +
                         "'; expected not-null, missing, dropped, align or "
                         "repeat");
    } else if (Options.size() == 1) {
      S.fail(Option, "'" + Option.Word + "' needs a number");
    } else if (Option.Word == "repeat") {
      Options = Options.drop_front();
      Repeat = S.number(Options.front(), "the repeat", 1, DJ_MAX_COLUMNS);
    } else {
      Options = Options.drop_front();
      C.Alignment = S.number(Options.front(), "the alignment", 1, DJ_MAX_ALIGN);
      if (!isPowerOf2_32(C.Alignment))
        S.fail(Options.front(), "the alignment must be 1, 2, 4 or 8");
    }
  }
  if (Dropped && (C.NotNull || C.HasMissing))
    S.fail(F, "a dropped column cannot be not-null or missing");
  if (Columns.size() + Repeat > DJ_MAX_COLUMNS)
    S.fail(F, "an input has at most " + Twine(DJ_MAX_COLUMNS) + " columns");
  if (!S.failed())
    Columns.insert(Columns.end(), Repeat, C);
}

std::vector<Column> deformjit::parseColumns(Source &S, ArrayRef<Form> Forms) {
  std::vector<Column> Columns;
  for (const Form &F : Forms)
    appendColumn(S, F, Columns);
  return Columns;
}

deformjit::Argument deformjit::parseArgument(Source &S, const Form &F) {
  ArrayRef<Form> Options;
  Argument A{parseStorage(S, F, Options).Ty};
  for (const Form &Option : Options) {
    if (Option.Word == "constant" && !Option.IsList)
      A.Constant = true;
    else if (Option.Word == "lazy" && !Option.IsList)
      A.Lazy = true;
    else
      S.fail(Option, "unknown argument option '" + Option.Word +
                         "'; expected constant or lazy");
  }
  if (A.Constant && A.Lazy)
    S.fail(F, "an argument cannot be both constant and lazy");
  return A;
}
