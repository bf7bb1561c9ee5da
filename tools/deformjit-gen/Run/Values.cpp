//===- Values.cpp - Values as text ----------------------------------------===//

#include "Values.h"
#include "deformjit/Format.h"

#include <algorithm>
#include <charconv>
#include <cmath>

using namespace deformjit;
using std::string;
using std::string_view;

static constexpr uint16_t MinusInfinity = 0xF000;
static constexpr int MaxDisplayScale = 0x3FFF;
static constexpr int WeightSign = 1 << (DJ_NUMERIC_SHORT_WEIGHT_BITS - 1);
static constexpr const char *Malformed = " (malformed)";

string deformjit::lowerCase(string_view Text) {
  string Lower(Text);
  for (char &C : Lower)
    C = C >= 'A' && C <= 'Z' ? C - 'A' + 'a' : C;
  return Lower;
}

template <typename T> static std::optional<T> parseNumber(string_view Text) {
  if (Text.size() > 1 && Text[0] == '+' && Text[1] != '-')
    Text.remove_prefix(1);
  T Value{};
  const char *Begin = Text.data(), *End = Begin + Text.size();
  const auto Result = std::from_chars(Begin, End, Value);
  if (Result.ec != std::errc() || Result.ptr != End)
    return std::nullopt;
  return Value;
}

template <typename T>
static std::optional<string> parseBytes(string_view Text) {
  const std::optional<T> Value = parseNumber<T>(Text);
  return Value ? std::optional(bytesOf(*Value)) : std::nullopt;
}

/// Packs the integer \p Decimals times 10^-Scale.
static string packNumeric(bool Negative, string Decimals, int Scale) {
  Decimals.append(-Scale & 3, '0');
  Decimals.insert(0, -Decimals.size() & 3, '0');
  int Weight = static_cast<int>(Decimals.size()) / 4 - (Scale + 3) / 4 - 1;
  string Digits;
  for (size_t At = 0; At <= Decimals.find_last_not_of('0'); At += 4) {
    if (At == Decimals.size()) {
      Weight = 0;
      Negative = false;
      break;
    }
    const int16_t Digit = *parseNumber<int16_t>(Decimals.substr(At, 4));
    if (Digit == 0 && Digits.empty())
      --Weight;
    else
      Digits += bytesOf(Digit);
  }

  if (Scale > DJ_NUMERIC_SHORT_SCALE_MAX || Weight >= WeightSign ||
      Weight < -WeightSign)
    return bytesOf<uint16_t>(Negative * DJ_NUMERIC_LONG_NEGATIVE | Scale) +
           bytesOf<int16_t>(Weight) + Digits;
  return bytesOf<uint16_t>(DJ_NUMERIC_SHORT |
                           Negative * DJ_NUMERIC_SHORT_NEGATIVE |
                           Scale << DJ_NUMERIC_SHORT_SCALE_SHIFT |
                           (Weight & (2 * WeightSign - 1))) +
         Digits;
}

/// Like the server, pads the value with zeros up to a declared scale.
static std::optional<string> parseNumeric(string Text, int MinScale) {
  if (Text == "nan")
    return bytesOf<uint16_t>(DJ_NUMERIC_NAN);
  const bool Negative = Text[0] == '-';
  Text.erase(0, Negative || Text[0] == '+');
  if (Text == "inf" || Text == "infinity")
    return bytesOf<uint16_t>(Negative ? MinusInfinity
                                      : uint16_t(DJ_NUMERIC_PLUS_INFINITY));

  int Scale = 0;
  if (const size_t At = Text.find('e'); At != string::npos) {
    const auto Exponent = parseNumber<int16_t>(Text.substr(At + 1));
    if (!Exponent)
      return std::nullopt;
    Scale = -*Exponent;
    Text.resize(At);
  }
  if (const size_t At = Text.find('.'); At != string::npos)
    Scale += static_cast<int>(Text.erase(At, 1).size() - At);
  if (Text.empty() || Text.find_first_not_of("0123456789") != string::npos ||
      Text.size() > INT16_MAX || Scale > MaxDisplayScale)
    return std::nullopt;
  Text.append(std::max(MinScale - Scale, 0), '0');
  return packNumeric(Negative, Text, std::max(Scale, MinScale));
}

std::optional<string> deformjit::parseValue(Type Ty, string_view Text) {
  const string Word = lowerCase(Text);
  auto Among = [&](std::initializer_list<string_view> Words) {
    return std::count(Words.begin(), Words.end(), Word) > 0;
  };
  switch (Ty.Kind) {
  case TypeKind::Bool:
    if (Among({"true", "t", "yes", "on", "1"}))
      return bytesOf(true);
    if (Among({"false", "f", "no", "off", "0"}))
      return bytesOf(false);
    return std::nullopt;
  case TypeKind::Int2:
    return parseBytes<int16_t>(Text);
  case TypeKind::Int4:
    return parseBytes<int32_t>(Text);
  case TypeKind::Int8:
    return parseBytes<int64_t>(Text);
  case TypeKind::Oid:
    return parseBytes<uint32_t>(Text);
  case TypeKind::Float4:
    return parseBytes<float>(Text);
  case TypeKind::Float8:
    return parseBytes<double>(Text);
  case TypeKind::Numeric:
    return parseNumeric(Word, static_cast<int>(Ty.Scale));
  case TypeKind::Char:
  case TypeKind::Fixed:
    if (Text.size() > Ty.width())
      return std::nullopt;
    return string(Text).append(Ty.width() - Text.size(), '\0');
  case TypeKind::CString:
    if (Text.find('\0') != string::npos)
      return std::nullopt;
    return string(Text) + '\0';
  default:
    return string(Text);
  }
}

string deformjit::expectedValue(Type Ty) {
  const string Bytes = std::to_string(Ty.width());
  if (Ty.Kind == TypeKind::Bool)
    return "true or false";
  if (Ty.Kind == TypeKind::Numeric)
    return "a number";
  if (Ty.Kind == TypeKind::Oid)
    return "an oid";
  if (Ty.isInteger() || Ty.isFloat())
    return (Ty.isFloat() ? "a float" : "an int") + Bytes;
  if (Ty.Kind == TypeKind::CString)
    return "a string without zero bytes";
  return Ty.width() == 1 ? "one byte" : "at most " + Bytes + " bytes";
}

static string formatNumeric(string_view Bytes) {
  const unsigned Header = readAs<uint16_t>(Bytes.data());
  if ((Header & DJ_NUMERIC_FORM_MASK) == DJ_NUMERIC_NAN)
    return Header == DJ_NUMERIC_NAN  ? "NaN"
           : Header == MinusInfinity ? "-Infinity"
                                     : "Infinity";
  const bool Short = Header & DJ_NUMERIC_SHORT;
  const int Weight =
      Short ? int(Header & (WeightSign - 1)) - int(Header & WeightSign)
            : readAs<int16_t>(Bytes.data() + 2);
  const size_t Scale = Short ? Header >> DJ_NUMERIC_SHORT_SCALE_SHIFT &
                                   DJ_NUMERIC_SHORT_SCALE_MAX
                             : Header & MaxDisplayScale;
  const string_view Digits = Bytes.substr(Short ? 2 : 4);
  auto Decimals = [&](int Power) {
    const size_t At = 2 * static_cast<size_t>(Weight - Power);
    const int Digit = At < Digits.size() ? readAs<int16_t>(&Digits[At]) : 0;
    return std::to_string(DJ_NUMERIC_BASE + Digit).substr(1);
  };

  string Text, Fraction;
  for (int Power = std::max(Weight, 0); Power >= 0; --Power)
    Text += Decimals(Power);
  Text.erase(0, std::min(Text.find_first_not_of('0'), Text.size() - 1));
  for (int Power = -1; Fraction.size() < Scale; --Power)
    Fraction += Decimals(Power);
  if (Scale > 0)
    Text += "." + Fraction.substr(0, Scale);
  if (Header & (Short ? DJ_NUMERIC_SHORT_NEGATIVE : DJ_NUMERIC_LONG_NEGATIVE))
    Text.insert(0, "-");
  return parseNumeric(Text, 0) == Bytes ? Text : Text + Malformed;
}

template <typename T> static string formatFloat(T Value) {
  if (std::isnan(Value))
    return "NaN";
  if (std::isinf(Value))
    return Value < 0 ? "-Infinity" : "Infinity";
  char Text[32];
  return {Text, std::to_chars(Text, std::end(Text), Value).ptr};
}

string deformjit::formatContents(Type Ty, string_view Contents) {
  if (Ty.Kind == TypeKind::Numeric)
    return formatNumeric(Contents);
  if (Ty.width() != 0)
    Contents = Contents.substr(0, Contents.find_last_not_of('\0') + 1);
  static constexpr char Hex[] = "0123456789abcdef";
  string Text = "'";
  for (const unsigned char C : Contents) {
    if (C < ' ' || C > '~' || C == '\\')
      Text += {'\\', 'x', Hex[C >> 4], Hex[C & 15]};
    else
      Text.append(C == '\'' ? 2 : 1, static_cast<char>(C));
  }
  return Text + "'";
}

static string formatByValue(Type Ty, DJDatum Datum) {
  const auto Low = static_cast<int32_t>(Datum);
  const bool Extended = Datum == static_cast<DJDatum>(Low);
  const auto Byte = static_cast<char>(Datum);
  switch (Ty.Kind) {
  case TypeKind::Bool:
    return string(Datum ? "true" : "false") + (Datum > 1 ? Malformed : "");
  case TypeKind::Char:
    return formatContents(Ty, {&Byte, 1}) +
           (Datum == fetchStored(Ty, &Byte) ? "" : Malformed);
  case TypeKind::Oid:
    return std::to_string(uint32_t(Low)) +
           (Extended || Datum >> 32 == 0 ? "" : Malformed);
  case TypeKind::Float4:
    return formatFloat(readAs<float>(&Low)) + (Extended ? "" : Malformed);
  case TypeKind::Float8:
    return formatFloat(readAs<double>(&Datum));
  default:
    return std::to_string(static_cast<int64_t>(Datum));
  }
}

string deformjit::formatDatum(Type Ty, DJDatum Datum, bool IsNull) {
  if (IsNull)
    return "NULL";
  if (Ty.isByValue())
    return formatByValue(Ty, Datum);
  if (Ty.Kind == TypeKind::Slice)
    Ty = {TypeKind::Text};
  const auto *Stored = reinterpret_cast<const char *>(Datum);
  if (!Ty.isVarlena())
    return formatContents(Ty, Ty.width() ? string_view(Stored, Ty.width())
                                         : string_view(Stored));
  switch (varlenaForm(Stored)) {
  case VarlenaForm::Compressed:
    return "compressed";
  case VarlenaForm::External:
    return "external";
  case VarlenaForm::Indirect:
    return "indirect";
  default:
    return formatContents(Ty, varlenaContents(Stored));
  }
}
