//===- Syntax.cpp - Words and parenthesised lists -------------------------===//

#include "Syntax.h"
#include "deformjit/ABI.h"

#include "llvm/ADT/StringExtras.h"

using namespace deformjit;
using namespace llvm;

Source::Source(StringRef Text, StringRef Name) : Text(Text), Name(Name) {
  this->Text.consume_front("\xEF\xBB\xBF");
}

void Source::fail(size_t Position, const Twine &Cause) {
  if (failed())
    return;
  size_t Line = 1, Column = 1;
  for (size_t I = 0; I < Position; ++I) {
    ++Column;
    if (Text[I] == '\n' ||
        (Text[I] == '\r' && !Text.substr(I + 1).starts_with("\n"))) {
      ++Line;
      Column = 1;
    }
  }
  Message =
      (Name + ":" + Twine(Line) + ":" + Twine(Column) + ": error: " + Cause)
          .str();
}

Error Source::takeError() {
  if (!Message)
    return Error::success();
  return createStringError(inconvertibleErrorCode(), *Message);
}

void Source::skipBlanks() {
  while (Next < Text.size()) {
    if (isSpace(Text[Next]))
      ++Next;
    else if (Text.substr(Next).starts_with("\xC2\xA0")) // A no-break space.
      Next += 2;
    else if (Text[Next] == ';' || Text[Next] == '#')
      Next = std::min(Text.find_first_of("\r\n", Next), Text.size());
    else
      return;
  }
}

std::string Source::readWord() {
  const StringRef Word = Text.substr(Next).take_while(
      [](char C) { return isAlnum(C) || StringRef("-_.$").contains(C); });
  if (!Word.empty()) {
    Next += Word.size();
    return Word.lower();
  }
  if (Next == Text.size())
    fail(Next, "the description ends where a word is expected");
  else if (isPrint(Text[Next]))
    fail(Next, "unexpected '" + Twine(Text[Next]) + "'; expected a word");
  else
    fail(Next, "unexpected byte 0x" + toHex(Text.substr(Next, 1)));
  return "";
}

Form Source::readForm(unsigned Depth) {
  Form F;
  F.Position = Next;
  F.IsList = Text[Next] == '(';
  if (!F.IsList) {
    F.Word = readWord();
    return F;
  }
  if (Depth >= DJ_MAX_NESTING) {
    fail(F, "lists are nested more than " + Twine(DJ_MAX_NESTING) + " deep");
    return F;
  }

  ++Next;
  skipBlanks();
  F.Word = readWord();
  while (!failed()) {
    skipBlanks();
    if (Next == Text.size()) {
      fail(F, "this '(' is never closed");
    } else if (Text[Next] == ')') {
      ++Next;
      break;
    } else {
      F.Rest.push_back(readForm(Depth + 1));
    }
  }
  return F;
}

std::vector<Form> Source::read() {
  if (Text.size() > DJ_MAX_DESCRIPTION_BYTES)
    fail(0, "the description is longer than " +
                Twine(DJ_MAX_DESCRIPTION_BYTES) + " bytes");
  if (Text.starts_with("\xFF\xFE") || Text.starts_with("\xFE\xFF"))
    fail(0, "the description is in UTF-16; save it as UTF-8");

  std::vector<Form> Forms;
  for (skipBlanks(); !failed() && Next < Text.size(); skipBlanks())
    Forms.push_back(readForm(0));
  return Forms;
}

unsigned Source::number(const Form &F, StringRef What, unsigned Min,
                        unsigned Max) {
  unsigned Value = 0;
  if (!F.IsList && !StringRef(F.Word).getAsInteger(10, Value) && Value >= Min &&
      Value <= Max)
    return Value;
  fail(F, What + " must be a number from " + Twine(Min) + " to " + Twine(Max) +
              ", not '" + F.Word + "'");
  return Min;
}

bool Source::expectCount(const Form &F, size_t Min, size_t Max) {
  const size_t Count = F.Rest.size();
  if (Count >= Min && Count <= Max)
    return true;
  const size_t Bound = Count < Min ? Min : Max;
  const char *Limit = Min == Max ? "" : Count < Min ? "at least " : "at most ";
  fail(F, "'" + F.Word + "' takes " + Limit + Twine(Bound) +
              (Bound == 1 ? " operand" : " operands") + ", not " +
              Twine(Count));
  return false;
}
