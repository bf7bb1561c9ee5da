//===- Keys.h - A group's key, in registers -------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_KEYS_H
#define DEFORMJIT_LIB_CODEGEN_KEYS_H

#include "Expressions/Row.h"

namespace deformjit {

/// The words of a DJEntry. deformjit/Pipeline.h defines them, and the hash.
class GroupKey {
public:
  GroupKey(Row &R, ArrayRef<Expr> Keys);

  /// The bytes of an entry before its states.
  size_t size() const;
  /// 32 bits, as an i64.
  Value *hash() const;
  /// Whether a string has no room in it, so that the host must keep a copy.
  Value *isLong() const;
  bool mayBeLong() const;
  void prefetchLongKeys(Value *Entry) const;
  void store(Value *Entry) const;
  /// \p Aggregation is the sink's DJAggregation.
  void leaveUnlessIn(Value *Entry, Value *Aggregation,
                     BasicBlock *Different) const;

private:
  void addString(const Bytes &Text, Value *IsNull);

  struct Word {
    Value *Bits;
    /// Of a string's second word: when it is a datum instead, and its bytes.
    Value *IsLong = nullptr;
    Bytes Text = {};
  };

  Kernel &K;
  SmallVector<Word> Words;
  Value *Nulls;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_KEYS_H
