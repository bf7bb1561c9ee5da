//===- Pipelines.h - Parsing stages and sinks -----------------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_PIPELINES_H
#define DEFORMJIT_LIB_DESCRIPTION_PIPELINES_H

#include "Expressions.h"

namespace deformjit {

/// Fills in the flow of \p D, whose inputs grow by those of its stages.
/// \p Stages may be null.
void parsePipeline(Source &S, ExprParser &Exprs, Description &D,
                   const Form *Stages, const Form &End);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_PIPELINES_H
