//===- Strings.h - Bytes, read in place -----------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_STRINGS_H
#define DEFORMJIT_LIB_CODEGEN_STRINGS_H

#include "Values/RowExits.h"

namespace deformjit {

struct Bytes {
  Value *Data;
  Value *Length;
  /// Computed on entry to the kernel, so what follows from it can be too.
  bool Invariant = false;
};

/// What a by-reference value holds, without its header. A NULL gives bytes that
/// are safe to read, and a toasted value is detoasted or hands the row back.
Bytes contents(RowExits &R, const SqlValue &V);
/// The same, or other bytes that also differ from \p Other: the length of a
/// toasted value is known without fetching it.
Bytes contentsToMatch(RowExits &R, const SqlValue &V, const Bytes &Other);
/// The same, but a toasted value's address is passed to \p IfToasted.
Bytes contentsOr(Kernel &K, const SqlValue &V,
                 function_ref<Bytes(Value *)> IfToasted);
/// The address of a new datum.
Value *packString(Kernel &K, const Bytes &Text);

/// The eight bytes before \p Length, the first in the lowest bits.
Value *wordEndingAt(Builder &B, Value *Data, Value *Length);
/// The last eight bytes, or all if there are fewer, as a number.
Value *lastWord(Builder &B, const Bytes &Text);

Value *equalBytes(Kernel &K, const Bytes &Left, const Bytes &Right);
/// For two strings of one length, more than eight, with the same last word.
Value *equalBeforeLastWord(Kernel &K, const Bytes &Left, Value *Right);
/// An integer that is negative, zero or positive, as from memcmp.
Value *orderBytes(Kernel &K, const Bytes &Left, const Bytes &Right);

/// Calls one of the runtime's functions of two strings.
Value *callOnBytes(Kernel &K, size_t Offset, StringRef Name, const Bytes &Left,
                   const Bytes &Right);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_STRINGS_H
