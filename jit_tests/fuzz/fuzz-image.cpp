//===- fuzz-image.cpp - Any bytes are refused, or load within bounds ------===//

#include "../unit/SealedImage.h"

static void load(const std::string &Bytes) {
  DJImage Image{};
  if (dj_load_image(&Image, Bytes.data(), Bytes.size()))
    return;
  const char *Begin = reinterpret_cast<const char *>(Image.header);
  const char *Entry = reinterpret_cast<const char *>(Image.entry);
  const char *Sums = reinterpret_cast<const char *>(Image.sums);
  const size_t SumBytes = Image.header->sum_count * sizeof(DJSumLayout);
  if (Entry < Begin + sizeof(DJImageHeader) || Entry >= Sums ||
      Sums + SumBytes > Image.description ||
      Image.description_length > Bytes.size() ||
      Image.description + Image.description_length != Begin + Bytes.size())
    std::abort();
  dj_unload_image(&Image);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  const std::string Bytes(Data, Data + Size);
  load(Bytes);
  // No mutation gets past the checksum by itself.
  load(seal(Bytes));
  return 0;
}
