//===- Sorts.h - Parsing the sink that feeds a sort -----------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_SORTS_H
#define DEFORMJIT_LIB_DESCRIPTION_SORTS_H

#include "Expressions.h"

namespace deformjit {

/// Whether the form's word means descending, and whether it puts NULLs first.
std::pair<bool, bool> parseOrder(Source &S, const Form &F);
Sink parseSortSink(Source &S, ExprParser &Exprs, const Form &F);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_SORTS_H
