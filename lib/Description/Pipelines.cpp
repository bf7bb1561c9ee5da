//===- Pipelines.cpp - Parsing stages and sinks ---------------------------===//

#include "Pipelines.h"
#include "Aggregates.h"
#include "Joins.h"
#include "Sorts.h"
#include "deformjit/Pipeline.h"

#include "llvm/ADT/Sequence.h"

using namespace deformjit;
using llvm::ArrayRef;
using llvm::StringLiteral;
using llvm::Twine;

static bool readsPage(const Description &D) {
  return !D.Inputs.empty() && D.Inputs[0].Form == InputForm::Page;
}

namespace {
struct StageParser {
#define STAGE(Name, Spelling) void parse##Name(const Form &F, Stage &Result);
#include "deformjit/Stages.def"

  Source &S;
  ExprParser &Exprs;
  Description &D;
};
} // namespace

void StageParser::parseFilter(const Form &F, Stage &Result) {
  S.expectCount(F, 1, AnyNumber);
  for (const Form &Clause : F.Rest)
    Result.Exprs.push_back(Exprs.parseBoolean(Clause));
}

void StageParser::parseSelect(const Form &F, Stage &Result) {
  const std::vector<Stage> &Before = D.Flow.Stages;
  if (!readsPage(D) ||
      (!Before.empty() && Before.back().Kind != StageKind::Select))
    S.fail(F, "'select' needs a page, and comes before any other stage");
  parseFilter(F, Result);
  if (llvm::any_of(Result.Exprs, [](const Expr &E) { return E.hasCall(); }))
    S.fail(F, "'select' evaluates rows ahead, so it cannot make calls");
}

void StageParser::parseProject(const Form &F, Stage &Result) {
  if (!S.expectCount(F, 2, DJ_MAX_COLUMNS + 1))
    return;
  const std::string &Name = F.Rest[0].Word;
  if (F.Rest[0].IsList ||
      llvm::any_of(D.Inputs, [&](const Input &I) { return I.Name == Name; }))
    S.fail(F.Rest[0], "'project' starts with a new name for its results");
  std::vector<Column> Columns;
  for (const Form &Each : ArrayRef(F.Rest).drop_front())
    Columns.push_back({Result.Exprs.emplace_back(Exprs.parse(Each)).Ty});
  Result.Input = D.Inputs.size();
  D.Inputs.push_back(
      {Name, InputForm::Computed, FinalizedLayout(std::move(Columns))});
}

void StageParser::parseProbe(const Form &F, Stage &Result) {
  parseProbeStage(S, Exprs, D, F, Result);
}

void StageParser::parseLookup(const Form &F, Stage &Result) {
  parseLookupStage(S, Exprs, D, F, Result);
}

void StageParser::parseMerge(const Form &F, Stage &Result) {
  parseMergeStage(S, Exprs, D, F, Result);
}

static Sink parseOutputSink(Source &S, ExprParser &Exprs, const Description &D,
                            const Form &F) {
  Sink Result;
  Result.Kind = SinkKind::Output;
  if (readsPage(D))
    S.fail(F, "'output' holds one row, so it cannot take a page");
  for (const Form &Each : F.Rest) {
    Result.Places.push_back(Result.Values.size());
    Result.Values.push_back(Exprs.parse(Each));
  }
  return Result;
}

static Stage parseStage(StageParser Parser, const Form &F) {
  static constexpr StringLiteral Names[] = {
#define STAGE(Name, Spelling) Spelling,
#include "deformjit/Stages.def"
  };
  Stage Result{Parser.S.choose<StageKind>(F, "stage", Names), {}};
  switch (Result.Kind) {
#define STAGE(Name, Spelling)                                                  \
  case StageKind::Name:                                                        \
    Parser.parse##Name(F, Result);                                             \
    break;
#include "deformjit/Stages.def"
  }
  return Result;
}

void deformjit::parsePipeline(Source &S, ExprParser &Exprs, Description &D,
                              const Form *Stages, const Form &End) {
  // In the order of SinkKind.
  static constexpr StringLiteral SinkNames[] = {"selection", "aggregate",
                                                "build", "output", "sort"};
  // There is nobody to hand a row back to, once a stage has worked on it.
  D.CallsWhenRare = true;
  if (Stages && S.expectCount(*Stages, 0, DJ_MAX_STAGES))
    for (const Form &F : Stages->Rest)
      D.Flow.Stages.push_back(parseStage({S, Exprs, D}, F));
  checkPartners(S, D, End);
  if (S.failed() || !S.expectCount(End, 1, 1))
    return;

  const Form &F = End.Rest[0];
  const auto Kind = S.choose<SinkKind>(F, "sink", SinkNames);
  if (Kind == SinkKind::Aggregate)
    D.Flow.End = parseAggregateSink(S, Exprs, F);
  else if (Kind == SinkKind::Build)
    D.Flow.End = parseBuildSink(S, Exprs, F);
  else if (Kind == SinkKind::Output)
    D.Flow.End = parseOutputSink(S, Exprs, D, F);
  else if (Kind == SinkKind::Sort)
    D.Flow.End = parseSortSink(S, Exprs, F);
  else if (D.Flow.Stages.empty() ||
           D.Flow.Stages.back().Kind != StageKind::Select)
    S.fail(F, "'selection' follows 'select' stages, and no others");
}

Pipeline deformjit::asPipeline(const Description &D) {
  if (D.Kind == KernelKind::Pipeline)
    return D.Flow;

  Pipeline P;
  const ArrayRef<Expr> Clauses = D.Clauses;
  const ArrayRef<Expr> Ahead = Clauses.take_while(
      [&](const Expr &E) { return readsPage(D) && !E.hasCall(); });
  if (!Ahead.empty())
    P.Stages.push_back({StageKind::Select, Ahead.vec()});
  if (Ahead.size() < Clauses.size())
    P.Stages.push_back(
        {StageKind::Filter, Clauses.drop_front(Ahead.size()).vec()});

  if (D.Kind == KernelKind::Qual) {
    P.End.Kind = SinkKind::Verdict;
  } else if (D.Kind == KernelKind::Project) {
    P.End.Kind = SinkKind::Output;
    P.End.Values = D.Outputs;
    llvm::append_range(P.End.Places, llvm::seq<unsigned>(D.Outputs.size()));
  } else if (D.Kind == KernelKind::Aggregate) {
    P.End.Kind = SinkKind::HostGroups;
    P.End.Sets.push_back({D.Grouped == Grouping::None     ? SetKind::Plain
                          : D.Grouped == Grouping::Hashed ? SetKind::Hashed
                                                          : SetKind::Sorted,
                          D.Keys});
    P.End.Accumulators = D.Accumulators;
  }
  return P;
}
