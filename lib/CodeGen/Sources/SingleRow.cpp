//===- SingleRow.cpp - A kernel that is called for each row ---------------===//

#include "Sources/SingleRow.h"

using namespace deformjit;

void deformjit::emitSingleRow(Kernel &K, ArrayRef<unsigned> Wanted,
                              BasicBlock *HandBack,
                              function_ref<void(Row &)> Body) {
  const ArrayRef<Input> Inputs = K.description().Inputs;
  Values Tuples(Inputs.size(), nullptr);
  bool AnyNullable = false;
  for (unsigned I = 0; I < Inputs.size(); ++I) {
    if (Inputs[I].Form != InputForm::Tuple)
      continue;
    Tuples[I] = K.inputPointer(I, offsetof(DJInput, tuple), "tuple");
    AnyNullable |= Inputs[I].Layout.anyNullable(Wanted[I]);
  }

  auto EmitBody = [&](bool Plain) {
    Row::Readers Readers;
    for (unsigned I = 0; I < Inputs.size(); ++I)
      Readers.push_back(
          Inputs[I].Form >= InputForm::Partner ? nullptr
          : !Tuples[I]                         ? readValues(K, I)
          : Plain ? readPlainTuple(K, I, Tuples[I], Wanted[I])
                  : readAnyTuple(K, I, Tuples[I], Wanted[I], HandBack));
    Row R(K, std::move(Readers), HandBack);
    Body(R);
  };
  if (AnyNullable) {
    BasicBlock *Sparse = K.block("sparse");
    for (unsigned I = 0; I < Inputs.size(); ++I)
      if (Tuples[I])
        K.leaveIf(K.CreateNot(isPlainTuple(K, Tuples[I], Wanted[I])), Sparse);
    EmitBody(true);
    K.enter(Sparse);
  }
  EmitBody(false);
}
