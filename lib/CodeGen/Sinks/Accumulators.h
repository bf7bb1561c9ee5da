//===- Accumulators.h - Advancing aggregate states ------------------------===//
//
// States whose result depends on the order of rows (floats, min and max) or
// that are plain numbers are the server's own, updated in place. So the
// interpreter can take any row in between. Only exact sums, which commute, are
// kept apart and added to the server's state later.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_ACCUMULATORS_H
#define DEFORMJIT_LIB_CODEGEN_ACCUMULATORS_H

#include "Expressions/Row.h"

#include <map>

namespace deformjit {

class Accumulators {
public:
  /// With \p KeyBytes a group is a DJGroup. Without, it is the states
  /// themselves.
  Accumulators(Kernel &K, ArrayRef<Accumulator> All,
               std::optional<size_t> KeyBytes)
      : K(K), All(All), KeyBytes(KeyBytes) {}

  /// Loads the one group's states here, and keeps them until writeBack().
  void keepInRegisters();

  /// Makes an accumulator's checks for adding \p V to \p ToGroup. Nothing
  /// changes until commit().
  void prepare(unsigned Index, Row &R, const SqlValue &V, Value *ToGroup);
  void commit();
  /// Has an accumulator's state in memory while \p Use runs.
  void lend(unsigned Index, function_ref<void()> Use);
  void writeBack();
  std::vector<DJSumLayout> takeSums() { return std::move(Sums); }

private:
  /// A field of a state.
  struct Cell {
    Value *Address;
    llvm::Type *Ty;
  };
  enum class Home : uint8_t { Transition, Array, Sum };

  template <typename Emitter> auto beforeLoop(Emitter Emit);
  Value *transition();
  Cell cell(Home In, size_t Offset, llvm::Type *Ty);
  Value *read(const Cell &C);
  void write(const Cell &C, Value *V);
  void add(const Cell &C, Value *Amount, Value *IsNull);
  void setValue(const SqlValue &Old, Value *Payload, Value *IsNull);
  SqlValue value(Type Ty);
  DJSumLayout sumLayout(const Decimal &D, bool WithSquares);

#define ACCUMULATOR(Name, Spelling, Operands)                                  \
  void emit##Name(Row &R, const SqlValue &V);
#include "deformjit/Accumulators.def"
  void averageIntegers(const SqlValue &V);
  void averageFloats(Row &R, const SqlValue &V);
  void exactSum(Row &R, const SqlValue &V, bool WithSquares);
  void extreme(Row &R, const SqlValue &V, bool IsMax);
  void extremeVarlena(Row &R, const SqlValue &V, bool IsMax);
  void bits(const SqlValue &V, llvm::Instruction::BinaryOps Op);

  // Intervals.cpp
  void withState(Row &R, const SqlValue &V, function_ref<void(Value *)> Change);
  void extremeInterval(Row &R, const SqlValue &V, bool IsMax);
  void sumIntervals(Row &R, const SqlValue &V, size_t Sum,
                    std::optional<size_t> Count);

  Kernel &K;
  ArrayRef<Accumulator> All;
  std::optional<size_t> KeyBytes;
  llvm::Instruction *Preheader = nullptr;
  Value *Group = nullptr;
  unsigned Current = 0;
  /// The stores of the row being advanced, which follow all of its checks.
  std::vector<std::function<void()>> Commits;

  struct Register {
    Cell InMemory;
    Value *Variable;
  };
  std::map<std::tuple<unsigned, Home, size_t>, Register> Registers;
  std::vector<DJSumLayout> Sums;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_ACCUMULATORS_H
