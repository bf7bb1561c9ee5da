//===- GroupTable.cpp - The groups of an aggregate kernel -----------------===//

#include "GroupTable.h"
#include "Values.h"
#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

using namespace deformjit;

/// Few buckets, so that even a small file has chains.
static constexpr unsigned BucketBits = 2;

GroupTable::GroupTable(const Description &D, const RowsFile &File,
                       const DJImage &Image, Host &Frame)
    : D(D), File(File), Frame(Frame),
      Sums(Image.sums, Image.sums + Image.header->sum_count) {
  Frame.new_keys = Frame.allocate<DJKey>(D.Keys.size());
  Frame.buckets = Frame.allocate<DJGroup *>(1U << BucketBits);
  Frame.bucket_shift = 64 - BucketBits;
  if (D.Grouped == Grouping::None)
    add();
}

DJTransition GroupTable::initialState(const Accumulator &A) {
  if (A.Kind == AccumulatorKind::Count)
    return {0, false, false};
  if (A.Kind != AccumulatorKind::Average)
    return {0, true, true};
  char *Array = Frame.allocate<char>(DJ_ARRAY_DATA + sizeof(File.Average));
  if (A.Operand.Ty.isFloat())
    std::memcpy(Array + DJ_ARRAY_DATA, &File.Average, sizeof(File.Average));
  return {reinterpret_cast<DJDatum>(Array), false, false};
}

void GroupTable::add() {
  auto *Group = reinterpret_cast<DJGroup *>(
      Frame.allocate<char>(sizeof(DJGroup) + D.Keys.size() * sizeof(DJKey) +
                           (Sums.empty() ? 0 : dj_sum_end(&Sums.back()))));
  auto *Keys = reinterpret_cast<DJKey *>(Group + 1);
  for (size_t I = 0; I < D.Keys.size(); ++I) {
    const DJKey &Key = Frame.new_keys[I];
    Keys[I] = {Key.word, Key.length, nullptr};
    if (Key.length > 8)
      Keys[I].bytes = static_cast<char *>(
          std::memcpy(Frame.allocate<char>(Key.length), Key.bytes, Key.length));
  }
  Group->hash = Frame.new_hash;
  Group->transitions = Frame.allocate<DJTransition>(D.Accumulators.size());
  for (size_t I = 0; I < D.Accumulators.size(); ++I)
    Group->transitions[I] = initialState(D.Accumulators[I]);

  Groups.push_back(Group);
  if (D.Grouped == Grouping::Hashed)
    Group->next =
        std::exchange(Frame.buckets[Group->hash >> Frame.bucket_shift], Group);
  else
    Frame.group = Group;
}

static std::string formatKey(Type Ty, const DJKey &Key) {
  if (Ty.isByValue() || Key.length < 0)
    return formatDatum(Ty, Key.word, Key.length < 0);
  if (Key.length > 8)
    return formatContents(Ty, std::string_view(Key.bytes, Key.length));
  const std::string Bytes =
      bytesOf(HostIsBigEndian ? __builtin_bswap64(Key.word) : Key.word);
  return formatContents(Ty, Bytes.substr(0, Key.length));
}

static std::string formatSum(const DJSumLayout &Layout, const DJSum *State) {
  const size_t Shown =
      Layout.min_scale < Layout.scale ? State->max_scale : Layout.scale;
  auto Format = [&](const uint64_t *Words, size_t Count, size_t Power) {
    alignas(8) char Packed[DJ_MAX_NUMERIC_BYTES];
    dj_pack_numeric(Packed, Words, Count, Power * Layout.scale, Power * Shown);
    return " " + formatContents({TypeKind::Numeric}, varlenaContents(Packed));
  };
  const auto *Words = reinterpret_cast<const uint64_t *>(State + 1);
  std::string Text =
      "{" + std::to_string(State->count) + Format(Words, Layout.sum_words, 1);
  if (Layout.square_words != 0)
    Text += Format(Words + Layout.sum_words, Layout.square_words, 2);
  return Text + "}";
}

std::string GroupTable::formatState(const DJGroup *Group,
                                    unsigned Index) const {
  const auto *KeysEnd =
      reinterpret_cast<const char *>(Group + 1) + D.Keys.size() * sizeof(DJKey);
  for (const DJSumLayout &Sum : Sums)
    if (Sum.accumulator == Index)
      return formatSum(Sum,
                       reinterpret_cast<const DJSum *>(KeysEnd + Sum.offset));

  const Accumulator &A = D.Accumulators[Index];
  const DJTransition &State = Group->transitions[Index];
  const bool OfFloats = A.Operand.Ty.isFloat();
  if (A.Kind == AccumulatorKind::Average) {
    const auto *Parts =
        reinterpret_cast<const DJDatum *>(State.value + DJ_ARRAY_DATA);
    std::string Text;
    for (int I = 0; I < (OfFloats ? 3 : 2); ++I)
      Text += (I == 0 ? "{" : " ") +
              formatDatum({OfFloats ? TypeKind::Float8 : TypeKind::Int8},
                          Parts[I], false);
    return Text + "}";
  }
  const bool IsInt8 = A.Kind == AccumulatorKind::Count ||
                      (A.Kind == AccumulatorKind::Sum && !OfFloats);
  return formatDatum(IsInt8 ? Type{TypeKind::Int8} : A.Operand.Ty, State.value,
                     State.isnull) +
         (State.isnull == State.unset ? "" : " (malformed)");
}

std::string GroupTable::format() const {
  std::string Text;
  for (const DJGroup *Group : Groups) {
    Text += D.Keys.empty() ? "total" : "group";
    for (size_t I = 0; I < D.Keys.size(); ++I)
      Text += (I == 0 ? " " : ", ") +
              formatKey(D.Keys[I].Ty,
                        reinterpret_cast<const DJKey *>(Group + 1)[I]);
    Text += ":";
    for (unsigned I = 0; I < D.Accumulators.size(); ++I)
      Text += (I == 0 ? " " : ", ") + formatState(Group, I);
    Text += "\n";
  }
  return Text;
}
