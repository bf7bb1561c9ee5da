//===- Main.cpp - Runs the microbenchmark, and sums it up -----------------===//

#include "Benchmarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <benchmark/benchmark.h>
#include <cmath>
#include <map>

using namespace deformjit;
using llvm::format;
using llvm::outs;

namespace {
/// Prints medians, in the order of registration, once everything has run.
class Summary final : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context &Machine) override {
    PrintBasicContext(&GetErrorStream(), Machine);
    return true;
  }
  void ReportRuns(const std::vector<Run> &Runs) override {
    for (const Run &R : Runs)
      if (R.aggregate_name == "median" || R.repetitions == 1)
        Medians.emplace(R.family_index, R);
  }
  void Finalize() override {
    printDeforming();
    printCompiling();
  }

private:
  void printDeforming() const;
  void printCompiling() const;

  std::map<int64_t, Run> Medians;
};
} // namespace

void Summary::printDeforming() const {
  llvm::MapVector<llvm::StringRef, std::vector<double>> Times;
  for (const auto &[Index, R] : Medians)
    if (llvm::StringRef Name = R.run_name.function_name;
        Name.consume_front("deform/"))
      Times[Name.split('/').first].push_back(R.GetAdjustedCPUTime());
  Times.remove_if([](const auto &Entry) {
    return Entry.second.size() != std::size(DeformerNames);
  });
  if (Times.empty())
    return;

  outs() << "ns per row      generic      pg19 deformjit   generic/    pg19/\n";
  double Logarithms[2] = {}, Least[2] = {INFINITY, INFINITY};
  for (const auto &[Name, Time] : Times) {
    outs() << format("%-13s %9.2f %9.2f %9.2f", Name.str().c_str(), Time[0],
                     Time[1], Time[2]);
    for (unsigned I = 0; I < 2; ++I) {
      const double Ratio = Time[I] / Time[2];
      outs() << format(" %8.2fx", Ratio);
      Logarithms[I] += std::log(Ratio) / static_cast<double>(Times.size());
      Least[I] = std::min(Least[I], Ratio);
    }
    outs() << '\n';
  }
  outs() << format("geomean %44.2fx %8.2fx\n", std::exp(Logarithms[0]),
                   std::exp(Logarithms[1]))
         << format("least   %44.2fx %8.2fx\n", Least[0], Least[1]);
}

void Summary::printCompiling() const {
  const char *Heading = "\ncompiling                size        ms   ms each  "
                        "added MB  image kB\n";
  for (const auto &[Index, R] : Medians) {
    llvm::StringRef Name = R.run_name.function_name;
    if (!Name.consume_front("compile/"))
      continue;
    const int Size = std::stoi(R.run_name.args);
    outs() << std::exchange(Heading, "")
           << format("%-22s %6d %9.1f %9.2f %9.1f %9.1f\n", Name.str().c_str(),
                     Size, R.GetAdjustedCPUTime(),
                     R.GetAdjustedCPUTime() / Size, R.counters.at("MB").value,
                     R.counters.at("image_kB").value);
  }
}

int main(int Argc, char **Argv) {
  // Flags that are given come later, and so override these.
  char Defaults[][48] = {"--benchmark_repetitions=5",
                         "--benchmark_min_time=0.01",
                         "--benchmark_enable_random_interleaving=true"};
  std::vector<char *> Arguments(Argv, Argv + Argc);
  Arguments.insert(Arguments.begin() + 1, std::begin(Defaults),
                   std::end(Defaults));
  Argc = static_cast<int>(Arguments.size());
  benchmark::Initialize(&Argc, Arguments.data());
  if (benchmark::ReportUnrecognizedArguments(Argc, Arguments.data()))
    return 1;

  const Target T = llvm::ExitOnError()(Target::create());
  registerDeforming(T);
  registerCompiling(T);
  Summary Reporter;
  return benchmark::RunSpecifiedBenchmarks(&Reporter) > 0 ? 0 : 1;
}
