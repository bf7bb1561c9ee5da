//===- Inputs.cpp - Reading the columns that a kernel needs ---------------===//

#include "Values/Inputs.h"

using namespace deformjit;

unsigned deformjit::columnsRead(const Expr &E, unsigned Input) {
  if (E.Op == Opcode::Column && E.Input == Input)
    return E.Index + 1;
  return columnsRead(E.Operands, Input);
}

unsigned deformjit::columnsRead(ArrayRef<Expr> Exprs, unsigned Input) {
  unsigned Count = 0;
  for (const Expr &E : Exprs)
    Count = std::max(Count, columnsRead(E, Input));
  return Count;
}

namespace {
class ValuesReader final : public InputReader {
public:
  ValuesReader(Kernel &K, unsigned Input) : K(K), Input(Input) {}

  void locate(unsigned /*Count*/) override {}

  SqlValue read(unsigned Column) override {
    const std::string Name = columnName(Column);
    Value *Datums = K.inputPointer(Input, offsetof(DJInput, values), "values");
    Value *Nulls = K.inputPointer(Input, offsetof(DJInput, isnull), "isnull");
    Value *Datum =
        K.load(K.getInt64Ty(), Datums, Column * sizeof(DJDatum), Name);
    return fromDatum(K, K.description().Inputs[Input].Layout[Column].Ty, Datum,
                     K.loadFlag(Nulls, Column, Name + ".isnull"));
  }

private:
  Kernel &K;
  unsigned Input;
};

class TupleReader final : public InputReader {
public:
  /// A plain tuple comes without a header.
  TupleReader(Kernel &K, unsigned Input, unsigned Wanted, Value *Start,
              Value *Data, std::unique_ptr<TupleHeader> AnyHeader)
      : K(K), Input(Input), Layout(K.description().Inputs[Input].Layout),
        Header(std::move(AnyHeader)),
        Spans(Layout.spans(Header ? Assumption::Hints : Assumption::NoNulls,
                           Wanted)),
        Walker(K, Layout, Header.get(), Data, K.getInt64(0)) {
    Tuple = Start;
  }

  void locate(unsigned Count) override;
  SqlValue read(unsigned Column) override;

private:
  bool isUnread(const Span &S) const;

  Kernel &K;
  unsigned Input;
  const FinalizedLayout &Layout;
  std::unique_ptr<TupleHeader> Header;
  std::vector<Span> Spans;
  SpanWalker Walker;
  size_t Passed = 0; ///< Of the spans.
  std::vector<SpanPosition> Positions;
};
} // namespace

bool TupleReader::isUnread(const Span &S) const {
  const std::vector<bool> &IsRead = K.description().Inputs[Input].IsRead;
  return !IsRead.empty() && Layout[S.First].Ty.Kind != TypeKind::CString &&
         llvm::none_of(llvm::seq(S.First, S.First + S.Count),
                       [&](unsigned Column) { return IsRead[Column]; });
}

void TupleReader::locate(unsigned Count) {
  // Up to this many steps, straight code is faster and still quick to compile.
  constexpr ptrdiff_t MaxUnrolledSteps = 48;
  while (Passed < Spans.size() && Spans[Passed].First < Count) {
    const ArrayRef<Span> Unread = ArrayRef(Spans).drop_front(Passed).take_while(
        [&](const Span &S) { return isUnread(S); });
    const auto Steps = llvm::count_if(Unread, [&](const Span &S) {
      return S.Optional || Layout[S.First].Ty.width() == 0;
    });
    if (Steps > MaxUnrolledSteps) {
      Walker.skip(Unread);
      Passed += Unread.size();
      continue;
    }
    for (size_t N = std::max<size_t>(Unread.size(), 1); N > 0; --N)
      Positions.push_back(Walker.step(Spans[Passed++]));
  }
}

SqlValue TupleReader::read(unsigned Column) {
  const SpanPosition &P =
      *llvm::partition_point(Positions, [&](const SpanPosition &At) {
        return At.S.First + At.S.Count <= Column;
      });
  const Type Ty = Layout[Column].Ty;
  Value *Datum = fetchDatum(K, P, Column, Ty);
  Value *IsNull = P.isAbsent(K, Column);

  if (!P.S.Optional || !Layout[Column].HasMissing) {
    SqlValue Result = fromDatum(K, Ty, Datum, IsNull);
    if (!Ty.isByValue())
      Result.Payload = P.address(K, Column);
    return Result;
  }

  const SqlValue Default = K.hoist([&] {
    Value *Entry =
        K.at(K.inputPointer(Input, offsetof(DJInput, defaults), "defaults"),
             Column * sizeof(DJDefault));
    return fromDatum(
        K, Ty,
        K.load(K.getInt64Ty(), Entry, offsetof(DJDefault, value),
               columnName(Column) + ".default"),
        K.CreateNot(K.loadFlag(Entry, offsetof(DJDefault, present))));
  });
  Value *Stored = K.CreateICmpUGT(Header->storedColumns(), K.getInt64(Column));
  return fromDatum(K, Ty, K.choose(Stored, Datum, Default.Datum),
                   K.choose(Stored, IsNull, Default.IsNull));
}

std::unique_ptr<InputReader> deformjit::readValues(Kernel &K, unsigned Input) {
  return std::make_unique<ValuesReader>(K, Input);
}

std::unique_ptr<InputReader> deformjit::readPlainTuple(Kernel &K,
                                                       unsigned Input,
                                                       Value *Tuple,
                                                       unsigned Wanted) {
  return std::make_unique<TupleReader>(K, Input, Wanted, Tuple,
                                       plainData(K, Tuple), nullptr);
}

std::unique_ptr<InputReader> deformjit::readAnyTuple(Kernel &K, unsigned Input,
                                                     Value *Tuple,
                                                     unsigned Wanted,
                                                     BasicBlock *HandBack) {
  auto Header = std::make_unique<TupleHeader>(K, Tuple, 0, Wanted);
  K.leaveIf(K.CreateNot(Header->satisfies(K.description().Inputs[Input].Layout,
                                          Assumption::Hints)),
            HandBack, Odds::Unlikely);
  Value *Data = Header->data();
  return std::make_unique<TupleReader>(K, Input, Wanted, Tuple, Data,
                                       std::move(Header));
}
