//===- Syntax.h - Words and parenthesised lists ---------------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_SYNTAX_H
#define DEFORMJIT_LIB_DESCRIPTION_SYNTAX_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace deformjit {

/// A word, or a list that starts with one.
struct Form {
  std::string Word; ///< In lower case.
  bool IsList = false;
  std::vector<Form> Rest;
  size_t Position = 0;
};

/// A description's text and the first error found in it. Parsing goes on after
/// an error, with harmless values, so that callers need not check each step.
class Source {
public:
  Source(llvm::StringRef Text, llvm::StringRef Name);

  /// The top-level forms.
  std::vector<Form> read();

  /// A word that must be a whole number from \p Min to \p Max.
  unsigned number(const Form &F, llvm::StringRef What, unsigned Min,
                  unsigned Max);
  /// The place of a form's word among \p Names.
  template <typename Enum>
  Enum choose(const Form &F, llvm::StringRef What,
              llvm::ArrayRef<llvm::StringLiteral> Names) {
    const auto *Found = llvm::find(Names, F.Word);
    if (Found != Names.end())
      return static_cast<Enum>(Found - Names.begin());
    fail(F, "unknown " + What + " '" + F.Word + "'; expected one of " +
                llvm::join(Names, ", "));
    return {};
  }
  /// Checks the number of forms after a list's first word.
  bool expectCount(const Form &F, size_t Min, size_t Max);

  void fail(size_t Position, const llvm::Twine &Cause);
  void fail(const Form &F, const llvm::Twine &Cause) {
    fail(F.Position, Cause);
  }
  bool failed() const { return Message.has_value(); }
  llvm::Error takeError();

private:
  void skipBlanks();
  std::string readWord();
  Form readForm(unsigned Depth);

  llvm::StringRef Text;
  llvm::StringRef Name;
  size_t Next = 0;
  std::optional<std::string> Message;
};

constexpr size_t AnyNumber = SIZE_MAX;

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_SYNTAX_H
