//===- Joins.h - Parsing joins' stages and the `build` sink ---------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_JOINS_H
#define DEFORMJIT_LIB_DESCRIPTION_JOINS_H

#include "Expressions.h"

namespace deformjit {

void parseProbeStage(Source &S, ExprParser &Exprs, Description &D,
                     const Form &F, Stage &Result);
void parseLookupStage(Source &S, ExprParser &Exprs, Description &D,
                      const Form &F, Stage &Result);
void parseMergeStage(Source &S, ExprParser &Exprs, Description &D,
                     const Form &F, Stage &Result);
Sink parseBuildSink(Source &S, ExprParser &Exprs, const Form &F);
/// Checks that a stage gives each `partner` input that is read.
void checkPartners(Source &S, const Description &D, const Form &F);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_JOINS_H
