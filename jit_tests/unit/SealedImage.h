//===- SealedImage.h - Any bytes, made to pass for an image ---------------===//

#ifndef DEFORMJIT_JIT_TESTS_UNIT_SEALEDIMAGE_H
#define DEFORMJIT_JIT_TESTS_UNIT_SEALEDIMAGE_H

#include "deformjit/Image.h"
#include "deformjit/Runtime.h"

#include <cstring>
#include <elf.h>
#include <string>

extern "C" const Elf64_Ehdr __ehdr_start;

/// Sets the magic, machine, build, size and checksum, and leaves the rest.
inline std::string seal(std::string Bytes) {
  constexpr size_t Summed = offsetof(DJImageHeader, build);
  Bytes.resize(std::max(Bytes.size(), sizeof(DJImageHeader)));
  auto *Header = reinterpret_cast<DJImageHeader *>(Bytes.data());
  std::memcpy(Header->magic, DJ_IMAGE_MAGIC, sizeof(Header->magic));
  Header->machine = __ehdr_start.e_machine;
  Header->build = dj_build_id();
  Header->size = Bytes.size();
  Header->checksum = dj_hash_bytes(&Bytes[Summed], Bytes.size() - Summed, 0);
  return Bytes;
}

#endif // DEFORMJIT_JIT_TESTS_UNIT_SEALEDIMAGE_H
