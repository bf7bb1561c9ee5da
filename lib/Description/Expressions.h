//===- Expressions.h - Parsing and typing expressions ---------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H
#define DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H

#include "Syntax.h"
#include "deformjit/Description.h"

namespace deformjit {

class ExprParser {
public:
  /// \p D supplies the inputs and arguments that expressions may name.
  ExprParser(Source &S, const Description &D) : S(S), D(D) {}

  Expr parse(const Form &F);
  Expr parseBoolean(const Form &F);
  /// An expression whose value can be stored or passed on.
  Expr parseDatum(const Form &F);

private:
  Expr parseWord(const Form &F);
  Expr parseColumn(const Form &F);
  Expr parseLogical(Opcode Op, const Form &F);
  Expr parseChoice(Opcode Op, const Form &F);
  Expr parseWith(const Form &F);
  Expr parseCall(Opcode Op, const Form &F);
  Expr parseOperator(const Form &F);

  Source &S;
  const Description &D;
  std::vector<Type> Bound;
  unsigned Operations = 0;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H
