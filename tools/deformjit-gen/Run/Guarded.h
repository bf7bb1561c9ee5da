//===- Guarded.h - Memory between two unreadable pages --------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_GUARDED_H
#define DEFORMJIT_TOOLS_GEN_RUN_GUARDED_H

#include <cstddef>
#include <string_view>

namespace deformjit {

/// Holds one thing at a time, so placed that a kernel which reads or writes
/// beyond it crashes.
class Guarded {
public:
  Guarded() = default;
  Guarded(const Guarded &) = delete;
  Guarded &operator=(const Guarded &) = delete;
  ~Guarded();

  /// A copy that ends at a guard, and has eight readable bytes before it.
  char *atEnd(std::string_view Bytes);
  /// A copy whose first \p Hidden bytes lie in a guard.
  char *atStart(std::string_view Bytes, size_t Hidden);
  /// An array that ends at a guard, with every byte set to \p Fill.
  template <typename T> T *array(size_t Count, char Fill = 0) {
    return reinterpret_cast<T *>(filled(Count * sizeof(T), Fill));
  }

private:
  char *filled(size_t Size, char Fill);
  void reserve(size_t Size);
  void release();

  char *Begin = nullptr;
  size_t Capacity = 0;
};

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_GUARDED_H
