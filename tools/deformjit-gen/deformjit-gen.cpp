//===- deformjit-gen.cpp - The generator's driver -------------------------===//

#include "Pruner.h"
#include "Run/Run.h"
#include "Supervisor.h"
#include "deformjit/Compiler.h"
#include "deformjit/Job.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace deformjit;
using namespace llvm;

namespace {
enum class Output : uint8_t { RawIR, IR, Bitcode, Assembly, Image };
} // namespace

static cl::OptionCategory Options("Options");
static cl::OptionCategory JobOptions("Options that the provider passes");

static cl::opt<std::string> InputPath(cl::Positional, cl::init("-"),
                                      cl::desc("[description file]"),
                                      cl::cat(Options));
static cl::opt<Output> Emit(
    "emit", cl::desc("What to write"), cl::init(Output::IR), cl::cat(Options),
    cl::values(clEnumValN(Output::RawIR, "raw-ir", "IR as generated"),
               clEnumValN(Output::IR, "ir", "optimised IR (default)"),
               clEnumValN(Output::Bitcode, "bitcode", "the same as bitcode"),
               clEnumValN(Output::Assembly, "asm", "assembly"),
               clEnumValN(Output::Image, "image", "a loadable image")));
static cl::opt<Tier>
    Level("tier", cl::desc("How much work to put into it"),
          cl::init(Tier::Optimized), cl::cat(Options),
          cl::values(clEnumValN(Tier::Quick, "quick", "slower code, sooner"),
                     clEnumValN(Tier::Optimized, "optimized", "(default)")));
static cl::opt<std::string> OutputPath("o", cl::init("-"),
                                       cl::desc("Where to write it"),
                                       cl::value_desc("file"),
                                       cl::cat(Options));
static cl::opt<std::string>
    RowsPath("run", cl::value_desc("rows file"), cl::cat(Options),
             cl::desc("Run the kernel on these rows, and write the results"));
static cl::opt<std::string>
    TargetName("target", cl::value_desc("triple"), cl::cat(Options),
               cl::desc("x86_64, aarch64 or s390x (default: this machine)"));
static cl::opt<std::string>
    CPUName("cpu", cl::value_desc("name"), cl::cat(Options),
            cl::desc("As LLVM names it, such as x86-64-v3 (default: this "
                     "machine's, or another target's baseline)"));
static cl::opt<unsigned>
    SlowDown("slow-down", cl::value_desc("steps"), cl::cat(Options), cl::Hidden,
             cl::desc("Waste time in each call, to test the governor"));

static cl::opt<std::string>
    JobStem("job", cl::value_desc("stem"), cl::cat(JobOptions),
            cl::desc("Write stem.image or stem.failure, and exit with 0"));
static cl::opt<std::string>
    BuildId("build-id", cl::value_desc("number"), cl::cat(JobOptions),
            cl::desc("Refuse the job unless this is the same build"));
static cl::opt<unsigned> TimeLimit("time-limit", cl::init(30000),
                                   cl::value_desc("ms"), cl::cat(JobOptions),
                                   cl::desc("Stop the job after this long"));
static cl::opt<unsigned> MemoryLimit("memory-limit", cl::init(1024),
                                     cl::value_desc("MB"), cl::cat(JobOptions),
                                     cl::desc("Memory that the job may use"));
static cl::opt<unsigned>
    CacheLimit("cache-limit", cl::value_desc("kB"), cl::cat(JobOptions),
               cl::desc("Then prune the job's directory to this size"));

static Expected<std::string> render(Compilation &C, StringRef Text) {
  if (Emit != Output::RawIR)
    C.optimize();
  if (Emit == Output::Image)
    return C.link(Text);

  std::string Result;
  raw_string_ostream Out(Result);
  if (Emit == Output::Bitcode)
    C.writeBitcode(Out);
  else if (Emit != Output::Assembly)
    C.printIR(Out);
  else if (Error Failure = C.printAssembly(Out))
    return Failure;
  return Result;
}

/// Errors in the description already start with their place.
static Error fromDriver(Error Failure) {
  if (!Failure)
    return Failure;
  return createStringError("deformjit-gen: error: " +
                           toString(std::move(Failure)));
}

static Error writeResult(StringRef Bytes) {
  if (!JobStem.empty())
    return writeAtomically(JobStem + DJ_IMAGE_SUFFIX, Bytes);
  if (OutputPath == "-" && sys::Process::StandardOutIsDisplayed() &&
      (Emit == Output::Image || Emit == Output::Bitcode))
    return createStringError("the output is binary; name a file with -o");

  std::error_code Problem;
  raw_fd_ostream Out(OutputPath, Problem);
  if (!Problem) {
    Out << Bytes;
    Out.flush();
    Problem = Out.error();
    Out.clear_error();
  }
  return Problem ? createFileError(OutputPath, Problem) : Error::success();
}

static Error run(const Description &D, Compilation &C, StringRef Text) {
  if (D.Kind == KernelKind::Btree)
    return fromDriver(createStringError("--run cannot build index pages"));
  if (D.Kind == KernelKind::Pipeline)
    return fromDriver(createStringError("--run has no stages and sinks to lend "
                                        "a pipeline; those are the server's"));
  auto Rows = MemoryBuffer::getFileOrSTDIN(RowsPath);
  if (!Rows)
    return fromDriver(createFileError(RowsPath, Rows.getError()));
  const RowsFile File =
      readRows(D, (*Rows)->getBuffer(), (*Rows)->getBufferIdentifier());
  if (!File.Problem.empty())
    return createStringError(File.Problem);

  C.optimize();
  Expected<std::string> Image = C.link(Text);
  if (!Image)
    return fromDriver(Image.takeError());
  const RunResult Result = runKernel(D, *Image, File);
  if (!Result.Problem.empty())
    return createStringError(Result.Problem);
  return fromDriver(writeResult(Result.Output));
}

static Error checkOptions() {
  if (RowsPath.getNumOccurrences() == 0)
    return Error::success();
  if (RowsPath.empty())
    return createStringError("--run needs the name of a file");
  if (Emit.getNumOccurrences() > 0 || !JobStem.empty())
    return createStringError("--run cannot be combined with --emit or --job");
  if (RowsPath == "-" && InputPath == "-")
    return createStringError("the description and the rows cannot both come "
                             "from standard input");
  return Error::success();
}

static Error compile() {
  if (Error Failure = checkOptions())
    return fromDriver(std::move(Failure));
  if (!BuildId.empty() && BuildId != std::to_string(dj_build_id()))
    return createStringError("it is from another build than the provider that "
                             "this session has loaded");
  Expected<deformjit::Target> T =
      deformjit::Target::create(TargetName, CPUName);
  if (!T)
    return fromDriver(T.takeError());
  auto File = MemoryBuffer::getFileOrSTDIN(InputPath);
  if (!File)
    return fromDriver(createFileError(InputPath, File.getError()));

  const StringRef Text = (*File)->getBuffer();
  Expected<Description> D =
      parseDescription(Text, (*File)->getBufferIdentifier());
  if (!D)
    return D.takeError();
  Expected<Compilation> C = Compilation::generate(*T, *D, Level);
  if (!C)
    return fromDriver(C.takeError());
  if (SlowDown > 0)
    C->slowDown(SlowDown);
  if (!RowsPath.empty())
    return run(*D, *C, Text);
  Expected<std::string> Result = render(*C, Text);
  return fromDriver(Result ? writeResult(*Result) : Result.takeError());
}

int main(int Argc, char **Argv) {
  cl::HideUnrelatedOptions({&Options, &JobOptions});
  cl::SetVersionPrinter([](raw_ostream &Out) {
    Out << "deformjit-gen " DEFORMJIT_VERSION " (LLVM " LLVM_VERSION_STRING
           ", build "
        << dj_build_id() << ")\n";
  });
  // A job must exit with 0 even if a provider of another release asks for it.
  std::string Complaint;
  raw_string_ostream Complaints(Complaint);
  const bool Understood = cl::ParseCommandLineOptions(
      Argc, Argv,
      "Compiles a kernel from its description, in a file or on standard "
      "input.\n",
      &Complaints);

  if (!JobStem.empty()) {
    if (Emit.getNumOccurrences() == 0)
      Emit = Output::Image;
    // Queries come first, and then those kernels that queries still lack.
    const int Niceness = Level == Tier::Quick ? 5 : 10;
    superviseJob(JobStem, {TimeLimit, MemoryLimit, Niceness}, [&] {
      if (Understood)
        return compile();
      return createStringError(Complaint.empty() ? "an option has a bad value"
                                                 : Complaint);
    });
    if (CacheLimit > 0)
      pruneCache(JobStem, uint64_t(CacheLimit) * 1024);
    return 0;
  }
  if (!Understood) {
    errs() << Complaint;
    return 1;
  }
  if (Error Failure = compile()) {
    errs() << toString(std::move(Failure)) << '\n';
    return 1;
  }
  return 0;
}
