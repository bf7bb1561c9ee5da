//===- Decimal.h - Exact arithmetic on scaled integers --------------------===//
//
// Integers are as wide as the bounds of their operands require, so most
// operations cannot overflow and check nothing. Only where that would take more
// than MaxDecimalBits are operands checked to fit NarrowBits.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_DECIMAL_H
#define DEFORMJIT_LIB_CODEGEN_DECIMAL_H

#include "Values/RowExits.h"
#include "deformjit/Qualifiers.h"

namespace deformjit {

constexpr unsigned MaxDecimalBits = 256;
constexpr unsigned NarrowBits = 128;

/// The bits that 10^Digits takes, without a sign.
unsigned bitsOfDigits(unsigned Digits);
/// The whole words that hold \p Bits.
llvm::IntegerType *wordsType(Builder &B, unsigned Bits);
/// The signed \p V as wordsType(Bits).
Value *resize(Builder &B, Value *V, unsigned Bits);
/// 10^Exponent, modulo the size of \p Ty, from a table. A negative exponent
/// gives 5^Exponent: multiplying by it divides a multiple of that exactly.
Value *powerOfTen(Builder &B, llvm::IntegerType *Ty, Value *Exponent,
                  unsigned MaxExponent);
constexpr int MinExponent = -3;

Decimal integerDecimal(Builder &B, Value *Integer, unsigned Scale);
/// Bounds that cover both; the values are left out.
Decimal boundsOfEither(const Decimal &A, const Decimal &B);
/// The address of a new datum.
Value *packNumeric(Kernel &K, const Decimal &D);

/// Operations whose results are exactly the server's, display scale included.
class DecimalMath {
public:
  /// Nothing is handed back if \p IsNull holds.
  DecimalMath(RowExits &R, Value *IsNull) : R(R), K(R.K), IsNull(IsNull) {}

  Decimal add(Decimal A, Decimal B);
  Decimal subtract(Decimal A, Decimal B);
  Decimal multiply(Decimal A, Decimal B);
  Decimal divide(Decimal A, Decimal B);
  Decimal remainder(Decimal A, Decimal B);
  Decimal round(Decimal D, DJWord Way, unsigned Scale);
  /// The same as round(divide(A, B), Way, Scale), usually in one division.
  Decimal roundQuotient(Decimal A, Decimal B, DJWord Way, unsigned Scale);
  /// Checks that the mantissa has no more digits than that.
  Decimal withinDigits(Decimal D, unsigned Digits);
  Value *compare(llvm::CmpInst::Predicate P, Decimal A, Decimal B);
  /// The same number at its greatest possible scale.
  Decimal atMaxScale(Decimal D);
  /// Keeps the bounds of a result within the limits, by checking it.
  Decimal bounded(Decimal D);
  /// Checks that the mantissa fits \p Bits, which are whole words.
  void narrow(Decimal &D, unsigned Bits = NarrowBits);
  /// Those of a DJDecimal, which it is checked to fit.
  Values fields(Decimal D);

private:
  /// Calls a DJDecimalFunction, whose result is known to be within \p Bounds.
  Decimal call(size_t Offset, StringRef Name, ArrayRef<Decimal> Operands,
               Value *Argument, Decimal Bounds);
  void rescale(Decimal &D, Value *Scale, unsigned MinScale, unsigned MaxScale);
  /// Brings both to the greater scale and one type, with a bit to spare.
  void align(Decimal &A, Decimal &B);

  RowExits &R;
  Kernel &K;
  Value *IsNull;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_DECIMAL_H
