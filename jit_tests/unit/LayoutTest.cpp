//===- LayoutTest.cpp - What is known of a tuple beforehand ---------------===//

#include "deformjit/Layout.h"

#include <gtest/gtest.h>

using namespace deformjit;

static constexpr Column Bool{{TypeKind::Bool}, 1}, Int2{{TypeKind::Int2}, 2},
    Int4{{TypeKind::Int4}, 4}, Int8{{TypeKind::Int8}, 8},
    Text{{TypeKind::Text}, 4}, Uuid{{TypeKind::Fixed, 16}, 1},
    MacAddress{{TypeKind::Fixed, 6}, 4};

static Column notNull(Column C, bool HasMissing = false) {
  C.NotNull = true;
  C.HasMissing = HasMissing;
  return C;
}

static std::vector<unsigned> cachedOffsets(std::vector<Column> Columns) {
  const FinalizedLayout Layout(std::move(Columns));
  std::vector<unsigned> Offsets;
  while (const auto Offset = Layout.cachedOffset(Offsets.size()))
    Offsets.push_back(*Offset);
  EXPECT_EQ(Layout.firstUncached(), Offsets.size());
  return Offsets;
}

using Numbers = std::vector<unsigned>;

TEST(Layout, CachedOffsetsArePadded) {
  EXPECT_EQ(
      cachedOffsets({Bool, Int2, Int8, MacAddress, MacAddress, Uuid, Int4}),
      (Numbers{0, 2, 8, 16, 24, 30, 48}));
}

TEST(Layout, OnlyAnAlignedFirstVarlenaIsCached) {
  EXPECT_EQ(cachedOffsets({Int4, Text, Int4}), (Numbers{0, 4}));
  EXPECT_EQ(cachedOffsets({Int2, Text, Int4}), (Numbers{0}));
}

TEST(Layout, ExpectedPrefixEndsAtTheLastNotNullWithoutDefault) {
  EXPECT_EQ(FinalizedLayout({Int4, Int4}).expectedPrefix(), 0U);
  const FinalizedLayout Layout(
      {Int4, notNull(Text), notNull(Int4, true), Int4});
  EXPECT_EQ(Layout.expectedPrefix(), 2U);
  EXPECT_TRUE(Layout.mayBeAbsent(0, Assumption::Hints));
  EXPECT_FALSE(Layout.mayBeAbsent(1, Assumption::Hints));
  EXPECT_TRUE(Layout.mayBeAbsent(2, Assumption::Hints));
  EXPECT_TRUE(Layout.mayBeAbsent(1, Assumption::Nothing));
}

TEST(Layout, GuaranteedPrefixIsNotNullAndByValue) {
  auto Prefix = [](Column Second) {
    return FinalizedLayout({notNull(Int4), Second}).guaranteedPrefix();
  };
  EXPECT_EQ(Prefix(notNull(Int8)), 2U);
  EXPECT_EQ(Prefix(Int8), 1U);
  EXPECT_EQ(Prefix(notNull(Uuid)), 1U);
  EXPECT_EQ(Prefix(notNull(Int8, true)), 1U);
}

TEST(Layout, AlignmentIsLostAtAVarlenaAndRegained) {
  const FinalizedLayout Layout({Int8, Text, Int8, Int4, Int4, Int2, Int8});
  auto Known = [&](Assumption Assumed) {
    Numbers Alignments(Layout.size());
    for (unsigned I = 0; I < Layout.size(); ++I)
      Alignments[I] = Layout.knownAlignment(I, Assumed);
    return Alignments;
  };
  EXPECT_EQ(Known(Assumption::NoNulls), (Numbers{8, 8, 1, 8, 4, 8, 2}));
  EXPECT_EQ(Known(Assumption::Hints), (Numbers{8, 8, 1, 1, 1, 1, 1}));
}

TEST(Layout, SpansJoinLikeColumnsWithinAWordOfTheBitmap) {
  std::vector<Column> Columns(70, Int4);
  Columns[1] = Text;
  const auto Spans = FinalizedLayout(Columns).spans(Assumption::NoNulls, 68);
  ASSERT_EQ(Spans.size(), 4U);
  EXPECT_EQ(Spans[2].Count, 62U);
  EXPECT_EQ(Spans[2].Start, std::nullopt);
  EXPECT_EQ(Spans[3].Count, 4U);
  EXPECT_EQ(Spans[3].Start, 62U * 4);
}
