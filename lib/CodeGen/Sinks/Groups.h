//===- Groups.h - Finding a row's group -----------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_GROUPS_H
#define DEFORMJIT_LIB_CODEGEN_GROUPS_H

#include "Expressions/Row.h"

namespace deformjit {

/// The row's DJGroup. If there is none, stores the row's key in the frame and
/// jumps to \p NewGroup.
Value *findGroup(Row &R, BasicBlock *NewGroup);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_GROUPS_H
