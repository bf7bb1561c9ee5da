//===- Calendar.h - The Gregorian calendar in integer arithmetic ----------===//
//
// A day is an i32 Julian day, and a month an i32 that counts from January of
// the year -4800, where a cycle of 400 years starts. Neither is negative, so
// every division is unsigned, and by a constant.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_CALENDAR_H
#define DEFORMJIT_LIB_CODEGEN_CALENDAR_H

#include "Core/Builder.h"
#include "deformjit/Qualifiers.h"

namespace deformjit {

class Calendar {
public:
  static constexpr int FirstYear = -4800;

  struct Date {
    Value *Month;
    Value *DayOfMonth; ///< From 0.
  };

  explicit Calendar(Builder &B) : B(B) {}

  Value *dayOf(Value *Timestamp);
  Value *midnightOf(Value *Day);
  /// The microseconds since a multiple of \p Unit, which divides a day.
  Value *within(Value *Timestamp, int64_t Unit);

  Date dateOf(Value *Day);
  Value *firstDayOf(Value *Month);
  /// With a year 0 for 1 BC.
  Value *yearOf(Value *Month);

  /// For a day or more. Past a year, the day must not be before Christ.
  Value *startOf(DJWord Unit, Value *Day);
  /// What `extract` gives, likewise.
  Value *partOf(DJWord Part, Value *Day);

private:
  Value *plus(Value *V, int64_t N) { return B.CreateAdd(V, B.like(V, N)); }
  Value *times(Value *V, int64_t N) { return B.CreateMul(V, B.like(V, N)); }
  Value *over(Value *V, int64_t N) { return B.CreateUDiv(V, B.like(V, N)); }
  Value *modulo(Value *V, int64_t N) { return B.CreateURem(V, B.like(V, N)); }
  Value *multiple(Value *V, int64_t N) { return times(over(V, N), N); }
  Value *daysFromMarch(Value *Months);

  Builder &B;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_CALENDAR_H
