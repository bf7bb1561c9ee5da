//===- Host.cpp - What the server is to a kernel --------------------------===//

#include "Host.h"
#include "deformjit/Format.h"
#include "deformjit/Runtime.h"

using namespace deformjit;

/// A minimal tuple starts this far into the header of a heap tuple.
static constexpr size_t MinimalTupleOffset = 8;
/// The server leaves the datum of a NULL arbitrary.
static constexpr DJDatum Garbage = 0xDEADDEADDEADDEAD;

static DJDatum datumIn(Guarded &Memory, Type Ty, const Cell &Value) {
  if (!Value)
    return Garbage;
  return fetchStored(Ty, Ty.isByValue() ? Value->data() : Memory.atEnd(*Value));
}

DJDatum Host::lastingDatum(Type Ty, const Cell &Value) {
  return datumIn(Lasting.emplace_back(), Ty, Value);
}

DJDatum Host::makeSet(const ArgumentValue &Value) {
  const size_t Count = Value.Items.size();
  auto *Set = allocate<DJSet>();
  auto *Items = Lasting.emplace_back().array<int64_t>(Count);
  if (Value.Is == ArgumentValue::Integers) {
    for (size_t I = 0; I < Count; ++I)
      Items[I] = readAs<int64_t>(Value.Items[I].data());
    dj_make_integer_set(Set, Items, Count);
  } else {
    auto *Strings = allocate<DJKey>(Count);
    for (size_t I = 0; I < Count; ++I)
      Strings[I] = {0, static_cast<int64_t>(Value.Items[I].size()),
                    Value.Items[I].data()};
    dj_make_string_set(Set, Strings, Items, Count);
  }
  return reinterpret_cast<DJDatum>(Set);
}

struct Host::EchoCall {
  DJCall Call;
  Host *Owner;
  bool IsNull;
  DJArgument Operands[DJ_MAX_OPERATIONS];
};

DJDatum Host::makeEcho() {
  auto *Echo = allocate<EchoCall>();
  Echo->Owner = this;
  Echo->Call = {[](void *Info) {
                  auto *Self = static_cast<EchoCall *>(Info);
                  ++Self->Owner->Calls;
                  Self->IsNull |= Self->Operands[0].isnull;
                  return Self->IsNull ? Garbage : Self->Operands[0].value;
                },
                Echo, Echo->Operands, &Echo->IsNull};
  return reinterpret_cast<DJDatum>(&Echo->Call);
}

Host::Host(const Description &D, const RowsFile &File)
    : DJFrame{}, D(D), File(File) {
  dj_init_runtime(&Runtime);
  Runtime.allocate = [](DJFrame *Frame, size_t Size) -> void * {
    return static_cast<Host *>(Frame)->allocate<char>(Size);
  };
  Runtime.start_row = [](DJFrame *) {};
  Runtime.keep_value = [](DJFrame *Frame, DJTransition *State,
                          const void *Value) {
    const size_t Size = varlenaSize(static_cast<const char *>(Value));
    char *Copy = static_cast<Host *>(Frame)->allocate<char>(8 + Size) + 8;
    std::memcpy(Copy, Value, Size);
    *State = {reinterpret_cast<DJDatum>(Copy), false, false};
  };
  // Toasted values here have no contents, so each holds the same word.
  static constexpr std::string_view Detoasted = "detoasted";
  Runtime.detoast = [](DJFrame *Frame, const void *) -> const void * {
    char *Copy = static_cast<Host *>(Frame)->allocate<char>(
                     8 + DJ_VARLENA_HEADER + Detoasted.size()) +
                 8;
    dj_pack_string(Copy, Detoasted.data(), Detoasted.size());
    ++static_cast<Host *>(Frame)->Calls;
    return Copy;
  };
  Runtime.detoasted_length = [](const void *) { return Detoasted.size(); };
  Runtime.resolve = [](DJFrame *Frame, size_t Index) {
    const_cast<DJArgument &>(Frame->arguments[Index]) = {Garbage, true, false};
    ++static_cast<Host *>(Frame)->Calls;
  };
  runtime = &Runtime;
  page = &Page;

  auto *Arguments =
      Lasting.emplace_back().array<DJArgument>(D.Arguments.size());
  for (size_t I = 0; I < D.Arguments.size(); ++I) {
    const ArgumentValue &A = File.Arguments[I];
    if (A.Is == ArgumentValue::Plain)
      Arguments[I] = {lastingDatum(D.Arguments[I].Ty, A.Value), !A.Value,
                      false};
    else if (A.Is == ArgumentValue::Pending)
      Arguments[I] = {Garbage, false, true};
    else
      Arguments[I].value =
          A.Is == ArgumentValue::Echo ? makeEcho() : makeSet(A);
  }
  arguments = Arguments;

  for (size_t I = 0; I < D.Inputs.size(); ++I) {
    const FinalizedLayout &Layout = D.Inputs[I].Layout;
    auto *Defaults = Lasting.emplace_back().array<DJDefault>(Layout.size());
    for (size_t At = 0; At < File.Defaults[I].size(); ++At)
      if (const Cell &Value = File.Defaults[I][At])
        Defaults[At] = {true, lastingDatum(Layout[At].Ty, Value)};
    inputs[I].defaults = Defaults;
    if (D.Inputs[I].Form == InputForm::Values)
      Memory[I].Columns.resize(Layout.size());
  }
}

std::string Host::tupleOf(size_t Row, unsigned Input) const {
  return formTuple(D.Inputs[Input].Layout, File.Rows[Row].Inputs[Input],
                   Row % 2 ? UINT16_MAX : 0);
}

void Host::loadRow(size_t Row, Placement Where) {
  for (unsigned I = 0; I < D.Inputs.size(); ++I) {
    InputMemory &M = Memory[I];
    if (D.Inputs[I].Form == InputForm::Tuple) {
      inputs[I].tuple =
          Where == Placement::Heap
              ? M.Tuple.atEnd(tupleOf(Row, I))
              : M.Tuple.atStart(tupleOf(Row, I), MinimalTupleOffset);
      continue;
    }
    const FinalizedLayout &Layout = D.Inputs[I].Layout;
    auto *Datums = M.Values.array<DJDatum>(Layout.size());
    auto *Nulls = M.IsNull.array<bool>(Layout.size());
    std::vector<Cell> Cells = File.Rows[Row].Inputs[I];
    for (size_t At = 0; At < Layout.size(); ++At) {
      if (At == Cells.size())
        Cells.push_back(At < File.Defaults[I].size() ? File.Defaults[I][At]
                                                     : std::nullopt);
      Datums[At] = datumIn(M.Columns[At], Layout[At].Ty, Cells[At]);
      Nulls[At] = !Cells[At];
    }
    inputs[I].values = Datums;
    inputs[I].isnull = Nulls;
  }
}

/// As in the server, the first row lies at the end of the page. Every other
/// line is left unused, so that a row is not mistaken for its line.
size_t Host::loadPage(size_t First) {
  constexpr size_t LineBytes = 2 * sizeof(uint32_t);
  std::vector<std::string> Tuples;
  auto Padded = [](size_t Size) { return (Size + 7) & ~size_t(7); };
  size_t Used = DJ_PAGE_LINES;
  for (size_t Row = First; Row < File.Rows.size(); ++Row) {
    std::string Tuple = tupleOf(Row, 0);
    Used += LineBytes + Padded(Tuple.size());
    if (Row > First && (File.Rows[Row].StartsPage || Used > DJ_OFFSET_MASK))
      break;
    Tuples.push_back(std::move(Tuple));
  }

  const auto Count = static_cast<int32_t>(Tuples.size());
  auto *Lines = Visible.array<uint16_t>(Count);
  std::string Bytes(DJ_PAGE_LINES + Count * LineBytes, '\0');
  for (int32_t I = Count - 1; I >= 0; --I) {
    Bytes.resize(Padded(Bytes.size()));
    // The offset, the state LP_NORMAL and the length, as C bit fields.
    const uint32_t Offset = Bytes.size();
    const uint32_t Length = Tuples[I].size() & DJ_OFFSET_MASK;
    Bytes.replace(DJ_PAGE_LINES + I * LineBytes + sizeof(uint32_t),
                  sizeof(uint32_t),
                  bytesOf(HostIsBigEndian ? Offset << 17 | 1U << 15 | Length
                                          : Length << 17 | 1U << 15 | Offset));
    Lines[I] = 2 * I + 2;
    Bytes += Tuples[I];
  }
  Page = {};
  Page.data = Memory[0].Tuple.atEnd(Bytes);
  Page.next = Page.data + Bytes.size();
  Page.visible = Lines;
  Page.selection = Selection.array<uint32_t>(Count);
  Page.count = Count;
  Page.selected = -1;
  return Count;
}
