//===- Rows.cpp - Reading the rows file -----------------------------------===//

#include "Rows.h"
#include "Values.h"

#include <charconv>

using namespace deformjit;
using std::string;
using std::string_view;

namespace {
struct Field {
  size_t Position = 0;
  string Text;
  bool Quoted = false;
  bool Long = false;

  bool is(string_view Word) const { return !Quoted && lowerCase(Text) == Word; }
  bool isNull() const { return is("") || is("null") || is("\\n"); }
};

/// Keeps the first error, and skips to the end of the file with it.
class Reader {
public:
  Reader(const Description &D, string_view Name) : D(D), Name(Name) {}
  RowsFile read(string_view Text);

private:
  void fail(size_t Position, const string &Cause);
  void skipBlanks();
  bool atEnd();
  bool take(string_view Word);
  string readQuoted();
  Field readField(string_view Stops);
  Cell convert(const Field &F, Type Ty);
  std::vector<Cell> readCells(const Input &In);
  InputCells readInputs();
  ArgumentValue readSet();
  ArgumentValue readArgument(const Argument &A);
  void checkAddress(size_t Position);
  void readArguments();
  void readDefaults();
  void readAverage();
  void readLine();

  const Description &D;
  string_view Name, Line;
  size_t LineNumber = 0, Next = 0;
  bool NewPage = true;
  RowsFile File;
};
} // namespace

void Reader::fail(size_t Position, const string &Cause) {
  if (File.Problem.empty())
    File.Problem = string(Name) + ":" + std::to_string(LineNumber) + ":" +
                   std::to_string(Position + 1) + ": error: " + Cause;
  Next = Line.size();
}

void Reader::skipBlanks() {
  for (;;) {
    if (Line.substr(Next, 1) == " " || Line.substr(Next, 1) == "\t")
      ++Next;
    else if (Line.substr(Next, 2) == "\xC2\xA0") // A no-break space.
      Next += 2;
    else
      return;
  }
}

bool Reader::atEnd() {
  skipBlanks();
  // A '#' with no blank after it may be a value, such as a spreadsheet's #N/A.
  const string_view Rest = Line.substr(Next, 2);
  return Rest.empty() || Rest == "#" || Rest == "# " || Rest == "#\t";
}

bool Reader::take(string_view Word) {
  skipBlanks();
  const bool Found = lowerCase(Line.substr(Next, Word.size())) == Word;
  Next += Found ? Word.size() : 0;
  return Found;
}

string Reader::readQuoted() {
  const size_t Start = Next;
  const char Quote = Line[Next++];
  string Text;
  while (Next < Line.size()) {
    const string_view Rest = Line.substr(Next++, 4);
    uint8_t Byte = 0;
    if (Rest.size() == 4 && Rest.substr(0, 2) == "\\x" &&
        std::from_chars(&Rest[2], &Rest[3] + 1, Byte, 16).ptr == &Rest[3] + 1) {
      Text += static_cast<char>(Byte);
      Next += 3;
    } else if (Rest[0] != Quote) {
      Text += Rest[0];
    } else if (Rest.size() > 1 && Rest[1] == Quote) {
      Text += Line[Next++];
    } else {
      return Text;
    }
  }
  fail(Start, "this quote is never closed");
  return Text;
}

Field Reader::readField(string_view Stops) {
  Field F;
  F.Long = take("long:");
  skipBlanks();
  F.Position = Next;
  F.Quoted = Line.substr(Next, 1) == "'" || Line.substr(Next, 1) == "\"";
  if (F.Quoted) {
    F.Text = readQuoted();
    return F;
  }

  // A '#' starts a comment only where a word could start.
  size_t End = Next;
  while (!atEnd() && Stops.find(Line[Next]) == string::npos) {
    while (Next < Line.size() && Stops.find(Line[Next]) == string::npos &&
           Line[Next] != ' ' && Line[Next] != '\t' &&
           Line.substr(Next, 2) != "\xC2\xA0")
      ++Next;
    End = Next;
  }
  F.Text = Line.substr(F.Position, End - F.Position);
  if (const size_t At = F.Text.find_first_of(";\t"); At != string::npos)
    fail(F.Position + At, "separate values with commas, or quote this one");
  return F;
}

Cell Reader::convert(const Field &F, Type Ty) {
  if (F.isNull())
    return std::nullopt;
  if (Ty.isVarlena()) {
    if (F.is("compressed"))
      return makeVarlena(VarlenaForm::Compressed, string(15, '\xCC'));
    if (F.is("external"))
      return makeVarlena(VarlenaForm::External, "");
    if (F.is("indirect"))
      return makeVarlena(VarlenaForm::Indirect, "");
  } else if (F.Long) {
    fail(F.Position, "'long:' applies only to text and numeric");
  }

  Cell Bytes = parseValue(Ty, F.Text);
  if (!Bytes)
    fail(F.Position,
         "expected " + expectedValue(Ty) + ", not '" + F.Text + "'");
  else if (Ty.isVarlena())
    return makeVarlena(F.Long ? VarlenaForm::Long : VarlenaForm::Short, *Bytes);
  return Bytes;
}

std::vector<Cell> Reader::readCells(const Input &In) {
  std::vector<Cell> Cells;
  const bool Enclosed = take("(");
  if (Enclosed && take(")"))
    return Cells;
  do {
    const Field F = readField(Enclosed ? ",|)" : ",|");
    if (Cells.size() < In.Layout.size())
      Cells.push_back(convert(F, In.Layout[Cells.size()].Ty));
    else if (!F.is(""))
      fail(F.Position, "too many values; input '" + In.Name + "' has " +
                           std::to_string(In.Layout.size()));
  } while (take(","));
  if (Enclosed && !take(")"))
    fail(Next, "expected ',' or ')'");
  return Cells;
}

InputCells Reader::readInputs() {
  InputCells Inputs;
  for (const Input &In : D.Inputs) {
    if (!Inputs.empty() && !take("|"))
      fail(Next, "expected '|' and the values of input '" + In.Name + "'");
    Inputs.push_back(readCells(In));
  }
  if (D.Inputs.empty() && !take("()"))
    fail(Next, "the kernel has no inputs, so a row is written as ()");
  return Inputs;
}

ArgumentValue Reader::readSet() {
  ArgumentValue Set;
  do {
    const Field F = readField(",}");
    if (Set.Items.empty())
      Set.Is = F.Quoted ? ArgumentValue::Strings : ArgumentValue::Integers;
    if (F.isNull())
      fail(F.Position, "a set cannot be empty or hold a NULL");
    Set.Items.push_back(Set.Is == ArgumentValue::Strings
                            ? F.Text
                            : convert(F, {TypeKind::Int8}).value_or(""));
  } while (take(","));
  if (!take("}"))
    fail(Next, "expected ',' or '}'");
  return Set;
}

ArgumentValue Reader::readArgument(const Argument &A) {
  const bool MayBeAddress = A.Ty.Kind == TypeKind::Int8;
  if (MayBeAddress && take("{"))
    return readSet();
  Field F = readField(",");
  if (MayBeAddress && F.is("echo"))
    return {ArgumentValue::Echo, {}, {}};
  if (F.is("pending")) {
    if (!A.Lazy)
      fail(F.Position, "only a lazy argument can be pending");
    return {ArgumentValue::Pending, {}, {}};
  }

  F.Long |= A.Constant && A.Ty.isVarlena();
  const Cell Value = convert(F, A.Ty);
  if (A.Constant &&
      (!Value || (F.Long && varlenaForm(Value->data()) != VarlenaForm::Long)))
    fail(F.Position, "a constant cannot be NULL or toasted");
  return {ArgumentValue::Plain, Value, {}};
}

/// A kernel follows the address of a set or a function without looking.
void Reader::checkAddress(size_t Position) {
  const size_t Index = File.Arguments.size() - 1;
  auto Check = [&](const Expr &E) {
    auto Require = [&](const Expr &Address, ArgumentValue::Kind Kind,
                       const char *Cause) {
      const ArgumentValue &A = File.Arguments.back();
      const bool IsNull = A.Is == ArgumentValue::Plain && !A.Value;
      if (Address.Index == Index && A.Is != Kind && !IsNull &&
          A.Is != ArgumentValue::Pending)
        fail(Position, "$" + std::to_string(Index + 1) + Cause);
    };
    for (const Helper &H : helpers())
      for (size_t I = 0; H.Op == E.Op && I < H.Operands.size(); ++I)
        if (H.Operands[I] == Helper::AsADDRESS && E.Operands[I].Index == Index)
          fail(Position, "a file of rows cannot give the state that '" +
                             H.Spelling.str() + "' takes");
    if (E.Op == Opcode::Call || E.Op == Opcode::StrictCall ||
        E.Op == Opcode::Rescue)
      Require(E.Operands[0], ArgumentValue::Echo,
              " is called, so it must be echo");
    else if (E.Op == Opcode::Member && E.Operands[0].Ty.isString())
      Require(E.Operands[1], ArgumentValue::Strings,
              " must be a set of strings, such as {'a', 'b'}");
    else if (E.Op == Opcode::Member)
      Require(E.Operands[1], ArgumentValue::Integers,
              " must be a set of integers, such as {1, 2}");
    return false;
  };
  for (const std::vector<Expr> *Exprs : {&D.Clauses, &D.Outputs, &D.Keys})
    for (const Expr &E : *Exprs)
      E.any(Check);
  for (const Accumulator &A : D.Accumulators)
    A.Operand.any(Check);
}

void Reader::readArguments() {
  const string Count = "the kernel takes " +
                       std::to_string(D.Arguments.size()) + " argument" +
                       (D.Arguments.size() == 1 ? "" : "s");
  if (!File.Arguments.empty())
    fail(0, "the arguments are given twice");
  for (const Argument &A : D.Arguments) {
    if (File.Arguments.empty() ? atEnd() : !take(","))
      fail(Next, Count);
    skipBlanks();
    const size_t Position = Next;
    File.Arguments.push_back(readArgument(A));
    checkAddress(Position);
  }
  if (!atEnd())
    fail(Next, Count);
}

void Reader::readDefaults() {
  File.Defaults = readInputs();
  for (size_t I = 0; I < D.Inputs.size(); ++I)
    for (size_t At = 0; At < File.Defaults[I].size(); ++At)
      if (File.Defaults[I][At] && !D.Inputs[I].Layout[At].HasMissing)
        fail(0, D.Inputs[I].Name + "." + std::to_string(At + 1) +
                    " is not declared missing, so its default must be NULL");
}

void Reader::readAverage() {
  for (double &Part : File.Average) {
    if (const Cell Value = convert(readField(","), {TypeKind::Float8}))
      Part = readAs<double>(Value->data());
    else
      fail(Next, "an average is a count, a sum and a sum of squares");
    take(",");
  }
}

void Reader::readLine() {
  if (atEnd() || take("#") || take(";"))
    return;
  if (take("arguments:"))
    readArguments();
  else if (take("defaults:"))
    readDefaults();
  else if (take("average:"))
    readAverage();
  else if (take("page:"))
    NewPage = true;
  else
    File.Rows.push_back({readInputs(), std::exchange(NewPage, false)});
  if (!atEnd())
    fail(Next, "expected ',' or the end of the line");
}

RowsFile Reader::read(string_view Text) {
  File.Defaults.resize(D.Inputs.size());
  if (Text.substr(0, 3) == "\xEF\xBB\xBF")
    Text.remove_prefix(3);
  while (!Text.empty() && File.Problem.empty()) {
    Line = Text.substr(0, Text.find_first_of("\r\n"));
    Text.remove_prefix(Line.size());
    Text.remove_prefix(Text.substr(0, 2) == "\r\n" ? 2 : !Text.empty());
    ++LineNumber;
    Next = 0;
    if (Line.find('\0') != string::npos)
      fail(0, "the file has zero bytes; if it is in UTF-16, save it as UTF-8");
    readLine();
  }
  LineNumber = 1;
  if (File.Arguments.size() != D.Arguments.size())
    fail(0, "the kernel has arguments, so a line must start 'arguments:'");
  return std::move(File);
}

RowsFile deformjit::readRows(const Description &D, string_view Text,
                             string_view Name) {
  return Reader(D, Name).read(Text);
}
