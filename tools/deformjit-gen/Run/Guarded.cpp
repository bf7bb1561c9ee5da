//===- Guarded.cpp - Memory between two unreadable pages ------------------===//

#include "Guarded.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

using namespace deformjit;

static size_t pageSize() { return sysconf(_SC_PAGESIZE); }

Guarded::~Guarded() { release(); }

void Guarded::release() {
  if (Begin)
    munmap(Begin - pageSize(), Capacity + 2 * pageSize());
}

void Guarded::reserve(size_t Size) {
  if (Begin && Size <= Capacity)
    return;
  release();
  Capacity = (Size / pageSize() + 1) * pageSize();
  void *Memory = mmap(nullptr, Capacity + 2 * pageSize(), PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Begin = static_cast<char *>(Memory) + pageSize();
  if (Memory == MAP_FAILED ||
      mprotect(Begin, Capacity, PROT_READ | PROT_WRITE) != 0) {
    std::perror("cannot map memory for the rows");
    std::exit(EXIT_FAILURE);
  }
}

char *Guarded::filled(size_t Size, char Fill) {
  reserve(Size + 8);
  char *Start = Begin + Capacity - Size;
  std::fill(Start - 8, Start + Size, Fill);
  return Start;
}

char *Guarded::atEnd(std::string_view Bytes) {
  // Blanks, which a kernel that trims too far would take for the value's.
  char *Start = filled(Bytes.size(), ' ');
  std::copy(Bytes.begin(), Bytes.end(), Start);
  return Start;
}

char *Guarded::atStart(std::string_view Bytes, size_t Hidden) {
  reserve(Bytes.size());
  std::copy(Bytes.begin() + Hidden, Bytes.end(), Begin);
  return Begin - Hidden;
}
