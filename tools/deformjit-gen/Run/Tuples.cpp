//===- Tuples.cpp - Heap tuples without a server --------------------------===//

#include "Tuples.h"
#include "deformjit/Format.h"

#include <algorithm>

using namespace deformjit;

static constexpr size_t MaxShortSize = 127;
static constexpr char IndirectTag = 1;

static size_t alignUp(size_t Offset, size_t Alignment) {
  return (Offset + Alignment - 1) / Alignment * Alignment;
}

static std::string shortHeader(size_t Size) {
  return bytesOf<uint8_t>(HostIsBigEndian ? Size | 0x80 : Size << 1 | 1);
}

std::string deformjit::makeVarlena(VarlenaForm Form,
                                   std::string_view Contents) {
  if (Form == VarlenaForm::External)
    return shortHeader(0) + char(DJ_EXTERNAL_ON_DISK_TAG) +
           std::string(DJ_EXTERNAL_ON_DISK_SIZE - 2, '\xEE');
  if (Form == VarlenaForm::Indirect)
    return shortHeader(0) + IndirectTag +
           std::string(DJ_EXTERNAL_IN_MEMORY_SIZE - 2, '\xEE');
  if (Form == VarlenaForm::Short && Contents.size() < MaxShortSize)
    return shortHeader(Contents.size() + 1).append(Contents);

  const uint32_t Size = Contents.size() + DJ_VARLENA_HEADER;
  const uint32_t Compressed = Form == VarlenaForm::Compressed;
  return bytesOf(HostIsBigEndian ? Size | Compressed << 30
                                 : Size << 2 | Compressed << 1)
      .append(Contents);
}

VarlenaForm deformjit::varlenaForm(const char *Varlena) {
  const uint8_t Byte = Varlena[0];
  const uint8_t ShortBit = HostIsBigEndian ? 0x80 : 0x01;
  if (Byte == ShortBit)
    return Varlena[1] == IndirectTag ? VarlenaForm::Indirect
                                     : VarlenaForm::External;
  if (Byte & ShortBit)
    return VarlenaForm::Short;
  return Byte & (HostIsBigEndian ? 0x40 : 0x02) ? VarlenaForm::Compressed
                                                : VarlenaForm::Long;
}

size_t deformjit::varlenaSize(const char *Varlena) {
  switch (varlenaForm(Varlena)) {
  case VarlenaForm::External:
    return DJ_EXTERNAL_ON_DISK_SIZE;
  case VarlenaForm::Indirect:
    return DJ_EXTERNAL_IN_MEMORY_SIZE;
  case VarlenaForm::Short:
    return HostIsBigEndian ? Varlena[0] & 0x7F : uint8_t(Varlena[0]) >> 1;
  default:
    return HostIsBigEndian ? readAs<uint32_t>(Varlena) & 0x3FFFFFFF
                           : readAs<uint32_t>(Varlena) >> 2;
  }
}

std::string_view deformjit::varlenaContents(const char *Varlena) {
  const size_t Header =
      varlenaForm(Varlena) == VarlenaForm::Short ? 1 : DJ_VARLENA_HEADER;
  return {Varlena + Header, varlenaSize(Varlena) - Header};
}

DJDatum deformjit::fetchStored(Type Ty, const char *Stored) {
  switch (Ty.isByValue() ? Ty.width() : 0) {
  case 1:
    return static_cast<DJDatum>(*Stored);
  case 2:
    return readAs<int16_t>(Stored);
  case 4:
    return readAs<int32_t>(Stored);
  case 8:
    return readAs<int64_t>(Stored);
  default:
    return reinterpret_cast<DJDatum>(Stored);
  }
}

std::string deformjit::formTuple(const FinalizedLayout &Layout,
                                 const std::vector<Cell> &Cells,
                                 uint16_t Flags) {
  const bool HasNulls = std::count(Cells.begin(), Cells.end(), std::nullopt);
  const size_t BitmapBytes = HasNulls ? (Cells.size() + 7) / 8 : 0;
  const size_t DataStart = alignUp(DJ_TUPLE_BITMAP + BitmapBytes, DJ_MAX_ALIGN);

  std::string Tuple(DJ_TUPLE_INFOMASK2, static_cast<char>(Flags));
  Tuple += bytesOf<uint16_t>((Flags & ~DJ_TUPLE_NATTS_MASK) | Cells.size());
  Tuple += bytesOf<uint16_t>((Flags & ~DJ_TUPLE_HAS_NULLS) | HasNulls);
  Tuple += bytesOf<uint8_t>(DataStart);
  Tuple.resize(DataStart);

  for (size_t I = 0; I < Cells.size(); ++I) {
    if (!Cells[I])
      continue;
    if (HasNulls)
      Tuple[DJ_TUPLE_BITMAP + I / 8] |= 1 << I % 8;
    const char *Bytes = Cells[I]->data();
    if (!Layout[I].Ty.isVarlena() || varlenaForm(Bytes) == VarlenaForm::Long ||
        varlenaForm(Bytes) == VarlenaForm::Compressed)
      Tuple.resize(alignUp(Tuple.size(), Layout[I].Alignment));
    Tuple += *Cells[I];
  }
  return Tuple;
}

std::vector<DeformedColumn>
deformjit::deformPlainly(const FinalizedLayout &Layout, const char *Tuple,
                         const DJDefault *Defaults) {
  const unsigned Stored =
      readAs<uint16_t>(Tuple + DJ_TUPLE_INFOMASK2) & DJ_TUPLE_NATTS_MASK;
  const bool HasNulls =
      readAs<uint16_t>(Tuple + DJ_TUPLE_INFOMASK) & DJ_TUPLE_HAS_NULLS;
  const char *Data = Tuple + readAs<uint8_t>(Tuple + DJ_TUPLE_HOFF);

  std::vector<DeformedColumn> Columns;
  uint32_t Offset = 0;
  for (unsigned I = 0; I < Layout.size(); ++I) {
    const Type Ty = Layout[I].Ty;
    if (I >= Stored) {
      Columns.push_back({Defaults[I].value, !Defaults[I].present, Offset});
    } else if (HasNulls && !(Tuple[DJ_TUPLE_BITMAP + I / 8] >> I % 8 & 1)) {
      Columns.push_back({0, true, Offset});
    } else {
      if (!Ty.isVarlena() || Data[Offset] == 0)
        Offset = alignUp(Offset, Layout[I].Alignment);
      const char *Value = Data + Offset;
      Offset += Ty.width() != 0  ? Ty.width()
                : Ty.isVarlena() ? varlenaSize(Value)
                                 : std::strlen(Value) + 1;
      Columns.push_back({fetchStored(Ty, Value), false, Offset});
    }
  }
  return Columns;
}
