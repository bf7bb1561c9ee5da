//===- Sinks.h - One emitter for each sink --------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_SINKS_H
#define DEFORMJIT_LIB_CODEGEN_SINKS_H

#include "Sources/Flow.h"
#include "Sources/Page.h"

namespace deformjit {

class SinkEmitter {
public:
  virtual ~SinkEmitter() = default;

  /// Before and after a loop over a page, which may be over its selection.
  virtual void begin(Page & /*P*/, bool /*Selected*/) {}
  virtual void end(Page & /*P*/) {}
  /// May be emitted more than once. It leaves its last block open.
  virtual void consume(const Flow & /*F*/) {}
  virtual std::vector<DJSumLayout> takeSums() { return {}; }
};

std::unique_ptr<SinkEmitter> makeAggregateSink(Kernel &K, const Sink &S);
std::unique_ptr<SinkEmitter> makeBuildSink(Kernel &K, const Sink &S);
std::unique_ptr<SinkEmitter> makeSortSink(Kernel &K, const Sink &S);
std::unique_ptr<SinkEmitter> makeOutputSink(Kernel &K, const Sink &S);
std::unique_ptr<SinkEmitter> makeHostGroupsSink(Kernel &K, const Sink &S);

/// Writes a sink's values to their places in a pair of arrays.
void storeValues(Row &R, const Sink &S, Value *Datums, Value *Nulls);

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_SINKS_H
