//===- Btree.cpp - Searching a btree page ---------------------------------===//
//
// A comparison has the result of the server's _bt_compare in a forward search.
//
//===----------------------------------------------------------------------===//

#include "deformjit/Btree.h"
#include "Core/IndexTuple.h"
#include "Core/Varlena.h"
#include "Emitters.h"
#include "Sources/Page.h"
#include "Values/Strings.h"
#include "deformjit/Format.h"

using namespace deformjit;

static_assert(offsetof(DJSearch, runtime) == offsetof(DJFrame, runtime),
              "Kernel::callRuntime reads either");

namespace {
/// Compares the key with one tuple.
class Comparison {
public:
  /// The first \p Skip columns are known to be equal.
  Comparison(Kernel &K, Value *Address, Value *Skip);

  /// Whether the tuple lies before the key.
  Value *isBefore() const { return K.load(K.getInt1Ty(), Before, 0, "before"); }
  Value *equalColumns() const { return K.load(K.getInt64Ty(), Equal); }

private:
  void compareColumns(Assumption Assumed, const TupleHeader *Header);
  void compareColumn(const SpanPosition &P, unsigned Column);
  void compareValues(const SpanPosition &P, unsigned Column);
  void compareStrings(Value *Address, unsigned Column);
  void compareRest(Value *Stored);

  Value *keyField(llvm::Type *Ty, unsigned Column, size_t Offset,
                  const Twine &Name);
  Bytes keyBytes(unsigned Column, Value *Length);
  Value *callOperatorClass(unsigned Column, Value *Datum);
  /// Ends the comparison at \p Column if it \p Differs.
  void decideIf(Value *Differs, Value *IsBefore, unsigned Column);
  /// Likewise, where \p IsLess is in the type's own, ascending, order.
  void decideByValueIf(Value *Differs, Value *IsLess, unsigned Column);
  void decideBySign(Value *Sign, unsigned Column);

  Kernel &K;
  const FinalizedLayout &Layout;
  ArrayRef<ColumnOrder> Orders;
  IndexTuple Tuple;
  Value *Skip, *Limit = nullptr;
  Value *Before, *Equal; ///< Variables.
  BasicBlock *Tied, *Decided;
};
} // namespace

static Value *field(Kernel &K, size_t Offset, const Twine &Name) {
  return K.load(K.getInt64Ty(), K.frame(), Offset, Name);
}

static void addTo(Kernel &K, size_t Offset, Value *Amount) {
  K.store(K.CreateAdd(field(K, Offset, "counted"), Amount), K.frame(), Offset);
}

Comparison::Comparison(Kernel &K, Value *Address, Value *Skip)
    : K(K), Layout(K.description().Inputs[0].Layout),
      Orders(K.description().Orders), Tuple(K, Address), Skip(Skip),
      Before(K.variable(K.getInt1Ty(), "before")),
      Equal(K.variable(K.getInt64Ty(), "equal")), Tied(K.block("tied")),
      Decided(K.block("decided")) {
  Value *Stored = Tuple.storedColumns();
  Limit = K.minimum(Stored, field(K, offsetof(DJSearch, count), "count"));

  BasicBlock *Sparse = K.block("sparse");
  Value *KeyHasNulls = K.hoist([&] {
    return K.loadFlag(K.frame(), offsetof(DJSearch, has_nulls), "key.nulls");
  });
  K.leaveIf(K.CreateOr(Tuple.hasNulls(), KeyHasNulls), Sparse, Odds::Unlikely);
  compareColumns(Assumption::NoNulls, nullptr);

  K.enter(Sparse);
  const TupleHeader Header = Tuple.header();
  compareColumns(Assumption::Nothing, &Header);

  K.enter(Tied);
  compareRest(Stored);
  K.CreateBr(Decided);
  K.enter(Decided);
}

void Comparison::compareColumns(Assumption Assumed, const TupleHeader *Header) {
  SpanWalker Walker(K, Layout, Header,
                    Header ? Header->data() : Tuple.plainData(), K.getInt64(0));
  for (const Span &S : Layout.spans(Assumed, Layout.size())) {
    SpanPosition P{};
    for (unsigned Column = S.First; Column < S.First + S.Count; ++Column) {
      // Before the step, which must not read what a pivot has left out.
      K.leaveIf(K.CreateICmpULE(Limit, K.getInt64(Column)), Tied);
      if (Column == S.First)
        P = Walker.step(S);
      K.ifThen(K.CreateICmpULE(Skip, K.getInt64(Column)),
               columnName(Column) + ".compare",
               [&] { compareColumn(P, Column); });
    }
  }
  K.CreateBr(Tied);
}

void Comparison::compareColumn(const SpanPosition &P, unsigned Column) {
  if (!P.S.Optional)
    return compareValues(P, Column);

  Value *IsNull = P.isAbsent(K, Column);
  Value *KeyIsNull = K.CreateIsNotNull(keyField(
      K.getInt8Ty(), Column, offsetof(DJSearchColumn, isnull), "isnull"));
  decideIf(K.CreateXor(IsNull, KeyIsNull),
           Orders[Column].NullsFirst ? IsNull : KeyIsNull, Column);
  K.ifThen(K.CreateNot(IsNull), columnName(Column) + ".present",
           [&] { compareValues(P, Column); });
}

void Comparison::compareValues(const SpanPosition &P, unsigned Column) {
  const Type Ty = Layout[Column].Ty;
  if (Orders[Column].Method == Comparator::Call)
    return decideBySign(callOperatorClass(Column, fetchDatum(K, P, Column, Ty)),
                        Column);

  Value *Address = P.address(K, Column);
  if (Ty.isVarlena())
    return compareStrings(Address, Column);

  auto CompareWords = [&](Value *Stored, Value *Key, bool Signed) {
    decideByValueIf(K.CreateICmpNE(Stored, Key),
                    Signed ? K.CreateICmpSLT(Stored, Key)
                           : K.CreateICmpULT(Stored, Key),
                    Column);
  };
  if (Ty.isByValue()) {
    // At 64 bits, so that the key may be of a wider type than the column.
    Value *Stored =
        K.load(K.getIntNTy(8 * P.Width), Address, 0, columnName(Column));
    return CompareWords(K.CreateIntCast(Stored, K.getInt64Ty(), Ty.isInteger()),
                        keyField(K.getInt64Ty(), Column,
                                 offsetof(DJSearchColumn, value), "value"),
                        Ty.isInteger());
  }

  Value *Key = keyBytes(Column, K.getInt64(P.Width)).Data;
  for (unsigned Done = 0; Done < P.Width;) {
    const unsigned Size = llvm::bit_floor(std::min(P.Width - Done, 8U));
    auto FirstByteHighest = [&](Value *From) {
      Value *Word = K.load(K.getIntNTy(8 * Size), From, Done);
      return K.isBigEndian() || Size == 1
                 ? Word
                 : K.CreateUnaryIntrinsic(llvm::Intrinsic::bswap, Word);
    };
    Value *Stored = FirstByteHighest(Address);
    CompareWords(Stored, FirstByteHighest(Key), false);
    Done += Size;
  }
}

void Comparison::compareStrings(Value *Address, unsigned Column) {
  const std::string Name = columnName(Column);
  BasicBlock *Call = K.block(Name + ".call"), *Same = K.block(Name + ".same");

  Value *Byte = K.load(K.getInt8Ty(), Address);
  auto After = [&](int64_t Header, Value *Size) -> Values {
    return {K.at(Address, Header), K.CreateSub(Size, K.getInt64(Header))};
  };
  const Values Found = K.ifElse(
      varlena::isShort(K, Byte), Name + ".short",
      [&] { return After(1, varlena::shortSize(K, Byte)); },
      [&] {
        K.leaveIf(K.CreateNot(varlena::isPlain(K, Byte)), Call, Odds::Unlikely);
        return After(DJ_VARLENA_HEADER, varlena::longSize(K, Address));
      },
      Odds::Likely);
  const Bytes Stored{Found[0], Found[1]};
  const Bytes Key =
      keyBytes(Column, keyField(K.getInt64Ty(), Column,
                                offsetof(DJSearchColumn, length), "length"));

  K.leaveIf(equalBytes(K, Stored, Key), Same);
  if (Orders[Column].Method == Comparator::Inline) {
    decideBySign(orderBytes(K, Stored, Key), Column);
    K.CreateBr(Same);
  } else {
    K.CreateBr(Call);
  }

  K.enter(Call);
  decideBySign(
      callOperatorClass(Column, K.CreatePtrToInt(Address, K.getInt64Ty())),
      Column);
  K.CreateBr(Same);
  K.enter(Same);
}

/// All the columns that both have are equal. What a pivot has left out, a
/// column or the TID, is minus infinity.
void Comparison::compareRest(Value *Stored) {
  Value *Count = field(K, offsetof(DJSearch, count), "count");
  Value *Tid = field(K, offsetof(DJSearch, tid), "key.tid");
  const Values Range = Tuple.tidRange();
  Value *Truncated = K.CreateOr(
      K.CreateICmpUGT(Count, Stored),
      K.CreateAnd(K.CreateICmpEQ(Count, Stored), K.CreateIsNull(Range[0])));
  Value *Less = K.CreateOr(Truncated, K.CreateICmpULT(Range[1], Tid), "less");
  Value *Greater = K.CreateAnd(K.CreateIsNotNull(Tid),
                               K.CreateICmpUGT(Range[0], Tid), "greater");
  Value *Same = K.CreateNot(K.CreateOr(Less, Greater), "same");

  constexpr size_t Found = offsetof(DJSearch, found);
  K.store(K.CreateOr(K.loadFlag(K.frame(), Found), Same), K.frame(), Found);
  Value *AfterEqual = K.loadFlag(K.frame(), offsetof(DJSearch, after_equal));
  K.CreateStore(K.CreateOr(Less, K.CreateAnd(Same, AfterEqual)), Before);
  K.store(Limit, Equal);
  // The search counts one column past the equal ones, and here there was none.
  addTo(K, offsetof(DJSearch, counts.columns), K.like(Limit, -1));
}

Value *Comparison::keyField(llvm::Type *Ty, unsigned Column, size_t Offset,
                            const Twine &Name) {
  return K.load(Ty, K.frame(),
                offsetof(DJSearch, columns) + Column * sizeof(DJSearchColumn) +
                    Offset,
                "key" + Twine(Column + 1) + "." + Name);
}

Bytes Comparison::keyBytes(unsigned Column, Value *Length) {
  return {
      keyField(K.getPtrTy(), Column, offsetof(DJSearchColumn, value), "bytes"),
      Length};
}

Value *Comparison::callOperatorClass(unsigned Column, Value *Datum) {
  auto *Signature = llvm::FunctionType::get(
      K.getInt32Ty(), {K.getPtrTy(), K.getInt64Ty(), K.getInt64Ty()}, false);
  return K.CreateCall(
      Signature,
      K.load(K.getPtrTy(), K.frame(), offsetof(DJSearch, compare), "compare"),
      {K.frame(), K.getInt64(Column), Datum});
}

void Comparison::decideIf(Value *Differs, Value *IsBefore, unsigned Column) {
  K.CreateStore(IsBefore, Before);
  K.store(K.getInt64(Column), Equal);
  K.leaveIf(Differs, Decided);
}

void Comparison::decideByValueIf(Value *Differs, Value *IsLess,
                                 unsigned Column) {
  decideIf(Differs, Orders[Column].Descending ? K.CreateNot(IsLess) : IsLess,
           Column);
}

void Comparison::decideBySign(Value *Sign, unsigned Column) {
  decideByValueIf(K.CreateIsNotNull(Sign), K.CreateIsNeg(Sign), Column);
}

static Value *halfway(Builder &B, Value *Low, Value *High, const Twine &Name) {
  return B.CreateLShr(B.CreateAdd(Low, High), 1, Name);
}

/// Without branches the processor cannot run ahead, and each step would wait
/// twice for memory: for a line pointer, and for its tuple.
static void prefetchLines(Builder &B, Value *Data, Value *Low, Value *High) {
  constexpr unsigned LinesPerFetch = 16;
  B.loop(
      "prefetch", {Low},
      [&](const Values &At) { return B.CreateICmpULT(At[0], High); },
      [&](const Values &At) -> Values {
        B.prefetch(B.at(B.element(Data, At[0], 4), DJ_PAGE_LINES));
        return {B.CreateAdd(At[0], B.getInt64(LinesPerFetch))};
      });
}

//   while (low < high) {
//     middle = (low + high) / 2;
//     prefetch(the middles of both halves);
//     // Whatever lies between the bounds has the prefix that both have.
//     before, equal = compare(page[middle], min(low_equal, high_equal));
//     if (before) low = middle + 1, low_equal = equal;
//     else        high = middle, high_equal = equal;
//   }
//   return low;
void deformjit::emitBtree(llvm::Module &M, const Description &D) {
  enum { Low, High, LowEqual, HighEqual };
  Kernel K(M, D);
  Value *Data = K.framePointer(offsetof(DJSearch, page), "page");
  K.store(K.getFalse(), K.frame(), offsetof(DJSearch, found));

  // One integer is compared faster than it is skipped.
  const bool Skips = D.Orders.size() > 1 ||
                     D.Orders[0].Method != Comparator::Inline ||
                     !D.Inputs[0].Layout[0].Ty.isByValue();

  auto Halve = [&](const Values &At) -> Values {
    Value *One = K.getInt64(1);
    Value *Middle = halfway(K, At[Low], At[High], "middle");
    Value *Skip =
        Skips ? K.minimum(At[LowEqual], At[HighEqual]) : K.getInt64(0);
    auto Item = [&](Value *Number, const Twine &Name) {
      return K.at(Data, itemOffset(K, Data, Number), Name);
    };
    Value *Tuple = Item(Middle, "tuple");
    K.prefetch(Item(halfway(K, At[Low], Middle, "left"), "left.tuple"));
    K.prefetch(Item(halfway(K, K.CreateAdd(Middle, One), At[High], "right"),
                    "right.tuple"));
    const Comparison C(K, Tuple, Skip);
    Value *Before = C.isBefore(), *Equal = C.equalColumns();

    addTo(K, offsetof(DJSearch, counts.tuples), One);
    addTo(K, offsetof(DJSearch, counts.columns), K.CreateAdd(Equal, One));
    addTo(K, offsetof(DJSearch, counts.skipped), Skip);
    return {K.choose(Before, K.CreateAdd(Middle, One), At[Low], "low"),
            K.choose(Before, At[High], Middle, "high"),
            K.choose(Before, Equal, At[LowEqual], "low.equal"),
            K.choose(Before, At[HighEqual], Equal, "high.equal")};
  };
  Value *First = field(K, offsetof(DJSearch, low), "first");
  Value *Past = field(K, offsetof(DJSearch, high), "end");
  prefetchLines(K, Data, First, Past);
  const Values End = K.loop(
      "search",
      {First, Past, field(K, offsetof(DJSearch, low_equal), "first.equal"),
       field(K, offsetof(DJSearch, high_equal), "end.equal")},
      [&](const Values &At) { return K.CreateICmpULT(At[Low], At[High]); },
      Halve);

  K.store(End[LowEqual], K.frame(), offsetof(DJSearch, low_equal));
  K.store(End[HighEqual], K.frame(), offsetof(DJSearch, high_equal));
  K.CreateRet(K.CreateTrunc(End[Low], K.getInt32Ty()));
}
