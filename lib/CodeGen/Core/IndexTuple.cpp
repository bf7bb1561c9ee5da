//===- IndexTuple.cpp - The header of a btree's tuple ---------------------===//

#include "Core/IndexTuple.h"
#include "deformjit/Btree.h"

using namespace deformjit;

IndexTuple::IndexTuple(Builder &B, Value *Address)
    : B(B), Address(Address),
      Info(B.loadUnsigned(16, Address, DJ_INDEX_INFO, "info")),
      Position(B.loadUnsigned(16, Address, DJ_TID_POSITION, "position")) {}

Value *IndexTuple::hasNulls() const {
  return B.anyBits(Info, DJ_INDEX_HAS_NULLS, "has.nulls");
}

Value *IndexTuple::isAlternate() const {
  return B.anyBits(Info, DJ_INDEX_ALTERNATE_TID);
}

Value *IndexTuple::isPivot() const {
  return B.CreateAnd(isAlternate(),
                     B.CreateNot(B.anyBits(Position, DJ_INDEX_IS_POSTING)),
                     "is.pivot");
}

Value *IndexTuple::storedColumns() const {
  return B.CreateSelect(isPivot(), B.CreateAnd(Position, DJ_INDEX_COUNT_MASK),
                        B.getInt64(DJ_MAX_INDEX_COLUMNS), "natts");
}

Value *IndexTuple::plainData() const {
  return B.at(Address, DJ_INDEX_PLAIN_DATA, "data");
}

TupleHeader IndexTuple::header() const {
  const Values Found = B.ifElse(
      hasNulls(), "bitmap",
      [&]() -> Values {
        Value *Bits = B.load(B.getInt32Ty(), Address, DJ_INDEX_BITMAP);
        return {B.at(Address, DJ_INDEX_DATA_AFTER_BITMAP),
                B.CreateZExt(B.littleEndian(Bits), B.getInt64Ty())};
      },
      [&]() -> Values { return {plainData(), B.getInt64(UINT32_MAX)}; });
  return {B, Found[0], Found[1]};
}

Value *IndexTuple::loadTid(Value *From) const {
  Value *Tid = B.getInt64(0);
  for (int64_t Offset = 0; Offset < DJ_TID_SIZE; Offset += 2)
    Tid = B.CreateOr(B.CreateShl(Tid, 16), B.loadUnsigned(16, From, Offset));
  return Tid;
}

Values IndexTuple::tidRange() const {
  auto Only = [](Value *Tid) -> Values { return {Tid, Tid}; };
  auto OfPivot = [&] {
    Value *End = B.at(Address, B.CreateAnd(Info, DJ_INDEX_SIZE_MASK));
    return Only(B.CreateSelect(B.anyBits(Position, DJ_INDEX_PIVOT_HAS_TID),
                               loadTid(B.at(End, -DJ_TID_SIZE)),
                               B.getInt64(0)));
  };
  auto OfPostingList = [&]() -> Values {
    // The leading TID's block number is the offset of the list.
    Value *List = B.at(Address, B.CreateLShr(loadTid(Address), 16), "posting");
    Value *End = B.element(List, B.CreateAnd(Position, DJ_INDEX_COUNT_MASK),
                           DJ_TID_SIZE);
    return {loadTid(List), loadTid(B.at(End, -DJ_TID_SIZE))};
  };
  return B.ifElse(
      isAlternate(), "alternate",
      [&] { return B.ifElse(isPivot(), "pivot", OfPivot, OfPostingList); },
      [&] { return Only(loadTid(Address)); });
}
