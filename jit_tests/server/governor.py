# A kernel that is slowed on purpose is dropped, tried again now and then, and changes no answer.
# RUN: %python %s

from harness import EAGER, attempt_with, check, start_server
from processes import Compiler

ROWS = 200_000
GOVERNED = {"jit": "on"}
QUERIES = {
    "aggregate": "SELECT b, count(*), sum(a) FROM t WHERE a > 0 GROUP BY b",
    "scan": "SELECT a FROM t WHERE a < 10",
    "project": "SELECT a + b * 2 - a / 3 FROM t OFFSET 199990",
}

with start_server() as server:
    db = server.connect()
    db.run(f"CREATE TABLE t AS SELECT a, a % 7 AS b FROM generate_series(1, {ROWS}) a; ANALYZE t")
    # Thousands of times what the interpreter needs, so that no noise can hide it.
    slow = Compiler(server, 'set -- "$@" --slow-down=3000000')
    for kind, query in QUERIES.items():
        # Fills the cache, from a few rows.
        with db.rolled_back({}):
            db.run("DELETE FROM t WHERE a > 20")
            assert not attempt_with(db, EAGER | slow.settings, query).error

        counted = check(db, query, kind, settings=GOVERNED).stats[kind]
        assert counted["rows"] < ROWS / 20, (kind, counted)
        assert db.value(f"SELECT dropped FROM deformjit_cluster_stats WHERE kind = '{kind}'") == "1"

    # The verdict stays with the shape, until it is due for another trial.
    runs = [check(db, query, absent=["btree"], settings=GOVERNED).stats[kind] for _ in range(8)]
    assert runs[0]["rows"] == 0
    assert 0 < sum(run["rows"] for run in runs) < ROWS / 20
