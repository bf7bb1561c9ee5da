//===- run-image.cpp - deformjit-gen --run, for another target ------------===//

#include "Outline.h"
#include "Run.h"

#include <fstream>
#include <iostream>
#include <iterator>

using namespace deformjit;

static std::string readFile(const char *Path) {
  std::ifstream File(Path, std::ios::binary);
  return {std::istreambuf_iterator<char>(File), {}};
}

int main(int Argc, char **Argv) {
  if (Argc != 3) {
    std::cerr << "usage: run-image IMAGE ROWS < OUTLINE\n";
    return 1;
  }
  Description D;
  exchangeOutline(D, [](unsigned Number) {
    std::cin >> Number;
    return Number;
  });
  const RowsFile File = readRows(D, readFile(Argv[2]), Argv[2]);
  const RunResult Result = File.Problem.empty()
                               ? runKernel(D, readFile(Argv[1]), File)
                               : RunResult{"", File.Problem};
  std::cout << Result.Output;
  std::cerr << Result.Problem;
  return Result.Problem.empty() ? 0 : 1;
}
