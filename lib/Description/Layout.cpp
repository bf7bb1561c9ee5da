//===- Layout.cpp - Where columns lie in a tuple --------------------------===//

#include "deformjit/Layout.h"
#include "deformjit/Format.h"

#include <algorithm>

using namespace deformjit;

unsigned Type::width() const {
  switch (Kind) {
  case TypeKind::Bool:
  case TypeKind::Char:
    return 1;
  case TypeKind::Int2:
    return 2;
  case TypeKind::Int4:
  case TypeKind::Oid:
  case TypeKind::Float4:
    return 4;
  case TypeKind::Int8:
  case TypeKind::Float8:
    return 8;
  default:
    return FixedLength;
  }
}

static unsigned alignUp(unsigned Offset, unsigned Alignment) {
  return (Offset + Alignment - 1) & ~(Alignment - 1);
}

/// The alignment of a multiple of \p Alignment plus \p Offset.
static unsigned alignmentAfter(unsigned Alignment, unsigned Offset) {
  const unsigned Bits = Alignment | Offset;
  return Bits & -Bits;
}

FinalizedLayout::FinalizedLayout(std::vector<Column> AllColumns)
    : Columns(std::move(AllColumns)) {
  unsigned End = 0;
  for (const Column &C : Columns) {
    const unsigned Start = alignUp(End, C.Alignment);
    // A varlena is padded only if its header is long.
    if (C.Ty.width() == 0 && Start != End)
      break;
    CachedOffsets.push_back(Start);
    if (C.Ty.width() == 0)
      break;
    End = Start + C.Ty.width();
  }

  for (unsigned I = 0; I < size(); ++I)
    if (Columns[I].NotNull && !Columns[I].HasMissing)
      ExpectedPrefix = I + 1;
  while (GuaranteedPrefix < ExpectedPrefix &&
         Columns[GuaranteedPrefix].NotNull &&
         Columns[GuaranteedPrefix].Ty.isByValue())
    ++GuaranteedPrefix;
}

std::optional<unsigned> FinalizedLayout::cachedOffset(unsigned Index) const {
  if (Index >= firstUncached())
    return std::nullopt;
  return CachedOffsets[Index];
}

bool FinalizedLayout::mayBeAbsent(unsigned Index, Assumption Assumed) const {
  if (Assumed == Assumption::Hints)
    return Index >= ExpectedPrefix || !Columns[Index].NotNull;
  return Assumed == Assumption::Nothing;
}

bool FinalizedLayout::anyNullable(unsigned Wanted) const {
  for (unsigned I = 0; I < Wanted; ++I)
    if (mayBeAbsent(I, Assumption::Hints))
      return true;
  return false;
}

unsigned FinalizedLayout::knownAlignment(unsigned Index,
                                         Assumption Assumed) const {
  const Span Last = spans(Assumed, Index + 1).back();
  if (Last.First == Index)
    return Last.KnownAlignment;
  const Column &C = Columns[Index];
  return Last.Optional ? std::min(Last.KnownAlignment, C.Alignment)
                       : C.Alignment;
}

std::vector<Span> FinalizedLayout::spans(Assumption Assumed,
                                         unsigned Wanted) const {
  auto Continues = [&](unsigned Next) {
    const Column &C = Columns[Next], &Before = Columns[Next - 1];
    return Assumed != Assumption::Nothing && Next % WordColumns != 0 &&
           C.Ty.width() != 0 && C.Ty.width() % C.Alignment == 0 &&
           C.Ty.width() == Before.Ty.width() &&
           C.Ty.isByValue() == Before.Ty.isByValue() &&
           C.Alignment == Before.Alignment &&
           mayBeAbsent(Next, Assumed) == mayBeAbsent(Next - 1, Assumed);
  };

  std::vector<Span> Spans;
  unsigned AnchorAlignment = DJ_MAX_ALIGN;
  unsigned End = 0;
  for (unsigned I = 0; I < Wanted; I += Spans.back().Count) {
    const Column &C = Columns[I];
    const unsigned Width = C.Ty.width();
    Span S;
    S.First = I;
    while (I + S.Count < Wanted && Continues(I + S.Count))
      ++S.Count;
    S.Optional = mayBeAbsent(I, Assumed);
    S.PreviousEnd = End;
    S.KnownAlignment = alignmentAfter(AnchorAlignment, End);

    if (Width == 0) {
      if (S.KnownAlignment >= C.Alignment)
        S.Start = End;
      AnchorAlignment = 1;
    } else {
      if (AnchorAlignment >= C.Alignment)
        S.Start = alignUp(End, C.Alignment);
      else
        AnchorAlignment = C.Alignment;
      const unsigned Start = S.Start.value_or(0);
      if (S.Optional)
        AnchorAlignment = std::min(
            S.KnownAlignment,
            alignmentAfter(AnchorAlignment,
                           S.Count == 1 ? Start + Width : Start | Width));
      else
        S.End = Start + S.Count * Width;
    }
    End = S.End;
    Spans.push_back(S);
  }
  return Spans;
}
