//===- Joins.cpp - Parsing the `probe` stage and the `build` sink ---------===//

#include "Joins.h"
#include "deformjit/ABI.h"

using namespace deformjit;
using llvm::ArrayRef;
using llvm::StringLiteral;
using llvm::StringRef;

/// Takes the next part if it has this name, and returns what is in it.
static std::optional<ArrayRef<Form>> takePart(ArrayRef<Form> &Parts,
                                              StringRef Name) {
  if (Parts.empty() || !Parts.front().IsList || Parts.front().Word != Name)
    return std::nullopt;
  const ArrayRef<Form> Contents = Parts.front().Rest;
  Parts = Parts.drop_front();
  return Contents;
}

static ArrayRef<Form> takeList(ArrayRef<Form> &Parts, StringRef Name) {
  return takePart(Parts, Name).value_or(ArrayRef<Form>());
}

static void parseHashes(Source &S, ExprParser &Exprs, ArrayRef<Form> Forms,
                        std::vector<Expr> &Into) {
  for (const Form &F : Forms)
    if (Into.emplace_back(Exprs.parse(F)).Ty.Kind != TypeKind::Int4)
      S.fail(F, "a key's hash is an int4");
}

static void parseRow(Source &S, ExprParser &Exprs, ArrayRef<Form> Forms,
                     std::vector<Expr> &Columns,
                     std::vector<unsigned> &Places) {
  for (; Forms.size() >= 2; Forms = Forms.drop_front(2)) {
    Places.push_back(S.number(Forms[0], "the place", 1, DJ_MAX_COLUMNS) - 1);
    if (Columns.emplace_back(Exprs.parse(Forms[1])).Op != Opcode::Column)
      S.fail(Forms[1], "expected a column; a 'project' stage can compute it");
  }
  if (!Forms.empty())
    S.fail(Forms[0], "'row' takes pairs of a place and a column");
}

static bool isGiven(const Description &D, unsigned Input) {
  return llvm::any_of(D.Flow.Stages, [&](const Stage &Each) {
    return (Each.Kind == StageKind::Probe || Each.Kind == StageKind::Lookup) &&
           Each.Input == Input;
  });
}

/// Sets the stage's input to the one that it names, or fails.
static const Input *findPartner(Source &S, const Description &D, const Form &F,
                                Stage &Result) {
  const auto Partner = llvm::find_if(D.Inputs, [&](const Input &I) {
    return I.Form == InputForm::Partner && I.Name == F.Rest[1].Word;
  });
  Result.Input = Partner - D.Inputs.begin();
  if (Partner != D.Inputs.end() && !isGiven(D, Result.Input))
    return &*Partner;
  S.fail(F.Rest[1], "'" + F.Word + "' names a partner input of its own");
  return nullptr;
}

static void expectUnread(Source &S, const Form &F, const Input &Partner) {
  if (!Partner.IsRead.empty())
    S.fail(F, "'" + Partner.Name + "' is read before it has been found");
}

void deformjit::parseProbeStage(Source &S, ExprParser &Exprs, Description &D,
                                const Form &F, Stage &Result) {
  // In the order of JoinKind.
  static constexpr StringLiteral Kinds[] = {
      "inner", "left", "anti", "right", "full", "right-anti", "right-semi"};
  if (!S.expectCount(F, 2, AnyNumber))
    return;
  Join &J = Result.Probe;
  J.Kind = S.choose<JoinKind>(F.Rest[0], "join", Kinds);
  const Input *Partner = findPartner(S, D, F, Result);
  if (!Partner)
    return;

  ArrayRef<Form> Parts = ArrayRef(F.Rest).drop_front(2);
  J.IsUnique = takePart(Parts, "unique").has_value();
  J.IsShared = takePart(Parts, "shared").has_value();
  J.Yields = takePart(Parts, "yields").has_value();
  std::vector<Expr> &All = Result.Exprs;
  parseHashes(S, Exprs, takeList(Parts, "keys"), All);
  J.Keys = All.size();
  parseRow(S, Exprs, takeList(Parts, "row"), All, J.Places);
  expectUnread(S, F, *Partner);
  for (const Form &Clause : takeList(Parts, "match"))
    All.push_back(Exprs.parseBoolean(Clause));
  J.Matches = All.size() - J.Keys - J.Places.size();
  for (const Form &Clause : takeList(Parts, "where"))
    All.push_back(Exprs.parseBoolean(Clause));
  if (!Parts.empty())
    S.fail(Parts[0], "the parts of a 'probe' are the lists unique, shared, "
                     "yields, keys, row, match and where, in that order");
}

void deformjit::parseLookupStage(Source &S, ExprParser &Exprs, Description &D,
                                 const Form &F, Stage &Result) {
  // In the order of JoinKind.
  static constexpr StringLiteral Kinds[] = {"inner", "left", "anti"};
  if (!S.expectCount(F, 2, AnyNumber))
    return;
  Join &J = Result.Probe;
  J.Kind = S.choose<JoinKind>(F.Rest[0], "join", Kinds);
  const Input *Partner = findPartner(S, D, F, Result);
  if (!Partner)
    return;

  ArrayRef<Form> Parts = ArrayRef(F.Rest).drop_front(2);
  J.IsUnique = takePart(Parts, "unique").has_value();
  for (const Form &Key : takeList(Parts, "keys"))
    Result.Exprs.push_back(Exprs.parse(Key));
  J.Keys = Result.Exprs.size();
  expectUnread(S, F, *Partner);
  for (const Form &Clause : takeList(Parts, "where"))
    Result.Exprs.push_back(Exprs.parseBoolean(Clause));
  if (!Parts.empty())
    S.fail(Parts[0], "the parts of a 'lookup' are the lists unique, keys and "
                     "where, in that order");
}

Sink deformjit::parseBuildSink(Source &S, ExprParser &Exprs, const Form &F) {
  Sink Result;
  Result.Kind = SinkKind::Build;
  ArrayRef<Form> Parts = F.Rest;
  Result.KeepsNulls = takePart(Parts, "keeps-nulls").has_value();
  parseHashes(S, Exprs, takeList(Parts, "keys"), Result.Hashes);
  parseRow(S, Exprs, takeList(Parts, "row"), Result.Values, Result.Places);
  if (!Parts.empty())
    S.fail(Parts[0], "the parts of a 'build' are the lists keeps-nulls, keys "
                     "and row, in that order");
  return Result;
}

void deformjit::checkPartners(Source &S, const Description &D, const Form &F) {
  for (const auto &[Number, I] : llvm::enumerate(D.Inputs))
    if (I.Form == InputForm::Partner && !isGiven(D, Number))
      S.fail(F, "no 'probe' stage finds the partner '" + I.Name + "'");
}
