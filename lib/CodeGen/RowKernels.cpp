//===- RowKernels.cpp - Quals and projections -----------------------------===//

#include "Emitters.h"
#include "Expressions/Row.h"

using namespace deformjit;

//   for (clause : clauses)
//     if (!clause(the columns up to the last that it reads))
//       return DJ_REJECTED;
//   return DJ_DONE;
void deformjit::emitQual(llvm::Module &M, const Description &D) {
  Kernel K(M, D);
  BasicBlock *Reject = K.exitBlock(DJ_REJECTED, "qual.fail");
  emitSingleRow(K, columnsRead(D), K.exitBlock(DJ_HANDED_BACK, "hand.back"),
                [&](Row &R) {
                  R.require(D.Clauses, Reject);
                  K.finish(DJ_DONE);
                });
}

//   for (i : outputs)
//     values[i], isnull[i] = outputs[i](row);
//   return DJ_DONE;
void deformjit::emitProjection(llvm::Module &M, const Description &D) {
  Kernel K(M, D);
  Value *Datums = K.framePointer(offsetof(DJFrame, values), "values");
  Value *Nulls = K.framePointer(offsetof(DJFrame, isnull), "isnull");
  emitSingleRow(K, columnsRead(D), K.exitBlock(DJ_HANDED_BACK, "hand.back"),
                [&](Row &R) {
                  for (size_t I = 0; I < D.Outputs.size(); ++I) {
                    const SqlValue V = R.evaluate(D.Outputs[I]);
                    K.store(R.datum(V), Datums, I * sizeof(DJDatum));
                    K.store(V.IsNull, Nulls, I);
                  }
                  K.finish(DJ_DONE);
                });
}
