# Rows add up over connections and workers, with no preloading, and small statements touch no file.
# RUN: %python %s

from pathlib import Path

from harness import start_server, stats, wait_until
from plans import PARALLEL
from processes import images

ROWS = 20_000
QUERY = "SELECT b, sum(a) FROM t WHERE a > 5 GROUP BY b ORDER BY b"


def visit(sql, settings=None):
    """One connection for one query. Returns its rows and counters, once all is quiet again."""
    with server.connect() as db:
        db.configure({"jit": "on", **(settings or {})})
        pid = db.value("SELECT pg_backend_pid()")
        rows, counted = db.run(sql).rows, stats(db)
    wait_until(lambda: not Path("/proc", pid).exists(), "the backend has exited")
    wait_until(lambda: not list(server.cache.glob("*.request")), "no compiler runs")
    return rows, counted


with start_server() as server:
    admin = server.connect()
    admin.run(f"""
        CREATE TABLE t AS SELECT a, a % 7 AS b FROM generate_series(1, {ROWS}) AS a;
        CREATE TABLE small AS TABLE t LIMIT 400;
        ANALYZE""")
    expected = admin.run(QUERY).rows

    for sql in ("TABLE small", "SELECT sum(a) FROM small WHERE b > 1"):
        visit(sql)
    assert not server.cache.exists()

    # Clearing the cache starts the count again.
    for _ in range(2):
        used = []
        for _ in range(8):
            rows, counted = visit(QUERY)
            assert rows == expected
            used.append(counted["aggregate"]["rows"] > 0)
        assert used[:4] == [False] * 4 and used[6:] == [True] * 2, used
        admin.run("SELECT deformjit_clear_cache()")

    # Only workers see these rows, and each far too few.
    workers_only = {**PARALLEL, "parallel_leader_participation": "off"}
    for number in range(7):
        assert number > 3 or not images(server)
        visit("SELECT * FROM t WHERE a < 3", workers_only)
    assert len(images(server)) == 1

    # The table of shapes has a fixed size.
    assert (server.cache / "counters").stat().st_size < 1 << 20
