//===- ShortNumeric.h - The short form of a numeric, and its order --------===//

#ifndef DEFORMJIT_LIB_CODEGEN_SHORTNUMERIC_H
#define DEFORMJIT_LIB_CODEGEN_SHORTNUMERIC_H

#include "Values/RowExits.h"

namespace deformjit {

/// The fields of a stored numeric, which mean nothing unless isShort() holds.
/// A NULL reads as zero at the declared scale, and a toasted value as NaN.
class ShortNumeric {
public:
  /// The stored digits in a word.
  static constexpr unsigned WordDigits = 4;

  ShortNumeric(Kernel &K, const SqlValue &V);

  Value *count() const { return Count; }
  Value *isShort() const;
  Value *scale() const;
  /// The header without the sign, and with WeightBias added to the weight.
  Value *biasedHeader() const;
  static constexpr unsigned WeightBias = 64, WeightMask = 127;
  /// The word that ends with the first \p Digits, the last in the highest bits.
  Value *wordEndingAt(Value *Digits) const;
  Value *withSign(Value *Magnitude) const;

private:
  Kernel &K;
  Value *Data, *Count, *Header;
};

/// An i64 that is less only for a lesser numeric. It holds the sign, the weight
/// and the leading digits, and is odd if some are left out.
struct NumericKey {
  Value *Key, *IsValid;
};
NumericKey numericKey(Kernel &K, const SqlValue &V);

/// Negative, zero or positive. Their keys usually decide.
Value *orderStoredNumerics(RowExits &R, const SqlValue &Left,
                           const SqlValue &Right);

/// A constant that holds \p Entries one after the other, each in whole bytes.
Value *constantTable(Builder &B, const Twine &Name,
                     ArrayRef<llvm::APInt> Entries);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_SHORTNUMERIC_H
