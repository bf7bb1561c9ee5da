# Before a look-up, deformjit finds its leaf without locks and fetches that from memory.
# RUN: %python %s

import threading

from harness import EAGER, INTERPRETED, attempt_with, compare, start_server
from plans import expect_plan, explain, only

LOOKUP = """SELECT count(*), sum((SELECT count({column}) FROM {table} WHERE {condition}))
            FROM (SELECT {keys} AS x FROM generate_series(1, 600) i OFFSET 0) probes"""
SCATTERED = "i * 7919 % 40000"
ORDINARY = {"jit": "on", "deformjit.compile": "background"}


def lookup(condition, keys=SCATTERED, table="t", column="pad"):
    return LOOKUP.format(condition=condition, keys=keys, table=table, column=column)


def scouts(db, sql, settings=EAGER):
    """Whether the scout's leaf was often the one at which the server's search ended."""
    assert not compare(db, sql, settings).result.error
    notices = attempt_with(db, {**settings, "client_min_messages": "debug2"}, sql).notices
    return "finds the leaves" in str(notices)


with start_server({"max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    db.run("""CREATE TABLE t AS
              SELECT nullif(i - 20000, 77) AS a, (i % 3)::int2 AS few, i * 5000000000 AS b,
                     md5(i::text)::uuid AS u, date '2000-01-01' + i AS d, i / 4 AS four,
                     i AS down, i::text AS s, 'x' AS pad
              FROM generate_series(1, 40000) i""")
    for columns in ("a", "few, b", "u", "d", "four", "down DESC", "s"):
        db.run(f"CREATE INDEX ON t ({columns}) WITH (fillfactor = 20)")
    db.run("VACUUM ANALYZE t")

    for name, settings, column in (
        ("Index Only Scan", only("indexscan", "indexonlyscan"), "*"),
        ("Bitmap Index Scan", only("bitmapscan"), "pad"),
        ("Index Scan", only("indexscan"), "pad"),
    ):
        db.configure(settings)
        sql = lookup("a = nullif(x, 7919) - 20000", column=column)
        expect_plan(db, sql, name)
        assert scouts(db, sql), name

    for condition in (
        "a = x::int8 - 20000",
        "a > x - 20000 AND a < x - 19990",
        "few = x % 3 AND b = x * 5000000000",
        "u = md5(x::text)::uuid",
        "d = date '2000-01-01' + x",
        "four = x / 4",
    ):
        assert scouts(db, lookup(condition)), condition
    for condition in ("down = x", "s = x::text", "a IS NULL AND x > 0", "a IN (x, x + 1)"):
        assert not scouts(db, lookup(condition)), condition

    # It counts as no read, and at ordinary settings is only for new leaves of a large index.
    sql = lookup("a = x - 20000")
    hits = [
        explain(db, sql, settings, "ANALYZE, BUFFERS")["Plan"]["Shared Hit Blocks"]
        for settings in (EAGER, INTERPRETED, EAGER)
    ]
    assert hits[1] == hits[2], hits
    assert scouts(db, sql, ORDINARY)
    assert not scouts(db, lookup("a = x", "i % 5 * 1000"), ORDINARY)
    db.run("CREATE TABLE narrow AS SELECT a, pad FROM t; CREATE INDEX ON narrow (a)")
    assert scouts(db, lookup("a = x - 20000", table="narrow"))
    assert not scouts(db, lookup("a = x - 20000", table="narrow"), ORDINARY)

    # Pages split, are deleted and used again while it reads them.
    done = threading.Event()

    def churn(writer):
        while not done.is_set():
            writer.run(
                "INSERT INTO narrow SELECT i % 4000 * 10 - 20000 FROM generate_series(1, 20000) i"
            )
            writer.run("DELETE FROM narrow WHERE pad IS NULL")
            writer.run("VACUUM narrow")

    thread = threading.Thread(target=churn, args=(server.connect(),))
    thread.start()
    try:
        sql = lookup("a = x - 20000", table="narrow").replace("600", "20000")
        for _ in range(5):
            assert scouts(db, sql)
    finally:
        done.set()
        thread.join()
