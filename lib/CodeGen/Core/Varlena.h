//===- Varlena.h - The headers of variable-length values ------------------===//
//
// A header is one byte (short, or an external pointer) or four (plain or
// compressed). Sizes are i64 and include the header.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_VARLENA_H
#define DEFORMJIT_LIB_CODEGEN_VARLENA_H

#include "Core/Builder.h"

namespace deformjit::varlena {

// These take the first byte.
Value *isShort(Builder &B, Value *Byte); ///< And not external.
Value *isExternal(Builder &B, Value *Byte);
Value *isPlain(Builder &B, Value *Byte);
Value *shortSize(Builder &B, Value *Byte);

// These take the address.
Value *longSize(Builder &B, Value *Address);
Value *externalSize(Builder &B, Value *Address);

/// Something harmless to read instead of a NULL: a numeric zero.
Value *placeholder(Builder &B);

} // namespace deformjit::varlena

#endif // DEFORMJIT_LIB_CODEGEN_VARLENA_H
