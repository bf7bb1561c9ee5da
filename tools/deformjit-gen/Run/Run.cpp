//===- Run.cpp - Running a kernel on the rows of a file -------------------===//

#include "Run.h"
#include "GroupTable.h"
#include "Values.h"

using namespace deformjit;

/// What the arrays of results hold until a kernel writes them.
static constexpr char Unwritten = 0x55;

namespace {
class Runner {
public:
  Runner(const Description &D, const RowsFile &File, const DJImage &Image)
      : D(D), File(File), Image(Image), Frame(D, File) {}
  RunResult run();

private:
  void print(size_t Row, const std::string &Text);
  void fail(size_t Row, const std::string &Cause);
  DJStatus call() { return reinterpret_cast<DJKernel>(Image.entry)(&Frame); }
  void resetResults(size_t Count);
  template <typename TypeOf> std::string formatResults(size_t Count, TypeOf Ty);

  std::string deform(size_t Row);
  std::string evaluate(size_t Row);
  void runEachRow(std::string (Runner::*Once)(size_t));
  void scan();
  void aggregateRows(GroupTable &Groups);
  void aggregatePages(GroupTable &Groups);

  const Description &D;
  const RowsFile &File;
  const DJImage &Image;
  Host Frame;
  Guarded Values, IsNull;
  RunResult Result;
};
} // namespace

void Runner::print(size_t Row, const std::string &Text) {
  Result.Output += "row " + std::to_string(Row + 1) + ": " + Text + "\n";
}

void Runner::fail(size_t Row, const std::string &Cause) {
  if (Result.Problem.empty())
    Result.Problem = "deformjit-gen: error: the kernel is wrong on row " +
                     std::to_string(Row + 1) + ": " + Cause;
}

void Runner::resetResults(size_t Count) {
  Frame.values = Values.array<DJDatum>(Count, Unwritten);
  Frame.isnull = IsNull.array<bool>(Count, Unwritten);
}

template <typename TypeOf>
std::string Runner::formatResults(size_t Count, TypeOf Ty) {
  std::string Text;
  for (size_t I = 0; I < Count; ++I)
    Text += (I == 0 ? "" : ", ") +
            formatDatum(Ty(I), Frame.values[I], Frame.isnull[I]);
  return Text;
}

/// Starts from each column in turn, ending with the first.
std::string Runner::deform(size_t Row) {
  const FinalizedLayout &Layout = D.Inputs[0].Layout;
  const DJInput &In = Frame.inputs[0];
  const unsigned Wanted = D.DeformedColumns;
  const std::vector<DeformedColumn> Right =
      deformPlainly(Layout, static_cast<const char *>(In.tuple), In.defaults);

  uint32_t End = 0;
  for (unsigned From = Wanted; From-- > 0;) {
    resetResults(Wanted);
    const DJDatum Untouched = Frame.values[0];
    // With no valid column, the offset in a slot is stale.
    End = reinterpret_cast<DJDeformer>(Image.entry)(
        In.tuple, Frame.values, Frame.isnull, From,
        From == 0 ? 12345 : Right[From - 1].End, In.defaults);

    unsigned I = 0;
    while (I < Wanted &&
           Frame.values[I] == (I < From ? Untouched : Right[I].Value) &&
           readAs<char>(&Frame.isnull[I]) ==
               (I < From ? Unwritten : Right[I].IsNull))
      ++I;
    if (I < Wanted || End != Right[Wanted - 1].End) {
      fail(Row, "starting at column " + std::to_string(From + 1) + ", " +
                    (I < Wanted ? "column " + std::to_string(I + 1)
                                : "the final offset") +
                    " differs from the reference deformer's");
      return "wrong";
    }
  }
  return formatResults(Wanted, [&](size_t I) { return Layout[I].Ty; }) +
         " (ends at " + std::to_string(End) + ")";
}

std::string Runner::evaluate(size_t /*Row*/) {
  resetResults(D.Outputs.size());
  const DJStatus Status = call();
  if (Status != DJ_DONE)
    return Status == DJ_REJECTED ? "rejected" : "handed back";
  if (D.Kind == KernelKind::Qual)
    return "accepted";
  return formatResults(D.Outputs.size(),
                       [&](size_t I) { return D.Outputs[I].Ty; });
}

void Runner::runEachRow(std::string (Runner::*Once)(size_t)) {
  for (size_t Row = 0; Row < File.Rows.size(); ++Row) {
    Frame.loadRow(Row, Placement::Heap);
    const std::string Outcome = (this->*Once)(Row);
    print(Row, Outcome);

    const unsigned Calls = Frame.Calls;
    Frame.loadRow(Row, Placement::Minimal);
    if ((this->*Once)(Row) != Outcome)
      fail(Row, "as a minimal tuple it has another result");
    Frame.Calls = Calls;
  }
}

void Runner::scan() {
  const DJPage &Page = *Frame.page;
  for (size_t First = 0; First < File.Rows.size(); First += Page.count) {
    Frame.loadPage(First);
    call();
    int32_t Next = 0;
    for (int32_t Row = 0; Row < Page.count; ++Row) {
      if (Next >= Page.selected ||
          Page.selection[Next] >> DJ_ROW_SHIFT != uint32_t(Row))
        print(First + Row, "rejected");
      else if (Page.selection[Next++] & DJ_UNDECIDED)
        print(First + Row, "handed back");
      else
        print(First + Row, "accepted");
    }
    if (Next != Page.selected)
      fail(First, "the selection for its page is out of order");
  }
}

// The server would aggregate the first row of a group itself. Here the kernel
// gets it again, once the group is there.

void Runner::aggregateRows(GroupTable &Groups) {
  size_t Absorbed = 0;
  for (size_t Row = 0; Row < File.Rows.size(); ++Row) {
    Frame.loadRow(Row, Placement::Heap);
    DJStatus Status = call();
    if (Status == DJ_NEW_GROUP) {
      Groups.add();
      Status = call();
    }
    Absorbed += Status == DJ_DONE;
    if (Status == DJ_HANDED_BACK)
      print(Row, "handed back");
    else if (Status == DJ_NEW_GROUP)
      fail(Row, "it does not find the group that it asked for");
  }
  Result.Output += "aggregated: " + std::to_string(Absorbed) + "\n";
}

void Runner::aggregatePages(GroupTable &Groups) {
  DJPage &Page = *Frame.page;
  size_t Absorbed = 0;
  for (size_t First = 0; First < File.Rows.size(); First += Page.count) {
    Frame.loadPage(First);
    int32_t Retried = -1;
    for (DJStatus Status; (Status = call()) != DJ_DONE;) {
      if (Status == DJ_HANDED_BACK) {
        print(First + Page.first++, "handed back");
        continue;
      }
      if (std::exchange(Retried, Page.first) == Page.first)
        return fail(First + Page.first,
                    "it does not find the group that it asked for");
      Groups.add();
      --Page.cursor;
    }
    Absorbed += Page.absorbed;
  }
  Result.Output += "aggregated: " + std::to_string(Absorbed) + "\n";
}

RunResult Runner::run() {
  if (D.Kind == KernelKind::Deform) {
    runEachRow(&Runner::deform);
  } else if (D.Kind == KernelKind::Qual || D.Kind == KernelKind::Project) {
    runEachRow(&Runner::evaluate);
  } else if (D.Kind == KernelKind::Scan) {
    scan();
  } else {
    GroupTable Groups(D, File, Image, Frame);
    if (!D.Inputs.empty() && D.Inputs[0].Form == InputForm::Page)
      aggregatePages(Groups);
    else
      aggregateRows(Groups);
    Result.Output += Groups.format();
  }
  if (Frame.Calls > 0)
    Result.Output += "calls: " + std::to_string(Frame.Calls) + "\n";
  return std::move(Result);
}

RunResult deformjit::runKernel(const Description &D, std::string_view Bytes,
                               const RowsFile &File) {
  DJImage Image{};
  if (const char *Why = dj_load_image(&Image, Bytes.data(), Bytes.size()))
    return {"",
            std::string("deformjit-gen: error: cannot run the image: ") + Why};
  RunResult Result = Runner(D, File, Image).run();
  dj_unload_image(&Image);
  return Result;
}
