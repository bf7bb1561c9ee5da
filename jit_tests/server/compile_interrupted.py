# Cancel, a timeout and terminate end a query that waits for its compiler, but not the compiler.
# RUN: %python %s

from harness import EAGER, check, start_server
from processes import Compiler, await_exit, complaints
from sample import create_sample, shape

INTERRUPTIONS = [
    ("SELECT pg_cancel_backend({})", 0, "user request"),
    ("SELECT {}", "100ms", "statement timeout"),
    ("SELECT pg_terminate_backend({})", 0, "administrator command"),
]

with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    for number, (interruption, timeout, message) in enumerate(INTERRUPTIONS):
        compiler = Compiler(server, held=True)
        db = server.connect()
        db.configure({**EAGER, **compiler.settings})
        # On a slow machine the timeout may come before the compiler.
        while not compiler.started():
            db.send(f"SET statement_timeout = '{timeout}'; {shape(number)}")
            if not timeout:
                compiler.await_start()
            admin.run(interruption.format(db.pid))
            assert message in str(db.wait(60).error)

        compiler.release()
        await_exit(compiler.await_start())
        assert check(admin, shape(number), "scan").stats["scan"]["cache_hits"] == 1
    assert not complaints(server)
