//===- Parser.cpp - The sections of a description -------------------------===//

#include "Aggregates.h"
#include "Pipelines.h"
#include "Types.h"
#include "deformjit/Btree.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace deformjit;
using llvm::ArrayRef;
using llvm::StringLiteral;
using llvm::StringRef;
using llvm::Twine;

// Each list is in the order of its enum.
static constexpr StringLiteral KernelNames[] = {
    "deform", "qual", "project", "scan", "aggregate", "btree", "pipeline"};
static constexpr StringLiteral InputFormNames[] = {"tuple", "values", "page",
                                                   "partner"};
static constexpr StringLiteral GroupingNames[] = {"none", "hashed", "sorted"};
static constexpr StringLiteral ComparatorNames[] = {"inline", "collated",
                                                    "call"};

static constexpr StringLiteral RareNames[] = {"hand-back", "call"};

static constexpr StringLiteral SectionNames[] = {
    "kernel",     "input", "arguments", "where",  "output", "group",
    "accumulate", "order", "rare",      "stages", "sink"};

StringRef deformjit::spelling(KernelKind Kind) {
  return KernelNames[static_cast<unsigned>(Kind)];
}

static bool compares(Comparator Method, Type Ty) {
  if (Method == Comparator::Call || Ty.Kind == TypeKind::Text)
    return true;
  // Fixed strings are compared by unrolled code; the longest is a name.
  constexpr unsigned MaxInlineWidth = 64;
  return Method == Comparator::Inline && !Ty.isFloat() && Ty.width() != 0 &&
         Ty.width() <= MaxInlineWidth;
}

namespace {
class Parser {
public:
  explicit Parser(Source &S) : S(S), Exprs(S, D) {}
  Description parse();

private:
  const Form *take(StringRef Section);
  const Form *require(StringRef Section);

  void parseInput(const Form &F);
  void checkInputs();
  void parseClauses(const Form &F);
  void parseGroup(const Form &F);
  void parseOrders(const Form &F);
  void parseBody();

  Source &S;
  Description D;
  ExprParser Exprs;
  const Form *Kernel = nullptr;
  /// The sections that have not been used yet.
  llvm::StringMap<const Form *> Sections;
};
} // namespace

const Form *Parser::take(StringRef Section) {
  const Form *F = Sections.lookup(Section);
  Sections.erase(Section);
  return F;
}

const Form *Parser::require(StringRef Section) {
  const Form *F = take(Section);
  if (!F)
    S.fail(*Kernel, "kernel " + spelling(D.Kind) + " needs a section (" +
                        Section + " ...)");
  return F;
}

void Parser::parseInput(const Form &F) {
  if (!S.expectCount(F, 2, AnyNumber))
    return;
  const Form &Name = F.Rest[0];
  if (Name.IsList || !llvm::isAlpha(Name.Word[0]) ||
      StringRef(Name.Word).contains('.'))
    S.fail(Name, "an input's name starts with a letter and has no '.'");
  if (llvm::any_of(D.Inputs,
                   [&](const Input &I) { return I.Name == Name.Word; }))
    S.fail(Name, "there is already an input '" + Name.Word + "'");
  const auto Kind =
      S.choose<InputForm>(F.Rest[1], "input form", InputFormNames);
  if (Kind != InputForm::Partner && D.Inputs.size() >= DJ_MAX_INPUTS)
    S.fail(F, "a kernel has at most " + Twine(DJ_MAX_INPUTS) + " inputs");
  if (Kind != InputForm::Partner && !D.Inputs.empty() &&
      D.Inputs.back().Form == InputForm::Partner)
    S.fail(F, "partners come after the other inputs");
  if (S.failed())
    return;
  std::vector<Column> Columns = parseColumns(S, ArrayRef(F.Rest).drop_front(2));
  if (Kind == InputForm::Partner && llvm::any_of(Columns, [](const Column &C) {
        return C.NotNull || C.HasMissing;
      }))
    S.fail(F, "a partner's columns are neither not-null nor missing");
  D.Inputs.push_back({Name.Word, Kind, FinalizedLayout(std::move(Columns))});
}

void Parser::checkInputs() {
  const size_t Partners = llvm::count_if(
      D.Inputs, [](const Input &I) { return I.Form == InputForm::Partner; });
  if (Partners > 0 && D.Kind != KernelKind::Pipeline)
    S.fail(*Kernel, "only a pipeline has partners");
  auto OnlyInputIs = [&](InputForm Form) {
    return D.Inputs.size() == Partners + 1 && D.Inputs[0].Form == Form;
  };
  const bool HasPage = llvm::any_of(
      D.Inputs, [](const Input &I) { return I.Form == InputForm::Page; });
  const bool TakesPage = D.Kind == KernelKind::Scan ||
                         D.Kind == KernelKind::Aggregate ||
                         D.Kind == KernelKind::Pipeline;

  if ((D.Kind == KernelKind::Deform || D.Kind == KernelKind::Btree) &&
      !OnlyInputIs(InputForm::Tuple))
    S.fail(*Kernel,
           "kernel " + spelling(D.Kind) + " needs exactly one input, a tuple");
  else if (HasPage && !TakesPage)
    S.fail(*Kernel, "kernel " + spelling(D.Kind) + " cannot read a page");
  else if ((HasPage || D.Kind == KernelKind::Scan) &&
           !OnlyInputIs(InputForm::Page))
    S.fail(*Kernel, "a kernel over a page needs exactly one input, the page");
}

void Parser::parseClauses(const Form &F) {
  S.expectCount(F, 1, AnyNumber);
  for (const Form &Clause : F.Rest) {
    D.Clauses.push_back(Exprs.parseBoolean(Clause));
    if (D.Kind == KernelKind::Scan && D.Clauses.back().hasCall())
      S.fail(Clause, "a scan evaluates rows ahead, so it cannot make calls");
  }
}

void Parser::parseGroup(const Form &F) {
  if (!S.expectCount(F, 1, AnyNumber))
    return;
  D.Grouped = S.choose<Grouping>(F.Rest[0], "grouping", GroupingNames);
  for (const Form &Key : ArrayRef(F.Rest).drop_front()) {
    D.Keys.push_back(Exprs.parse(Key));
    if (D.Keys.back().Ty.Kind == TypeKind::CString)
      S.fail(Key, "a cstring cannot be a key");
  }
  if (D.Keys.empty() != (D.Grouped == Grouping::None))
    S.fail(F, "hashed and sorted grouping need keys, and none takes none");
}

void Parser::parseOrders(const Form &F) {
  const FinalizedLayout &Layout = D.Inputs[0].Layout;
  if (Layout.size() == 0 || Layout.size() > DJ_MAX_INDEX_COLUMNS)
    S.fail(*Kernel,
           "a btree has 1 to " + Twine(DJ_MAX_INDEX_COLUMNS) + " columns");
  if (!S.expectCount(F, Layout.size(), Layout.size()))
    return;
  for (const Form &Order : F.Rest) {
    const Type Ty = Layout[D.Orders.size()].Ty;
    ColumnOrder &O = D.Orders.emplace_back();
    O.Method = S.choose<Comparator>(Order, "comparator", ComparatorNames);
    if (!compares(O.Method, Ty))
      S.fail(Order, "'" + Order.Word + "' does not apply to this " +
                        spelling(Ty.Kind) + " column");
    for (const Form &Option : Order.Rest) {
      if (Option.Word == "desc" && !Option.IsList)
        O.Descending = true;
      else if (Option.Word == "nulls-first" && !Option.IsList)
        O.NullsFirst = true;
      else
        S.fail(Option, "unknown order option '" + Option.Word +
                           "'; expected desc or nulls-first");
    }
  }
}

void Parser::parseBody() {
  if (D.Kind == KernelKind::Btree) {
    if (const Form *F = require("order"))
      parseOrders(*F);
    return;
  }
  if (D.Kind == KernelKind::Deform) {
    const unsigned Columns = D.Inputs[0].Layout.size();
    if (Columns == 0)
      S.fail(*Kernel, "there are no columns to deform");
    D.DeformedColumns =
        Kernel->Rest.size() == 1
            ? Columns
            : S.number(Kernel->Rest[1], "the number of columns", 1, Columns);
    return;
  }

  if (const Form *F = take("rare"); F && S.expectCount(*F, 1, 1))
    D.CallsWhenRare =
        S.choose<unsigned>(F->Rest[0], "way with rare cases", RareNames);
  if (const Form *F = take("arguments"))
    for (const Form &A : F->Rest)
      D.Arguments.push_back(parseArgument(S, A));
  if (D.Kind == KernelKind::Pipeline) {
    const Form *Stages = take("stages");
    if (const Form *F = require("sink"))
      parsePipeline(S, Exprs, D, Stages, *F);
  } else if (D.Kind == KernelKind::Project) {
    if (const Form *F = require("output"))
      for (const Form &Output : F->Rest)
        D.Outputs.push_back(Exprs.parse(Output));
  } else if (D.Kind != KernelKind::Aggregate) {
    if (const Form *F = require("where"))
      parseClauses(*F);
  } else {
    if (const Form *F = take("where"))
      parseClauses(*F);
    if (const Form *F = take("group"))
      parseGroup(*F);
    if (const Form *F = require("accumulate"))
      D.Accumulators = parseAccumulators(S, Exprs, *F, /*InPipeline=*/false);
  }
}

Description Parser::parse() {
  const std::vector<Form> Forms = S.read();
  for (const Form &F : Forms) {
    if (S.failed())
      return {};
    S.choose<unsigned>(F, "section", SectionNames);
    if (!F.IsList)
      S.fail(F, "a section is a list, as in (" + F.Word + " ...)");
    else if (F.Word == "input")
      parseInput(F);
    else if (!Sections.try_emplace(F.Word, &F).second)
      S.fail(F, "there is already a section (" + F.Word + " ...)");
  }

  Kernel = take("kernel");
  if (!Kernel)
    S.fail(0, "the description has no section (kernel ...)");
  if (!Kernel || S.failed() || !S.expectCount(*Kernel, 1, AnyNumber))
    return {};
  D.Kind = S.choose<KernelKind>(Kernel->Rest[0], "kernel", KernelNames);
  S.expectCount(*Kernel, 1, D.Kind == KernelKind::Deform ? 2 : 1);
  checkInputs();
  if (S.failed())
    return {};

  parseBody();
  for (const Form &F : Forms)
    if (Sections.contains(F.Word))
      S.fail(F, "kernel " + spelling(D.Kind) + " takes no section (" + F.Word +
                    " ...)");
  return std::move(D);
}

llvm::Expected<Description> deformjit::parseDescription(StringRef Text,
                                                        StringRef Name) {
  Source S(Text, Name);
  Description D = Parser(S).parse();
  if (S.failed())
    return S.takeError();
  return D;
}
