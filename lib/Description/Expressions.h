//===- Expressions.h - Parsing and typing expressions ---------------------===//

#ifndef DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H
#define DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H

#include "Syntax.h"
#include "deformjit/Description.h"

namespace deformjit {

class ExprParser {
public:
  /// \p D supplies the inputs and arguments that expressions may name.
  ExprParser(Source &S, Description &D) : S(S), D(D) {}

  Expr parse(const Form &F);
  Expr parseBoolean(const Form &F);

private:
  Expr parseWord(const Form &F);
  Expr parseColumn(const Form &F);
  Expr parseLogical(Opcode Op, const Form &F);
  Expr parseChoice(Opcode Op, const Form &F);
  Expr parseWith(const Form &F);
  Expr parseCommon(const Form &F);
  Expr parseCall(Opcode Op, const Form &F);
  Expr parseRescue(const Form &F);
  Expr parseCallee(const Form &F);
  Expr parseOperator(const Form &F);
  Expr parseHelper(const Helper &H, const Form &F);
  bool fits(const Expr &E, Helper::Passed As) const;

  Source &S;
  Description &D;
  std::vector<Type> Bound;
  /// The rescue whose body is being parsed.
  const Expr *Rescue = nullptr;
  unsigned Operations = 0;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_DESCRIPTION_EXPRESSIONS_H
