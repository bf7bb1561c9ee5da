//===- Image.h - Compiled kernels, and their loader -----------------------===//
//
// An image is a header, code and constants, the layouts of its exact sums, and
// the description that it was compiled from, in the target's byte order. It
// runs at any page boundary without relocation. Images are a cache, not a
// storage format: only the build that wrote one accepts it.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_IMAGE_H
#define DEFORMJIT_IMAGE_H

#include "deformjit/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DJ_IMAGE_MAGIC "dfjimage"

enum { DJ_IMAGE_CODE_OFFSET = 128, DJ_MAX_IMAGE_BYTES = 64 << 20 };

typedef struct DJImageHeader {
  char magic[8];
  uint64_t checksum; ///< dj_hash_bytes of everything after this field, seed 0.
  uint64_t build;    ///< dj_build_id.
  uint64_t cpu;      ///< dj_cpu_id, or 0 if the CPU was chosen by name.
  uint32_t machine;  ///< The ELF e_machine.
  uint32_t size;
  uint32_t entry;
  uint32_t sums_offset; ///< Also where the code ends.
  uint32_t sum_count;
  uint32_t description_offset; ///< It runs to the end.
} DJImageHeader;

/// A loaded image. Its memory is read-only and executable.
typedef struct DJImage {
  const DJImageHeader *header;
  size_t mapped_bytes;
  void (*entry)(void); ///< A DJDeformer, a DJSearcher or a DJKernel.
  const DJSumLayout *sums;
  const char *description;
  size_t description_length;
} DJImage;

/// Identifies the sources and the LLVM that this was built from.
uint64_t dj_build_id(void);
/// Identifies this machine's processor model and features.
uint64_t dj_cpu_id(void);

/// Checks an image and copies it into memory of its own. Returns NULL, or why
/// it was refused. The checks find damage, not forgery: an image is code.
const char *dj_load_image(DJImage *image, const void *bytes, size_t size);
/// Likewise from an open file, which is not needed afterwards.
const char *dj_load_image_file(DJImage *image, int descriptor);
void dj_unload_image(DJImage *image);

#ifdef __cplusplus
}
#endif

#endif // DEFORMJIT_IMAGE_H
