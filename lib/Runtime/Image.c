//===- Image.c - The loader -----------------------------------------------===//

#include "deformjit/Image.h"
#include "BuildId.h"
#include "deformjit/Runtime.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define HOST_MACHINE EM_AARCH64
#elif defined(__s390x__)
#define HOST_MACHINE EM_S390
#else
#error "deformjit runs on x86_64, aarch64 and s390x only"
#endif

uint64_t dj_build_id(void) { return DJ_BUILD_ID; }

uint64_t dj_cpu_id(void) {
  // CPUID traps under a hypervisor, so ask once.
  static uint64_t id;
  if (id != 0)
    return id;

  uint64_t facts[8] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
#if defined(__x86_64__)
  unsigned a = 0, b = 0, c = 0, d = 0;
  __cpuid(1, a, b, c, d);
  facts[2] = (uint64_t)a << 32 | c;
  if (c & bit_OSXSAVE) {
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    facts[3] = a;
  }
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
    facts[4] = (uint64_t)b << 32 | c;
    facts[5] = d;
  }
  __cpuid(0x80000001, a, b, c, d);
  facts[6] = c;
#endif
  id = dj_hash_bytes(facts, sizeof(facts), HOST_MACHINE) | 1;
  return id;
}

static const char *check_image(const char *bytes, size_t size) {
  const DJImageHeader *header = (const DJImageHeader *)bytes;
  const size_t summed = offsetof(DJImageHeader, build);

  if (memcmp(header->magic, DJ_IMAGE_MAGIC, sizeof(header->magic)) != 0)
    return "it is not a kernel image";
  if (header->machine != HOST_MACHINE)
    return "it is for another architecture";
  if (header->build != dj_build_id())
    return "it is from another build";
  if (header->size != size)
    return "it has the wrong length";
  if (header->checksum != dj_hash_bytes(bytes + summed, size - summed, 0))
    return "its checksum does not match";
  if (header->cpu != 0 && header->cpu != dj_cpu_id())
    return "it is for another CPU";
  if (header->entry < DJ_IMAGE_CODE_OFFSET ||
      header->entry >= header->sums_offset ||
      header->sums_offset % _Alignof(DJSumLayout) != 0 ||
      header->sums_offset + header->sum_count * sizeof(DJSumLayout) !=
          header->description_offset ||
      header->description_offset > size)
    return "its sections overlap";
  return NULL;
}

/// The image is copied rather than mapped, so that neither a noexec mount nor
/// a later change to the file can affect running code.
static const char *reserve(size_t size, char **memory) {
  if (size <= DJ_IMAGE_CODE_OFFSET)
    return "it is too short";
  if (size > DJ_MAX_IMAGE_BYTES)
    return "it is too long";
  *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return *memory == MAP_FAILED ? "there is no memory for it" : NULL;
}

static const char *activate(DJImage *image, char *memory, size_t size) {
  const char *problem = check_image(memory, size);
  if (problem == NULL && mprotect(memory, size, PROT_READ | PROT_EXEC) != 0)
    problem = "the system does not allow executable memory";
  if (problem != NULL) {
    munmap(memory, size);
    return problem;
  }
  __builtin___clear_cache(memory, memory + size);

  const DJImageHeader *header = (const DJImageHeader *)memory;
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  image->header = header;
  image->mapped_bytes = (size + page - 1) / page * page;
  image->entry = (void (*)(void))(memory + header->entry);
  image->sums = (const DJSumLayout *)(memory + header->sums_offset);
  image->description = memory + header->description_offset;
  image->description_length = size - header->description_offset;
  return NULL;
}

const char *dj_load_image(DJImage *image, const void *bytes, size_t size) {
  char *memory = NULL;
  const char *problem = reserve(size, &memory);
  if (problem != NULL)
    return problem;
  memcpy(memory, bytes, size);
  return activate(image, memory, size);
}

const char *dj_load_image_file(DJImage *image, int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return "it is not a regular file";

  const size_t size = (size_t)status.st_size;
  char *memory = NULL;
  const char *problem = reserve(size, &memory);
  if (problem != NULL)
    return problem;
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(descriptor, memory + done, size - done, (off_t)done);
    if (got > 0) {
      done += (size_t)got;
    } else if (got == 0 || errno != EINTR) {
      munmap(memory, size);
      return "it could not be read";
    }
  }
  return activate(image, memory, size);
}

void dj_unload_image(DJImage *image) {
  if (image->header != NULL)
    munmap((void *)image->header, image->mapped_bytes);
  memset(image, 0, sizeof(*image));
}
