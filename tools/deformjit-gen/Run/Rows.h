//===- Rows.h - The rows file, which docs/generator.md defines ------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_ROWS_H
#define DEFORMJIT_TOOLS_GEN_RUN_ROWS_H

#include "Tuples.h"
#include "deformjit/Description.h"

#include <array>

namespace deformjit {

struct ArgumentValue {
  enum Kind : uint8_t { Plain, Pending, Integers, Strings, Echo };
  Kind Is = Plain;
  Cell Value;
  std::vector<std::string> Items; ///< Of a set; an integer as its eight bytes.
};

/// The cells of each input.
using InputCells = std::vector<std::vector<Cell>>;

struct SourceRow {
  InputCells Inputs;
  bool StartsPage;
};

struct RowsFile {
  std::vector<ArgumentValue> Arguments;
  InputCells Defaults;
  /// The count, sum and squared deviations that a float average starts from.
  std::array<double, 3> Average{};
  std::vector<SourceRow> Rows;
  /// Empty, or "Name:line:column: error: cause".
  std::string Problem;
};

RowsFile readRows(const Description &D, std::string_view Text,
                  std::string_view Name);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_ROWS_H
