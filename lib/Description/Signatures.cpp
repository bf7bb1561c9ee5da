//===- Signatures.cpp - The types that operators take and give ------------===//

#include "Signatures.h"

using namespace deformjit;

unsigned deformjit::arity(Signature Sig) {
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
  case Signature::Division:
    return Gives(Left.Kind, Alike && isNumber(Left));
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
  case Signature::Slicing:
    return Gives(TypeKind::Slice, Left.isString() && Left.width() == 0);
  case Signature::Hashing:
    return Gives(TypeKind::Int4, Left.isInteger());
  case Signature::BitTest:
    return Gives(TypeKind::Bool, Left.Kind == TypeKind::Int4 && RightIsAddress);
  case Signature::Matching:
    return Gives(TypeKind::Bool, AreStrings);
  }
  return std::nullopt;
}
