//===- write-outline.cpp - From a description to its outline --------------===//

#include "Outline.h"

#include <iostream>
#include <iterator>

using namespace deformjit;

int main() {
  const std::string Text(std::istreambuf_iterator<char>(std::cin), {});
  Description D = llvm::ExitOnError()(parseDescription(Text, "<stdin>"));
  exchangeOutline(D, [](unsigned Number) {
    std::cout << Number << ' ';
    return Number;
  });
}
