//===- GroupTable.h - The groups of an aggregate kernel -------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_GROUPTABLE_H
#define DEFORMJIT_TOOLS_GEN_RUN_GROUPTABLE_H

#include "Host.h"
#include "deformjit/Image.h"

namespace deformjit {

class GroupTable {
public:
  GroupTable(const Description &D, const RowsFile &File, const DJImage &Image,
             Host &Frame);

  /// Adds the group that the kernel has just asked for.
  void add();
  /// A line for each group, oldest first.
  std::string format() const;

private:
  DJTransition initialState(const Accumulator &A);
  std::string formatState(const DJGroup *Group, unsigned Index) const;

  const Description &D;
  const RowsFile &File;
  Host &Frame;
  std::vector<DJSumLayout> Sums;
  std::vector<const DJGroup *> Groups;
};

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_GROUPTABLE_H
