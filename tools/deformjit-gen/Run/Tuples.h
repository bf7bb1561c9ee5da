//===- Tuples.h - Heap tuples without a server ----------------------------===//
//
// Builds and reads tuples in the plainest way, sharing no logic with the
// generator, so that kernels can be checked against it.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_TUPLES_H
#define DEFORMJIT_TOOLS_GEN_RUN_TUPLES_H

#include "deformjit/ABI.h"
#include "deformjit/Layout.h"

#include <cstring>
#include <string>
#include <string_view>

namespace deformjit {

constexpr bool HostIsBigEndian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/// A value's bytes as a tuple stores them, header included; none for NULL.
using Cell = std::optional<std::string>;

template <typename T> std::string bytesOf(T Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(Value)};
}

template <typename T> T readAs(const void *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof(Value));
  return Value;
}

enum class VarlenaForm : uint8_t {
  Short,
  Long,
  Compressed,
  External,
  Indirect
};

/// Contents too long for the Short form get the Long one. The two pointer forms
/// ignore them.
std::string makeVarlena(VarlenaForm Form, std::string_view Contents);
VarlenaForm varlenaForm(const char *Varlena);
size_t varlenaSize(const char *Varlena);
/// Of the Short or Long form.
std::string_view varlenaContents(const char *Varlena);

/// The datum of the value at \p Stored, as from the server's fetch_att.
DJDatum fetchStored(Type Ty, const char *Stored);

/// As heap_form_tuple, for a table that had only as many columns as there are
/// cells. \p Flags sets the header's bits that have no bearing on the layout.
std::string formTuple(const FinalizedLayout &Layout,
                      const std::vector<Cell> &Cells, uint16_t Flags = 0);

/// What a deformer must produce: each column, and the offset where it ends.
struct DeformedColumn {
  DJDatum Value;
  bool IsNull;
  uint32_t End;
};
std::vector<DeformedColumn> deformPlainly(const FinalizedLayout &Layout,
                                          const char *Tuple,
                                          const DJDefault *Defaults);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_TUPLES_H
