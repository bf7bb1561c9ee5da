//===- Benchmarks.h - The parts of the microbenchmark ---------------------===//

#ifndef DEFORMJIT_BENCH_MICRO_BENCHMARKS_H
#define DEFORMJIT_BENCH_MICRO_BENCHMARKS_H

#include "deformjit/Compiler.h"

namespace deformjit {

/// Each case is timed with each of these, as "deform/CASE/DEFORMER".
constexpr const char *DeformerNames[] = {"generic", "pg19", "deformjit"};

/// Exits if the three deformers differ on any row.
void registerDeforming(const Target &T);
/// As "compile/SHAPE/SIZE".
void registerCompiling(const Target &T);

} // namespace deformjit

#endif // DEFORMJIT_BENCH_MICRO_BENCHMARKS_H
