# A look-up with the last row's keys, or with keys that had no partner, takes the same answer.
# RUN: %python %s

import re

from harness import EAGER, INTERPRETED, attempt_with, compare, start_server
from joins import TABLES, check_everywhere
from plans import expect_plan, only
from scans import counting_reads

INDEX = {**only("indexscan", "nestloop"), "enable_seqscan": "on", "enable_memoize": "off"}
ALL = "SELECT trail(a.id), trail(b.id), trail(b.s), sum(b.n) FROM runs a"
EXISTS = "SELECT trail(id) FROM runs a WHERE {} (SELECT FROM big b WHERE b.k = a.k AND {})"
MISS = "an earlier miss"


def statistics(db, sql, settings):
    with counting_reads(db, settings) as added:
        db.attempt(sql)
    return added


def has_repeated(db, sql, inner, what="an answer"):
    expect_plan(db, sql, "Nested Loop", inner)
    compare(db, sql)
    assert statistics(db, sql, EAGER) == statistics(db, sql, INTERPRETED), sql
    notices = attempt_with(db, {**EAGER, "client_min_messages": "debug2"}, sql).notices
    return f"repeats {what}" in str(notices)


def repeats(db, sql, inner="Index Scan", what="an answer"):
    """In a kernel, and in the loop that returns rows when there is no aggregate."""
    check_everywhere(db, sql)
    in_kernel = has_repeated(db, sql, inner, what)
    listed = re.sub(r"\b(trail|sum)\(", "(", sql).replace("(SELECT (b.id)", "array(SELECT b.id")
    assert has_repeated(db, listed, inner, what) == in_kernel, listed
    return in_kernel


with start_server({"join_collapse_limit": 1, "max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    db.run(TABLES)
    # A NULL follows a key of 0, and a key that has no partner follows both.
    db.run("""
        CREATE TABLE runs AS
        SELECT i AS id, nullif(i / 5 * 37 % 900, 37) AS k, i / 2 % 5 AS v, 'key ' || i / 5 AS s
        FROM generate_series(0, 1200) i;
        CREATE INDEX ON big (k, v); CREATE INDEX ON big (s); CREATE UNIQUE INDEX ON big (id)""")
    db.run("VACUUM ANALYZE")
    db.configure(INDEX)

    assert repeats(db, f"{ALL} JOIN big b ON b.id = a.k AND b.v > 1")
    assert repeats(db, f"{ALL} LEFT JOIN big b ON b.id = a.k AND b.v > a.v")
    assert repeats(db, f"{ALL} LEFT JOIN big b ON b.k = a.k AND b.v = a.v")
    assert repeats(db, EXISTS.format("EXISTS", "b.v > a.v"))
    # Some rows are content with the first partner, and the next one goes on from there.
    assert repeats(db, EXISTS.format("NOT EXISTS", "a.id % 4 > 0"), "Join Filter")
    with db.rolled_back({"enable_memoize": "on"}):
        assert repeats(db, f"{ALL} JOIN big b ON b.id = a.v", "Memoize")
        assert not repeats(db, f"{ALL} JOIN big b ON b.k = a.v", "Memoize")
    with db.rolled_back({"enable_indexonlyscan": "on"}):
        assert repeats(db, "SELECT trail(b.id) FROM runs a JOIN big b ON b.id = a.k", "Only Scan")

    # The same keys follow each other across a change of another parameter.
    again = "SELECT trail(b.id) FROM runs a JOIN big b ON b.id = a.k AND b.v = x WHERE a.id / 5 = 2"
    assert repeats(db, f"SELECT ({again}) FROM generate_series(1, 4) x")

    # Keys come round again. Some have no match, and the filter rejects the matches of others.
    db.run("""CREATE TABLE rounds AS
              SELECT i AS id, nullif(i * 7 % 800, 9) AS k, i % 4 AS v, i % 8 AS w
              FROM generate_series(0, 4000) i; ANALYZE rounds""")
    rounds = ALL.replace("runs", "rounds")
    for sql in (
        f"{rounds} JOIN big b ON b.id = a.k AND b.v = 1",
        f"{rounds} LEFT JOIN big b ON b.k = a.k AND b.v > a.v",
        EXISTS.replace("runs", "rounds").format("NOT EXISTS", "b.n > 11"),
        # What was a miss has a partner for the next x.
        """SELECT (SELECT trail(b.id) FROM rounds a JOIN big b ON b.id = a.k AND b.v = x)
           FROM generate_series(1, 4) x""",
    ):
        assert repeats(db, sql, what=MISS), sql
    three_keys = f"{rounds} JOIN big b ON b.k = a.k AND b.v > a.v AND b.v < a.w"
    assert not repeats(db, three_keys, what=MISS)
    assert not repeats(db, f"{rounds} JOIN big b ON b.id = a.k AND noisy(b.v) = 1", what=MISS)

    assert not repeats(db, f"{ALL} JOIN big b ON b.id = a.k AND noisy(b.v) > 1")
    assert not repeats(db, f"{ALL} JOIN big b ON b.id = noisy(a.k)")
    assert not repeats(db, f"{ALL} JOIN big b ON b.s = a.s")
    # An InitPlan of the scan runs for each start, even with the same key.
    init_plan = "LATERAL (SELECT * FROM big WHERE id = (SELECT noisy(a.k)) OFFSET 0) b"
    assert not repeats(db, f"{ALL}, {init_plan}", "InitPlan")
    # This function never fails, but has a new value each time. Half of those pass.
    db.run("""CREATE TABLE halves AS SELECT i AS id, rpad('8', 32, '0')::uuid AS u
              FROM generate_series(0, 9000) i;
              CREATE UNIQUE INDEX ON halves (id); ANALYZE halves""")
    drawn = """SELECT count(*) FROM (SELECT id / 5000 AS k FROM runs OFFSET 0) a
               JOIN halves b ON b.id = a.k AND b.u > gen_random_uuid()"""
    expect_plan(db, drawn, "Nested Loop", "Index Scan")
    assert 300 < int(attempt_with(db, EAGER, drawn).rows[0][0]) < 900
    # Locking a row changes its xmax, which the next row with that key shows.
    locks = "SELECT b.xmax = 0 FROM runs a JOIN big b ON b.id = a.k FOR UPDATE OF b"
    assert {*attempt_with(db, EAGER, locks).rows} == {("t",), ("f",)}
    assert has_repeated(db, locks.replace("b.xmax = 0", "b.ctid"), "LockRows")
    assert not has_repeated(db, locks.replace("= 0", "IS NULL"), "LockRows")
    db.run("SET default_transaction_isolation = serializable")
    assert not repeats(db, f"{ALL} JOIN big b ON b.id = a.k")
