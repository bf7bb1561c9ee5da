//===- Filter.cpp - Stages that drop rows ---------------------------------===//

#include "Stages/Stages.h"

using namespace deformjit;

void deformjit::emitFilterStage(const Flow &F, const Stage &S, unsigned Index,
                                Rest Continue) {
  F.R.require(S.Exprs, F.Next);
  countRow(F.R.K, Index);
  Continue(F);
}

/// The source has done its work, before the loop that this is in.
void deformjit::emitSelectStage(const Flow &F, const Stage & /*S*/,
                                unsigned /*Index*/, Rest Continue) {
  Continue(F);
}
