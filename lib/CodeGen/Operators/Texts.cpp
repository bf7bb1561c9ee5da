//===- Texts.cpp - Operators on strings -----------------------------------===//

#include "Operators/Operators.h"

using namespace deformjit;

/// Drops trailing blanks, eight at a time, as bpchar comparisons do.
SqlValue deformjit::emitTrim(const Operation &Op) {
  Kernel &K = Op.K;
  const Bytes Text = Op.R.bytes(Op.Left);
  auto Blanks = [&](Value *Length) {
    Value *Word =
        K.CreateXor(wordEndingAt(K, Text.Data, Length), 0x2020202020202020);
    Value *Zeros =
        K.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, Word, K.getFalse());
    return K.minimum(K.CreateLShr(Zeros, 3), Length);
  };
  const Values Last = K.loop(
      "trim", {Text.Length, Blanks(Text.Length)},
      [&](const Values &At) { return K.CreateICmpEQ(At[1], K.getInt64(8)); },
      [&](const Values &At) -> Values {
        Value *Length = K.CreateSub(At[0], K.getInt64(8));
        return {Length, Blanks(Length)};
      });
  SqlValue Result = Op.result(Text.Data);
  Result.Length = K.CreateSub(Last[0], Last[1], "trimmed");
  return Result;
}

static SqlValue emitAffix(const Operation &Op, bool AtEnd) {
  Kernel &K = Op.K;
  const Bytes Text = Op.R.bytes(Op.Left), Affix = Op.R.bytes(Op.Right);
  Bytes Part{Text.Data, K.minimum(Text.Length, Affix.Length)};
  if (AtEnd)
    Part.Data = K.at(Text.Data, K.CreateSub(Text.Length, Part.Length));
  return Op.result(equalBytes(K, Part, Affix));
}

SqlValue deformjit::emitStartsWith(const Operation &Op) {
  return emitAffix(Op, false);
}

SqlValue deformjit::emitEndsWith(const Operation &Op) {
  return emitAffix(Op, true);
}
