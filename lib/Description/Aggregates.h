//===- Aggregates.h - Parsing accumulators, and the sink that has them ----===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H
#define DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H

#include "Expressions.h"

namespace deformjit {

/// \p F is an (accumulate ...).
std::vector<Accumulator> parseAccumulators(Source &S, ExprParser &Exprs,
                                           const Form &F, bool InPipeline);
/// What is evaluated only for some rows, or twice, must do nothing but read.
Expr parseColumn(Source &S, ExprParser &Exprs, const Form &F);
Sink parseAggregateSink(Source &S, ExprParser &Exprs, const Form &F);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_AGGREGATES_H
