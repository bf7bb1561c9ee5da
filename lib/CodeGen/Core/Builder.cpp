//===- Builder.cpp - Structured control flow over IRBuilder ---------------===//

#include "Core/Builder.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/TargetParser/Triple.h"

using namespace deformjit;
using namespace llvm;

Builder::Builder(Module &M, const Twine &Name, Type *Result,
                 ArrayRef<Parameter> Parameters)
    : IRBuilder(M.getContext(), InstSimplifyFolder(M.getDataLayout())) {
  SmallVector<Type *> Types;
  for (const Parameter &P : Parameters)
    Types.push_back(P.Ty);
  Function = Function::Create(FunctionType::get(Result, Types, false),
                              Function::ExternalLinkage, Name, M);
  Function->setDSOLocal(true);
  Function->addFnAttr(Attribute::NoUnwind);
  // An image links to nothing, so loops must not turn into library calls.
  Function->addFnAttr("no-builtins");
  for (auto [Argument, P] : zip(Function->args(), Parameters)) {
    Argument.setName(P.Name);
    if (P.NoAlias)
      Argument.addAttr(Attribute::NoAlias);
  }

  enter(block("entry"));
  BasicBlock *Start = block("start");
  CreateBr(Start);
  enter(Start);
}

bool Builder::isCharSigned() const {
  return Triple(module().getTargetTriple()).isX86();
}

Value *Builder::like(Value *Like, int64_t N) {
  Type *Ty = Like->getType();
  if (Ty->isFloatingPointTy())
    return ConstantFP::get(Ty, static_cast<double>(N));
  return ConstantInt::get(Ty, APInt(64, static_cast<uint64_t>(N), true)
                                  .sextOrTrunc(Ty->getScalarSizeInBits()));
}

Value *Builder::constantBytes(StringRef Name, ArrayRef<uint8_t> Bytes) {
  constexpr unsigned Margin = 8;
  GlobalVariable *Global = module().getNamedGlobal(Name);
  if (!Global) {
    SmallVector<uint8_t> Padded(Margin, 0);
    Padded.append(Bytes.begin(), Bytes.end());
    Constant *Data = ConstantDataArray::get(getContext(), Padded);
    Global = new GlobalVariable(module(), Data->getType(), /*isConstant=*/true,
                                GlobalValue::PrivateLinkage, Data, Name);
    Global->setAlignment(Align(Margin));
  }
  return at(Global, Margin);
}

Value *Builder::zeros(unsigned Size) {
  Size = alignTo(Size, 16);
  return constantBytes(("zeros" + Twine(Size)).str(),
                       SmallVector<uint8_t>(Size, 0));
}

Value *Builder::at(Value *Base, Value *Offset, const Twine &Name) {
  return CreateGEP(getInt8Ty(), Base, Offset, Name);
}

Value *Builder::at(Value *Base, int64_t Offset, const Twine &Name) {
  return at(Base, getInt64(Offset), Name);
}

Value *Builder::element(Value *Base, Value *Index, unsigned Size) {
  return CreateGEP(ArrayType::get(getInt8Ty(), Size), Base, Index);
}

Value *Builder::load(Type *Ty, Value *Base, int64_t Offset, const Twine &Name) {
  return CreateAlignedLoad(Ty, at(Base, Offset), Align(1), Name);
}

Value *Builder::loadUnsigned(unsigned Bits, Value *Base, int64_t Offset,
                             const Twine &Name) {
  return CreateZExt(load(getIntNTy(Bits), Base, Offset, Name), getInt64Ty());
}

Value *Builder::loadFlag(Value *Base, int64_t Offset, const Twine &Name) {
  return CreateIsNotNull(load(getInt8Ty(), Base, Offset), Name);
}

void Builder::store(Value *V, Value *Base, int64_t Offset) {
  if (V->getType()->isIntegerTy(1))
    V = CreateZExt(V, getInt8Ty());
  CreateAlignedStore(V, at(Base, Offset), Align(1));
}

Value *Builder::littleEndian(Value *V) {
  return isBigEndian() ? CreateUnaryIntrinsic(Intrinsic::bswap, V) : V;
}

Value *Builder::lowWordFirst(Value *V) {
  const unsigned Words = V->getType()->getScalarSizeInBits() / 64;
  if (!isBigEndian() || Words <= 1)
    return V;
  Value *Result = like(V, 0);
  for (uint64_t I = 0; I < Words; ++I) {
    Value *Word = CreateTrunc(CreateLShr(V, 64 * I), getInt64Ty());
    Result = CreateOr(CreateShl(Result, 64), CreateZExt(Word, V->getType()));
  }
  return Result;
}

Value *Builder::variable(Type *Ty, const Twine &Name) {
  return hoist([&] { return CreateAlloca(Ty, nullptr, Name); });
}

Value *Builder::variable(Value *Initial, const Twine &Name) {
  Value *Variable = variable(Initial->getType(), Name);
  store(Initial, Variable);
  return Variable;
}

Value *Builder::choose(Value *Condition, Value *Then, Value *Else,
                       const Twine &Name) {
  Value *Result = CreateSelect(Condition, Then, Else, Name);
  if (auto *Select = dyn_cast<SelectInst>(Result))
    Select->setMetadata(LLVMContext::MD_unpredictable,
                        MDBuilder(getContext()).createUnpredictable());
  return Result;
}

void Builder::prefetch(Value *Address) {
  CreateIntrinsic(getVoidTy(), llvm::Intrinsic::prefetch,
                  {Address, getInt32(0), getInt32(3), getInt32(1)});
}

Value *Builder::callPointer(Value *Base, size_t Offset, const Twine &Name,
                            Type *Result, ArrayRef<Value *> Operands) {
  SmallVector<Type *> Types;
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  return CreateCall(FunctionType::get(Result, Types, false),
                    load(getPtrTy(), Base, Offset, Name), Operands);
}

Value *Builder::anyBits(Value *V, int64_t Mask, const Twine &Name) {
  return CreateIsNotNull(CreateAnd(V, like(V, Mask)), Name);
}

Value *Builder::minimum(Value *A, Value *B) {
  return CreateBinaryIntrinsic(Intrinsic::umin, A, B);
}

Value *Builder::maximum(Value *A, Value *B) {
  return CreateBinaryIntrinsic(Intrinsic::umax, A, B);
}

Value *Builder::inRange(Value *V, int64_t Begin, int64_t End) {
  return CreateAnd(CreateICmpSGE(V, like(V, Begin)),
                   CreateICmpSLT(V, like(V, End)));
}

BasicBlock *Builder::block(const Twine &Name) {
  return BasicBlock::Create(getContext(), Name, Function);
}

/// The folder's analyses follow a jump into the block that is being filled, and
/// crash if that has nothing but phis. So it has a filler until it is left.
void Builder::enter(BasicBlock *Block) {
  if (BasicBlock *Left = GetInsertBlock()) {
    Block->moveAfter(Left);
    if (Left->getTerminator()) {
      auto *Filler = dyn_cast<FreezeInst>(Left->getFirstInsertionPt());
      if (Filler && Filler->getOperand(0) == getTrue())
        Filler->eraseFromParent();
    }
  }
  SetInsertPoint(Block);
  if (Block->empty() && any_of(predecessors(Block), [](BasicBlock *From) {
        return From->getSingleSuccessor() != nullptr;
      }))
    Insert(new FreezeInst(getTrue()));
}

void Builder::branch(Value *Condition, BasicBlock *Then, BasicBlock *Else,
                     Odds Chance) {
  MDBuilder Metadata(getContext());
  MDNode *Weights = nullptr;
  if (Chance != Odds::Even)
    Weights = Chance == Odds::Likely ? Metadata.createBranchWeights(1000, 1)
                                     : Metadata.createBranchWeights(1, 1000);
  CreateCondBr(Condition, Then, Else, Weights);
}

void Builder::leaveIf(Value *Condition, BasicBlock *Target, Odds Chance) {
  if (Condition == getFalse())
    return;
  BasicBlock *Next = block("next");
  branch(Condition, Target, Next, Chance);
  enter(Next);
}

void Builder::ifThen(Value *Condition, const Twine &Name,
                     function_ref<void()> Then, Odds Chance) {
  ifElse(
      Condition, Name,
      [&] {
        Then();
        return Values();
      },
      [] { return Values(); }, Chance);
}

Values Builder::ifElse(Value *Condition, const Twine &Name,
                       function_ref<Values()> Then, function_ref<Values()> Else,
                       Odds Chance) {
  if (const auto *Known = dyn_cast<ConstantInt>(Condition))
    return Known->isOne() ? Then() : Else();

  BasicBlock *ThenBlock = block(Name), *ElseBlock = block(Name + ".else");
  BasicBlock *Join = block(Name + ".end");
  branch(Condition, ThenBlock, ElseBlock, Chance);
  auto EmitArm = [&](BasicBlock *&Block, function_ref<Values()> Arm) {
    enter(Block);
    Values Results = Arm();
    Block = GetInsertBlock();
    CreateBr(Join);
    return Results;
  };
  const Values FromThen = EmitArm(ThenBlock, Then);
  const Values FromElse = EmitArm(ElseBlock, Else);

  enter(Join);
  Values Merged;
  for (auto [A, B] : zip_equal(FromThen, FromElse)) {
    PHINode *Phi =
        PHINode::Create(A->getType(), 2, "", Join->getFirstInsertionPt());
    Phi->addIncoming(A, ThenBlock);
    Phi->addIncoming(B, ElseBlock);
    Merged.push_back(Phi);
  }
  return Merged;
}

Values Builder::loop(const Twine &Name, const Values &Initial,
                     function_ref<Value *(const Values &)> While,
                     function_ref<Values(const Values &)> Body) {
  // Variables, not phis: the folder would simplify by a half-built phi.
  Values Variables, Current;
  for (Value *V : Initial)
    Variables.push_back(variable(V, Name + ".state"));
  BasicBlock *Head = block(Name), *Exit = block(Name + ".end");
  CreateBr(Head);

  enter(Head);
  for (auto [Variable, V] : zip_equal(Variables, Initial))
    Current.push_back(load(V->getType(), Variable));
  leaveIf(CreateNot(While(Current)), Exit);
  const Values Next = Body(Current);
  for (auto [Variable, V] : zip_equal(Variables, Next))
    store(V, Variable);
  CreateBr(Head);

  enter(Exit);
  return Current;
}
