//===- Partner.cpp - The row that a join pairs another with ---------------===//

#include "Stages/Partner.h"

using namespace deformjit;

class PartnerColumns::Reader final : public InputReader {
public:
  explicit Reader(PartnerColumns From) : From(std::move(From)) {}

  void locate(unsigned /*Count*/) override {}
  SqlValue read(unsigned Column) override {
    Kernel &K = From.K;
    return fromDatum(K, K.description().Inputs[From.Input].Layout[Column].Ty,
                     K.load(K.getInt64Ty(), From.Columns[Column].Datum),
                     K.loadFlag(From.Columns[Column].IsNull));
  }

private:
  PartnerColumns From;
};

PartnerColumns::PartnerColumns(Kernel &K, unsigned Input)
    : PartnerColumns(K, Input, K.description().Inputs[Input].IsRead) {}

PartnerColumns::PartnerColumns(Kernel &K, unsigned Input,
                               const std::vector<bool> &AreRead)
    : K(K), Input(Input) {
  for (const auto &[Number, IsRead] : llvm::enumerate(AreRead)) {
    if (!IsRead)
      continue;
    Columns.resize(Number + 1);
    Columns.back() = {K.variable(K.getInt64Ty(), "partner.datum"),
                      K.variable(K.getInt8Ty(), "partner.isnull")};
  }
}

std::unique_ptr<InputReader> PartnerColumns::reader() const {
  return std::make_unique<Reader>(*this);
}

void PartnerColumns::setFromTuple(Value *Tuple, BasicBlock *Never) {
  auto ReadWith = [&](std::unique_ptr<InputReader> From) -> Values {
    From->locate(count());
    for (const auto &[Number, Column] : llvm::enumerate(Columns)) {
      if (!Column.Datum)
        continue;
      const SqlValue V = From->read(Number);
      K.store(V.Datum, Column.Datum);
      K.store(V.IsNull, Column.IsNull);
    }
    return {};
  };
  if (!Columns.empty())
    K.ifElse(
        isPlainTuple(K, Tuple, count()), "partner.plain",
        [&] { return ReadWith(readPlainTuple(K, Input, Tuple, count())); },
        [&] { return ReadWith(readAnyTuple(K, Input, Tuple, count(), Never)); },
        Odds::Likely);
}

void PartnerColumns::setFromValues(Value *Datums, Value *Nulls) {
  for (const auto &[Number, Column] : llvm::enumerate(Columns))
    if (Column.Datum) {
      K.store(K.loadUnsigned(64, Datums, Number * sizeof(DJDatum)),
              Column.Datum);
      K.store(K.loadFlag(Nulls, Number), Column.IsNull);
    }
}

void PartnerColumns::setFromInput(Value *From, BasicBlock *Never) {
  auto Pointer = [&](size_t Field) {
    return K.load(K.getPtrTy(), From, Field);
  };
  Value *Tuple = Pointer(offsetof(DJInput, tuple));
  K.ifElse(
      K.CreateIsNotNull(Tuple), "partner.stored",
      [&]() -> Values {
        setFromTuple(Tuple, Never);
        return {};
      },
      [&]() -> Values {
        setFromValues(Pointer(offsetof(DJInput, values)),
                      Pointer(offsetof(DJInput, isnull)));
        return {};
      });
}

void PartnerColumns::setNull() {
  for (const Variables &Column : Columns)
    if (Column.Datum) {
      K.store(K.getInt64(0), Column.Datum);
      K.store(K.getTrue(), Column.IsNull);
    }
}

void deformjit::requireOfPair(Row &R, ArrayRef<Expr> Clauses, Value *Rejected,
                              BasicBlock *Next) {
  if (Clauses.empty())
    return;
  Kernel &K = R.K;
  const Row::Conditional Scope(R);
  BasicBlock *Count = K.block("partner.rejected");
  R.require(Clauses, Count);
  const Builder::InsertPointGuard Guard(K);
  K.SetInsertPoint(Count);
  K.increment(Rejected);
  K.CreateBr(Next);
}
