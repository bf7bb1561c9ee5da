//===- Calendar.cpp - The Gregorian calendar in integer arithmetic --------===//
//
// Years are counted from March here, which puts a leap day at the end of its
// year, of its four years, and of its four centuries.
//
//===----------------------------------------------------------------------===//

#include "Values/Calendar.h"
#include "deformjit/Format.h"

using namespace deformjit;

static constexpr int DaysIn4Years = 4 * 365 + 1;
static constexpr int DaysIn400Years = 100 * DaysIn4Years - 3;
/// From March to July, and again from August to December.
static constexpr int DaysIn5Months = 153;
/// The Julian day of the first March.
static constexpr int FirstMarch = -32044;

Value *Calendar::dayOf(Value *Timestamp) {
  return B.CreateTrunc(
      over(plus(Timestamp, -DJ_TIMESTAMP_BEGIN), DJ_MICROSECONDS_PER_DAY),
      B.getInt32Ty(), "day");
}

Value *Calendar::midnightOf(Value *Day) {
  return plus(times(B.CreateZExt(Day, B.getInt64Ty()), DJ_MICROSECONDS_PER_DAY),
              DJ_TIMESTAMP_BEGIN);
}

Value *Calendar::within(Value *Timestamp, int64_t Unit) {
  return modulo(plus(Timestamp, -DJ_TIMESTAMP_BEGIN), Unit);
}

Value *Calendar::daysFromMarch(Value *Months) {
  return over(plus(times(Months, DaysIn5Months), 2), 5);
}

Calendar::Date Calendar::dateOf(Value *Day) {
  // In quarters of a day, centuries are all of one length, and so are years.
  Value *Quarters = plus(times(plus(Day, -FirstMarch), 4), 3);
  Value *InCentury = B.CreateOr(modulo(Quarters, DaysIn400Years), 3);
  Value *Years = B.CreateAdd(times(over(Quarters, DaysIn400Years), 100),
                             over(InCentury, DaysIn4Years));
  Value *InYear = over(modulo(InCentury, DaysIn4Years), 4);
  Value *Months = over(plus(times(InYear, 5), 2), DaysIn5Months);
  return {B.CreateAdd(times(Years, 12), plus(Months, 2), "month"),
          B.CreateSub(InYear, daysFromMarch(Months))};
}

Value *Calendar::firstDayOf(Value *Month) {
  Value *FromMarch = plus(Month, -2);
  Value *Years = over(FromMarch, 12);
  Value *Days = B.CreateSub(over(times(Years, DaysIn4Years), 4),
                            B.CreateSub(over(Years, 100), over(Years, 400)));
  return plus(B.CreateAdd(Days, daysFromMarch(modulo(FromMarch, 12))),
              FirstMarch);
}

Value *Calendar::yearOf(Value *Month) {
  return plus(over(Month, 12), FirstYear);
}

Value *Calendar::startOf(DJWord Unit, Value *Day) {
  if (Unit == DJ_DAY)
    return Day;
  if (Unit == DJ_WEEK) // Day 0 was a Monday.
    return multiple(Day, 7);
  const Date D = dateOf(Day);
  // Centuries and millennia start with a year that ends in 1.
  auto Years = [&](int Count, int First) {
    Value *Year = multiple(plus(yearOf(D.Month), -First), Count);
    return firstDayOf(times(plus(Year, First - FirstYear), 12));
  };
  switch (Unit) {
  case DJ_MONTH:
    return B.CreateSub(Day, D.DayOfMonth);
  case DJ_QUARTER:
    return firstDayOf(multiple(D.Month, 3));
  case DJ_YEAR:
    return firstDayOf(multiple(D.Month, 12));
  case DJ_DECADE:
    return Years(10, 0);
  default:
    return Years(Unit == DJ_CENTURY ? 100 : 1000, 1);
  }
}

Value *Calendar::partOf(DJWord Part, Value *Day) {
  // A week belongs to the year of its Thursday.
  auto Thursday = [&] { return plus(startOf(DJ_WEEK, Day), 3); };
  auto Year = [&] { return yearOf(dateOf(Day).Month); };
  switch (Part) {
  case DJ_DOW:
    return modulo(plus(Day, 1), 7);
  case DJ_ISODOW:
    return plus(modulo(Day, 7), 1);
  case DJ_DOY:
    return plus(B.CreateSub(Day, startOf(DJ_YEAR, Day)), 1);
  case DJ_WEEK:
    return over(plus(partOf(DJ_DOY, Thursday()), 6), 7);
  case DJ_ISOYEAR:
    return partOf(DJ_YEAR, Thursday());
  case DJ_DAY:
    return plus(dateOf(Day).DayOfMonth, 1);
  case DJ_MONTH:
    return plus(modulo(dateOf(Day).Month, 12), 1);
  case DJ_QUARTER:
    return plus(over(modulo(dateOf(Day).Month, 12), 3), 1);
  case DJ_YEAR: {
    Value *Y = Year();
    return B.CreateSub(
        Y, B.CreateZExt(B.CreateICmpSLE(Y, B.like(Y, 0)), Y->getType()));
  }
  case DJ_DECADE:
    return over(Year(), 10);
  case DJ_CENTURY:
    return over(plus(Year(), 99), 100);
  default:
    return over(plus(Year(), 999), 1000);
  }
}
