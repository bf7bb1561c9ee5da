//===- Deforming.cpp - Time per row, for three deformers ------------------===//
//
// The tables are those of workloads/deform.sql and workloads/ragged.sql, and
// are deformed as far as their column `a`.
//
//===----------------------------------------------------------------------===//

#include "Benchmarks.h"
#include "Loops.h"
#include "Tuples.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <benchmark/benchmark.h>
#include <random>

using namespace deformjit;

namespace {
struct ColumnShape {
  std::string Declaration;
  double NullShare = 0;
  unsigned MinLength = 1, MaxLength = 1; ///< Of a varlena's contents.
};

struct alignas(64) Slot {
  static constexpr unsigned MaxColumns = 64;
  DJDatum Values[MaxColumns];
  bool IsNull[MaxColumns];
  uint32_t End;
};

/// A table in memory, and the three ways to deform it.
class Case {
public:
  Case(const Target &T, const std::vector<ColumnShape> &Shapes, unsigned Wanted,
       unsigned Rows);
  Case(const Case &) = delete;
  Case &operator=(const Case &) = delete;
  ~Case() { dj_unload_image(&Image); }

  bool deformersAgree() const;
  template <unsigned Deformer> void measure(benchmark::State &State) const;

private:
  template <unsigned Deformer> void deform(size_t Offset, Slot &S) const;

  unsigned Wanted;
  std::optional<Descriptor> Columns;
  DJImage Image{};
  std::string Tuples;
  std::vector<uint32_t> Offsets;
};
} // namespace

Case::Case(const Target &T, const std::vector<ColumnShape> &Shapes,
           unsigned Wanted, unsigned Rows)
    : Wanted(Wanted) {
  const llvm::ExitOnError Check;
  std::string Text =
      llvm::formatv("(kernel deform {0}) (input t tuple", Wanted);
  for (const ColumnShape &Shape : Shapes)
    Text += " (" + Shape.Declaration + ")";
  Text += ")";
  const std::string Bytes = Check(compileImage(T, Text, "case"));
  if (const char *Why = dj_load_image(&Image, Bytes.data(), Bytes.size()))
    Check(llvm::createStringError(Why));
  const FinalizedLayout Layout =
      Check(parseDescription(Text, "case")).Inputs[0].Layout;
  Columns.emplace(Layout);

  std::mt19937_64 Random(Rows);
  for (unsigned Row = 0; Row < Rows; ++Row) {
    std::vector<Cell> Cells(Shapes.size());
    for (unsigned I = 0; I < Shapes.size(); ++I) {
      const ColumnShape &Shape = Shapes[I];
      if (std::bernoulli_distribution(Shape.NullShare)(Random))
        continue;
      const unsigned Length = std::uniform_int_distribution(
          Shape.MinLength, Shape.MaxLength)(Random);
      if (Layout[I].Ty.isVarlena())
        Cells[I] = makeVarlena(VarlenaForm::Short, std::string(Length, 'x'));
      else
        Cells[I].emplace(bytesOf(Random())).resize(Layout[I].Ty.width());
    }
    Tuples.resize(llvm::alignTo(Tuples.size(), 8));
    Offsets.push_back(Tuples.size());
    Tuples += formTuple(Layout, Cells);
  }
}

/// Every deformer is called through a pointer, as in the server.
template <unsigned Deformer> void Case::deform(size_t Offset, Slot &S) const {
  if constexpr (Deformer == 2) {
    S.End = reinterpret_cast<DJDeformer>(Image.entry)(&Tuples[Offset], S.Values,
                                                      S.IsNull, 0, 0, nullptr);
  } else {
    static volatile Loop Function =
        Deformer == 0 ? deformGenerically : deformInStretches;
    S.End = Function(*Columns, &Tuples[Offset], Wanted, S.Values, S.IsNull);
  }
}

bool Case::deformersAgree() const {
  return llvm::all_of(Offsets, [&](size_t Offset) {
    Slot Results[3] = {};
    deform<0>(Offset, Results[0]);
    deform<1>(Offset, Results[1]);
    deform<2>(Offset, Results[2]);
    return llvm::all_of(Results, [&](const Slot &S) {
      return S.End == Results[0].End &&
             std::equal(S.Values, S.Values + Wanted, Results[0].Values) &&
             std::equal(S.IsNull, S.IsNull + Wanted, Results[0].IsNull);
    });
  });
}

/// Reads the last column back from the slot, as sum(a) would.
template <unsigned Deformer> void Case::measure(benchmark::State &State) const {
  Slot S{};
  const unsigned Last = Wanted - 1;
  while (State.KeepRunningBatch(Offsets.size())) {
    DJDatum Sum = 0;
    for (const size_t Offset : Offsets) {
      deform<Deformer>(Offset, S);
      Sum += S.IsNull[Last] ? 0 : S.Values[Last];
    }
    benchmark::DoNotOptimize(Sum);
  }
}

static void add(const std::string &Name, const std::shared_ptr<Case> &C) {
  if (!C->deformersAgree())
    llvm::ExitOnError()(
        llvm::createStringError("the deformers differ on " + Name));
  constexpr void (Case::*Measures[])(benchmark::State &)
      const = {&Case::measure<0>, &Case::measure<1>, &Case::measure<2>};
  for (unsigned I = 0; I < std::size(Measures); ++I)
    benchmark::RegisterBenchmark(
        ("deform/" + Name + "/" + DeformerNames[I]).c_str(),
        [C, Measure = Measures[I]](benchmark::State &State) {
          (*C.*Measure)(State);
        });
}

void deformjit::registerDeforming(const Target &T) {
  const ColumnShape Int{"int4 not-null"}, NullInt{"int4", 1};
  const ColumnShape Firsts[] = {Int, {"text not-null"}, NullInt, {"text", 1}};
  for (unsigned Test = 0; Test < 8; ++Test) {
    for (unsigned Extra = 0; Extra <= 40; Extra += 10) {
      std::vector<ColumnShape> Shapes(Extra + 3, Int);
      Shapes.front() = Firsts[Test % 4];
      Shapes.back() = Test < 4 ? Int : NullInt;
      add(llvm::formatv("{0}_{1}", Test + 1, Extra),
          std::make_shared<Case>(T, Shapes, Extra + 2, 1024));
    }
  }

  // Too many rows for a branch predictor to learn.
  const std::vector<ColumnShape> Ragged = {{"int8 not-null"},
                                           {"timestamptz not-null"},
                                           {"int4", 0.05},
                                           {"int2", 0.1},
                                           {"bool", 0.1},
                                           {"text", 0.05, 4, 31},
                                           {"numeric 12 2", 0.2, 6, 6},
                                           {"uuid", 0.3},
                                           {"timestamptz", 0.5},
                                           {"int8", 0.5},
                                           {"text", 0.2, 1, 12},
                                           {"float8", 0.3},
                                           {"date", 0.4},
                                           {"text", 0.8, 0, 200},
                                           {"int4", 0.1},
                                           {"float4", 0.6},
                                           {"int4", 0.05},
                                           {"timestamptz", 0.5},
                                           {"bool", 0.3},
                                           Int};
  add("ragged", std::make_shared<Case>(T, Ragged, Ragged.size(), 32768));
  const std::vector<ColumnShape> Sparse(40, {"int4", 0.2});
  add("ragged_ints", std::make_shared<Case>(T, Sparse, Sparse.size(), 32768));
}
