# A postmaster that is PID 1 inherits orphaned compilers, and must not take one for a crash.
# REQUIRES: namespaces
# RUN: %python %s

import os
import signal

from harness import EAGER, check, start_server, wait_until
from processes import HANG_AT_OUTPUT, Compiler, await_child, await_exit, children, status
from sample import BACKGROUND, QUERY, create_sample

# SIGQUIT must end unshare, which then stops the server.
LAUNCHER = ["env", "--default-signal", "unshare", "--map-current-user", "--pid", "--mount-proc"]
LAUNCHER += ["--kill-child=QUIT"]

with start_server({"deformjit.scan": "off"}, launcher=LAUNCHER) as server:
    postmaster = await_child(server.pid)
    assert status(postmaster)["NSpid"].split()[-1] == "1"
    witness = server.connect()
    create_sample(witness)

    def start_hanging(db, settings):
        """Returns the supervisor and the worker, by their numbers outside the namespace."""
        witness.run("SELECT deformjit_clear_cache()")
        for pipe in server.cache.glob("*.partial"):
            pipe.unlink()
        db.configure({**settings, **Compiler(server, HANG_AT_OUTPUT).settings})
        db.send(QUERY)
        wait_until(lambda: len(server.compilers()) == 2, "the compiler has forked")
        return sorted(server.compilers(), key=lambda pid: not children(pid))

    def expect_no_crash(*pids):
        wait_until(lambda: not any(map(status, pids)), "the postmaster has reaped the compiler")
        server.connect().close()
        witness.run("SELECT 1")

    # An orphan that is told to stop, and one whose worker is killed.
    for victim, number in [(0, signal.SIGTERM), (1, signal.SIGKILL)]:
        with server.connect() as db:
            pids = start_hanging(db, BACKGROUND)
            db.wait()
            backend = int(status(pids[0])["PPid"])
        await_exit(backend)
        assert status(pids[0])["PPid"] == str(postmaster)
        os.kill(pids[victim], number)
        expect_no_crash(*pids)

    # A worker whose supervisor is killed: by somebody, or by its backend for being overdue.
    for number, limit in [(signal.SIGKILL, "30s"), (signal.SIGSTOP, "2s")]:
        with server.connect() as db:
            pids = start_hanging(db, {**EAGER, "deformjit.compile_timeout": limit})
            os.kill(pids[0], number)
            assert len(db.wait(60).rows) == 19
        expect_no_crash(*pids)

    witness.run("SELECT deformjit_clear_cache()")
    for pipe in server.cache.glob("*.partial"):
        pipe.unlink()
    check(witness, QUERY, "qual")
