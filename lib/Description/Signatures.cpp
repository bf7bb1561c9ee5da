//===- Signatures.cpp - The types that operators take and give ------------===//

#include "Signatures.h"
#include "deformjit/Format.h"

#include "llvm/ADT/STLExtras.h"

using namespace deformjit;

namespace {
/// A signature whose types are always the same.
struct PlainSignature {
  Signature Sig;
  Type Result;
  std::vector<Type> Operands;
};
} // namespace

static const PlainSignature *findPlain(Signature Sig) {
  static const Type Int4{TypeKind::Int4}, Int8{TypeKind::Int8},
      Float8{TypeKind::Float8}, Numeric{TypeKind::Numeric},
      Interval{TypeKind::Fixed, DJ_INTERVAL_SIZE};
  static const PlainSignature Table[] = {
      {Signature::Rounding, Numeric, {Numeric}},
      {Signature::QuotientRounding, Numeric, {Numeric, Numeric}},
      {Signature::Limiting, Numeric, {Numeric}},
      {Signature::NumericConversion, Int8, {Numeric}},
      {Signature::FloatRounding, Float8, {Float8}},
      {Signature::OneFloat8, Float8, {Float8}},
      {Signature::Binning, Int8, {Int8, Int8, Int8}},
      {Signature::TimestampConversion, Int4, {Int8}},
      {Signature::Truncation, Int8, {Int8}},
      {Signature::Extraction, Int4, {Int8}},
      {Signature::Stepping, Int8, {Int8, Interval}},
      {Signature::ZoneChange, Int8, {Int8, Int8}},
      {Signature::ZonedTruncation, Int8, {Int8, Int8}},
      {Signature::ZonedStepping, Int8, {Int8, Interval, Int8}},
      {Signature::IntervalMaking, Interval, {Int8}},
      {Signature::IntervalToInt8, Int8, {Interval}},
      {Signature::IntervalToFloat8, Float8, {Interval}},
      {Signature::IntervalExtraction, Int4, {Interval}},
      {Signature::TwoIntervals, Interval, {Interval, Interval}}};
  const auto *Found = llvm::find_if(
      Table, [&](const PlainSignature &Row) { return Row.Sig == Sig; });
  return Found == std::end(Table) ? nullptr : Found;
}

static bool isStoredAs(Type A, Type B) {
  return A.Kind == B.Kind && A.width() == B.width();
}

static std::optional<Type> plainResult(const PlainSignature &Row,
                                       const Expr &E) {
  for (auto [Operand, Wanted] : llvm::zip_equal(E.Operands, Row.Operands))
    if (!isStoredAs(Operand.Ty, Wanted))
      return std::nullopt;
  const bool HasZone = Row.Sig == Signature::ZoneChange ||
                       Row.Sig == Signature::ZonedTruncation ||
                       Row.Sig == Signature::ZonedStepping;
  if (HasZone && E.Operands.back().Op != Opcode::Argument)
    return std::nullopt;
  const DJWord Word = dj_word_of(E.Index);
  return Word == DJ_EPOCH || Word == DJ_TIME ? Type{TypeKind::Int8}
                                             : Row.Result;
}

Qualifiers deformjit::qualifiers(Signature Sig) {
#define DJ_WORD(Name, Spelling) DJ_##Name,
  static constexpr DJWord All[] = {DJ_NO_WORD, DJ_WORDS(DJ_WORD)};
#undef DJ_WORD
  static constexpr DJWord OfIntervals[] = {
      DJ_MICROSECOND, DJ_MINUTE, DJ_HOUR, DJ_DAY, DJ_MONTH, DJ_YEAR, DJ_EPOCH};
  auto Words = [](DJWord First, DJWord Last) {
    return llvm::ArrayRef(&All[First], Last - First + 1);
  };
  switch (Sig) {
  case Signature::Rounding:
  case Signature::QuotientRounding:
  case Signature::FloatRounding:
    return {Words(DJ_NEAREST, DJ_TO_ZERO), Sig != Signature::FloatRounding};
  case Signature::Truncation:
  case Signature::ZonedTruncation:
    return {Words(DJ_MILLISECOND, DJ_MICROSECOND), false};
  case Signature::Extraction:
    return {Words(DJ_MILLISECOND, DJ_TIME), false};
  case Signature::IntervalExtraction:
    return {OfIntervals, false};
  default:
    return {{}, Sig == Signature::Scaling || Sig == Signature::Limiting};
  }
}

unsigned deformjit::arity(Signature Sig) {
  if (const PlainSignature *Row = findPlain(Sig))
    return Row->Operands.size();
  switch (Sig) {
  case Signature::Negation:
  case Signature::Sign:
  case Signature::Conversion:
  case Signature::Scaling:
  case Signature::DateConversion:
  case Signature::Slicing:
  case Signature::Hashing:
    return 1;
  default:
    return 2;
  }
}

static bool isNumber(Type Ty) { return Ty.isInteger() || Ty.isFloat(); }

static bool converts(Type From, Type To) {
  auto Between = [&](TypeKind A, TypeKind B) {
    return (From.Kind == A && To.Kind == B) || (From.Kind == B && To.Kind == A);
  };
  return (isNumber(From) && isNumber(To)) ||
         Between(TypeKind::Int4, TypeKind::Oid) ||
         Between(TypeKind::Int4, TypeKind::Bool);
}

std::optional<Type> deformjit::resultType(Signature Sig, const Expr &E) {
  if (const PlainSignature *Row = findPlain(Sig))
    return plainResult(*Row, E);
  const Type Left = E.Operands.front().Ty, Right = E.Operands.back().Ty;
  const bool Alike = Left.Kind == Right.Kind;
  const bool IsNumeric = Left.Kind == TypeKind::Numeric;
  const bool AreStrings = Left.isString() && Right.isString();
  const bool RightIsAddress =
      Right.Kind == TypeKind::Int8 && E.Operands.back().Op == Opcode::Argument;
  auto Gives = [](TypeKind Kind, bool Fits) {
    return Fits ? std::optional(Type{Kind}) : std::nullopt;
  };

  switch (Sig) {
  case Signature::Comparison:
    return Gives(TypeKind::Bool,
                 AreStrings || (Alike && (Left.isByValue() || IsNumeric)));
  case Signature::Choice:
    if (AreStrings && !Alike && Left.width() + Right.width() == 0)
      return Type{TypeKind::Slice};
    if (!Alike || Left.width() != Right.width() ||
        Left.Kind == TypeKind::CString)
      return std::nullopt;
    return Type{Left.Kind, Left.FixedLength};
  case Signature::Membership:
    return Gives(TypeKind::Bool,
                 (Left.isString() || (Left.isByValue() && !Left.isFloat())) &&
                     RightIsAddress);
  case Signature::Negation:
    return Gives(TypeKind::Bool, Left.Kind == TypeKind::Bool);
  case Signature::Guarding:
    return Gives(Right.Kind, Left.Kind == TypeKind::Bool && Right.isByValue());
  case Signature::Arithmetic:
  case Signature::Sign:
    return Gives(Left.Kind, Alike && (isNumber(Left) || IsNumeric));
  case Signature::Exact:
    return Gives(Left.Kind, Alike && (Left.isInteger() || IsNumeric));
  case Signature::Integers:
    return Gives(Left.Kind, Alike && Left.isInteger());
  case Signature::Conversion:
    return Gives(E.Ty.Kind, converts(Left, E.Ty));
  case Signature::Scaling:
    return Gives(TypeKind::Numeric, Left.isInteger());
  case Signature::TwoInt4s:
    return Gives(TypeKind::Int4, Alike && Left.Kind == TypeKind::Int4);
  case Signature::TwoInt8s:
    return Gives(TypeKind::Int8, Alike && Left.Kind == TypeKind::Int8);
  case Signature::DateConversion:
    return Gives(TypeKind::Int8, Left.Kind == TypeKind::Int4);
  case Signature::IntervalScaling: {
    const Type Interval{TypeKind::Fixed, DJ_INTERVAL_SIZE};
    if ((isStoredAs(Left, Interval) && Right.Kind == TypeKind::Int4) ||
        (isStoredAs(Right, Interval) && Left.Kind == TypeKind::Int4))
      return Interval;
    return std::nullopt;
  }
  case Signature::Slicing:
    return Gives(TypeKind::Slice, Left.isString() && Left.width() == 0);
  case Signature::Hashing:
    return Gives(TypeKind::Int4, Left.isInteger());
  case Signature::BitTest:
    return Gives(TypeKind::Bool, Left.Kind == TypeKind::Int4 && RightIsAddress);
  case Signature::Matching:
    return Gives(TypeKind::Bool, AreStrings);
  default:
    return std::nullopt;
  }
}
