//===- Signatures.h - The types that operators take and give --------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H
#define DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H

#include "deformjit/Description.h"

namespace deformjit {

enum class Signature : uint8_t {
  Comparison,
  Choice,
  Membership,
  Negation,
  Guarding,
  Arithmetic,
  Division,
  Integers,
  Sign,
  Conversion,
  Scaling,
  TwoInt4s,
  TwoInt8s,
  DateConversion,
  Slicing,
  Matching,
  Hashing,
  BitTest
};

/// The number of operands that are expressions.
unsigned arity(Signature Sig);

/// The type of \p E, whose operands are parsed, if they fit the signature. A
/// Conversion comes with the type that it asks for.
std::optional<Type> resultType(Signature Sig, const Expr &E);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H
