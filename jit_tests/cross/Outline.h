//===- Outline.h - What running a kernel needs of its description ---------===//
//
// The parser needs LLVM, which a cross-compiled program lacks. So the host
// parses, and passes the types on as a list of numbers.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_JIT_TESTS_CROSS_OUTLINE_H
#define DEFORMJIT_JIT_TESTS_CROSS_OUTLINE_H

#include "deformjit/Description.h"

namespace deformjit {

/// Replaces each number in the outline with what \p Exchange returns for it,
/// which serves both to write an outline and to read one.
template <typename Exchanger>
void exchangeOutline(Description &D, Exchanger Exchange) {
  auto Fields = [&](auto &...Field) {
    ((Field = static_cast<std::remove_reference_t<decltype(Field)>>(
          Exchange(static_cast<unsigned>(Field)))),
     ...);
  };
  auto Each = [&](auto &Items, const auto &Blank, auto Visit) {
    Items.resize(Exchange(Items.size()), Blank);
    for (auto &Item : Items)
      Visit(Item);
  };
  auto TypeOf = [&](auto &Typed) {
    Type &Ty = Typed.Ty;
    Fields(Ty.Kind, Ty.FixedLength, Ty.Precision, Ty.Scale);
  };

  Fields(D.Kind, D.DeformedColumns, D.Grouped);
  Each(D.Inputs, Input{"t", {}, FinalizedLayout({})}, [&](Input &In) {
    std::vector<Column> Columns;
    Columns.reserve(In.Layout.size());
    for (unsigned I = 0; I < In.Layout.size(); ++I)
      Columns.push_back(In.Layout[I]);
    Each(Columns, Column(), [&](Column &C) {
      TypeOf(C);
      Fields(C.Alignment, C.NotNull, C.HasMissing);
    });
    In.Layout = FinalizedLayout(Columns);
    Fields(In.Form);
  });
  Each(D.Arguments, Argument(), [&](Argument &A) {
    TypeOf(A);
    Fields(A.Constant, A.Lazy);
  });
  Each(D.Outputs, Expr(), TypeOf);
  Each(D.Keys, Expr(), TypeOf);
  Each(D.Accumulators, Accumulator(), [&](Accumulator &A) {
    Fields(A.Kind);
    TypeOf(A.Operand);
  });
}

} // namespace deformjit

#endif // DEFORMJIT_JIT_TESTS_CROSS_OUTLINE_H
