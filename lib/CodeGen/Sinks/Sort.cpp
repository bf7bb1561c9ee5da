//===- Sort.cpp - The sink that feeds a sort ------------------------------===//
//
//   if (sort->bound)
//     for (key : keys) {
//       if (key(row) comes after the bound's) drop the row;
//       if (key(row) comes before it) break;
//     }
//   add_values(sort, the row's columns), or add_input(sort, its tuple);
//
//===----------------------------------------------------------------------===//

#include "Operators/Operators.h"
#include "Sinks/Sinks.h"

using namespace deformjit;

namespace {
class Sort final : public SinkEmitter {
public:
  Sort(Kernel &K, const Sink &S)
      : K(K), S(S), State(K.hoist([&] {
          return K.load(K.getPtrTy(), runAddress(K, offsetof(DJRun, sink)), 0,
                        "sort");
        })) {}

  void consume(const Flow &F) override;

private:
  Value *pointer(size_t Offset) { return K.load(K.getPtrTy(), State, Offset); }
  void compareKey(const Flow &F, const OrderedKey &Key, Value *Limit,
                  BasicBlock *Keep);
  void dropIfOutOfBounds(const Flow &F);

  Kernel &K;
  const Sink &S;
  Value *State;
};
} // namespace

/// Carries on if the row ties with \p Limit, which is a DJArgument.
void Sort::compareKey(const Flow &F, const OrderedKey &Key, Value *Limit,
                      BasicBlock *Keep) {
  using Predicate = llvm::CmpInst::Predicate;
  SqlValue Own = F.R.evaluate(Key.Column);
  Value *LimitIsNull = K.loadFlag(Limit, offsetof(DJArgument, isnull));
  BasicBlock *Nulls = K.block("bound.nulls"), *Tied = K.block("bound.tied");
  K.leaveIf(K.CreateOr(Own.IsNull, LimitIsNull), Nulls, Odds::Unlikely);
  {
    const Row::Conditional Scope(F.R);
    // The bound may be a numeric that cannot be unpacked.
    if (Own.Ty.Kind == TypeKind::Numeric) {
      Own = F.R.packed(Own);
      Own.Unpacked.reset();
    }
    const SqlValue Other = fromDatum(
        K, Own.Ty.Kind == TypeKind::Slice ? Type{TypeKind::Text} : Own.Ty,
        K.load(K.getInt64Ty(), Limit, offsetof(DJArgument, value)),
        K.getFalse());
    const Predicate After =
        Key.Descending ? Predicate::ICMP_SLT : Predicate::ICMP_SGT;
    K.leaveIf(compare(F.R, After, Own, Other), F.Next, Odds::Likely);
    K.CreateCondBr(compare(F.R, Predicate::ICMP_EQ, Own, Other), Tied, Keep);
  }

  K.enter(Nulls);
  K.leaveIf(K.CreateAnd(Own.IsNull, LimitIsNull), Tied);
  K.CreateCondBr(Key.NullsFirst ? Own.IsNull : LimitIsNull, Keep, F.Next);
  K.enter(Tied);
}

void Sort::dropIfOutOfBounds(const Flow &F) {
  BasicBlock *Keep = K.block("bound.keep");
  Value *Bound = pointer(offsetof(DJSort, bound));
  for (const OrderedKey &Key : S.Bound)
    F.R.locate(Key.Column);
  K.leaveIf(K.CreateIsNull(Bound), Keep, Odds::Unlikely);
  {
    const Row::Conditional Scope(F.R);
    for (const auto &[Place, Key] : llvm::enumerate(S.Bound))
      compareKey(F, Key, K.at(Bound, Place * sizeof(DJArgument)), Keep);
    K.CreateBr(S.DropsTies ? F.Next : Keep);
  }
  K.enter(Keep);
}

void Sort::consume(const Flow &F) {
  if (!S.Bound.empty())
    dropIfOutOfBounds(F);
  if (!S.Values.empty()) {
    Value *Datums = pointer(offsetof(DJSort, values));
    storeValues(F.R, S, Datums, pointer(offsetof(DJSort, isnull)));
    K.callPointer(State, offsetof(DJSort, add_values), "add_values",
                  K.getVoidTy(), {State});
    return;
  }
  Value *Tuple = K.description().Inputs[0].Form == InputForm::Page
                     ? F.R.tuple(0)
                     : llvm::ConstantPointerNull::get(K.getPtrTy());
  K.callPointer(State, offsetof(DJSort, add_input), "add_input", K.getVoidTy(),
                {State, Tuple});
}

std::unique_ptr<SinkEmitter> deformjit::makeSortSink(Kernel &K, const Sink &S) {
  return std::make_unique<Sort>(K, S);
}
