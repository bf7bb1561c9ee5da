# A kernel that failed to compile is not tried again, by any session, for a minute.
# RUN: %python %s

import os

from harness import EAGER, check, start_server
from processes import Compiler
from sample import QUERY, check_interpreted, create_sample

with start_server() as server:
    create_sample(server.connect())
    for commands in ("exit 1", 'echo junk > "${1#--job=}.image"; exit'):
        server.connect().run("SELECT deformjit_clear_cache()")
        compiler = Compiler(server, commands)
        for _ in range(5):
            with server.connect() as db:
                for _ in range(3):
                    check_interpreted(db, {**EAGER, **compiler.settings})
        # One compiler for each kernel that could stand in: the page scan, the qual.
        failures = list(server.cache.glob("*.failure"))
        assert len(compiler.started()) == len(failures) <= 2, compiler.started()

    for failure in failures:
        os.utime(failure, (0, failure.stat().st_mtime - 61))
    check(server.connect(), QUERY, "scan")
