# If the compiler is missing or dies, queries are interpreted and one log line says why.
# RUN: %python %s

from harness import EAGER, check, start_server, wait_until
from processes import Compiler, children, complaints
from sample import BACKGROUND, QUERY, check_interpreted, create_sample

with start_server() as server:
    create_sample(server.connect())
    not_a_program = server.directory / "not-a-program"
    not_a_program.touch()
    failures = [
        ({"deformjit.compiler": server.directory / "missing"}, "No such file or directory"),
        ({"deformjit.compiler": not_a_program}, "Permission denied"),
        (Compiler(server, "exit 3").settings, "status 3"),
        (Compiler(server, "kill -KILL $$").settings, "signal 9"),
        (Compiler(server, "exit 0").settings, "left no kernel"),
        (Compiler(server, 'echo junk > "${1#--job=}.image"; exit').settings, "too short"),
        ({"deformjit.compile_memory": 1}, "deformjit-gen failed"),
    ]
    for settings, cause in failures:
        for mode in (EAGER, BACKGROUND):
            before = len(complaints(server))
            with server.connect() as db:
                db.run("SELECT deformjit_clear_cache()")
                for _ in range(3):
                    check_interpreted(db, {**mode, **settings})
                    wait_until(lambda: not children(db.pid), "the compiler is reaped")
                check_interpreted(db, {**EAGER, **settings})
            logged = complaints(server)[before:]
            assert len(logged) == 1 and cause in logged[0], (cause, logged)

    db = server.connect()
    db.run("SELECT deformjit_clear_cache()")
    check(db, QUERY, "scan")
