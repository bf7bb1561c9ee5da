//===- Intervals.cpp - Accumulators of intervals --------------------------===//
//
// An interval is microseconds, days and months. Its state is by reference, and
// is changed in place once the server has made it from the first value.
//
//===----------------------------------------------------------------------===//

#include "Sinks/Accumulators.h"
#include "deformjit/Format.h"

using namespace deformjit;

static constexpr size_t IntervalDays = 8, IntervalMonths = 12,
                        IntervalSize = 16;

void Accumulators::withState(Row &R, const SqlValue &V,
                             function_ref<void(Value *)> Change) {
  K.ifThen(
      K.CreateNot(V.IsNull), "interval",
      [&] {
        Value *State = transition();
        R.handBackIf(K.loadFlag(State, offsetof(DJTransition, isnull)),
                     K.getFalse());
        Change(K.load(K.getPtrTy(), State));
      },
      Odds::Likely);
}

/// As the server compares them: a month has 30 days, and a day 24 hours.
static Value *intervalSpan(Builder &B, Value *Interval) {
  auto Field = [&](llvm::Type *Ty, size_t Offset) {
    return B.CreateSExt(B.load(Ty, Interval, Offset), B.getInt128Ty());
  };
  Value *Months = Field(B.getInt32Ty(), IntervalMonths);
  Value *Days = B.CreateAdd(B.CreateMul(Months, B.like(Months, 30)),
                            Field(B.getInt32Ty(), IntervalDays));
  return B.CreateAdd(B.CreateMul(Days, B.like(Days, DJ_MICROSECONDS_PER_DAY)),
                     Field(B.getInt64Ty(), 0));
}

/// Of equal values the server keeps the later.
void Accumulators::extremeInterval(Row &R, const SqlValue &V, bool IsMax) {
  withState(R, V, [&](Value *State) {
    Value *New = intervalSpan(K, V.Payload), *Old = intervalSpan(K, State);
    Value *Wins = IsMax ? K.CreateICmpSGE(New, Old) : K.CreateICmpSLE(New, Old);
    K.store(K.load(K.getInt128Ty(), K.choose(Wins, V.Payload, State)), State);
  });
}

/// The extreme months may stand for infinity, and are left to the server.
void Accumulators::sumIntervals(Row &R, const SqlValue &V, size_t Sum,
                                std::optional<size_t> Count) {
  withState(R, V, [&](Value *State) {
    SmallVector<std::pair<Value *, size_t>> Fields;
    for (const size_t Offset : {size_t(0), IntervalDays, IntervalMonths}) {
      llvm::Type *Ty = Offset == 0 ? K.getInt64Ty() : K.getInt32Ty();
      Value *Old = K.load(Ty, State, Sum + Offset),
            *Term = K.load(Ty, V.Payload, Offset);
      Value *Pair = K.CreateBinaryIntrinsic(llvm::Intrinsic::sadd_with_overflow,
                                            Old, Term);
      Value *New = K.CreateExtractValue(Pair, 0);
      Value *IsRare = K.CreateExtractValue(Pair, 1);
      if (Offset == IntervalMonths)
        for (Value *Months : {Old, Term, New})
          IsRare = K.CreateOr(
              IsRare, K.CreateNot(K.inRange(Months, INT32_MIN + 1, INT32_MAX)));
      R.handBackIf(IsRare, K.getFalse());
      Fields.emplace_back(New, Sum + Offset);
    }
    for (const auto &[New, Offset] : Fields)
      K.store(New, State, Offset);
    if (Count)
      K.increment(K.at(State, *Count));
  });
}

void Accumulators::emitMinInterval(Row &R, const SqlValue &V) {
  extremeInterval(R, V, false);
}

void Accumulators::emitMaxInterval(Row &R, const SqlValue &V) {
  extremeInterval(R, V, true);
}

void Accumulators::emitIntervalSum(Row &R, const SqlValue &V) {
  sumIntervals(R, V, 0, std::nullopt);
}

void Accumulators::emitIntervalAverage(Row &R, const SqlValue &V) {
  sumIntervals(R, V, DJ_ARRAY_DATA, DJ_ARRAY_DATA + IntervalSize);
}

void Accumulators::emitIntervalTally(Row &R, const SqlValue &V) {
  sumIntervals(R, V, sizeof(int64_t), 0);
}
