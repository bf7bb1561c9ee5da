//===- Host.h - What the server is to a kernel ----------------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_HOST_H
#define DEFORMJIT_TOOLS_GEN_RUN_HOST_H

#include "Guarded.h"
#include "Rows.h"

#include <deque>

namespace deformjit {

/// Which side of a tuple is unreadable.
enum class Placement : uint8_t { Heap, Minimal };

/// A frame with its runtime, arguments and inputs, all in guarded memory.
class Host : public DJFrame {
public:
  Host(const Description &D, const RowsFile &File);

  /// Points the inputs at a row.
  void loadRow(size_t Row, Placement Where);
  /// Points `page` at rows from \p First on. Returns how many fitted.
  size_t loadPage(size_t First);
  /// Zeroed memory that lasts as long as this.
  template <typename T> T *allocate(size_t Count = 1) {
    auto &Words = Allocations.emplace_back(Count * sizeof(T) / 8 + 1);
    return reinterpret_cast<T *>(Words.data());
  }

  /// How often the kernel has called `echo`.
  unsigned Calls = 0;

private:
  struct EchoCall;
  struct InputMemory {
    Guarded Tuple, Values, IsNull;
    std::deque<Guarded> Columns;
  };

  DJDatum lastingDatum(Type Ty, const Cell &Value);
  DJDatum makeSet(const ArgumentValue &Value);
  DJDatum makeEcho();
  std::string tupleOf(size_t Row, unsigned Input) const;

  const Description &D;
  const RowsFile &File;
  DJRuntime Runtime{};
  DJPage Page{};
  std::deque<Guarded> Lasting;
  std::vector<std::vector<uint64_t>> Allocations;
  InputMemory Memory[DJ_MAX_INPUTS];
  Guarded Visible, Selection;
};

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_HOST_H
