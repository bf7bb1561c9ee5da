//===- Sorts.cpp - Parsing the sink that feeds a sort ---------------------===//

#include "Sorts.h"
#include "Aggregates.h"
#include "deformjit/Pipeline.h"

using namespace deformjit;
using llvm::StringLiteral;

std::pair<bool, bool> deformjit::parseOrder(Source &S, const Form &F) {
  static constexpr StringLiteral Names[] = {"asc", "desc", "asc-nulls-first",
                                            "desc-nulls-first"};
  const auto Order = S.choose<unsigned>(F, "order", Names);
  return {(Order & 1) != 0, (Order & 2) != 0};
}

static OrderedKey parseOrderedKey(Source &S, ExprParser &Exprs, const Form &F) {
  const auto [Descending, NullsFirst] = parseOrder(S, F);
  OrderedKey Key{{}, Descending, NullsFirst};
  if (S.expectCount(F, 1, 1))
    Key.Column = parseColumn(S, Exprs, F.Rest[0]);
  if (Key.Column.Ty.Kind == TypeKind::CString)
    S.fail(F, "a cstring cannot be a key");
  return Key;
}

Sink deformjit::parseSortSink(Source &S, ExprParser &Exprs, const Form &F) {
  enum class Part : uint8_t { Before, NotAfter, Row };
  static constexpr StringLiteral Names[] = {"before", "not-after", "row"};
  Sink Result;
  Result.Kind = SinkKind::Sort;
  for (const Form &Each : F.Rest) {
    const auto Kind = S.choose<Part>(Each, "part of a sort", Names);
    if (!Result.Values.empty() || (Kind != Part::Row && !Result.Bound.empty()))
      S.fail(Each, "a sort has at most one bound, and then at most one row");
    S.expectCount(Each, 1, Kind == Part::Row ? DJ_MAX_COLUMNS : DJ_MAX_KEYS);
    Result.DropsTies |= Kind == Part::Before;
    for (const Form &Item : Each.Rest) {
      if (Kind != Part::Row) {
        Result.Bound.push_back(parseOrderedKey(S, Exprs, Item));
        continue;
      }
      Result.Places.push_back(Result.Values.size());
      Result.Values.push_back(parseColumn(S, Exprs, Item));
    }
  }
  return Result;
}
