//===- Loops.cpp - Deformers that interpret a descriptor ------------------===//

#include "Loops.h"
#include "Tuples.h"
#include "deformjit/Format.h"

#include <algorithm>

using namespace deformjit;
using Attribute = Descriptor::Attribute;

Descriptor::Descriptor(const FinalizedLayout &Layout)
    : Guaranteed(Layout.guaranteedPrefix()), FirstUncached(0) {
  for (unsigned I = 0; I < Layout.size(); ++I) {
    const Type Ty = Layout[I].Ty;
    const int Length = Ty.width() ? int(Ty.width()) : Ty.isVarlena() ? -1 : -2;
    Attributes.push_back(
        {static_cast<int32_t>(Layout.cachedOffset(I).value_or(-1)),
         static_cast<int16_t>(Length), Ty.isByValue(),
         static_cast<uint8_t>(Layout[I].Alignment)});
    FirstUncached += Length > 0 && I < Layout.firstUncached();
  }
}

#define INLINE [[gnu::always_inline]] static inline

INLINE unsigned storedColumns(const char *Tuple) {
  return readAs<uint16_t>(Tuple + DJ_TUPLE_INFOMASK2) & DJ_TUPLE_NATTS_MASK;
}

INLINE bool hasNulls(const char *Tuple) {
  return readAs<uint16_t>(Tuple + DJ_TUPLE_INFOMASK) & DJ_TUPLE_HAS_NULLS;
}

INLINE uint32_t alignUp(uint32_t Offset, const Attribute &A) {
  return (Offset + A.Alignment - 1) & -uint32_t(A.Alignment);
}

INLINE DJDatum fetchByValue(const char *At, int Length) {
  if (Length == 4)
    return readAs<int32_t>(At);
  if (Length == 8)
    return readAs<int64_t>(At);
  return Length == 2 ? readAs<int16_t>(At) : static_cast<DJDatum>(*At);
}

INLINE DJDatum fetch(const char *At, const Attribute &A) {
  return A.ByValue ? fetchByValue(At, A.Length) : reinterpret_cast<DJDatum>(At);
}

INLINE uint32_t variableSize(const char *At, const Attribute &A) {
  if (A.Length == -2)
    return std::strlen(At) + 1;
  const uint8_t Byte = *At, ShortBit = HostIsBigEndian ? 0x80 : 0x01;
  if (Byte == ShortBit)
    return varlenaSize(At);
  if (Byte & ShortBit)
    return HostIsBigEndian ? Byte & 0x7F : Byte >> 1;
  const auto Header = readAs<uint32_t>(At);
  return HostIsBigEndian ? Header & 0x3FFFFFFF : Header >> 2;
}

template <bool HasNulls>
INLINE uint32_t eachColumn(const Descriptor &D, const char *Tuple,
                           unsigned Count, DJDatum *Values, bool *IsNull) {
  const char *Data = Tuple + uint8_t(Tuple[DJ_TUPLE_HOFF]);
  const Attribute *Attributes = D.Attributes.data();
  uint32_t Offset = 0;
  bool OffsetsHold = true;
  for (unsigned I = 0; I < Count; ++I) {
    const Attribute &A = Attributes[I];
    if (HasNulls && !(Tuple[DJ_TUPLE_BITMAP + I / 8] & 1 << I % 8)) {
      Values[I] = 0;
      IsNull[I] = true;
      OffsetsHold = false;
      continue;
    }
    IsNull[I] = false;
    if (OffsetsHold && A.CachedOffset >= 0)
      Offset = A.CachedOffset;
    else if (A.Length != -1 || Data[Offset] == 0)
      Offset = alignUp(Offset, A);
    Values[I] = fetch(Data + Offset, A);
    Offset += A.Length > 0 ? A.Length : variableSize(Data + Offset, A);
    OffsetsHold &= A.Length > 0;
  }
  return Offset;
}

uint32_t deformjit::deformGenerically(const Descriptor &D, const char *Tuple,
                                      unsigned Wanted, DJDatum *Values,
                                      bool *IsNull) {
  const unsigned Count = std::min(Wanted, storedColumns(Tuple));
  return hasNulls(Tuple) ? eachColumn<true>(D, Tuple, Count, Values, IsNull)
                         : eachColumn<false>(D, Tuple, Count, Values, IsNull);
}

/// Expands the bitmap, and returns the first NULL column or \p Count.
INLINE unsigned expandBitmap(const char *Bitmap, unsigned Count, bool *IsNull) {
  unsigned FirstNull = Count;
  for (unsigned Byte = (Count + 7) / 8; Byte-- > 0;) {
    const uint64_t Nulls = uint8_t(~Bitmap[Byte]);
    const uint64_t Spread =
        ((Nulls & 15) * 0x204081 | (Nulls >> 4) * 0x204081 << 32) &
        0x0101010101010101;
    const uint64_t Bytes = HostIsBigEndian ? __builtin_bswap64(Spread) : Spread;
    std::memcpy(IsNull + 8 * Byte, &Bytes, sizeof(Bytes));
    if (Nulls != 0)
      FirstNull = 8 * Byte + __builtin_ctz(Nulls);
  }
  return std::min(FirstNull, Count);
}

INLINE DJDatum alignFetchAdd(const char *Data, uint32_t &Offset,
                             const Attribute &A) {
  if (A.Length != -1 || Data[Offset] == 0)
    Offset = alignUp(Offset, A);
  const char *At = Data + Offset;
  if (A.Length > 0) {
    Offset += A.Length;
    return fetch(At, A);
  }
  Offset += variableSize(At, A);
  return reinterpret_cast<DJDatum>(At);
}

uint32_t deformjit::deformInStretches(const Descriptor &D, const char *Tuple,
                                      unsigned Wanted, DJDatum *Values,
                                      bool *IsNull) {
  const Attribute *Attributes = D.Attributes.data();
  const unsigned Guaranteed = std::min(Wanted, D.Guaranteed);
  const unsigned Count =
      Wanted == Guaranteed ? Wanted : std::min(Wanted, storedColumns(Tuple));
  const char *Data = Tuple + DJ_TUPLE_PLAIN_HOFF;
  unsigned FirstNull = Count;
  if (hasNulls(Tuple))
    Data = Tuple + uint8_t(Tuple[DJ_TUPLE_HOFF]);
  if (hasNulls(Tuple) && Count > Guaranteed) {
    FirstNull = expandBitmap(Tuple + DJ_TUPLE_BITMAP, Count, IsNull);
  } else {
    for (unsigned I = 0; I < Count; I += 8) {
      std::memset(IsNull + I, 0, 8);
      // A call to memset would take longer than these few stores.
      __asm__("" : "+r"(I));
    }
  }

  unsigned I = 0;
  for (; I < Guaranteed; ++I)
    Values[I] =
        fetchByValue(Data + Attributes[I].CachedOffset, Attributes[I].Length);
  for (const unsigned End = std::min(D.FirstUncached, FirstNull); I < End; ++I)
    Values[I] = fetch(Data + Attributes[I].CachedOffset, Attributes[I]);
  uint32_t Offset =
      I == 0 ? 0 : Attributes[I - 1].CachedOffset + Attributes[I - 1].Length;
  for (; I < FirstNull; ++I)
    Values[I] = alignFetchAdd(Data, Offset, Attributes[I]);
  for (; I < Count; ++I)
    Values[I] = IsNull[I] ? 0 : alignFetchAdd(Data, Offset, Attributes[I]);
  return Offset;
}
