# A monitoring connection sees the counters, reasons and kernels of every backend and worker.
# RUN: %python %s

from harness import EAGER, start_server, wait_until
from plans import PARALLEL
from processes import Compiler, await_exit, images
from sample import BACKGROUND, QUERY, ROWS, create_sample, shape


def visit(settings, *statements):
    with server.connect() as db:
        pid = int(db.value("SELECT pg_backend_pid()"))
        db.configure(settings)
        for sql in statements:
            db.run(sql)
    await_exit(pid)


def counters(kind, columns):
    (row,) = monitor.run(
        f"SELECT {columns} FROM deformjit_cluster_stats WHERE kind = '{kind}'"
    ).rows
    return tuple(map(int, row))


def is_whole_scan(rows):
    """A scan counts a page when it turns to the next."""
    return ROWS - 200 < int(rows) <= ROWS


def failures():
    return monitor.run("SELECT kind, failure FROM deformjit_kernels WHERE failure <> ''").rows


with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    admin.run("""
        CREATE USER watcher IN ROLE pg_monitor;
        CREATE USER visitor;
        CREATE FUNCTION secret_name(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
        CREATE TABLE nans AS SELECT 'NaN'::numeric(9, 2) AS d FROM sample""")
    monitor = server.connect(user="watcher")
    assert counters("scan", "rows, compiled, interpreted") == (0, 0, 0)

    visit({"jit": "on"}, QUERY)
    visit(EAGER, QUERY, QUERY)
    visit({**EAGER, **PARALLEL, "parallel_leader_participation": "off"}, QUERY)
    assert counters("scan", "rows, compiled, failed") == (3 * ROWS, 1, 0)
    assert is_whole_scan(counters("scan", "interpreted")[0])
    (kernel,) = monitor.run("SELECT *, age < '1 min' AS young FROM deformjit_kernels").records()
    (image,) = images(server)
    assert (kernel["key"], kernel["kind"], kernel["failure"]) == (image.stem, "scan", None)
    assert int(kernel["bytes"]) == image.stat().st_size
    # Not every file system knows when a file was made.
    assert not kernel["created"] or (kernel["young"] == "t" and float(kernel["compile_ms"]) > 0)

    # An open session publishes once it has enough to tell.
    busy = server.connect()
    busy.configure(EAGER)
    for _ in range(100_000 // ROWS):
        busy.run(QUERY)
    assert counters("scan", "rows")[0] > 3 * ROWS
    busy.close()

    # With samples this small, noise alone would make the governor drop it before long.
    def is_dropped():
        visit({"jit": "on", "deformjit.sample_rows": 2}, rare)
        reasons = monitor.run("SELECT kind, reason FROM deformjit_reasons").rows
        return ("project", "dropped, because the interpreter was faster") in reasons

    rare = "SELECT d * d + d FROM nans"
    visit(EAGER, rare)
    assert counters("project", "rows, dropped, interpreted") == (ROWS, 0, 0)
    wait_until(is_dropped, "the governor has dropped the kernel")
    assert min(counters("project", "dropped, interpreted")) > 0

    # Reasons are ranked by rows, leave out the routine ones, and name nothing.
    before = monitor.value("SELECT max(stats_reset) FROM deformjit_cluster_stats")
    admin.run("SELECT deformjit_reset_cluster_stats()")
    assert counters("scan", f"rows, compiled, (stats_reset > '{before}')::int") == (0, 0, 1)
    assert not monitor.run("TABLE deformjit_reasons").rows
    called = "SELECT * FROM sample WHERE secret_name(a)"
    visit(EAGER, called, called, "SELECT a + 1 FROM sample")
    visit({"jit": "on"}, shape(1))
    reasons = monitor.run("TABLE deformjit_reasons").records()
    assert "secret" not in str(reasons) and "so little" not in str(reasons), reasons
    assert is_whole_scan(int(reasons[0]["rows"]) // 2) and reasons[0]["places"] == "2", reasons
    assert "function" in reasons[0]["reason"] and reasons[0]["remedy"], reasons
    assert is_whole_scan(reasons[-1]["rows"]) and "compile_rows" in reasons[-1]["reason"], reasons

    admin.run("SELECT deformjit_reset_cluster_stats()")

    # A compiler counts even if its connection has gone, and whether or not it succeeds.
    for number, (commands, outcome) in enumerate([("", (1, 0)), ("exit 3", (1, 1))]):
        compiler = Compiler(server, commands, held=True)
        visit({**BACKGROUND, **compiler.settings}, shape(2 + number))
        compiler.release()
        wait_until(lambda o=outcome: counters("scan", "compiled, failed") == o, "it is counted")

    visit({**EAGER, "deformjit.compile_timeout": 1}, shape(4))
    visit({**EAGER, "deformjit.compiler": server.directory / "hidden"}, shape(5))
    causes = {cause for kind, cause in failures() if kind == "scan"}
    assert "deformjit-gen failed: it took more than 1 ms" in causes, causes
    assert "could not run deformjit-gen: No such file or directory" in causes, causes
    assert counters("scan", "failed") == (3,)
    admin.run("SELECT deformjit_clear_cache()")
    assert not monitor.run("TABLE deformjit_kernels").rows

    visitor = server.connect(user="visitor")
    for db, sql in [
        (monitor, "SELECT deformjit_reset_cluster_stats()"),
        (visitor, "SELECT deformjit_reset_cluster_stats()"),
        *((visitor, f"TABLE deformjit_{name}") for name in ("cluster_stats", "reasons", "kernels")),
        *(
            (visitor, f"SELECT deformjit_cluster_{name}()")
            for name in ("counters", "reasons", "kernels")
        ),
    ]:
        error = db.attempt(sql).error
        assert error and error.sqlstate == "42501", (sql, error)
    assert monitor.value("SHOW jit") == "off"
