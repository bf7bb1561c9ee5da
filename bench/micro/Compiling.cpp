//===- Compiling.cpp - Time and memory to compile, by size ----------------===//

#include "Benchmarks.h"

#include "llvm/Support/FormatVariadic.h"

#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace deformjit;

namespace {
/// A description that grows by repeating a part, in which {0} counts up.
struct Shape {
  const char *Name, *Start, *Part, *End;
  /// The usual size, ten times that, and about the limit.
  std::vector<int64_t> Sizes;
};
} // namespace

static std::string describe(const Shape &S, int64_t Size) {
  std::string Text = S.Start;
  for (int64_t I = 1; I <= Size; ++I) {
    Text += ' ';
    Text += llvm::StringRef(S.Part).contains('{')
                ? llvm::formatv(S.Part, I).str()
                : S.Part;
  }
  return Text + S.End;
}

/// The peak size of a child process that runs \p Work, in megabytes.
static double peakMegabytes(llvm::function_ref<void()> Work) {
  const pid_t Child = fork();
  if (Child == 0) {
    Work();
    _exit(0);
  }
  rusage Usage{};
  wait4(Child, nullptr, 0, &Usage);
  return static_cast<double>(Usage.ru_maxrss) / 1024;
}

static void measure(benchmark::State &State, const Target &T, const Shape &S) {
  const std::string Text = describe(S, State.range(0));
  size_t Bytes = 0;
  auto Compile = [&] {
    Bytes = llvm::ExitOnError()(compileImage(T, Text, S.Name)).size();
  };
  State.counters["MB"] = peakMegabytes(Compile) - peakMegabytes([] {});
  while (State.KeepRunning())
    Compile();
  State.counters["image_kB"] = static_cast<double>(Bytes) / 1024;
}

void deformjit::registerCompiling(const Target &T) {
  static const Shape Shapes[] = {
      {"deform_ints",
       "(kernel deform) (input t tuple",
       "(int4 not-null)",
       ")",
       {4, 16, 64, 160, 1600}},
      {"deform_mixed_by_4",
       "(kernel deform) (input t tuple",
       "int4 text int8 bool",
       ")",
       {1, 4, 16, 40, 400}},
      {"qual_clauses",
       "(kernel qual) (input t tuple (int4 repeat 1300)) (arguments int4) "
       "(where",
       "(lt t.{0} $1)",
       ")",
       {5, 50, 1300}},
      {"scan_texts",
       "(kernel scan) (input t page (text repeat 1300)) (arguments (text "
       "constant)) (where (or",
       "(eq t.{0} $1)",
       "))",
       {5, 50, 1300}},
      {"project_sums",
       "(kernel project) (input t values (int8 repeat 1300)) (output",
       "(add t.{0} t.1)",
       ")",
       {5, 50, 1300}},
      {"aggregate_numerics",
       "(kernel aggregate) (input t page (numeric 15 2 repeat 1300)) "
       "(accumulate",
       "(exact-sum (mul t.{0} t.1))",
       ")",
       {5, 50, 1300}}};
  for (const Shape &S : Shapes)
    for (const int64_t Size : S.Sizes)
      benchmark::RegisterBenchmark(
          (std::string("compile/") + S.Name).c_str(),
          [&](benchmark::State &State) { measure(State, T, S); })
          ->Arg(Size)
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
}
