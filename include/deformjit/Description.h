//===- Description.h - A kernel, as plain data ----------------------------===//
//
// docs/description.md defines the text form. A Description that the parser
// returns is well typed, so the generator never has to refuse one.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_DESCRIPTION_H
#define DEFORMJIT_DESCRIPTION_H

#include "deformjit/Layout.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace deformjit {

enum class Opcode : uint8_t {
  Column,
  Argument,
  Null,
  True,
  False,
  It, ///< The value of the innermost With.
  With,
  And,
  Or,
  If,
  Coalesce,
  IsNull,
  IsTrue,
  Call, ///< The first operand is the address of a DJCall.
  StrictCall,
#define OPERATOR(Name, Spelling, Signature) Name,
#include "deformjit/Operators.def"
#define DJ_HELPER(Name, ...) Name,
#include "deformjit/Helpers.def"
  Common, ///< Has the value of any other with its Index.
  Rescue, ///< The address of a DJCall, the body, and then the operands.
  Operand ///< One of the Rescue's.
};

/// A row of Helpers.def.
struct Helper {
  enum Passed : uint8_t {
    AsBOOL,
    AsINT4,
    AsINT8,
    AsFLOAT8,
    AsSTRING,
    AsUNTOASTED,
    AsNUMERIC,
    AsDECIMAL,
    AsADDRESS
  };
  Opcode Op;
  llvm::StringRef Spelling, Function;
  size_t Offset; ///< In DJRuntime.
  bool IsPredicate, HasRareCases;
  Passed Result;
  std::vector<Passed> Operands;
};

llvm::ArrayRef<Helper> helpers();

struct Expr {
  Opcode Op = Opcode::Null;
  Type Ty;
  unsigned Input = 0; ///< Of a Column.
  /// Of a Column, Argument or Operand, from 0; an operator's qualifier.
  unsigned Index = 0;
  std::vector<Expr> Operands;
  /// An Argument that the host may have to compute when a row reaches it.
  bool Resolves = false;

  /// Whether \p Test holds here or in any operand.
  template <typename Predicate> bool any(Predicate Test) const {
    if (Test(*this))
      return true;
    for (const Expr &Operand : Operands)
      if (Operand.any(Test))
        return true;
    return false;
  }
  /// Neither a rescue nor a lazy argument is a call: see Row::setInTurn.
  bool hasCall() const {
    return any([](const Expr &E) {
      return E.Op == Opcode::Call || E.Op == Opcode::StrictCall;
    });
  }
};

enum class InputForm : uint8_t { Tuple, Values, Page, Partner, Computed };

struct Input {
  std::string Name;
  InputForm Form;
  FinalizedLayout Layout;
  /// Which columns any expression names. If this is empty, all may be.
  std::vector<bool> IsRead = {};
};

struct Argument {
  Type Ty;
  /// Never NULL, and if it is a varlena, neither short nor toasted.
  bool Constant = false;
  /// May be pending.
  bool Lazy = false;
};

enum class AccumulatorKind : uint8_t {
#define ACCUMULATOR(Name, Spelling, Operands) Name,
#include "deformjit/Accumulators.def"
};

struct Accumulator {
  AccumulatorKind Kind;
  Expr Operand;
  std::vector<Expr> ServerOperands = {};
  /// Unless this is true, the operands are not evaluated.
  std::optional<Expr> Condition = std::nullopt;
};

enum class StageKind : uint8_t {
#define STAGE(Name, Spelling) Name,
#include "deformjit/Stages.def"
};

/// From Right on, partners are marked. A semi join is a unique Inner.
enum class JoinKind : uint8_t {
  Inner,
  Left,
  Anti,
  Right,
  Full,
  RightAnti,
  RightSemi
};

struct MergeKey {
  bool Descending, NullsFirst;
  bool IsCalled; ///< The host compares it.
};

/// A probe's Exprs are the keys' hashes, the row, `match` and then `where`. A
/// merge's are each key's outer and inner column, and then `where`.
struct Join {
  JoinKind Kind = JoinKind::Inner;
  bool IsUnique = false, IsShared = false, Yields = false;
  unsigned Keys = 0, Matches = 0;
  std::vector<unsigned> Places; ///< Of the row's columns, from 0.
  std::vector<MergeKey> Orders;
  unsigned OuterInput = 0; ///< Of a merge.
  bool IsUnmarked = false;

  bool keepsUnmatched() const {
    return Kind == JoinKind::Left || Kind == JoinKind::Anti ||
           Kind == JoinKind::Full;
  }
  bool keepsUnmatchedPartners() const {
    return Kind == JoinKind::Right || Kind == JoinKind::Full ||
           Kind == JoinKind::RightAnti;
  }
};

struct Stage {
  StageKind Kind;
  std::vector<Expr> Exprs;
  unsigned Input = 0; ///< That it gives to later stages.
  Join Probe = {};
};

enum class SetKind : uint8_t { Plain, Sorted, Hashed, Aliased, Growing };

struct GroupingSet {
  SetKind Kind;
  std::vector<Expr> Keys;
};

struct OrderedKey {
  Expr Column;
  bool Descending, NullsFirst;
};

enum class SinkKind : uint8_t {
  Selection,
  Aggregate,
  Build,
  Output,
  Sort,
  // The ends of the kernels for one node.
  Verdict,
  HostGroups
};

struct Sink {
  SinkKind Kind = SinkKind::Selection;
  std::vector<Expr> Values;
  std::vector<unsigned> Places; ///< Of the values, from 0.
  std::vector<GroupingSet> Sets;
  std::vector<Accumulator> Accumulators;
  std::vector<Expr> Hashes; ///< Of a join's keys.
  bool KeepsNulls = false;
  std::vector<OrderedKey> Bound; ///< The keys that a sort's bound has.
  bool DropsTies = false;        ///< With the bound.
};

/// What happens to each row of a kernel's inputs.
struct Pipeline {
  std::vector<Stage> Stages;
  Sink End;
};

enum class Comparator : uint8_t {
  Inline,   ///< As integers, or by bytes.
  Collated, ///< Equal if the bytes are; otherwise the operator class decides.
  Call      ///< The operator class decides.
};

/// How a btree orders one of its columns.
struct ColumnOrder {
  Comparator Method = Comparator::Call;
  bool Descending = false;
  bool NullsFirst = false;
};

enum class KernelKind : uint8_t {
  Deform,
  Qual,
  Project,
  Scan,
  Aggregate,
  Btree,
  Pipeline
};
enum class Grouping : uint8_t { None, Hashed, Sorted };

struct Description {
  KernelKind Kind = KernelKind::Deform;
  std::vector<Input> Inputs;
  std::vector<Argument> Arguments;
  unsigned DeformedColumns = 0;
  std::vector<Expr> Clauses;
  std::vector<Expr> Outputs;
  Grouping Grouped = Grouping::None;
  std::vector<Expr> Keys;
  std::vector<Accumulator> Accumulators;
  std::vector<ColumnOrder> Orders;
  /// `(rare call)`: toasted values and pending arguments stay in the kernel.
  bool CallsWhenRare = false;
  Pipeline Flow; ///< Of KernelKind::Pipeline.
};

/// Any kernel but a deformer or a btree, as a pipeline.
Pipeline asPipeline(const Description &D);

/// An error reads "Name:line:column: error: cause".
llvm::Expected<Description> parseDescription(llvm::StringRef Text,
                                             llvm::StringRef Name);

llvm::StringRef spelling(TypeKind Kind);
llvm::StringRef spelling(KernelKind Kind);

} // namespace deformjit

#endif // DEFORMJIT_DESCRIPTION_H
