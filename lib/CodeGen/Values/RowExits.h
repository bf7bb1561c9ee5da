//===- RowExits.h - Where a row's rare cases go ---------------------------===//

#ifndef DEFORMJIT_LIB_CODEGEN_ROWEXITS_H
#define DEFORMJIT_LIB_CODEGEN_ROWEXITS_H

#include "Values/Kernel.h"

namespace deformjit {

class RowExits {
public:
  RowExits(Kernel &K, BasicBlock *HandBack, Value *InTurn)
      : K(K), Rare(HandBack), HandBack(HandBack),
        InTurn(InTurn ? InTurn : K.getTrue()) {}

  /// Leaves the fast path, unless \p IsNull makes that needless: for the cold
  /// block of the enclosing rescue or attempt, or else to hand the row back.
  void handBackIf(Value *Condition, Value *IsNull) {
    K.leaveIf(K.CreateAnd(Condition, K.CreateNot(IsNull)), Rare,
              Odds::Unlikely);
  }

  /// Code that may run ahead of its row passes an i1 that says whether it does
  /// not. Ahead, a cold path hands the row back rather than enter the server.
  void setInTurn(Value *Flag) { InTurn = Flag; }
  /// Starts a cold path that enters the server.
  void enterServer() {
    K.leaveIf(K.CreateNot(InTurn), HandBack);
    K.noteAllocation();
  }

  Kernel &K;

protected:
  BasicBlock *Rare;

private:
  BasicBlock *HandBack;
  Value *InTurn;
};

} // namespace deformjit

#endif // DEFORMJIT_LIB_CODEGEN_ROWEXITS_H
