//===- Strings.h - Bytes, read in place -----------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_STRINGS_H
#define DEFORMJIT_LIB_CODEGEN_STRINGS_H

#include "Values/Row.h"

namespace deformjit {

struct Bytes {
  Value *Data;
  Value *Length;
  /// Computed on entry to the kernel, so what follows from it can be too.
  bool Invariant = false;
};

/// What a by-reference value holds, without its header. A NULL gives bytes that
/// are safe to read, and a toasted value hands the row back.
Bytes contents(Row &R, const SqlValue &V);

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
