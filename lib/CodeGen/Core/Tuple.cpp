//===- Tuple.cpp - Finding columns in a heap tuple ------------------------===//

#include "Core/Tuple.h"
#include "Core/Varlena.h"
#include "deformjit/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/xxhash.h"

using namespace deformjit;

/// The last word of the fixed header: both masks, t_hoff and the first byte of
/// the bitmap.
static constexpr unsigned HeaderWord = DJ_TUPLE_PLAIN_HOFF - 8;

static uint64_t lowBits(unsigned Count) {
  return llvm::maskTrailingOnes<uint64_t>(Count);
}

static Value *countBits(Builder &B, Value *Bits, unsigned Count) {
  Bits = B.CreateAnd(Bits, lowBits(Count));
  return Count <= 1 ? Bits
                    : B.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, Bits);
}

std::string deformjit::columnName(unsigned Index) {
  return "att" + std::to_string(Index + 1);
}

Value *deformjit::isPlainTuple(Builder &B, Value *Tuple, unsigned Wanted) {
  // Rotate the column count to the bottom of the word. One range check then
  // also requires the fields above it to be exact.
  auto Shift = [&](unsigned Offset, unsigned Size) {
    const unsigned Byte = Offset - HeaderWord;
    return static_cast<int>(8 * (B.isBigEndian() ? 8 - Byte - Size : Byte));
  };
  const int Rotation = Shift(DJ_TUPLE_INFOMASK2, 2);
  auto Field = [&](uint64_t Bits, unsigned Offset, unsigned Size) {
    return llvm::rotr(Bits << Shift(Offset, Size), Rotation);
  };
  const uint64_t Mask = DJ_TUPLE_NATTS_MASK |
                        Field(DJ_TUPLE_HAS_NULLS, DJ_TUPLE_INFOMASK, 2) |
                        Field(0xFF, DJ_TUPLE_HOFF, 1);
  const uint64_t Least = Field(DJ_TUPLE_PLAIN_HOFF, DJ_TUPLE_HOFF, 1) + Wanted;

  Value *Word = B.load(B.getInt64Ty(), Tuple, HeaderWord, "header");
  Word = B.CreateIntrinsic(B.getInt64Ty(), llvm::Intrinsic::fshr,
                           {Word, Word, B.getInt64(Rotation)});
  return B.CreateICmpULE(
      B.CreateSub(B.CreateAnd(Word, Mask), B.getInt64(Least)),
      B.getInt64(DJ_TUPLE_NATTS_MASK - Wanted), "is.plain");
}

Value *deformjit::plainData(Builder &B, Value *Tuple) {
  return B.at(Tuple, DJ_TUPLE_PLAIN_HOFF, "data");
}

TupleHeader::TupleHeader(Builder &B, Value *Tuple, unsigned First, unsigned End)
    : B(B), First(First), End(End) {
  Data = B.at(Tuple, B.loadUnsigned(8, Tuple, DJ_TUPLE_HOFF, "hoff"), "data");
  StoredColumns = B.CreateAnd(B.loadUnsigned(16, Tuple, DJ_TUPLE_INFOMASK2),
                              DJ_TUPLE_NATTS_MASK, "natts");
  Value *HasNulls = B.anyBits(B.loadUnsigned(16, Tuple, DJ_TUPLE_INFOMASK),
                              DJ_TUPLE_HAS_NULLS, "has.nulls");
  for (unsigned Column = First; Column < End; Column += WordColumns)
    Words.push_back(readWord(Tuple, HasNulls, Column));
}

Value *TupleHeader::readWord(Value *Tuple, Value *HasNulls,
                             unsigned Column) const {
  // The header is padded to eight bytes, so an aligned word that holds any of
  // the bitmap is all there. In place of one that does not, read HeaderWord.
  auto ReadIfStored = [&](unsigned Bits, unsigned From) {
    Value *Offset = B.getInt64(DJ_TUPLE_BITMAP + From / 8);
    if (From > 0)
      Offset =
          B.choose(B.CreateAnd(HasNulls, B.CreateICmpUGT(StoredColumns,
                                                         B.getInt64(From))),
                   Offset, B.getInt64(HeaderWord));
    return B.loadUnsigned(Bits, B.at(Tuple, Offset), 0, "bitmap");
  };
  const unsigned Count = std::min(End - Column, WordColumns);
  Value *Word = ReadIfStored(8, Column);
  if (Count > 8)
    Word = B.CreateOr(
        Word, B.CreateShl(B.littleEndian(ReadIfStored(64, Column + 8)), 8));
  Word = B.CreateOr(Word, B.CreateSExt(B.CreateNot(HasNulls), B.getInt64Ty()));

  Value *Stored = B.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat,
                                          StoredColumns, B.getInt64(Column));
  Value *Past = B.CreateShl(B.like(Word, -1),
                            B.minimum(Stored, B.getInt64(WordColumns - 1)));
  if (Count == WordColumns)
    Past = B.choose(B.CreateICmpULT(Stored, B.getInt64(WordColumns)), Past,
                    B.getInt64(0));
  return B.CreateAnd(Word, B.CreateNot(Past), "present");
}

Value *TupleHeader::present(unsigned Column, unsigned Count) const {
  Value *Word = Words[(Column - First) / WordColumns];
  return B.CreateAnd(B.CreateLShr(Word, Column % WordColumns), lowBits(Count));
}

Value *TupleHeader::satisfies(const FinalizedLayout &Layout,
                              Assumption Assumed) const {
  SmallVector<uint64_t> Required(Words.size(), 0);
  for (unsigned Column = First; Column < End; ++Column)
    if (!Layout.mayBeAbsent(Column, Assumed))
      Required[(Column - First) / WordColumns] |= uint64_t(1)
                                                  << (Column % WordColumns);
  Value *Lacking = B.getInt64(0);
  for (auto [Word, Mask] : llvm::zip_equal(Words, Required))
    Lacking = B.CreateOr(Lacking, B.CreateAnd(B.CreateNot(Word), Mask));
  return B.CreateIsNull(Lacking, Assumed == Assumption::Hints ? "hints.hold"
                                                              : "no.nulls");
}

Value *SpanPosition::address(Builder &B, unsigned Column) const {
  const unsigned Index = Column - S.First;
  Value *Before = S.Optional ? countBits(B, Present, Index) : B.getInt64(Index);
  return B.at(Start, B.CreateMul(Before, B.getInt64(Width)),
              columnName(Column) + ".ptr");
}

Value *SpanPosition::isAbsent(Builder &B, unsigned Column) const {
  return B.CreateIsNull(B.CreateAnd(Present, uint64_t(1) << (Column - S.First)),
                        columnName(Column) + ".absent");
}

Value *SpanWalker::alignUp(Value *Offset, const Span &S) {
  const int64_t Alignment = Layout[S.First].Alignment;
  return B.CreateAnd(B.CreateAdd(Offset, B.getInt64(Alignment - 1)),
                     B.like(Offset, -Alignment),
                     columnName(S.First) + ".aligned");
}

Value *SpanWalker::stepFixed(const SpanPosition &P, Value *PreviousEnd) {
  const Span &S = P.S;
  Value *Start = S.Start ? B.CreateAdd(Anchor, B.getInt64(*S.Start))
                         : alignUp(PreviousEnd, S);
  if (!S.Optional) {
    if (!S.Start)
      Anchor = Start;
    return Start;
  }

  // Padding is stored only before a value.
  Value *Padded = S.Start == S.PreviousEnd
                      ? Start
                      : B.choose(B.CreateIsNull(P.Present), PreviousEnd, Start);
  Value *Size =
      B.CreateMul(countBits(B, P.Present, S.Count), B.getInt64(P.Width));
  Anchor =
      B.CreateAdd(Padded, Size, columnName(S.First + S.Count - 1) + ".end");
  return Start;
}

Value *SpanWalker::stepVarlena(const SpanPosition &P, Value *PreviousEnd) {
  const std::string Name = columnName(P.S.First);
  Value *Absent = P.isAbsent(B, P.S.First);
  Value *Address = B.at(Data, PreviousEnd);
  Value *Readable = P.S.Optional
                        ? B.choose(Absent, varlena::placeholder(B), Address)
                        : Address;
  Value *Byte = B.load(B.getInt8Ty(), Readable, 0, Name + ".byte");

  // Only a four-byte header is aligned, and its padding is zero bytes.
  auto Long = [&]() -> Values {
    Value *Start = P.S.Start ? PreviousEnd : alignUp(PreviousEnd, P.S);
    return {Start, varlena::longSize(B, B.at(Data, Start))};
  };
  auto NotShort = [&] {
    return B.ifElse(
        varlena::isExternal(B, Byte), Name + ".external",
        [&]() -> Values {
          return {PreviousEnd, varlena::externalSize(B, Address)};
        },
        Long, Odds::Unlikely);
  };
  Value *ShortSize =
      B.choose(Absent, B.getInt64(0), varlena::shortSize(B, Byte));
  const Values Found = B.ifElse(
      varlena::isShort(B, Byte), Name + ".short",
      [&]() -> Values { return {PreviousEnd, ShortSize}; }, NotShort,
      Odds::Likely);
  Value *Start = P.S.Start ? PreviousEnd : Found[0];
  Anchor = B.CreateAdd(Start, Found[1], Name + ".end");
  return Start;
}

Value *SpanWalker::stepCString(const SpanPosition &P, Value *PreviousEnd) {
  const std::string Name = columnName(P.S.First);
  Value *Start = P.S.Start ? PreviousEnd : alignUp(PreviousEnd, P.S);
  auto Next = [&](const Values &Offset) -> Values {
    return {B.CreateAdd(Offset[0], B.getInt64(1))};
  };
  auto PastTerminator = [&] {
    return Next(B.loop(
        Name + ".strlen", {Start},
        [&](const Values &Offset) { return B.loadFlag(B.at(Data, Offset[0])); },
        Next));
  };
  Anchor = B.ifElse(
      P.isAbsent(B, P.S.First), Name + ".null",
      [&]() -> Values { return {PreviousEnd}; }, PastTerminator)[0];
  return Start;
}

SpanPosition SpanWalker::step(const Span &S) {
  const Type Ty = Layout[S.First].Ty;
  SpanPosition P{S, Ty.width(), nullptr,
                 S.Optional ? Header->present(S.First, S.Count)
                            : B.getInt64(lowBits(S.Count))};
  Value *PreviousEnd = B.CreateAdd(Anchor, B.getInt64(S.PreviousEnd));
  Value *Start = P.Width != 0     ? stepFixed(P, PreviousEnd)
                 : Ty.isVarlena() ? stepVarlena(P, PreviousEnd)
                                  : stepCString(P, PreviousEnd);
  P.Start = B.at(Data, Start, columnName(S.First) + ".start");
  return P;
}

/// The words of the bitmap for these columns, in memory.
Value *SpanWalker::presenceWords(unsigned First, unsigned End) {
  Value *Words = B.variable(
      llvm::ArrayType::get(B.getInt64Ty(), llvm::divideCeil(End, WordColumns)),
      "bitmap");
  for (unsigned Word = First / WordColumns; Word * WordColumns < End; ++Word)
    B.store(Header->present(Word * WordColumns, WordColumns), Words,
            Word * sizeof(uint64_t));
  return Words;
}

void SpanWalker::skip(ArrayRef<Span> Spans) {
  const unsigned First = Spans.front().First;
  const unsigned End = Spans.back().First + Spans.back().Count;
  // For each column: its alignment less one, and its width in two bytes.
  constexpr unsigned EntryBytes = 3;
  SmallVector<uint8_t> Table;
  for (unsigned I = First; I < End; ++I)
    Table.append({uint8_t(Layout[I].Alignment - 1),
                  uint8_t(Layout[I].Ty.width()),
                  uint8_t(Layout[I].Ty.width() >> 8)});
  const bool Alike =
      std::equal(Table.begin() + EntryBytes, Table.end(), Table.begin());
  Value *Entries = B.constantBytes(
      "columns." + llvm::utohexstr(llvm::xxh3_64bits(Table)), Table);
  Value *Words = Header ? presenceWords(First, End) : nullptr;

  auto Past = [&](Value *Column, Value *Offset) {
    auto Entry = [&](unsigned Byte) -> Value * {
      Value *Index = B.CreateSub(Column, B.getInt64(First));
      return Alike ? B.getInt64(Table[Byte])
                   : B.loadUnsigned(8, B.element(Entries, Index, EntryBytes),
                                    Byte);
    };
    Value *Width = B.CreateOr(Entry(1), B.CreateShl(Entry(2), 8));
    Value *Aligned =
        B.CreateAnd(B.CreateAdd(Offset, Entry(0)), B.CreateNot(Entry(0)));
    auto PastVarlena = [&] {
      Value *Address = B.at(Data, Offset);
      Value *Byte = B.load(B.getInt8Ty(), Address);
      auto NotShort = [&] {
        return B.ifElse(
            varlena::isExternal(B, Byte), "skip.external",
            [&]() -> Values {
              return {B.CreateAdd(Offset, varlena::externalSize(B, Address))};
            },
            [&]() -> Values {
              return {B.CreateAdd(Aligned,
                                  varlena::longSize(B, B.at(Data, Aligned)))};
            },
            Odds::Unlikely);
      };
      return B.ifElse(
          varlena::isShort(B, Byte), "skip.short",
          [&]() -> Values {
            return {B.CreateAdd(Offset, varlena::shortSize(B, Byte))};
          },
          NotShort, Odds::Likely);
    };
    return B.ifElse(B.CreateIsNull(Width), "skip.varlena", PastVarlena,
                    [&]() -> Values { return {B.CreateAdd(Aligned, Width)}; });
  };
  const Values Last = B.loop(
      "skip",
      {B.getInt64(First),
       B.CreateAdd(Anchor, B.getInt64(Spans.front().PreviousEnd))},
      [&](const Values &At) { return B.CreateICmpULT(At[0], B.getInt64(End)); },
      [&](const Values &At) -> Values {
        Value *Present = B.getTrue();
        if (Words)
          Present = B.anyBits(
              B.CreateLShr(B.loadUnsigned(
                               64, B.element(Words, B.CreateLShr(At[0], 6), 8)),
                           B.CreateAnd(At[0], WordColumns - 1)),
              1);
        Value *Next = B.ifElse(
            Present, "skip.present", [&] { return Past(At[0], At[1]); },
            [&]() -> Values { return {At[1]}; })[0];
        return {B.CreateAdd(At[0], B.getInt64(1)), Next};
      });
  Anchor = B.CreateSub(Last[1], B.getInt64(Spans.back().End));
}

Value *deformjit::extendToDatum(Builder &B, Value *Stored, const Twine &Name) {
  llvm::Type *Ty = Stored->getType();
  const bool Signed = Ty->getScalarSizeInBits() > 8 || B.isCharSigned();
  return B.CreateIntCast(Stored, Ty->getWithNewBitWidth(64), Signed, Name);
}

Value *deformjit::fetchDatum(Builder &B, const SpanPosition &P, unsigned Column,
                             Type Ty) {
  const std::string Name = columnName(Column);
  Value *Address = P.address(B, Column);
  Value *Absent = P.isAbsent(B, Column);
  if (!Ty.isByValue())
    return B.choose(Absent, B.getInt64(0),
                    B.CreatePtrToInt(Address, B.getInt64Ty(), Name + ".datum"));
  if (P.S.Optional)
    Address = B.choose(Absent, B.zeros(P.Width), Address);
  return extendToDatum(B, B.load(B.getIntNTy(8 * P.Width), Address, 0, Name),
                       Name + ".datum");
}
