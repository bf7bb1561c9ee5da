//===- Numeric.h - Numerics as they are stored ----------------------------===//
//
// Kernels read the short form: a 16-bit header with the sign, display scale and
// weight, then base-10000 digits without zeros at either end. The server uses
// it for every finite number whose scale and weight are within 63.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_NUMERIC_H
#define DEFORMJIT_LIB_CODEGEN_NUMERIC_H

#include "Values/Strings.h"

namespace deformjit {

struct UnpackedNumeric {
  Decimal Number;
  /// The value is special, toasted or too large for its type, and not NULL.
  Value *IsRare;
};

/// Has no effect and never leaves, so it may be emitted ahead of need.
UnpackedNumeric unpackNumeric(Kernel &K, const SqlValue &V);
/// Negative, zero or positive, for numerics of any size and form.
Value *orderNumerics(Kernel &K, const Bytes &Left, const Bytes &Right);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_NUMERIC_H
