//===- Loops.h - Deformers that interpret a descriptor --------------------===//
//
// Neither resumes or fills in defaults, which spares them a little of the work
// that the server's loops and our kernels do.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_BENCH_MICRO_LOOPS_H
#define DEFORMJIT_BENCH_MICRO_LOOPS_H

#include "deformjit/ABI.h"
#include "deformjit/Layout.h"

namespace deformjit {

struct Descriptor {
  /// Eight bytes, as compact as PostgreSQL 19's.
  struct Attribute {
    int32_t CachedOffset; ///< Or -1.
    int16_t Length;       ///< -1 for a varlena, -2 for a cstring.
    bool ByValue;
    uint8_t Alignment;
  };

  explicit Descriptor(const FinalizedLayout &Layout);

  std::vector<Attribute> Attributes;
  unsigned Guaranteed, FirstUncached;
};

/// Both return where the last column ends.
using Loop = uint32_t (*)(const Descriptor &, const char *Tuple,
                          unsigned Wanted, DJDatum *Values, bool *IsNull);

/// Decides everything for each column, as PostgreSQL 15 to 18 do.
uint32_t deformGenerically(const Descriptor &D, const char *Tuple,
                           unsigned Wanted, DJDatum *Values, bool *IsNull);

/// With the techniques of PostgreSQL 19: a loop for each stretch of the row.
/// It trusts NOT NULL, and writes \p IsNull up to a multiple of eight.
uint32_t deformInStretches(const Descriptor &D, const char *Tuple,
                           unsigned Wanted, DJDatum *Values, bool *IsNull);

} // namespace deformjit

#endif // DEFORMJIT_BENCH_MICRO_LOOPS_H
