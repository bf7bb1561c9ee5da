//===- Supervisor.cpp - Compiling on behalf of a backend ------------------===//

#include "Supervisor.h"
#include "deformjit/Job.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace deformjit;
using namespace llvm;

/// The worker's end of a pipe, for the reason why it failed.
static int ReasonPipe = -1;
static volatile sig_atomic_t Interruption = 0;

/// The worker exits with 0 too, since it may itself be left an orphan.
[[noreturn]] static void giveUp(const char *Reason) {
  [[maybe_unused]] const ssize_t Written =
      write(ReasonPipe, Reason, strlen(Reason));
  _exit(0);
}

static void setLimit(int Resource, rlim_t Value) {
  rlimit Limit{};
  getrlimit(Resource, &Limit);
  Limit.rlim_cur = std::min(Value, Limit.rlim_max);
  setrlimit(Resource, &Limit);
}

static void handle(std::initializer_list<int> Signals, void (*Handler)(int)) {
  struct sigaction Action = {};
  Action.sa_handler = Handler;
  for (const int Signal : Signals)
    sigaction(Signal, &Action, nullptr);
}

[[noreturn]] static void runWorker(JobLimits Limits,
                                   function_ref<Error()> Compile) {
  setpriority(PRIO_PROCESS, 0, Limits.Niceness);
  setLimit(RLIMIT_CORE, 0);
  setLimit(RLIMIT_DATA, static_cast<rlim_t>(Limits.Megabytes) << 20);
  static constexpr const char *NoMemory = "it ran out of memory";
  std::set_new_handler([] { giveUp(NoMemory); });
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { giveUp(NoMemory); });
  install_fatal_error_handler(
      [](void *, const char *Reason, bool) { giveUp(Reason); });
  handle({SIGHUP, SIGINT, SIGQUIT, SIGTERM},
         [](int) { giveUp("it was told to stop"); });
  // Without its supervisor it would hold a slot for nobody.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // In case the supervisor is stopped, or has died already.
  handle({SIGALRM}, [](int) { giveUp("it ran out of time"); });
  alarm(Limits.Milliseconds / 1000 + 2);

  if (Error Failure = Compile())
    giveUp(toString(std::move(Failure)).c_str());
  _exit(0);
}

/// Returns why the worker failed, or nothing if it did not.
static std::string awaitWorker(pid_t Worker, int Pipe, unsigned Milliseconds) {
  using Clock = std::chrono::steady_clock;
  const auto Deadline = Clock::now() + std::chrono::milliseconds(Milliseconds);
  std::string Reason;
  for (;;) {
    const auto Left =
        std::chrono::ceil<std::chrono::milliseconds>(Deadline - Clock::now());
    if (Interruption || Left.count() <= 0) {
      Reason = Interruption ? "it was told to stop"
                            : "it took more than " +
                                  std::to_string(Milliseconds) + " ms";
      kill(Worker, SIGKILL);
      break;
    }
    pollfd Waiting{Pipe, POLLIN, 0};
    if (poll(&Waiting, 1, static_cast<int>(Left.count())) <= 0)
      continue;
    char Buffer[256];
    const ssize_t Count = read(Pipe, Buffer, sizeof(Buffer));
    if (Count == 0)
      break;
    if (Count > 0)
      Reason.append(Buffer, Count);
  }

  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Worker, &Status, 0);
  if (Reason.empty() && WIFSIGNALED(Status))
    return "it was killed by signal " + std::to_string(WTERMSIG(Status));
  if (Reason.empty() && Status != 0)
    return "it exited with status " + std::to_string(WEXITSTATUS(Status));
  return Reason;
}

void deformjit::superviseJob(StringRef Stem, JobLimits Limits,
                             function_ref<Error()> Compile) {
  handle({SIGHUP, SIGINT, SIGQUIT, SIGTERM}, [](int) { Interruption = 1; });
  handle({SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2}, SIG_IGN);

  int Pipe[2];
  const pid_t Worker = pipe(Pipe) == 0 ? fork() : -1;
  if (Worker == 0) {
    ReasonPipe = Pipe[1];
    runWorker(Limits, Compile);
  }
  std::string Reason;
  if (Worker < 0) {
    Reason = "it could not fork: " + sys::StrError();
  } else {
    close(Pipe[1]);
    Reason = awaitWorker(Worker, Pipe[0], Limits.Milliseconds);
  }

  if (!Reason.empty()) {
    const StringRef Line = StringRef(Reason).split('\n').first;
    // With no room for this file, the server's log is the only place left.
    if (Error Unwritten = writeAtomically(Stem + DJ_FAILURE_SUFFIX, Line)) {
      consumeError(std::move(Unwritten));
      errs() << "deformjit-gen: could not compile: " << Line << '\n';
      return;
    }
  }
  [[maybe_unused]] const std::error_code Ignored =
      sys::fs::remove(Stem + DJ_REQUEST_SUFFIX);
}

Error deformjit::writeAtomically(const Twine &Path, StringRef Bytes) {
  const std::string Temporary = (Path + DJ_PARTIAL_SUFFIX).str();
  std::error_code Problem;
  raw_fd_ostream Out(Temporary, Problem);
  if (!Problem) {
    Out << Bytes;
    Out.close();
    Problem = Out.error();
    Out.clear_error();
  }
  if (!Problem)
    Problem = sys::fs::rename(Temporary, Path);
  if (!Problem)
    return Error::success();
  [[maybe_unused]] const std::error_code Ignored = sys::fs::remove(Temporary);
  return createFileError(Path, Problem);
}
