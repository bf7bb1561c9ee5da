//===- TimeZone.h - A time zone as kernels read it ------------------------===//
//
// Time is cut into spans of about 25 days, in which the clocks change at most
// once. A table remembers 71 years of spans, so the order of rows is of no
// account. The host works out a span when a kernel first meets it.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_TIMEZONE_H
#define DEFORMJIT_TIMEZONE_H

#include "deformjit/Format.h"

#include <stdint.h>

enum { DJ_SPAN_BITS = 41, DJ_SPANS = 1024 };

/// Timestamps that are years from the ends of the type, where no change of zone
/// or truncation can fail. Kernels leave the others to the server.
#define DJ_CALENDAR_BEGIN (DJ_TIMESTAMP_BEGIN + 1024 * DJ_MICROSECONDS_PER_DAY)
#define DJ_CALENDAR_END (DJ_TIMESTAMP_END - 1024 * DJ_MICROSECONDS_PER_DAY)

/// All in microseconds.
typedef struct DJSpan {
  int64_t last;   ///< Its last timestamp, which is odd; 0 if it is unused.
  int64_t change; ///< The first timestamp to which `after` is added.
  int64_t before;
  int64_t after;
} DJSpan;

typedef struct DJTimeZone {
  /// Each is indexed by `(timestamp >> DJ_SPAN_BITS) % DJ_SPANS`.
  DJSpan to_local[DJ_SPANS];
  DJSpan from_local[DJ_SPANS];
  /// Writes both spans that end with `last`, or returns 0 for a rare case. It
  /// must not fail, for it may be called ahead of a row's turn.
  int32_t (*fill)(struct DJTimeZone *, int64_t last);
} DJTimeZone;

#endif // DEFORMJIT_TIMEZONE_H
