//===- SqlValue.h - A SQL value in registers ------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_SQLVALUE_H
#define DEFORMJIT_LIB_CODEGEN_SQLVALUE_H

#include "Core/Builder.h"
#include "deformjit/Layout.h"

namespace deformjit {

/// A finite numeric as Mantissa * 10^-Scale, where Scale is its display scale.
/// The bounds are known while generating, and decide how wide integers are.
struct Decimal {
  Value *Mantissa;
  Value *Scale;  ///< An i64; a constant if MinScale equals MaxScale.
  unsigned Bits; ///< That the mantissa needs, with its sign.
  unsigned MinScale, MaxScale;
};

struct SqlValue {
  Type Ty;
  /// An i1, integer or float, or the address of a by-reference value. It is
  /// arbitrary if the value is NULL, and absent if there is only Unpacked.
  Value *Payload = nullptr;
  /// The constant false for a value that is never NULL.
  Value *IsNull = nullptr;

  /// The datum that the payload came from. The server extends an oid in two
  /// ways, so a value that is only passed along keeps the one that it had.
  Value *Datum = nullptr;
  Value *Length = nullptr; ///< Of a Slice.
  std::optional<Decimal> Unpacked = std::nullopt;
  /// A constant argument: the same for all rows, and a plain varlena if any.
  bool Constant = false;
};

llvm::Type *payloadType(Builder &B, Type Ty);
SqlValue nullValue(Builder &B, Type Ty);
SqlValue fromDatum(Builder &B, Type Ty, Value *Datum, Value *IsNull);
/// The datum of a payload, as the server's ...GetDatum macros make it.
Value *payloadToDatum(Builder &B, Type Ty, Value *Payload);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_SQLVALUE_H
