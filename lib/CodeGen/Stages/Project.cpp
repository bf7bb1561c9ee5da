//===- Project.cpp - The stage that computes columns ----------------------===//

#include "Stages/Stages.h"

using namespace deformjit;

namespace {
class ComputedReader final : public InputReader {
public:
  void locate(unsigned /*Count*/) override {}
  SqlValue read(unsigned Column) override { return Columns[Column]; }

  SmallVector<SqlValue, 4> Columns;
};
} // namespace

/// Each is computed whether or not it is read, because it may fail.
void deformjit::emitProjectStage(const Flow &F, const Stage &S,
                                 unsigned /*Index*/, Rest Continue) {
  auto Reader = std::make_unique<ComputedReader>();
  for (const Expr &E : S.Exprs)
    Reader->Columns.push_back(F.R.evaluate(E));
  F.R.setInput(S.Input, std::move(Reader));
  Continue(F);
}
