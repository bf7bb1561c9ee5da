//===- Build.cpp - The sink that fills a join's table ---------------------===//

#include "Sinks/Sinks.h"
#include "Stages/Probe.h"
#include "deformjit/Join.h"

using namespace deformjit;

namespace {
class Build final : public SinkEmitter {
public:
  Build(Kernel &K, const Sink &S)
      : K(K), S(S), State(K.hoist([&] {
          return K.load(K.getPtrTy(), runAddress(K, offsetof(DJRun, sink)), 0,
                        "build");
        })) {}

  /// A later stage could drop most of the rows.
  void begin(Page &P, bool Selected) override {
    if (llvm::all_of(K.description().Flow.Stages, [](const Stage &Each) {
          return Each.Kind == StageKind::Select;
        }))
      prefetchBuckets(K, P, Selected, S.Hashes,
                      K.at(State, offsetof(DJBuild, chains)));
  }

  void consume(const Flow &F) override {
    Value *Hash = K.variable(K.getInt64(DJ_NO_HASH), "hash");
    BasicBlock *Insert = K.block("insert");
    K.store(combineHashes(F.R, S.Hashes, S.KeepsNulls ? nullptr : Insert),
            Hash);
    Value *Datums = K.load(K.getPtrTy(), State, offsetof(DJBuild, values));
    storeValues(F.R, S, Datums,
                K.load(K.getPtrTy(), State, offsetof(DJBuild, isnull)));
    K.CreateBr(Insert);
    K.enter(Insert);
    K.callPointer(State, offsetof(DJBuild, insert), "insert", K.getVoidTy(),
                  {State, K.load(K.getInt64Ty(), Hash)});
  }

private:
  Kernel &K;
  const Sink &S;
  Value *State;
};
} // namespace

std::unique_ptr<SinkEmitter> deformjit::makeBuildSink(Kernel &K,
                                                      const Sink &S) {
  return std::make_unique<Build>(K, S);
}
