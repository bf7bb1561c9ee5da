//===- Types.h - Parsing types, columns and arguments ---------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_TYPES_H
#define DEFORMJIT_LIB_DESCRIPTION_TYPES_H

#include "Syntax.h"
#include "deformjit/Description.h"

namespace deformjit {

Type parseType(Source &S, const Form &F);
std::vector<Column> parseColumns(Source &S, llvm::ArrayRef<Form> Forms);
Argument parseArgument(Source &S, const Form &F);

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_TYPES_H
