# A nested loop with parameters is a stage, whatever its inner plan is.
# RUN: %python %s

from harness import EAGER, SWITCHING, attempt_with, check, start_server
from joins import TABLES, check_everywhere, staged_rows
from plans import check_counts, expect_plan, only

INDEX = {**only("indexscan", "nestloop"), "enable_seqscan": "on", "enable_memoize": "off"}
ALL = "SELECT trail(a.id), trail(b.id), max(b.s), sum(b.n), count(b.v) FROM small a"


def check_lookup(db, sql, *plan, loops=1, **options):
    expect_plan(db, sql, "Nested Loop", *plan)
    check_everywhere(db, sql, **options)
    if not options:
        rows = staged_rows(db, sql, "Nested Loop")
        assert len(rows) == loops and all(rows), (sql, rows)


def restarts_directly(db, sql):
    notices = attempt_with(db, {**EAGER, "client_min_messages": "debug2"}, sql).notices
    return "nodes directly" in str(notices)


with start_server({"join_collapse_limit": 1, "max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    db.run(TABLES)
    db.run("CREATE INDEX ON big (k, v); CREATE INDEX ON big (s); CREATE UNIQUE INDEX ON big (id)")
    db.run("VACUUM ANALYZE")
    db.configure(INDEX)

    # Keys are NULL, missing, computed or several, and some partners fail the join's own tests.
    check_lookup(db, f"{ALL} JOIN big b ON b.s = a.s AND b.v <> a.v", "Index Scan")
    check_lookup(db, f"{ALL} LEFT JOIN big b ON b.k = a.k AND b.v = a.v AND a.id % 3 > 0", "Left")
    check_lookup(db, f"{ALL} LEFT JOIN big b ON b.id = a.id * 7 WHERE coalesce(b.v, a.v) > 1")
    exists = "SELECT trail(id) FROM small a WHERE {} (SELECT FROM big b WHERE b.k = a.k AND {})"
    check_lookup(db, exists.format("NOT EXISTS", "b.n > a.n"), "Anti")
    check_lookup(db, exists.format("EXISTS", "b.n > a.n"), "Semi")
    check_lookup(
        db,
        """SELECT c.s, sum(a.n * c.n), min(b.s || a.s) FROM small a JOIN big b ON b.id = a.k
           LEFT JOIN big c ON c.k = b.k + 1 GROUP BY 1""",
        loops=2,
    )

    computed = "(SELECT id, n * 2 AS n, s || '' AS s FROM small OFFSET 0) a"
    for inner, settings in (
        ("Index Only Scan", {"enable_indexonlyscan": "on"}),
        ("Bitmap Heap Scan", {"enable_indexscan": "off", "enable_bitmapscan": "on"}),
    ):
        with db.rolled_back(settings):
            check_lookup(db, "SELECT trail(b.v) FROM small a JOIN big b ON b.k = a.k", inner)
    with db.rolled_back({"enable_memoize": "on"}):
        check_lookup(db, f"{ALL} JOIN big b ON b.k = a.v", "Memoize")
    check_lookup(
        db,
        f"""SELECT trail(a.s), max(b.t), sum(b.n) FROM {computed},
            LATERAL (SELECT s || a.s AS t, n + a.n AS n FROM big WHERE s = a.s LIMIT 3) b""",
        "Limit",
    )

    # The inner plan's calls come in their turn, and so does its error.
    calls = "SELECT trail(noisy(b.id)) FROM small a JOIN big b ON b.k = a.k AND noisy(b.v) > 2"
    check_lookup(db, f"{calls} WHERE a.id % 50 = 2")
    check_lookup(db, f"{calls} AND 1 / (b.id - 2904) < 9 WHERE a.id % 50 = 2", error="by zero")

    # The loop is run again with another parameter, which its inner scan has too.
    again = "SELECT trail(b.id) FROM small a JOIN big b ON b.k = a.k AND b.v = x WHERE a.v > x - 3"
    check_lookup(db, f"SELECT ({again}) FROM generate_series(1, 4) x")

    # The inner plan changes the time zone that the outer scan's later rows are tested in.
    db.run("""CREATE TABLE times AS SELECT i, timestamptz '2024-01-01 22:00+00' AS at
              FROM generate_series(1, 99) i""")
    check_lookup(
        db,
        """SELECT sum(i), max(at::date), count(zone) FROM times,
           LATERAL (SELECT set_config('timezone', CASE WHEN i > 40 THEN 'Asia/Tokyo' ELSE 'UTC' END,
                                      true) AS zone OFFSET 0) z
           WHERE at::date = '2024-01-01'""",
    )

    # One row's partners neither pile up their memory, nor keep a cancel waiting.
    db.run("""CREATE FUNCTION memory() RETURNS int8 VOLATILE LANGUAGE plpgsql
              AS 'BEGIN RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END'""")
    many = """SELECT sum(length(repeat(a.name, 5000 + i))),
                     max(CASE WHEN i = 3000 THEN memory() END) < 30000000
              FROM tiny a, generate_series(a.id, 3000) i"""
    assert check(db, many, "join").result.rows[0][1] == "t"
    endless = "SELECT count(*) FROM tiny a, LATERAL (SELECT generate_series(a.id, 9e12::int8)) b"
    assert "timeout" in str(attempt_with(db, {**EAGER, "statement_timeout": "1s"}, endless).error)

    # Too few outer rows for a kernel do not keep their many partners from one.
    few = "SELECT sum(b.n) FROM tiny a, LATERAL (SELECT n FROM big WHERE id > a.id OFFSET 0) b"
    with db.rolled_back({"deformjit.join": "off"}):
        check(db, few, "aggregate")
    assert check(db, few, "aggregate", settings=SWITCHING).stats["aggregate"]["rows"] > 9000

    # Without a sink the loop returns each row, and stops wherever its parent does.
    listed = "SELECT a.id + 1, a.s || b.s FROM small a"
    for sql in (
        f"{listed} JOIN big b ON b.s = a.s AND b.v <> a.v",
        f"{listed} JOIN big b ON b.k = a.k AND noisy(b.v) > noisy(a.v) LIMIT 100",
        f"{listed} LEFT JOIN big b ON b.k = a.k AND a.id % 3 > 0 WHERE coalesce(b.v, a.v) > 1",
        exists.format("NOT EXISTS", "b.n > a.n").replace("trail(id)", "id + 1"),
        exists.format("EXISTS", "b.n > a.n").replace("trail(id)", "id + 1"),
        f"SELECT * FROM tiny t, LATERAL ({listed} JOIN big b ON b.k = a.k + t.id LIMIT 13) s",
    ):
        expect_plan(db, sql, "Nested Loop")
        check(db, sql, "project", absent=["join"])
        check_counts(db, sql, "project")
        assert restarts_directly(db, sql), sql

    db.set("deformjit.join", "off")
    assert not restarts_directly(db, f"{listed} JOIN big b ON b.s = a.s")
    check(db, f"{ALL} JOIN big b ON b.s = a.s", "aggregate", absent=["join"])
