//===- Time.cpp - Operators on dates, timestamps and intervals ------------===//
//
// Whatever the server's date.c and timestamp.c would refuse is a rare case, and
// so is anything close to it.
//
//===----------------------------------------------------------------------===//

#include "Operators/Operators.h"
#include "Values/Calendar.h"
#include "deformjit/TimeZone.h"

using namespace deformjit;
namespace Intrinsic = llvm::Intrinsic;

static constexpr int64_t PerSecond = 1000000;
static constexpr int64_t PerMinute = 60 * PerSecond;
static constexpr int64_t PerHour = 60 * PerMinute;
static constexpr int64_t PerDay = DJ_MICROSECONDS_PER_DAY;
/// Dates, in days from 2000-01-01.
static constexpr int64_t UnixEpoch = -10957;
static constexpr int64_t YearOne = -730119;

// The infinite dates and timestamps lie outside the valid ranges, so the checks
// below make them rare too.

static Value *requireDate(const Operation &Op, Value *Date) {
  Op.failIf(Op.K.CreateNot(Op.K.inRange(Date, DJ_DATE_BEGIN, DJ_DATE_END)));
  return Date;
}

static Value *requireTimestamp(const Operation &Op, Value *Timestamp) {
  Op.failIf(Op.K.CreateNot(
      Op.K.inRange(Timestamp, DJ_TIMESTAMP_BEGIN, DJ_TIMESTAMP_END)));
  return Timestamp;
}

SqlValue deformjit::emitDateAdd(const Operation &Op) {
  return Op.result(requireDate(Op, Op.checked(Intrinsic::sadd_with_overflow,
                                              requireDate(Op, Op.Left.Payload),
                                              Op.Right.Payload)));
}

SqlValue deformjit::emitDateSubtract(const Operation &Op) {
  return Op.result(requireDate(Op, Op.checked(Intrinsic::ssub_with_overflow,
                                              requireDate(Op, Op.Left.Payload),
                                              Op.Right.Payload)));
}

SqlValue deformjit::emitDateDifference(const Operation &Op) {
  Value *Later = requireDate(Op, Op.Left.Payload);
  return Op.result(Op.K.CreateSub(Later, requireDate(Op, Op.Right.Payload)));
}

/// Conversions and truncations give an infinity for one. It often marks a row
/// that is still valid, so it is not rare.
static SqlValue keepInfinity(const Operation &Op,
                             function_ref<Value *(const Operation &)> Emit) {
  Kernel &K = Op.K;
  Value *From = Op.Left.Payload;
  auto Greatest = [&](Value *Like) {
    return K.getInt(
        llvm::APInt::getSignedMaxValue(Like->getType()->getIntegerBitWidth()));
  };
  // 0 for infinity, and 1 for its opposite.
  Value *Past = K.CreateSub(From, Greatest(From));
  Value *IsInfinite = K.CreateICmpULE(Past, K.like(Past, 1));
  Operation Finite = Op;
  Finite.IsNull = K.CreateOr(Op.IsNull, IsInfinite);
  Value *To = Emit(Finite);
  Value *Infinity =
      K.CreateAdd(Greatest(To), K.CreateZExtOrTrunc(Past, To->getType()));
  return Op.result(K.CreateSelect(IsInfinite, Infinity, To));
}

SqlValue deformjit::emitDateToTimestamp(const Operation &Any) {
  return keepInfinity(Any, [](const Operation &Op) {
    Kernel &K = Op.K;
    Value *Date = Op.Left.Payload;
    Op.failIf(
        K.CreateNot(K.inRange(Date, DJ_DATE_BEGIN, DJ_TIMESTAMP_END / PerDay)));
    return K.CreateMul(K.CreateSExt(Date, K.getInt64Ty()), K.getInt64(PerDay));
  });
}

SqlValue deformjit::emitTimestampAdd(const Operation &Op) {
  return Op.result(requireTimestamp(
      Op, Op.checked(Intrinsic::sadd_with_overflow,
                     requireTimestamp(Op, Op.Left.Payload), Op.Right.Payload)));
}

static Value *plus(const Operation &Op, Value *Left, Value *Right) {
  return Op.checked(Intrinsic::sadd_with_overflow, Left, Right);
}

/// Makes an i64 of either.
static Value *times(const Operation &Op, Value *Count, int64_t Unit) {
  return Op.checked(Intrinsic::smul_with_overflow,
                    Op.K.CreateSExt(Count, Op.K.getInt64Ty()),
                    Op.K.getInt64(Unit));
}

SqlValue deformjit::emitTimestampDifference(const Operation &Op) {
  Value *Later = requireTimestamp(Op, Op.Left.Payload);
  return Op.result(Op.checked(Intrinsic::ssub_with_overflow, Later,
                              requireTimestamp(Op, Op.Right.Payload)));
}

SqlValue deformjit::emitTimestampBin(const Operation &Op) {
  Kernel &K = Op.K;
  Value *Timestamp = requireTimestamp(Op, Op.Left.Payload);
  Value *Since = Op.checked(Intrinsic::ssub_with_overflow, Timestamp,
                            requireTimestamp(Op, Op.Right.Payload));
  Value *Zero = K.getInt64(0);
  Value *IsForward = K.CreateICmpSGT(Op.Last.Payload, Zero);
  Op.failIf(K.CreateNot(IsForward));
  Value *Stride = K.CreateSelect(IsForward, Op.Last.Payload, K.getInt64(1));
  Value *Rest = K.CreateSRem(Since, Stride);
  // Minor releases differ on the start of a bin before the origin.
  Op.failIf(K.CreateAnd(K.CreateICmpSLT(Since, Zero), K.CreateIsNull(Rest)));
  Rest = K.choose(K.CreateICmpSLT(Rest, Zero), K.CreateAdd(Rest, Stride), Rest);
  return Op.result(requireTimestamp(
      Op, Op.checked(Intrinsic::ssub_with_overflow, Timestamp, Rest)));
}

// Time zones. The zone is the last operand.

/// A zone is never NULL, though a lazy argument does not say so.
static Operation ignoringZone(const Operation &Op) {
  Operation Result = Op;
  Result.IsNull = Op.E.Operands.size() == 2
                      ? Op.Left.IsNull
                      : Op.K.CreateOr(Op.Left.IsNull, Op.Right.IsNull);
  return Result;
}

/// span = &table[(timestamp >> DJ_SPAN_BITS) % DJ_SPANS];
/// if (span->last != last && !zone->fill(zone, last)) rare;
/// return timestamp + (timestamp < span->change ? span->before : span->after);
static Value *shiftZone(const Operation &Op, size_t Table, Value *Timestamp) {
  Kernel &K = Op.K;
  Value *Zone = K.CreateIntToPtr(Op.Last.Payload, K.getPtrTy(), "zone");
  Value *Last = K.CreateOr(Timestamp, (uint64_t(1) << DJ_SPAN_BITS) - 1);
  Value *Span = K.element(
      K.at(Zone, static_cast<int64_t>(Table)),
      K.CreateAnd(K.CreateLShr(Timestamp, DJ_SPAN_BITS), DJ_SPANS - 1),
      sizeof(DJSpan));
  auto Field = [&](int64_t Offset, StringRef Name) {
    return K.load(K.getInt64Ty(), Span, Offset, "span." + Name);
  };
  Value *IsNew = K.CreateICmpNE(Field(offsetof(DJSpan, last), "last"), Last);
  K.ifThen(
      K.CreateAnd(IsNew, K.CreateNot(Op.IsNull)), "new.span",
      [&] {
        auto *FillType = llvm::FunctionType::get(
            K.getInt32Ty(), {K.getPtrTy(), K.getInt64Ty()}, false);
        Value *Fill = K.load(K.getPtrTy(), Zone, offsetof(DJTimeZone, fill));
        Op.failIf(K.CreateIsNull(K.CreateCall(FillType, Fill, {Zone, Last})));
      },
      Odds::Unlikely);
  Value *IsBefore =
      K.CreateICmpSLT(Timestamp, Field(offsetof(DJSpan, change), "change"));
  Value *Before = Field(offsetof(DJSpan, before), "before");
  return K.CreateAdd(
      Timestamp,
      K.choose(IsBefore, Before, Field(offsetof(DJSpan, after), "after")));
}

static Value *toLocal(const Operation &Op, Value *Moment) {
  return shiftZone(Op, offsetof(DJTimeZone, to_local), Moment);
}

static Value *fromLocal(const Operation &Op, Value *Local) {
  return shiftZone(Op, offsetof(DJTimeZone, from_local), Local);
}

SqlValue deformjit::emitToLocal(const Operation &Any) {
  return keepInfinity(ignoringZone(Any), [](const Operation &Op) {
    return toLocal(Op, Op.Left.Payload);
  });
}

SqlValue deformjit::emitFromLocal(const Operation &Any) {
  return keepInfinity(ignoringZone(Any), [](const Operation &Op) {
    return fromLocal(Op, Op.Left.Payload);
  });
}

// The calendar.

static Value *requireCalendar(const Operation &Op, Value *Timestamp) {
  const bool SpansYears = Op.word() >= DJ_DECADE && Op.word() <= DJ_MILLENNIUM;
  Op.failIf(Op.K.CreateNot(
      Op.K.inRange(Timestamp, SpansYears ? YearOne * PerDay : DJ_CALENDAR_BEGIN,
                   DJ_CALENDAR_END)));
  return Timestamp;
}

SqlValue deformjit::emitTimestampToDate(const Operation &Any) {
  return keepInfinity(Any, [](const Operation &Op) {
    Value *Day = Calendar(Op.K).dayOf(requireTimestamp(Op, Op.Left.Payload));
    return Op.K.CreateAdd(Day, Op.K.like(Day, DJ_DATE_BEGIN));
  });
}

/// Of an hour or less.
static int64_t microsecondsIn(DJWord Unit) {
  constexpr int64_t Lengths[] = {1000, PerSecond, PerMinute, PerHour};
  return Unit == DJ_MICROSECOND ? 1 : Lengths[Unit - DJ_MILLISECOND];
}

static bool isOnTheClock(DJWord Unit) {
  return Unit <= DJ_HOUR || Unit == DJ_MICROSECOND;
}

/// Fractions of a second count from the start of the minute.
static int64_t cycleOf(DJWord Unit) {
  return Unit == DJ_HOUR ? PerDay : Unit == DJ_MINUTE ? PerHour : PerMinute;
}

static Value *truncateLocal(const Operation &Op, Value *Local) {
  Calendar C(Op.K);
  requireCalendar(Op, Local);
  if (isOnTheClock(Op.word()))
    return Op.K.CreateSub(Local, C.within(Local, microsecondsIn(Op.word())));
  return C.midnightOf(C.startOf(Op.word(), C.dayOf(Local)));
}

SqlValue deformjit::emitTimestampTrunc(const Operation &Any) {
  return keepInfinity(Any, [](const Operation &Op) {
    return truncateLocal(Op, Op.Left.Payload);
  });
}

/// For less than a day the server keeps the offset, even across a change.
SqlValue deformjit::emitZonedTrunc(const Operation &Any) {
  return keepInfinity(ignoringZone(Any), [](const Operation &Op) {
    Value *Local = toLocal(Op, Op.Left.Payload);
    Value *Start = truncateLocal(Op, Local);
    if (isOnTheClock(Op.word()))
      return Op.K.CreateSub(Op.Left.Payload, Op.K.CreateSub(Local, Start));
    return fromLocal(Op, Start);
  });
}

SqlValue deformjit::emitTimestampPart(const Operation &Op) {
  Kernel &K = Op.K;
  Calendar C(K);
  const DJWord Part = Op.word();
  Value *Timestamp = requireCalendar(Op, Op.Left.Payload);
  if (Part == DJ_EPOCH)
    return Op.result(plus(Op, Timestamp, K.getInt64(-UnixEpoch * PerDay)));
  if (Part == DJ_TIME)
    return Op.result(C.within(Timestamp, PerDay));
  if (!isOnTheClock(Part))
    return Op.result(C.partOf(Part, C.dayOf(Timestamp)));
  return Op.result(
      K.CreateTrunc(K.CreateUDiv(C.within(Timestamp, cycleOf(Part)),
                                 K.getInt64(microsecondsIn(Part))),
                    K.getInt32Ty()));
}

// Intervals.

namespace {
struct Interval {
  Value *Time, *Days, *Months;
};
} // namespace

/// Since version 17, the least and greatest months may stand for infinity.
static void requireFinite(const Operation &Op, Value *Months) {
  Op.failIf(Op.K.CreateNot(Op.K.inRange(Months, INT32_MIN + 1, INT32_MAX)));
}

static Interval loadInterval(const Operation &Op, const SqlValue &V) {
  Kernel &K = Op.K;
  Value *At = K.CreateSelect(V.IsNull, K.zeros(DJ_INTERVAL_SIZE), V.Payload);
  const Interval I = K.hoistIf(V.Constant, [&]() -> Interval {
    return {K.load(K.getInt64Ty(), At, 0, "interval.time"),
            K.load(K.getInt32Ty(), At, DJ_INTERVAL_DAYS, "interval.days"),
            K.load(K.getInt32Ty(), At, DJ_INTERVAL_MONTHS, "interval.months")};
  });
  requireFinite(Op, I.Months);
  return I;
}

static SqlValue makeInterval(const Operation &Op, const Interval &I) {
  Kernel &K = Op.K;
  requireFinite(Op, I.Months);
  Value *Result = K.allocate(K.getInt64(DJ_INTERVAL_SIZE));
  K.store(I.Time, Result);
  K.store(I.Days, Result, DJ_INTERVAL_DAYS);
  K.store(I.Months, Result, DJ_INTERVAL_MONTHS);
  return Op.result(Result);
}

SqlValue deformjit::emitIntervalOf(const Operation &Op) {
  Kernel &K = Op.K;
  Value *Time = Op.Left.Payload, *Day = K.getInt64(PerDay);
  return makeInterval(Op,
                      {K.CreateSRem(Time, Day),
                       K.CreateTrunc(K.CreateSDiv(Time, Day), K.getInt32Ty()),
                       K.getInt32(0)});
}

SqlValue deformjit::emitIntervalSpan(const Operation &Op) {
  const Interval I = loadInterval(Op, Op.Left);
  Value *Time = plus(Op, I.Time, times(Op, I.Days, PerDay));
  return Op.result(plus(Op, Time, times(Op, I.Months, 30 * PerDay)));
}

static SqlValue combineIntervals(const Operation &Op, Intrinsic::ID ID) {
  const Interval A = loadInterval(Op, Op.Left), B = loadInterval(Op, Op.Right);
  return makeInterval(Op, {Op.checked(ID, A.Time, B.Time),
                           Op.checked(ID, A.Days, B.Days),
                           Op.checked(ID, A.Months, B.Months)});
}

SqlValue deformjit::emitIntervalAdd(const Operation &Op) {
  return combineIntervals(Op, Intrinsic::sadd_with_overflow);
}

SqlValue deformjit::emitIntervalSubtract(const Operation &Op) {
  return combineIntervals(Op, Intrinsic::ssub_with_overflow);
}

/// The server multiplies in floats, which are exact up to 2^53.
SqlValue deformjit::emitIntervalMultiply(const Operation &Op) {
  Kernel &K = Op.K;
  constexpr int64_t Exact = int64_t(1) << 53;
  const bool IsLeft = Op.Left.Ty.Kind == TypeKind::Fixed;
  const Interval I = loadInterval(Op, IsLeft ? Op.Left : Op.Right);
  auto Times = [&](Value *Field) {
    Value *Factor = (IsLeft ? Op.Right : Op.Left).Payload;
    return Op.checked(Intrinsic::smul_with_overflow, Field,
                      K.CreateSExt(Factor, Field->getType()));
  };
  const Interval Product{Times(I.Time), Times(I.Days), Times(I.Months)};
  Op.failIf(K.CreateNot(K.inRange(Product.Time, -Exact, Exact)));
  return makeInterval(Op, Product);
}

/// What the months of an interval count for in its epoch.
static constexpr int64_t SecondsInYear = 31557600, SecondsInMonth = 2592000;

SqlValue deformjit::emitIntervalPart(const Operation &Op) {
  Kernel &K = Op.K;
  const Interval I = loadInterval(Op, Op.Left);
  Value *Years = K.CreateSDiv(I.Months, K.getInt32(12));
  Value *Months = K.CreateSRem(I.Months, K.getInt32(12));
  const DJWord Part = Op.word();
  if (Part == DJ_EPOCH) {
    Value *Time = plus(Op, I.Time, times(Op, I.Days, PerDay));
    Time = plus(Op, Time, times(Op, Months, SecondsInMonth * PerSecond));
    return Op.result(
        plus(Op, Time, times(Op, Years, SecondsInYear * PerSecond)));
  }
  if (!isOnTheClock(Part))
    return Op.result(Part == DJ_DAY     ? I.Days
                     : Part == DJ_MONTH ? Months
                                        : Years);
  Value *Time = Part == DJ_HOUR
                    ? I.Time
                    : K.CreateSRem(I.Time, K.getInt64(cycleOf(Part)));
  Value *Count = K.CreateSDiv(Time, K.getInt64(microsecondsIn(Part)));
  Op.failIf(K.CreateNot(K.inRange(Count, INT32_MIN, INT32_MAX)));
  return Op.result(K.CreateTrunc(Count, K.getInt32Ty()));
}

/// The products are exact, and the sums are in the server's order.
SqlValue deformjit::emitIntervalSeconds(const Operation &Op) {
  Kernel &K = Op.K;
  const Interval I = loadInterval(Op, Op.Left);
  Value *Sum = K.CreateSIToFP(I.Time, K.getDoubleTy());
  Sum = K.CreateFDiv(Sum, K.like(Sum, PerSecond));
  auto Add = [&](Value *Count, int64_t Seconds) {
    Sum = K.CreateFAdd(Sum, K.CreateFMul(K.CreateSIToFP(Count, K.getDoubleTy()),
                                         K.like(Sum, Seconds)));
  };
  Add(K.CreateSDiv(I.Months, K.getInt32(12)), SecondsInYear);
  Add(K.CreateSRem(I.Months, K.getInt32(12)), SecondsInMonth);
  Add(I.Days, PerDay / PerSecond);
  return Op.result(Sum);
}

/// A day that the new month lacks becomes its last.
static Value *addMonths(const Operation &Op, Value *Local, Value *Months) {
  constexpr int FirstSafeYear = -4700, LastSafeYear = 294000;
  Kernel &K = Op.K;
  Calendar C(K);
  const Calendar::Date D = C.dateOf(C.dayOf(requireCalendar(Op, Local)));
  Value *Month = plus(Op, D.Month, Months);
  Op.failIf(K.CreateNot(
      K.inRange(Month, int64_t(12) * (FirstSafeYear - Calendar::FirstYear),
                int64_t(12) * (LastSafeYear - Calendar::FirstYear))));
  Value *One = K.getInt32(1);
  Value *Last = K.CreateSub(C.firstDayOf(K.CreateAdd(Month, One)), One);
  Value *Day = K.minimum(K.CreateAdd(C.firstDayOf(Month), D.DayOfMonth), Last);
  return K.CreateAdd(C.midnightOf(Day), C.within(Local, PerDay));
}

/// Months and then days are added in local time, each only if there are any.
static SqlValue emitStep(const Operation &Op, bool HasZone) {
  Kernel &K = Op.K;
  const Interval I = loadInterval(Op, Op.Right);
  Value *Now = requireTimestamp(Op, Op.Left.Payload);
  auto Step = [&](Value *Count, StringRef Name,
                  function_ref<Value *(Value *)> Add) {
    Now = K.ifElse(
        K.CreateIsNotNull(Count), Name,
        [&]() -> Values {
          return {HasZone ? fromLocal(Op, Add(toLocal(Op, Now))) : Add(Now)};
        },
        [&]() -> Values { return {Now}; })[0];
  };
  Step(I.Months, "add.months",
       [&](Value *Local) { return addMonths(Op, Local, I.Months); });
  Step(I.Days, "add.days", [&](Value *Local) {
    return requireTimestamp(Op, plus(Op, Local, times(Op, I.Days, PerDay)));
  });
  return Op.result(requireTimestamp(Op, plus(Op, Now, I.Time)));
}

SqlValue deformjit::emitTimestampStep(const Operation &Op) {
  return emitStep(Op, false);
}

SqlValue deformjit::emitZonedStep(const Operation &Op) {
  return emitStep(ignoringZone(Op), true);
}
