//===- Accumulators.cpp - Advancing aggregate states ----------------------===//

#include "Sinks/Accumulators.h"
#include "Operators/Operators.h"
#include "Values/Decimal.h"
#include "Values/ShortNumeric.h"
#include "deformjit/Format.h"

#include "llvm/Support/MathExtras.h"

using namespace deformjit;
using Predicate = llvm::CmpInst::Predicate;

/// No sum has more than 2^63 terms, so this many spare bits rule out overflow.
static constexpr unsigned CountBits = 63;

/// More would only be copied to the stack.
static constexpr size_t MaxStatesInRegisters = 16;

void Accumulators::keepInRegisters() {
  if (All.size() > MaxStatesInRegisters)
    return;
  BasicBlock *Loop = K.block("states.loaded");
  Preheader = K.CreateBr(Loop);
  K.enter(Loop);
}

template <typename Emitter> auto Accumulators::beforeLoop(Emitter Emit) {
  const Builder::InsertPointGuard Guard(K);
  if (Preheader)
    K.SetInsertPoint(Preheader);
  return Emit();
}

Value *Accumulators::transition() {
  Value *Array = KeyBytes
                     ? K.load(K.getPtrTy(), Group,
                              offsetof(DJGroup, transitions), "transitions")
                     : Group;
  return K.at(Array, Current * sizeof(DJTransition));
}

Accumulators::Cell Accumulators::cell(Home In, size_t Offset, llvm::Type *Ty) {
  auto InMemory = [&]() -> Cell {
    if (In == Home::Transition)
      return {K.at(transition(), Offset), Ty};
    if (In == Home::Array)
      return {K.at(K.load(K.getPtrTy(), transition()), DJ_ARRAY_DATA + Offset),
              Ty};
    const size_t Start = KeyBytes ? sizeof(DJGroup) + *KeyBytes
                                  : All.size() * sizeof(DJTransition);
    return {K.at(Group, Start + Offset), Ty};
  };
  if (!Preheader)
    return InMemory();

  Register &Entry = Registers[{Current, In, Offset}];
  if (!Entry.Variable)
    beforeLoop([&] {
      Entry.InMemory = InMemory();
      Entry.Variable = K.variable(K.load(Ty, Entry.InMemory.Address),
                                  "state" + Twine(Current + 1));
    });
  return {Entry.Variable, Ty};
}

void Accumulators::writeBack() {
  for (const auto &[Key, Entry] : Registers)
    K.store(K.load(Entry.InMemory.Ty, Entry.Variable), Entry.InMemory.Address);
}

Value *Accumulators::read(const Cell &C) {
  return K.lowWordFirst(K.load(C.Ty, C.Address));
}

void Accumulators::write(const Cell &C, Value *V) {
  Commits.emplace_back([this, C, V] { K.store(K.lowWordFirst(V), C.Address); });
}

/// Cannot fail, so it also reads late, which frees a register until then.
void Accumulators::add(const Cell &C, Value *Amount, Value *IsNull) {
  Commits.emplace_back([this, C, Amount, IsNull] {
    Value *Term = K.choose(IsNull, K.like(Amount, 0), Amount);
    Value *Sum = K.CreateAdd(read(C), K.CreateSExt(Term, C.Ty));
    K.store(K.lowWordFirst(Sum), C.Address);
  });
}

// `isnull` and `unset` are adjacent, and both are cleared by the first value.
static_assert(offsetof(DJTransition, unset) ==
              offsetof(DJTransition, isnull) + 1);

SqlValue Accumulators::value(Type Ty) {
  const Cell Flags =
      cell(Home::Transition, offsetof(DJTransition, isnull), K.getInt16Ty());
  Value *IsNull = K.anyBits(K.littleEndian(read(Flags)), 0xFF, "state.isnull");
  return fromDatum(K, Ty, read(cell(Home::Transition, 0, K.getInt64Ty())),
                   IsNull);
}

/// Replaces the state \p Old, unless the input \p IsNull.
void Accumulators::setValue(const SqlValue &Old, Value *Payload,
                            Value *IsNull) {
  const Cell Flags =
      cell(Home::Transition, offsetof(DJTransition, isnull), K.getInt16Ty());
  write(Flags, K.choose(IsNull, read(Flags), K.getInt16(0)));
  write(cell(Home::Transition, 0, K.getInt64Ty()),
        K.choose(IsNull, Old.Datum, payloadToDatum(K, Old.Ty, Payload)));
}

void Accumulators::emitCount(Row & /*R*/, const SqlValue &V) {
  add(cell(Home::Transition, 0, K.getInt64Ty()), K.getInt64(1), V.IsNull);
}

/// As int2_sum and int4_sum, which wrap, and float4pl and float8pl. A float sum
/// starts as its first value, which may be -0.
void Accumulators::emitSum(Row &R, const SqlValue &V) {
  const SqlValue Old = value(V.Ty.isFloat() ? V.Ty : Type{TypeKind::Int8});
  Value *Term = V.Payload, *Sum = nullptr;
  if (V.Ty.isFloat()) {
    Sum = K.CreateFAdd(Old.Payload, Term);
    R.handBackIf(K.CreateAnd(isInfinite(K, Sum),
                             K.CreateNot(isInfinite(K, Old.Payload))),
                 V.IsNull);
    Sum = K.CreateSelect(Old.IsNull, Term, Sum);
  } else {
    Sum = K.CreateAdd(K.choose(Old.IsNull, K.getInt64(0), Old.Payload),
                      K.CreateSExt(Term, K.getInt64Ty()));
  }
  setValue(Old, Sum, V.IsNull);
}

/// As int4_avg_accum: the count, then the sum.
void Accumulators::averageIntegers(const SqlValue &V) {
  add(cell(Home::Array, 0, K.getInt64Ty()), K.getInt64(1), V.IsNull);
  add(cell(Home::Array, 8, K.getInt64Ty()), V.Payload, V.IsNull);
}

/// The steps of float8_accum, in its order: the count, the sum, and the sum of
/// squared deviations. Its cases for infinity are left to it.
void Accumulators::averageFloats(Row &R, const SqlValue &V) {
  llvm::Type *Double = K.getDoubleTy();
  const Cell Cells[] = {cell(Home::Array, 0, Double),
                        cell(Home::Array, 8, Double),
                        cell(Home::Array, 16, Double)};
  const Values Old = {read(Cells[0]), read(Cells[1]), read(Cells[2])};
  Value *X = K.CreateFPExt(V.Payload, Double);
  Value *Count = K.CreateFAdd(Old[0], K.like(X, 1));
  Value *Sum = K.CreateFAdd(Old[1], X);
  Value *Deviation = K.CreateFSub(K.CreateFMul(X, Count), Sum);
  Value *Square = K.CreateFMul(Deviation, Deviation);
  Value *Squares =
      K.CreateFAdd(Old[2], K.CreateFDiv(Square, K.CreateFMul(Count, Old[0])));

  // A group's first row has no deviation, unless it is NaN. A host's groups
  // always start on the host.
  Value *IsFirst = K.CreateFCmpOEQ(Old[0], K.like(X, 0));
  if (!KeyBytes) {
    Squares = K.CreateSelect(IsFirst, Old[2], Squares);
    IsFirst = K.CreateAnd(IsFirst, K.CreateFCmpUNO(X, X));
  }
  Value *Unusual = K.CreateOr(isInfinite(K, Sum), isInfinite(K, Squares));
  R.handBackIf(K.CreateOr(Unusual, IsFirst), V.IsNull);
  const Values New = {Count, Sum, Squares};
  for (unsigned I = 0; I < New.size(); ++I) {
    // Chosen as integers, which needs no branch on any target.
    auto Bits = [&](Value *F) { return K.CreateBitCast(F, K.getInt64Ty()); };
    write(Cells[I],
          K.CreateBitCast(K.choose(V.IsNull, Bits(Old[I]), Bits(New[I])),
                          Double));
  }
}

DJSumLayout Accumulators::sumLayout(const Decimal &D, bool WithSquares) {
  for (const DJSumLayout &Known : Sums)
    if (Known.accumulator == Current)
      return Known;
  DJSumLayout Layout{};
  Layout.accumulator = Current;
  if (!Sums.empty())
    Layout.offset = dj_sum_end(&Sums.back());
  Layout.sum_words = llvm::divideCeil(D.Bits + CountBits, 64);
  if (WithSquares)
    Layout.square_words = llvm::divideCeil(2 * D.Bits + CountBits, 64);
  Layout.scale = D.MaxScale;
  Layout.min_scale = D.MinScale;
  return Sums.emplace_back(Layout);
}

void Accumulators::exactSum(Row &R, const SqlValue &V, bool WithSquares) {
  const Decimal Input = R.unpacked(V);
  Decimal D = DecimalMath(R, V.IsNull).atMaxScale(Input);
  D.MinScale = Input.MinScale;
  const DJSumLayout Layout = sumLayout(D, WithSquares);
  auto Field = [&](size_t Offset, unsigned Words) {
    return cell(Home::Sum, Layout.offset + Offset, K.getIntNTy(64 * Words));
  };

  add(Field(offsetof(DJSum, count), 1), K.getInt64(1), V.IsNull);
  if (Layout.min_scale < Layout.scale) {
    const Cell Max = Field(offsetof(DJSum, max_scale), 1);
    write(Max,
          K.maximum(read(Max), K.choose(V.IsNull, K.getInt64(0), Input.Scale)));
  }
  Value *Term = K.choose(V.IsNull, K.like(D.Mantissa, 0), D.Mantissa);
  add(Field(sizeof(DJSum), Layout.sum_words), Term, K.getFalse());
  if (!WithSquares)
    return;

  // An unsigned square takes about half the multiplications.
  const Cell Squares = Field(
      sizeof(DJSum) + sizeof(uint64_t) * Layout.sum_words, Layout.square_words);
  Value *Size = K.CreateZExt(
      K.CreateBinaryIntrinsic(llvm::Intrinsic::abs, Term, K.getFalse()),
      wordsType(K, 2 * D.Bits));
  add(Squares, K.CreateZExt(K.CreateMul(Size, Size, "square"), Squares.Ty),
      K.getFalse());
}

/// Whether \p V replaces \p Old. Of equal values the server keeps the later.
static Value *wins(Row &R, const SqlValue &V, const SqlValue &Old, bool IsMax) {
  Value *AtLeastAsGood =
      compare(R, IsMax ? Predicate::ICMP_SGE : Predicate::ICMP_SLE, V, Old);
  return R.K.CreateOr(Old.IsNull, AtLeastAsGood, "wins");
}

/// wins() for a numeric and the only group. Its state only gets better, so a
/// value that is worse than the key of any earlier state needs no comparison.
static Value *winsPastBound(Row &R, const SqlValue &V,
                            function_ref<SqlValue()> State, bool IsMax) {
  Kernel &K = R.K;
  Value *None = K.getInt64(IsMax ? INT64_MIN : INT64_MAX);
  Value *Bound = K.hoist([&] { return K.variable(None, "bound"); });
  const NumericKey New = numericKey(K, V);
  Value *IsWorse =
      K.CreateICmp(IsMax ? Predicate::ICMP_SLT : Predicate::ICMP_SGT, New.Key,
                   K.load(K.getInt64Ty(), Bound));
  // Frozen, so that a NULL gets no branch of its own.
  Value *Loses = K.CreateFreeze(K.CreateOr(IsWorse, V.IsNull));
  return K.ifElse(
      K.CreateAnd(New.IsValid, Loses), "past.bound",
      [&]() -> Values { return {K.getFalse()}; },
      [&]() -> Values {
        const SqlValue Old = State();
        const NumericKey Best = numericKey(K, Old);
        Value *IsKnown = K.CreateAnd(Best.IsValid, K.CreateNot(Old.IsNull));
        K.store(K.choose(IsKnown, Best.Key, None), Bound);
        return {wins(R, V, Old, IsMax)};
      },
      Odds::Likely)[0];
}

void Accumulators::extreme(Row &R, const SqlValue &V, bool IsMax) {
  if (!V.Ty.isByValue())
    return extremeVarlena(R, V, IsMax);
  const SqlValue Old = value(V.Ty);
  setValue(Old, K.choose(wins(R, V, Old, IsMax), V.Payload, Old.Payload),
           V.IsNull);
}

/// The runtime changes this state, so it is never kept in registers.
void Accumulators::extremeVarlena(Row &R, const SqlValue &Input, bool IsMax) {
  const bool IsNumeric = Input.Ty.Kind == TypeKind::Numeric;
  const SqlValue V = IsNumeric ? R.packed(Input) : Input;
  Value *State = beforeLoop([&] { return transition(); });
  auto Old = [&] {
    Value *Datum = K.load(K.getInt64Ty(), State);
    return fromDatum(K, IsNumeric ? V.Ty : Type{TypeKind::Text}, Datum,
                     K.loadFlag(State, offsetof(DJTransition, isnull)));
  };
  Value *Wins =
      IsNumeric && Preheader && !V.Unpacked
          ? winsPastBound(R, V, Old, IsMax)
          : K.CreateAnd(wins(R, V, Old(), IsMax), K.CreateNot(V.IsNull));
  Commits.emplace_back([this, &R, Wins, State, V] {
    K.ifThen(
        K.CreateFreeze(Wins), "winner",
        [&] {
          K.callRuntime(offsetof(DJRuntime, keep_value), "keep_value",
                        K.getVoidTy(), {K.frame(), State, R.packed(V).Payload});
        },
        Odds::Unlikely);
  });
}

void Accumulators::emitAverage(Row &R, const SqlValue &V) {
  V.Ty.isFloat() ? averageFloats(R, V) : averageIntegers(V);
}

void Accumulators::emitExactSum(Row &R, const SqlValue &V) {
  exactSum(R, V, false);
}

void Accumulators::emitExactSquares(Row &R, const SqlValue &V) {
  exactSum(R, V, true);
}

void Accumulators::emitMin(Row &R, const SqlValue &V) { extreme(R, V, false); }

void Accumulators::emitMax(Row &R, const SqlValue &V) { extreme(R, V, true); }

void Accumulators::emitMinText(Row &R, const SqlValue &V) { emitMin(R, V); }

void Accumulators::emitMaxText(Row &R, const SqlValue &V) { emitMax(R, V); }

void Accumulators::emitCheckedSum(Row &R, const SqlValue &V) {
  const SqlValue Old = value(V.Ty);
  Value *Pair = K.CreateBinaryIntrinsic(
      llvm::Intrinsic::sadd_with_overflow,
      K.choose(Old.IsNull, K.getInt64(0), Old.Payload), V.Payload);
  R.handBackIf(K.CreateExtractValue(Pair, 1, "overflow"), V.IsNull);
  setValue(Old, K.CreateExtractValue(Pair, 0), V.IsNull);
}

void Accumulators::bits(const SqlValue &V, llvm::Instruction::BinaryOps Op) {
  const SqlValue Old = value(V.Ty);
  Value *Both = K.CreateBinOp(Op, Old.Payload, V.Payload);
  setValue(Old, K.choose(Old.IsNull, V.Payload, Both), V.IsNull);
}

void Accumulators::emitBitAnd(Row & /*R*/, const SqlValue &V) {
  bits(V, llvm::Instruction::And);
}

void Accumulators::emitBitOr(Row & /*R*/, const SqlValue &V) {
  bits(V, llvm::Instruction::Or);
}

void Accumulators::emitBitXor(Row & /*R*/, const SqlValue &V) {
  bits(V, llvm::Instruction::Xor);
}

void Accumulators::emitServer(Row & /*R*/, const SqlValue & /*V*/) {
  llvm_unreachable("the sink calls the server");
}

void Accumulators::prepare(unsigned Index, Row &R, const SqlValue &V,
                           Value *ToGroup) {
  Group = ToGroup;
  Current = Index;
  switch (All[Index].Kind) {
#define ACCUMULATOR(Name, Spelling, Operands)                                  \
  case AccumulatorKind::Name:                                                  \
    return emit##Name(R, V);
#include "deformjit/Accumulators.def"
  }
}

void Accumulators::commit() {
  for (const auto &Commit : std::exchange(Commits, {}))
    Commit();
}

void Accumulators::lend(unsigned Index, function_ref<void()> Use) {
  SmallVector<Register> Lent;
  for (const auto &[Key, Entry] : Registers)
    if (std::get<unsigned>(Key) == Index && std::get<Home>(Key) != Home::Sum)
      Lent.push_back(Entry);
  for (const Register &Entry : Lent)
    K.store(K.load(Entry.InMemory.Ty, Entry.Variable), Entry.InMemory.Address);
  Use();
  for (const Register &Entry : Lent)
    K.store(K.load(Entry.InMemory.Ty, Entry.InMemory.Address), Entry.Variable);
}
