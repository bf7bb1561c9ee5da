//===- Aggregate.cpp - The sink that groups and accumulates ---------------===//
//
//   for (set : grouping sets)
//     states[set] = find(set, keys(row)) or else add_group(set, row);
//   for (accumulator : accumulators)
//     for (set : grouping sets)
//       add the operand to states[set], or have the server do so;
//
//===----------------------------------------------------------------------===//

#include "Sinks/Accumulators.h"
#include "Sinks/Keys.h"
#include "Sinks/Sinks.h"
#include <map>

using namespace deformjit;

/// A table with fewer buckets stays in the CPU's caches.
static constexpr uint64_t PrefetchedBuckets = 1 << 15;
/// Nor do several tables with this many.
static constexpr uint64_t PrefetchedBucketsOfSets = 1 << 12;
/// The rows of a page whose entries are fetched ahead. A power of two.
static constexpr unsigned PrefetchedRows = 256;

namespace {
class Aggregate final : public SinkEmitter {
public:
  Aggregate(Kernel &K, const Sink &S);

  void begin(Page &P, bool Selected) override;
  void consume(const Flow &F) override;
  void end(Page & /*P*/) override { States.writeBack(); }
  std::vector<DJSumLayout> takeSums() override { return States.takeSums(); }

private:
  Value *field(unsigned Set, size_t Offset) {
    return K.loadUnsigned(64, Tables[Set], Offset);
  }
  Value *pointer(Value *Base, size_t Offset) {
    return K.load(K.getPtrTy(), Base, Offset);
  }
  Value *current(unsigned Set);
  Value *bucket(unsigned Set, Value *Position);
  Value *entry(unsigned Set, Value *Number);
  void prefetchEntry(unsigned Set, Value *Entry);
  void prefetchGroups(Page &P, bool Selected);
  Value *addGroup(unsigned Set, const GroupKey &Key, Value *Count,
                  Value *Bucket, Value *Hash);
  void prefetchSets();
  Value *findHashed(Row &R, unsigned Set);
  Value *findStates(const Flow &F, unsigned Set);
  void storeOperand(unsigned Index, Value *Datum, Value *IsNull);
  void callServer(unsigned Index, Value *FirstSet);
  void accumulate(Row &R, unsigned Index, Value *Skip);

  Kernel &K;
  const Sink &S;
  Accumulators States;
  Value *Aggregation;
  Values Tables;
  /// The row's, for the sets that are hashed.
  std::map<unsigned, GroupKey> Keys;
  Values Found; ///< The row's states in each set.
  Value
      *FoundArray; ///< The same in memory, once a loop or the server needs it.
};
} // namespace

Aggregate::Aggregate(Kernel &K, const Sink &S)
    : K(K), S(S), States(K, S.Accumulators, std::nullopt),
      Aggregation(K.hoist([&] {
        return K.load(K.getPtrTy(), runAddress(K, offsetof(DJRun, sink)), 0,
                      "aggregation");
      })),
      FoundArray(K.variable(llvm::ArrayType::get(K.getPtrTy(), S.Sets.size()),
                            "found")) {
  for (size_t I = 0; I < S.Sets.size(); ++I)
    Tables.push_back(K.hoist([&] {
      return pointer(pointer(Aggregation, offsetof(DJAggregation, tables)),
                     I * sizeof(DJTable *));
    }));
}

Value *Aggregate::current(unsigned Set) {
  return K.hoist(
      [&] { return pointer(Tables[Set], offsetof(DJTable, current)); });
}

Value *Aggregate::bucket(unsigned Set, Value *Position) {
  return K.element(pointer(Tables[Set], offsetof(DJTable, buckets)), Position,
                   sizeof(DJBucket));
}

/// \p Number is a bucket's, from 1.
Value *Aggregate::entry(unsigned Set, Value *Number) {
  Value *Index = K.CreateSub(Number, K.getInt64(1));
  Value *Bits = field(Set, offsetof(DJTable, chunk_bits));
  Value *Chunk = K.CreateLShr(Index, Bits);
  Value *Start =
      pointer(K.element(pointer(Tables[Set], offsetof(DJTable, chunks)), Chunk,
                        sizeof(char *)),
              0);
  Value *Within = K.CreateSub(Index, K.CreateShl(Chunk, Bits));
  return K.at(Start,
              K.CreateMul(Within, field(Set, offsetof(DJTable, entry_size))),
              "entry");
}

void Aggregate::prefetchEntry(unsigned Set, Value *Entry) {
  K.prefetch(Entry);
  K.prefetch(K.at(K.at(Entry, field(Set, offsetof(DJTable, entry_size))), -1));
}

//   for (row : page) prefetch(bucket of row);
//   for (row : page) prefetch(entry in that bucket);
//
// This is only a hint, so it cannot change what a row raises or when.
void Aggregate::prefetchGroups(Page &P, bool Selected) {
  Value *Positions = K.variable(
      llvm::ArrayType::get(K.getInt32Ty(), PrefetchedRows), "positions");
  Value *Count = K.variable(K.getInt64(0), "prefetched");
  auto Skip = [&](const Page::Step &At) { K.CreateBr(At.Next); };
  auto FetchBucket = [&](Row &R, const Page::Step &At) {
    R.setInTurn(K.getFalse());
    Value *Position = K.CreateLShr(GroupKey(R, S.Sets[0].Keys).hash(),
                                   field(0, offsetof(DJTable, shift)));
    K.prefetch(bucket(0, Position));
    Value *Slot =
        K.CreateAnd(K.load(K.getInt64Ty(), Count), PrefetchedRows - 1);
    K.store(K.CreateTrunc(Position, K.getInt32Ty()),
            K.element(Positions, Slot, 4));
    K.increment(Count);
    Skip(At);
  };
  P.forEachRow({Selected, columnsRead(S.Sets[0].Keys, 0), FetchBucket, Skip,
                /*IsHot=*/false});

  Value *End =
      K.minimum(K.load(K.getInt64Ty(), Count), K.getInt64(PrefetchedRows));
  K.loop(
      "prefetch.entries", {K.getInt64(0)},
      [&](const Values &At) { return K.CreateICmpULT(At[0], End); },
      [&](const Values &At) -> Values {
        Value *Bucket =
            bucket(0, K.loadUnsigned(32, K.element(Positions, At[0], 4)));
        Value *Number = K.loadUnsigned(32, Bucket, offsetof(DJBucket, number));
        // A large table has a first entry, which stands in for none.
        prefetchEntry(0, entry(0, K.maximum(Number, K.getInt64(1))));
        return {K.CreateAdd(At[0], K.getInt64(1))};
      });
}

void Aggregate::begin(Page &P, bool Selected) {
  const GroupingSet &First = S.Sets[0];
  if (First.Kind == SetKind::Plain && S.Sets.size() == 1)
    return States.keepInRegisters();
  if (First.Kind < SetKind::Hashed ||
      !llvm::all_of(
          First.Keys,
          [](const Expr &E) { return E.Op == Opcode::Column && E.Input == 0; }))
    return;
  Value *IsLarge = K.CreateICmpUGE(field(0, offsetof(DJTable, mask)),
                                   K.getInt64(PrefetchedBuckets - 1));
  Value *HasEntries =
      K.CreateIsNotNull(pointer(Tables[0], offsetof(DJTable, chunks)));
  Value *IsFresh =
      Selected ? K.CreateIsNull(P.get(offsetof(DJPage, cursor), "cursor"))
               : K.getTrue();
  K.ifThen(K.CreateAnd({IsLarge, HasEntries, IsFresh}), "prefetch",
           [&] { prefetchGroups(P, Selected); });
}

/// Makes entry \p Count, for the empty \p Bucket, and returns its states.
Value *Aggregate::addGroup(unsigned Set, const GroupKey &Key, Value *Count,
                           Value *Bucket, Value *Hash) {
  Value *Number = K.CreateAdd(Count, K.getInt64(1));
  Value *Entry = entry(Set, Number);
  Value *Narrow = K.CreateTrunc(Number, K.getInt32Ty());
  K.store(Narrow, Tables[Set], offsetof(DJTable, count));
  K.store(Narrow, Bucket, offsetof(DJBucket, number));
  K.store(K.CreateTrunc(Hash, K.getInt32Ty()), Bucket,
          offsetof(DJBucket, hash));
  K.store(K.getInt32(0), Entry, offsetof(DJEntry, found_at));
  Key.store(Entry);

  Value *Group = K.at(Entry, Key.size());
  Value *First = pointer(Aggregation, offsetof(DJAggregation, first_states));
  Value *Size =
      K.loadUnsigned(64, Aggregation, offsetof(DJAggregation, states_size));
  K.loop(
      "first.states", {K.getInt64(0)},
      [&](const Values &At) { return K.CreateICmpULT(At[0], Size); },
      [&](const Values &At) -> Values {
        K.store(K.load(K.getInt64Ty(), K.at(First, At[0])), K.at(Group, At[0]));
        return {K.CreateAdd(At[0], K.getInt64(8))};
      });
  for (const auto &[Index, A] : llvm::enumerate(S.Accumulators)) {
    const auto Offset = int64_t(Index * sizeof(DJTransition));
    if (A.Kind == AccumulatorKind::Average)
      K.store(K.at(Group, K.load(K.getInt64Ty(), First, Offset)), Group,
              Offset);
  }
  return Group;
}

/// A row's buckets, then their entries, then those entries' long keys: the sets
/// wait for memory side by side.
void Aggregate::prefetchSets() {
  Values Buckets;
  for (const auto &[Set, Key] : Keys) {
    Buckets.push_back(bucket(
        Set, K.CreateLShr(Key.hash(), field(Set, offsetof(DJTable, shift)))));
    K.prefetch(Buckets.back());
  }
  auto ForEachEntry = [&](function_ref<void(unsigned, Value *)> Fetch) {
    for (const auto &[Set, Bucket] :
         llvm::zip(llvm::make_first_range(Keys), Buckets)) {
      const unsigned Index = Set;
      Value *Number = K.loadUnsigned(32, Bucket, offsetof(DJBucket, number));
      K.ifThen(K.CreateIsNotNull(Number), "prefetch.entry",
               [&] { Fetch(Index, entry(Index, Number)); });
    }
  };
  ForEachEntry([&](unsigned Set, Value *Entry) { prefetchEntry(Set, Entry); });
  if (llvm::any_of(llvm::make_second_range(Keys),
                   [](const GroupKey &Key) { return Key.mayBeLong(); }))
    ForEachEntry([&](unsigned Set, Value *Entry) {
      Keys.at(Set).prefetchLongKeys(Entry);
    });
}

Value *Aggregate::findHashed(Row &R, unsigned Set) {
  const GroupKey &Key = Keys.at(Set);
  Value *Hash = Key.hash();
  Value *Position = K.variable(
      K.CreateLShr(Hash, field(Set, offsetof(DJTable, shift))), "position");
  Value *Result = K.variable(K.getPtrTy(), "states");
  BasicBlock *Probe = K.block("group.probe"), *Other = K.block("group.other");
  BasicBlock *New = K.block("group.new"), *Done = K.block("group.found");
  K.CreateBr(Probe);

  K.enter(Probe);
  Value *At = K.load(K.getInt64Ty(), Position);
  Value *Bucket = bucket(Set, At);
  Value *Number = K.loadUnsigned(32, Bucket, offsetof(DJBucket, number));
  K.leaveIf(K.CreateIsNull(Number), New, Odds::Unlikely);
  K.leaveIf(K.CreateICmpNE(K.loadUnsigned(32, Bucket, offsetof(DJBucket, hash)),
                           Hash),
            Other, Odds::Unlikely);
  Value *Entry = entry(Set, Number);
  Key.leaveUnlessIn(Entry, Aggregation, Other);
  K.store(K.load(K.getInt32Ty(), Tables[Set], offsetof(DJTable, count)), Entry,
          offsetof(DJEntry, found_at));
  K.store(S.Sets[Set].Kind == SetKind::Aliased ? pointer(Entry, Key.size())
                                               : K.at(Entry, Key.size()),
          Result);
  K.CreateBr(Done);

  K.enter(Other);
  K.store(K.CreateAnd(K.CreateAdd(At, K.getInt64(1)),
                      field(Set, offsetof(DJTable, mask))),
          Position);
  K.CreateBr(Probe);

  K.enter(New);
  if (S.Sets[Set].Kind == SetKind::Growing) {
    BasicBlock *ByHost = K.block("group.host");
    Value *Count = K.loadUnsigned(32, Tables[Set], offsetof(DJTable, count));
    Value *Room = K.loadUnsigned(32, Tables[Set], offsetof(DJTable, room));
    K.leaveIf(K.CreateOr(K.CreateICmpUGE(Count, Room), Key.isLong()), ByHost,
              Odds::Unlikely);
    K.store(addGroup(Set, Key, Count, Bucket, Hash), Result);
    K.CreateBr(Done);
    K.enter(ByHost);
  }
  const Row::Conditional Scope(R);
  Key.store(pointer(Tables[Set], offsetof(DJTable, key)));
  Value *Datums = pointer(Aggregation, offsetof(DJAggregation, values));
  storeValues(R, S, Datums,
              pointer(Aggregation, offsetof(DJAggregation, isnull)));
  K.noteAllocation();
  K.store(K.callPointer(Aggregation, offsetof(DJAggregation, add_group),
                        "add_group", K.getPtrTy(),
                        {Aggregation, K.getInt64(Set), Hash}),
          Result);
  K.CreateBr(Done);
  K.enter(Done);
  return pointer(Result, 0);
}

Value *Aggregate::findStates(const Flow &F, unsigned Set) {
  if (S.Sets[Set].Kind >= SetKind::Hashed)
    return findHashed(F.R, Set);
  const GroupKey Key(F.R, S.Sets[Set].Keys);
  Value *Entry = current(Set);
  if (S.Sets[Set].Kind == SetKind::Sorted)
    Key.leaveUnlessIn(Entry, Aggregation, F.Stop(DJ_NEW_GROUP));
  return K.hoist([&] { return K.at(Entry, Key.size(), "states"); });
}

void Aggregate::storeOperand(unsigned Index, Value *Datum, Value *IsNull) {
  Value *Operand = K.at(pointer(Aggregation, offsetof(DJAggregation, operands)),
                        Index * sizeof(DJArgument));
  K.store(Datum, Operand, offsetof(DJArgument, value));
  K.store(IsNull, Operand, offsetof(DJArgument, isnull));
}

void Aggregate::callServer(unsigned Index, Value *FirstSet) {
  if (Found.size() == 1)
    K.store(Found[0], FoundArray);
  K.noteAllocation();
  States.lend(Index, [&] {
    K.callPointer(Aggregation, offsetof(DJAggregation, advance), "advance",
                  K.getVoidTy(),
                  {Aggregation, K.getInt64(Index), FirstSet, FoundArray});
  });
}

/// With \p Skip, the operand counts as NULL.
void Aggregate::accumulate(Row &R, unsigned Index, Value *Skip) {
  const Accumulator &A = S.Accumulators[Index];
  if (A.Kind == AccumulatorKind::Server) {
    SmallVector<std::pair<Value *, Value *>> Operands;
    for (const Expr &E : A.ServerOperands) {
      const SqlValue V = R.evaluate(E);
      Operands.emplace_back(R.datum(V), V.IsNull);
    }
    for (const auto &[Place, Operand] : llvm::enumerate(Operands))
      storeOperand(Place, Operand.first, Operand.second);
    return callServer(Index, K.getInt64(0));
  }

  Value *Set = K.variable(K.getInt64(0), "set");
  R.attempt(
      A.Operand,
      [&](SqlValue V) {
        V.IsNull = K.CreateOr(V.IsNull, Skip);
        auto Advance = [&](Value *Group) {
          States.prepare(Index, R, V, Group);
          States.commit();
        };
        if (Found.size() == 1)
          return Advance(Found[0]);
        K.loop(
            "sets", {K.getInt64(0)},
            [&](const Values &At) {
              return K.CreateICmpULT(At[0], K.getInt64(Found.size()));
            },
            [&](const Values &At) -> Values {
              K.store(At[0], Set);
              Advance(pointer(K.element(FoundArray, At[0], sizeof(void *)), 0));
              return {K.CreateAdd(At[0], K.getInt64(1))};
            });
      },
      [&](Value *Datum, Value *IsNull) {
        storeOperand(0, Datum, K.CreateOr(IsNull, Skip));
        callServer(Index, K.load(K.getInt64Ty(), Set));
      });
}

void Aggregate::consume(const Flow &F) {
  Row &R = F.R;
  for (const Expr &E : S.Values)
    R.locate(E);
  Keys.clear();
  for (const auto &[Index, Set] : llvm::enumerate(S.Sets))
    if (Set.Kind >= SetKind::Hashed)
      Keys.try_emplace(Index, R, Set.Keys);
  if (Keys.size() > 1) {
    Value *Masks = K.getInt64(0);
    for (const unsigned Set : llvm::make_first_range(Keys))
      Masks = K.CreateOr(Masks, field(Set, offsetof(DJTable, mask)));
    K.ifThen(K.CreateICmpUGE(Masks, K.getInt64(PrefetchedBucketsOfSets - 1)),
             "prefetch.sets", [&] { prefetchSets(); });
  }

  Found.clear();
  for (unsigned Set = 0; Set < S.Sets.size(); ++Set) {
    Found.push_back(findStates(F, Set));
    if (S.Sets.size() > 1)
      K.store(Found.back(), FoundArray, Set * sizeof(void *));
  }

  for (unsigned I = 0; I < S.Accumulators.size(); ++I) {
    const Accumulator &A = S.Accumulators[I];
    Value *Wanted = A.Condition ? R.allTrue(*A.Condition) : K.getTrue();
    // Reading a column needlessly costs less than a branch.
    if (!A.Condition ||
        (A.Kind != AccumulatorKind::Server &&
         (A.Operand.Op == Opcode::Column || A.Operand.Op == Opcode::True))) {
      accumulate(R, I, K.CreateNot(Wanted));
      continue;
    }
    R.locate(A.Operand);
    for (const Expr &E : A.ServerOperands)
      R.locate(E);
    K.ifThen(Wanted, "when", [&] {
      const Row::Conditional Scope(R);
      accumulate(R, I, K.getFalse());
    });
  }
}

std::unique_ptr<SinkEmitter> deformjit::makeAggregateSink(Kernel &K,
                                                          const Sink &S) {
  return std::make_unique<Aggregate>(K, S);
}
