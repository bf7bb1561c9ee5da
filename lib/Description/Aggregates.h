//===- Aggregates.h - Parsing accumulators, and the sink that has them ----===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H
#define DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H

#include "Expressions.h"

namespace deformjit {

/// \p F is an (accumulate ...).
std::vector<Accumulator> parseAccumulators(Source &S, ExprParser &Exprs,
                                           const Form &F, bool InPipeline);
Sink parseAggregateSink(Source &S, ExprParser &Exprs, const Form &F);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H
