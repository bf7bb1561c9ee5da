//===- Signatures.h - The types that operators take and give --------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H
#define DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H

#include "deformjit/Description.h"
#include "deformjit/Qualifiers.h"

namespace deformjit {

enum class Signature : uint8_t {
  Comparison,
  Choice,
  Membership,
  Negation,
  Guarding,
  Arithmetic,
  Exact,
  Integers,
  Sign,
  Conversion,
  Scaling,
  TwoInt4s,
  TwoInt8s,
  DateConversion,
  Rounding,
  QuotientRounding,
  Limiting,
  NumericConversion,
  FloatRounding,
  OneFloat8,
  Binning,
  TimestampConversion,
  Truncation,
  Extraction,
  Stepping,
  ZoneChange,
  ZonedTruncation,
  ZonedStepping,
  IntervalMaking,
  IntervalToInt8,
  IntervalToFloat8,
  IntervalExtraction,
  TwoIntervals,
  IntervalScaling,
  Slicing,
  Matching,
  Hashing,
  BitTest
};

/// The number of operands that are expressions.
unsigned arity(Signature Sig);

/// What is written between an operator's name and its operands.
struct Qualifiers {
  llvm::ArrayRef<DJWord> Words; ///< One of these, if there are any.
  bool HasNumber;               ///< Then a number of digits.
};
Qualifiers qualifiers(Signature Sig);

/// The type of \p E, whose operands are parsed, if they fit the signature. A
/// Conversion comes with the type that it asks for.
std::optional<Type> resultType(Signature Sig, const Expr &E);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_SIGNATURES_H
