//===- Output.cpp - The sink that stores a row's values -------------------===//

#include "Sinks/Sinks.h"

using namespace deformjit;

void deformjit::storeValues(Row &R, const Sink &S, Value *Datums,
                            Value *Nulls) {
  for (auto [E, Place] : llvm::zip_equal(S.Values, S.Places)) {
    const SqlValue V = R.evaluate(E);
    R.K.store(R.datum(V), Datums, Place * sizeof(DJDatum));
    R.K.store(V.IsNull, Nulls, Place);
  }
}

namespace {
class Output final : public SinkEmitter {
public:
  Output(Kernel &K, const Sink &S) : K(K), S(S) {}

  void consume(const Flow &F) override {
    Value *Datums = K.framePointer(offsetof(DJFrame, values), "values");
    storeValues(F.R, S, Datums,
                K.framePointer(offsetof(DJFrame, isnull), "isnull"));
    // Not even a stage with more rows may go on, and overwrite this one.
    if (K.description().Kind == KernelKind::Pipeline)
      K.leaveIf(K.getTrue(), F.Stop(DJ_DONE));
  }

private:
  Kernel &K;
  const Sink &S;
};
} // namespace

std::unique_ptr<SinkEmitter> deformjit::makeOutputSink(Kernel &K,
                                                       const Sink &S) {
  return std::make_unique<Output>(K, S);
}
