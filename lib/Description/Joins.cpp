//===- Joins.cpp - Parsing joins' stages and the `build` sink -------------===//

#include "Joins.h"
#include "Sorts.h"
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
    if (Each.Kind == StageKind::Merge)
      return Each.Input == Input || Each.Probe.OuterInput == Input;
    return (Each.Kind == StageKind::Probe || Each.Kind == StageKind::Lookup) &&
           Each.Input == Input;
  });
}

/// Parses a join's kind, which may be any up to \p Last, the partner inputs
/// that it names, and `unique`. Returns its other parts, unless that has
/// failed.
static std::optional<ArrayRef<Form>>
parseOpening(Source &S, const Description &D, const Form &F, JoinKind Last,
             ArrayRef<unsigned *> Partners, Join &J) {
  // In the order of JoinKind.
  static constexpr StringLiteral Kinds[] = {
      "inner", "left", "anti", "right", "full", "right-anti", "right-semi"};
  if (!S.expectCount(F, 1 + Partners.size(), AnyNumber))
    return std::nullopt;
  J.Kind = S.choose<JoinKind>(
      F.Rest[0], "join",
      ArrayRef(Kinds).take_front(static_cast<size_t>(Last) + 1));

  ArrayRef<Form> Parts = ArrayRef(F.Rest).drop_front();
  for (unsigned *Number : Partners) {
    const auto Partner = llvm::find_if(D.Inputs, [&](const Input &I) {
      return I.Form == InputForm::Partner && I.Name == Parts[0].Word;
    });
    *Number = Partner - D.Inputs.begin();
    if (Partner == D.Inputs.end() || isGiven(D, *Number) ||
        (Number != Partners[0] && *Number == *Partners[0])) {
      S.fail(Parts[0], "'" + F.Word + "' names a partner input of its own");
      return std::nullopt;
    }
    Parts = Parts.drop_front();
  }
  J.IsUnique = takePart(Parts, "unique").has_value();
  return Parts;
}

/// Parses `where`, which is the last of the parts that \p Names lists.
static void parseEnding(Source &S, ExprParser &Exprs, const Form &F,
                        ArrayRef<Form> Parts, StringRef Names, Stage &Result) {
  for (const Form &Clause : takeList(Parts, "where"))
    Result.Exprs.push_back(Exprs.parseBoolean(Clause));
  if (!Parts.empty())
    S.fail(Parts[0], "the parts of a '" + F.Word + "' are the lists " + Names +
                         " and where, in that order");
}

static void expectUnread(Source &S, const Form &F, const Input &Partner) {
  if (!Partner.IsRead.empty())
    S.fail(F, "'" + Partner.Name + "' is read before it has been found");
}

void deformjit::parseProbeStage(Source &S, ExprParser &Exprs, Description &D,
                                const Form &F, Stage &Result) {
  Join &J = Result.Probe;
  auto Parts = parseOpening(S, D, F, JoinKind::RightSemi, {&Result.Input}, J);
  if (!Parts)
    return;
  J.IsShared = takePart(*Parts, "shared").has_value();
  J.Yields = takePart(*Parts, "yields").has_value();
  std::vector<Expr> &All = Result.Exprs;
  parseHashes(S, Exprs, takeList(*Parts, "keys"), All);
  J.Keys = All.size();
  parseRow(S, Exprs, takeList(*Parts, "row"), All, J.Places);
  expectUnread(S, F, D.Inputs[Result.Input]);
  for (const Form &Clause : takeList(*Parts, "match"))
    All.push_back(Exprs.parseBoolean(Clause));
  J.Matches = All.size() - J.Keys - J.Places.size();
  parseEnding(S, Exprs, F, *Parts, "unique, shared, yields, keys, row, match",
              Result);
}

void deformjit::parseLookupStage(Source &S, ExprParser &Exprs, Description &D,
                                 const Form &F, Stage &Result) {
  Join &J = Result.Probe;
  auto Parts = parseOpening(S, D, F, JoinKind::Anti, {&Result.Input}, J);
  if (!Parts)
    return;
  for (const Form &Key : takeList(*Parts, "keys"))
    Result.Exprs.push_back(Exprs.parse(Key));
  J.Keys = Result.Exprs.size();
  expectUnread(S, F, D.Inputs[Result.Input]);
  parseEnding(S, Exprs, F, *Parts, "unique, keys", Result);
}

static void parseMergeKey(Source &S, ExprParser &Exprs, const Form &F,
                          Stage &Result) {
  const auto [Descending, NullsFirst] = parseOrder(S, F);
  if (!S.expectCount(F, 2, 3))
    return;
  const bool IsCalled = F.Rest.size() == 3;
  if (IsCalled && (F.Rest[2].IsList || F.Rest[2].Word != "called"))
    S.fail(F.Rest[2], "only 'called' can follow a key's columns");
  Result.Probe.Orders.push_back({Descending, NullsFirst, IsCalled});

  const unsigned Inputs[] = {Result.Probe.OuterInput, Result.Input};
  for (const auto &[Side, Input] : llvm::zip(F.Rest, Inputs)) {
    const Expr &Key = Result.Exprs.emplace_back(Exprs.parse(Side));
    if (Key.Op != Opcode::Column || Key.Input != Input)
      S.fail(Side, "a key is a column of the outer input and one of the inner");
    if (!IsCalled &&
        !llvm::is_contained({TypeKind::Int2, TypeKind::Int4, TypeKind::Int8},
                            Key.Ty.Kind))
      S.fail(Side, "a key that is no integer must be 'called'");
  }
}

void deformjit::parseMergeStage(Source &S, ExprParser &Exprs, Description &D,
                                const Form &F, Stage &Result) {
  Join &J = Result.Probe;
  auto Parts = parseOpening(S, D, F, JoinKind::RightAnti,
                            {&J.OuterInput, &Result.Input}, J);
  if (!Parts)
    return;
  if (!D.Flow.Stages.empty() || D.Inputs[0].Form != InputForm::Partner)
    S.fail(F, "'merge' is the first stage, of a kernel with only partners");
  J.IsUnmarked = takePart(*Parts, "unmarked").has_value();
  for (const Form &Key : takeList(*Parts, "keys"))
    parseMergeKey(S, Exprs, Key, Result);
  J.Keys = J.Orders.size();
  parseEnding(S, Exprs, F, *Parts, "unique, unmarked, keys", Result);
  if (J.Keys == 0)
    S.fail(F, "'merge' needs a key");
  if (J.IsUnmarked && (Result.Exprs.size() > 2 * size_t{J.Keys} ||
                       !(J.IsUnique || J.Kind == JoinKind::Anti)))
    S.fail(F, "'unmarked' is for a unique or anti join without 'where'");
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
