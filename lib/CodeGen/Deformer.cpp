//===- Deformer.cpp - Filling a slot's arrays from a tuple ----------------===//
//
//   uint32_t deform(tuple, values, isnull, from, offset, defaults) {
//     if (from == 0 && (plain(tuple) || no wanted column is NULL))
//       return dense();          // constant offsets wherever possible
//     if (from == 0 && the NOT NULL hints hold)
//       offset = sparse();       // the same, behind each run of NULLs
//     else
//       offset = resume();       // column by column, trusting nothing
//     fill in the defaults of columns that the tuple predates;
//     return offset;
//   }
//
//===----------------------------------------------------------------------===//

#include "Core/Tuple.h"
#include "Emitters.h"

#include "llvm/Support/MathExtras.h"

using namespace deformjit;

/// Datums in one store. LLVM splits it to suit the target's registers.
static constexpr unsigned VectorColumns = 4;
/// Nullable runs this long are worth one branch to see if they are complete.
static constexpr unsigned LongRun = 8;

/// Covers \p Count items with pieces of \p Size, the last one overlapping, so
/// that nothing is written past the end.
static void forEachPiece(unsigned Count, unsigned Size,
                         function_ref<void(unsigned)> Emit) {
  for (unsigned Start = 0; Start < Count; Start += Size)
    Emit(std::min(Start, Count - Size));
}

/// Turns the low \p Count bits into as many bytes, each 0 or 1.
static Value *spreadBits(Builder &B, Value *Bits, unsigned Count) {
  if (Count == 1)
    return B.anyBits(Bits, 1);
  if (Count <= 8) {
    // Copies seven bits apart put bit i at bit 8i, and do not collide.
    Value *Spread =
        B.CreateMul(B.CreateAnd(Bits, 0x7F), B.getInt64(0x0002040810204081));
    Spread = B.CreateOr(Spread, B.CreateShl(B.CreateAnd(Bits, 0x80), 49));
    Spread = B.CreateAnd(Spread, 0x0101010101010101);
    return B.littleEndian(B.CreateTrunc(Spread, B.getIntNTy(8 * Count)));
  }

  SmallVector<int> Sources;
  SmallVector<uint8_t> Masks;
  for (unsigned I = 0; I < Count; ++I) {
    Sources.push_back(static_cast<int>(I / 8));
    Masks.push_back(1 << I % 8);
  }
  Value *Bytes = B.CreateBitCast(B.littleEndian(Bits),
                                 llvm::FixedVectorType::get(B.getInt8Ty(), 8));
  Bytes = B.CreateAnd(B.CreateShuffleVector(Bytes, Sources),
                      llvm::ConstantDataVector::get(B.getContext(), Masks));
  return B.CreateZExt(B.CreateIsNotNull(Bytes), Bytes->getType());
}

namespace {
/// Deforms the columns of one word of the bitmap, under one assumption.
class Segment {
public:
  /// \p Source is the tuple's data if there are no NULLs, and else the tuple.
  Segment(Builder &B, const FinalizedLayout &Layout, Assumption Assumed,
          ArrayRef<Span> Spans, Value *Source, Value *Datums, Value *Nulls)
      : B(B), Layout(Layout), Spans(Spans), First(Spans.front().First),
        End(Spans.back().First + Spans.back().Count), Data(Source),
        Datums(Datums), Nulls(Nulls) {
    if (Assumed != Assumption::NoNulls)
      Data = Header.emplace(B, Source, First, End).data();
  }

  // Both return the anchor afterwards.
  Value *deform(Value *Anchor);
  Value *resume(Value *Anchor, Value *From);

private:
  SpanWalker walkFrom(Value *Anchor) {
    return {B, Layout, Header ? &*Header : nullptr, Data, Anchor};
  }
  void storeNulls();
  void storeEach(const SpanPosition &P);
  void storeVectors(const SpanPosition &P);
  void storeSpan(const SpanPosition &P);

  Builder &B;
  const FinalizedLayout &Layout;
  ArrayRef<Span> Spans;
  unsigned First, End;
  std::optional<TupleHeader> Header;
  Value *Data, *Datums, *Nulls;
};
} // namespace

void Segment::storeNulls() {
  const unsigned Count = End - First;
  const unsigned Size = std::min(llvm::bit_floor(Count), 32U);
  forEachPiece(Count, Size, [&](unsigned Start) {
    Value *Bytes =
        Header ? spreadBits(
                     B, B.CreateNot(Header->present(First + Start, Size)), Size)
               : llvm::Constant::getNullValue(
                     llvm::FixedVectorType::get(B.getInt8Ty(), Size));
    B.store(Bytes, Nulls, First + Start);
  });
}

void Segment::storeEach(const SpanPosition &P) {
  for (unsigned I = P.S.First; I < P.S.First + P.S.Count; ++I)
    B.store(fetchDatum(B, P, I, Layout[I].Ty), Datums, I * sizeof(DJDatum));
}

void Segment::storeVectors(const SpanPosition &P) {
  auto *Ty =
      llvm::FixedVectorType::get(B.getIntNTy(8 * P.Width), VectorColumns);
  forEachPiece(P.S.Count, VectorColumns, [&](unsigned Index) {
    const unsigned Column = P.S.First + Index;
    Value *Stored = B.load(Ty, P.Start, static_cast<int64_t>(Index) * P.Width,
                           columnName(Column));
    B.store(extendToDatum(B, Stored), Datums, Column * sizeof(DJDatum));
  });
}

void Segment::storeSpan(const SpanPosition &P) {
  const Span &S = P.S;
  if (!Layout[S.First].Ty.isByValue() ||
      S.Count < (S.Optional ? LongRun : VectorColumns))
    return storeEach(P);
  Value *Complete = B.CreateICmpEQ(
      P.Present, B.getInt64(llvm::maskTrailingOnes<uint64_t>(S.Count)));
  B.ifElse(
      Complete, columnName(S.First) + ".complete",
      [&] {
        storeVectors(P);
        return Values();
      },
      [&] {
        storeEach(P);
        return Values();
      });
}

Value *Segment::deform(Value *Anchor) {
  storeNulls();
  SpanWalker Walker = walkFrom(Anchor);
  for (const Span &S : Spans)
    storeSpan(Walker.step(S));
  return Walker.anchor();
}

Value *Segment::resume(Value *Anchor, Value *From) {
  // Every span is one optional column, so the anchor is where the last ends.
  Value *Offset = B.variable(Anchor, "offset");
  BasicBlock *Done = B.block("resumed");
  llvm::SwitchInst *Entry =
      B.CreateSwitch(B.maximum(From, B.getInt64(First)), Done, Spans.size());
  for (const Span &S : Spans) {
    BasicBlock *Block = B.block("resume." + columnName(S.First));
    Entry->addCase(B.getInt64(S.First), Block);
    if (S.First != First)
      B.CreateBr(Block);
    B.enter(Block);
    SpanWalker Walker = walkFrom(B.load(B.getInt64Ty(), Offset));
    const SpanPosition P = Walker.step(S);
    storeEach(P);
    B.store(P.isAbsent(B, S.First), Nulls, S.First);
    B.store(Walker.anchor(), Offset);
  }
  B.CreateBr(Done);
  B.enter(Done);
  return B.load(B.getInt64Ty(), Offset);
}

/// Emits one path through the deformer, and returns the offset at its end.
/// \p Operands are the source, the two arrays, the first column and its offset.
///
/// A wide row gets a function for each segment, which keeps the time that LLVM
/// takes linear in the columns. Resuming is rare, so it stays out of line too.
static Value *emitPath(Builder &B, const Description &D, Assumption Assumed,
                       StringRef Name, Values Operands) {
  const FinalizedLayout &Layout = D.Inputs[0].Layout;
  const std::vector<Span> Spans = Layout.spans(Assumed, D.DeformedColumns);
  const bool Resumes = Assumed == Assumption::Nothing;
  auto Emit = [&](Builder &In, ArrayRef<Span> Part, const Values &V) {
    Segment S(In, Layout, Assumed, Part, V[0], V[1], V[2]);
    return Resumes ? S.resume(V[4], V[3]) : S.deform(V[4]);
  };

  for (ArrayRef<Span> Rest = Spans; !Rest.empty();) {
    const unsigned Word = Rest.front().First / WordColumns;
    const ArrayRef<Span> Part = Rest.take_while(
        [&](const Span &S) { return S.First / WordColumns == Word; });
    Rest = Rest.drop_front(Part.size());
    if (D.DeformedColumns <= WordColumns && !Resumes) {
      Operands.back() = Emit(B, Part, Operands);
      continue;
    }

    Builder Callee(B.module(), Name + "." + columnName(Part.front().First),
                   B.getInt64Ty(),
                   {{"source", B.getPtrTy(), true},
                    {"values", B.getPtrTy(), true},
                    {"isnull", B.getPtrTy(), true},
                    {"from", B.getInt64Ty()},
                    {"anchor", B.getInt64Ty()}});
    Callee.function()->setLinkage(llvm::Function::InternalLinkage);
    const Values Parameters(
        llvm::make_pointer_range(Callee.function()->args()));
    Callee.CreateRet(Emit(Callee, Part, Parameters));
    Operands.back() = B.CreateCall(Callee.function(), Operands);
  }
  return B.CreateAdd(Operands.back(), B.getInt64(Spans.back().End), "end");
}

static void emitDefaults(Builder &B, const Description &D, Value *First) {
  bool AnyMissing = false;
  for (unsigned I = 0; I < D.DeformedColumns; ++I)
    AnyMissing |= D.Inputs[0].Layout[I].HasMissing;
  if (!AnyMissing)
    return;

  B.loop(
      "defaults", {First},
      [&](const Values &I) {
        return B.CreateICmpULT(I[0], B.getInt64(D.DeformedColumns));
      },
      [&](const Values &I) -> Values {
        Value *Default = B.element(B.parameter(5), I[0], sizeof(DJDefault));
        B.store(B.load(B.getInt64Ty(), Default, offsetof(DJDefault, value)),
                B.element(B.parameter(1), I[0], sizeof(DJDatum)));
        B.store(B.CreateNot(B.loadFlag(Default, offsetof(DJDefault, present))),
                B.at(B.parameter(2), I[0]));
        return {B.CreateAdd(I[0], B.getInt64(1))};
      });
}

void deformjit::emitDeformer(llvm::Module &M, const Description &D) {
  llvm::Type *Pointer = llvm::PointerType::getUnqual(M.getContext());
  llvm::Type *Int32 = llvm::Type::getInt32Ty(M.getContext());
  Builder B(M, spelling(D.Kind), Int32,
            {{"tuple", Pointer, true},
             {"values", Pointer, true},
             {"isnull", Pointer, true},
             {"from", Int32},
             {"offset", Int32},
             {"defaults", Pointer, true}});
  B.function()->addRetAttr(llvm::Attribute::ZExt);
  const FinalizedLayout &Layout = D.Inputs[0].Layout;
  const unsigned Wanted = D.DeformedColumns;
  Value *Tuple = B.parameter(0), *Zero = B.getInt64(0);
  Value *From = B.CreateZExt(B.parameter(3), B.getInt64Ty());
  auto Path = [&](Assumption Assumed, StringRef Name, Value *Source,
                  Value *Offset) {
    return emitPath(B, D, Assumed, Name,
                    {Source, B.parameter(1), B.parameter(2), From, Offset});
  };
  auto Finish = [&](Value *End, bool MayBeShort) {
    if (MayBeShort)
      emitDefaults(
          B, D, B.maximum(From, TupleHeader(B, Tuple, 0, 0).storedColumns()));
    B.CreateRet(B.CreateTrunc(End, Int32));
  };

  BasicBlock *Dense = B.block("dense"), *Sparse = B.block("sparse");
  BasicBlock *Resume = B.block("resume");
  B.leaveIf(B.CreateIsNotNull(From), Resume, Odds::Unlikely);
  Value *Data = B.variable(plainData(B, Tuple), "dense.data");
  B.leaveIf(isPlainTuple(B, Tuple, Wanted), Dense, Odds::Likely);
  const TupleHeader Header(B, Tuple, 0, Wanted);
  B.store(Header.data(), Data);
  B.CreateCondBr(Header.satisfies(Layout, Assumption::NoNulls), Dense, Sparse);

  B.enter(Dense);
  Finish(Path(Assumption::NoNulls, "dense", B.load(Pointer, Data), Zero),
         false);

  B.enter(Sparse);
  if (Layout.anyNullable(Wanted)) {
    B.leaveIf(B.CreateNot(Header.satisfies(Layout, Assumption::Hints)), Resume,
              Odds::Unlikely);
    Finish(Path(Assumption::Hints, "sparse", Tuple, Zero), true);
  } else {
    B.CreateBr(Resume);
  }

  // The server leaves a stale offset in a slot with no valid column.
  B.enter(Resume);
  Value *Offset = B.CreateSelect(B.CreateIsNull(From), Zero,
                                 B.CreateZExt(B.parameter(4), B.getInt64Ty()));
  Finish(Path(Assumption::Nothing, "resume", Tuple, Offset), true);
}
