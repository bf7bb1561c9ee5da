//===- ImageTest.cpp - The loader accepts nothing but a whole image -------===//

#include "SealedImage.h"

#include <fstream>
#include <gtest/gtest.h>
#include <unistd.h>

static std::string makeImage(void (*Change)(DJImageHeader &) = nullptr) {
  std::string Bytes(DJ_IMAGE_CODE_OFFSET + 16, '\0');
  DJImageHeader Header{};
  Header.entry = DJ_IMAGE_CODE_OFFSET;
  Header.sums_offset = Header.description_offset = Bytes.size();
  if (Change)
    Change(Header);
  std::memcpy(Bytes.data(), &Header, sizeof(Header));
  return seal(Bytes + "(kernel)");
}

static std::string refusal(const std::string &Bytes) {
  DJImage Image{};
  const char *Why = dj_load_image(&Image, Bytes.data(), Bytes.size());
  dj_unload_image(&Image);
  return Why ? Why : "";
}

TEST(Image, LoadsFromAFileAndIsNeverWritable) {
  const std::string Bytes = makeImage();
  FILE *File = std::tmpfile();
  ASSERT_EQ(write(fileno(File), Bytes.data(), Bytes.size()),
            ssize_t(Bytes.size()));
  DJImage Image{};
  ASSERT_STREQ(dj_load_image_file(&Image, fileno(File)), nullptr);
  std::fclose(File);
  EXPECT_EQ(std::string(Image.description, Image.description_length),
            "(kernel)");

  std::string Permissions;
  std::ifstream Maps("/proc/self/maps");
  for (std::string Line; std::getline(Maps, Line);)
    if (std::stoull(Line, nullptr, 16) <=
        reinterpret_cast<uintptr_t>(Image.header))
      Permissions = Line.substr(Line.find(' ') + 1, 3);
  EXPECT_EQ(Permissions, "r-x");
  dj_unload_image(&Image);
}

TEST(Image, AnyFlippedBitOrOtherLengthIsRefused) {
  const std::string Bytes = makeImage();
  ASSERT_EQ(refusal(Bytes), "");
  EXPECT_EQ(refusal(Bytes + '\0'), "it has the wrong length");
  for (size_t At = 0; At < Bytes.size(); ++At) {
    EXPECT_NE(refusal(Bytes.substr(0, At)), "") << At;
    for (int Bit = 0; Bit < 8; ++Bit) {
      std::string Damaged = Bytes;
      Damaged[At] ^= 1 << Bit;
      EXPECT_NE(refusal(Damaged), "") << At;
    }
  }
}

TEST(Image, RefusalsSayWhy) {
  auto FlippedAt = [](size_t At) {
    std::string Bytes = makeImage();
    Bytes[At] ^= 1;
    return refusal(Bytes);
  };
  EXPECT_EQ(FlippedAt(0), "it is not a kernel image");
  EXPECT_EQ(FlippedAt(offsetof(DJImageHeader, machine)),
            "it is for another architecture");
  EXPECT_EQ(FlippedAt(offsetof(DJImageHeader, build)),
            "it is from another build");
  EXPECT_EQ(FlippedAt(DJ_IMAGE_CODE_OFFSET), "its checksum does not match");
  EXPECT_EQ(
      refusal(makeImage([](DJImageHeader &H) { H.cpu = dj_cpu_id() ^ 2; })),
      "it is for another CPU");
  EXPECT_EQ(refusal(makeImage([](DJImageHeader &H) { H.sum_count = 1; })),
            "its sections overlap");
  DJImage Image{};
  EXPECT_STREQ(dj_load_image_file(&Image, -1), "it is not a regular file");
}
