//===- Format.h - PostgreSQL's storage formats ----------------------------===//
//
// Facts about pages, tuples and values on disk, which pg_upgrade keeps the same
// in every release. The provider checks those that the server's headers define.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_FORMAT_H
#define DEFORMJIT_FORMAT_H

enum {
  DJ_MAX_ALIGN = 8,

  DJ_PAGE_LINES = 24, ///< Offset of the line pointers, four bytes each.
  DJ_LINE_OFFSET_BITS = 15,

  DJ_TUPLE_INFOMASK2 = 18,
  DJ_TUPLE_INFOMASK = 20,
  DJ_TUPLE_HOFF = 22,
  DJ_TUPLE_BITMAP = 23,
  DJ_TUPLE_PLAIN_HOFF = 24, ///< t_hoff of a tuple without NULLs.
  DJ_TUPLE_NATTS_MASK = 0x07FF,
  DJ_TUPLE_HAS_NULLS = 0x0001,

  DJ_VARLENA_HEADER = 4,
  DJ_EXTERNAL_ON_DISK_TAG = 18,
  DJ_EXTERNAL_ON_DISK_SIZE = 18,
  DJ_EXTERNAL_IN_MEMORY_SIZE = 10,

  DJ_ARRAY_DATA = 24, ///< In a one-dimensional array without NULLs.

  /// An interval starts with its microseconds.
  DJ_INTERVAL_DAYS = 8,
  DJ_INTERVAL_MONTHS = 12,
  DJ_INTERVAL_SIZE = 16,

  DJ_NUMERIC_BASE = 10000,
  DJ_NUMERIC_FORM_MASK = 0xC000,
  DJ_NUMERIC_LONG_NEGATIVE = 0x4000,
  DJ_NUMERIC_SHORT = 0x8000,
  DJ_NUMERIC_NAN = 0xC000,
  DJ_NUMERIC_PLUS_INFINITY = 0xD000,
  DJ_NUMERIC_SHORT_NEGATIVE = 0x2000,
  DJ_NUMERIC_SHORT_SCALE_SHIFT = 7,
  DJ_NUMERIC_SHORT_SCALE_MAX = 0x3F,
  DJ_NUMERIC_SHORT_WEIGHT_BITS = 7,

  /// Valid dates, in days from 2000-01-01: the first, and one past the last.
  DJ_DATE_BEGIN = -2451545,
  DJ_DATE_END = 2145031949
};

/// Timestamps count microseconds from 2000-01-01.
#define DJ_MICROSECONDS_PER_DAY 86400000000LL
#define DJ_TIMESTAMP_BEGIN (-211813488000000000LL)
#define DJ_TIMESTAMP_END 9223371331200000000LL

#endif // DEFORMJIT_FORMAT_H
