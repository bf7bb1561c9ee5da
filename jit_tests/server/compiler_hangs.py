# A compiler that hangs, is stopped or is killed costs the query only its kernel.
# RUN: %python %s

import os
import signal

from harness import EAGER, start_server, wait_until
from processes import HANG_AT_OUTPUT, Compiler, await_child, await_exit, children, complaints
from sample import QUERY, check_interpreted, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    expected = db.run(QUERY)
    # This leaves the query one kernel to want.
    eager = {**EAGER, "deformjit.scan": "off"}

    # deformjit-gen keeps to the time limit itself; any other program is killed.
    for commands in (HANG_AT_OUTPUT, "exec sleep 600"):
        db.run("SELECT deformjit_clear_cache()")
        compiler = Compiler(server, commands)
        check_interpreted(db, {**eager, **compiler.settings, "deformjit.compile_timeout": 100})
        assert "it took" in complaints(server)[-1]
        assert not children(db.pid)

    for victim, number, cause in [
        ("worker", signal.SIGKILL, "signal 9"),
        ("worker", signal.SIGTERM, "told to stop"),
        ("supervisor", signal.SIGKILL, "signal 9"),
    ]:
        db.run("SELECT deformjit_clear_cache()")
        for pipe in server.cache.glob("*.partial"):
            pipe.unlink()
        compiler = Compiler(server, HANG_AT_OUTPUT)
        with db.rolled_back({**eager, **compiler.settings}):
            db.send(QUERY)
            supervisor = compiler.await_start()
            wait_until(lambda: len(server.compilers()) == 2, "the compiler has forked")
            worker = await_child(supervisor)
            os.kill(worker if victim == "worker" else supervisor, number)
            assert db.wait(60) == expected
        assert cause in complaints(server)[-1], complaints(server)
        # A worker without its supervisor must not keep one of the cluster's few slots.
        await_exit(worker, seconds=20)
        assert not children(db.pid)
