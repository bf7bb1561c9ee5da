//===- Varlena.cpp - The headers of variable-length values ----------------===//
//
// The flag bits are the low ones of the first byte on a little-endian machine,
// and the high ones otherwise.
//
//===----------------------------------------------------------------------===//

#include "Core/Varlena.h"
#include "deformjit/Format.h"

using namespace deformjit;

static uint8_t shortFlag(Builder &B) { return B.isBigEndian() ? 0x80 : 0x01; }

Value *varlena::isShort(Builder &B, Value *Byte) {
  return B.CreateICmpSGT(shortSize(B, Byte), B.getInt64(0), "is.short");
}

Value *varlena::isExternal(Builder &B, Value *Byte) {
  return B.CreateICmpEQ(Byte, B.getInt8(shortFlag(B)), "is.external");
}

Value *varlena::isPlain(Builder &B, Value *Byte) {
  return B.CreateNot(B.anyBits(Byte, B.isBigEndian() ? 0xC0 : 0x03));
}

Value *varlena::shortSize(Builder &B, Value *Byte) {
  // Without its flag, any other header gives a size that is not positive.
  Value *Size =
      B.CreateSub(B.CreateZExt(Byte, B.getInt64Ty()), B.getInt64(shortFlag(B)));
  if (B.isBigEndian())
    return Size;
  return B.CreateIntrinsic(B.getInt64Ty(), llvm::Intrinsic::fshr,
                           {Size, Size, B.getInt64(1)});
}

Value *varlena::longSize(Builder &B, Value *Address) {
  Value *Header = B.loadUnsigned(32, Address);
  return B.isBigEndian() ? B.CreateAnd(Header, 0x3FFFFFFF)
                         : B.CreateLShr(Header, 2);
}

Value *varlena::externalSize(Builder &B, Value *Address) {
  Value *Tag = B.load(B.getInt8Ty(), Address, 1, "tag");
  return B.CreateSelect(B.CreateICmpEQ(Tag, B.getInt8(DJ_EXTERNAL_ON_DISK_TAG)),
                        B.getInt64(DJ_EXTERNAL_ON_DISK_SIZE),
                        B.getInt64(DJ_EXTERNAL_IN_MEMORY_SIZE));
}

Value *varlena::placeholder(Builder &B) {
  if (B.isBigEndian())
    return B.constantBytes("placeholder", {0x83, 0x80, 0x00});
  return B.constantBytes("placeholder", {0x07, 0x00, 0x80});
}
