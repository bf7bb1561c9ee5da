//===- HelperTable.cpp - The rows of Helpers.def --------------------------===//

#include "deformjit/ABI.h"
#include "deformjit/Description.h"

using namespace deformjit;

llvm::ArrayRef<Helper> deformjit::helpers() {
  constexpr bool RareNEVER = false, RareSOMETIMES = true;
  static const Helper Table[] = {
#define ROW(Name, Function, Spelling, IsPredicate, HasRareCases, Result, ...)  \
  {Opcode::Name, Spelling,     #Function,      offsetof(DJRuntime, Function),  \
   IsPredicate,  HasRareCases, Helper::Result, {__VA_ARGS__}},
#define DJ_IN(Type) Helper::As##Type
#define DJ_PREDICATE(Name, Function, Spelling, ...)                            \
  ROW(Name, Function, Spelling, true, RareNEVER, AsBOOL, __VA_ARGS__)
#define DJ_HELPER(Name, Function, Spelling, Result, Cases, ...)                \
  ROW(Name, Function, Spelling, false, Rare##Cases, As##Result, __VA_ARGS__)
#include "deformjit/Helpers.def"
#undef ROW
  };
  return Table;
}
