# A kernel restarts the plan of a correlated subquery directly, as far down as that is the same.
# RUN: %python %s

import re

from harness import EAGER, INTERPRETED, attempt_with, compare, start_server
from joins import ALTERNATING, TABLES
from plans import PARALLEL, check_counts, expect_plan, explain, nodes, only

INDEX = {**only("indexscan", "nestloop"), "enable_seqscan": "on", "enable_memoize": "off"}
BITMAP = {**INDEX, "enable_indexscan": "off", "enable_bitmapscan": "on"}
MATCH = "FROM big b WHERE b.k = a.k"


def depths(db, sql):
    result = attempt_with(db, {**EAGER, "client_min_messages": "debug2"}, sql)
    return sorted({int(n) for n in re.findall(r"restarts (\d+) nodes", str(result.notices))})


def check_restart(db, value, expected, *plan, error=None, rows="small a"):
    """As a column and under an aggregate. `expected` has how many nodes each restart covers."""
    for kind, column in (("project", value), ("aggregate", f"trail({value})")):
        sql = f"SELECT {column} FROM {rows}"
        expect_plan(db, sql, "SubPlan", *plan)
        failure = compare(db, sql).result.error
        assert error in str(failure) if error else not failure, (sql, failure)
        compare(db, sql, ALTERNATING)
        assert depths(db, sql) == expected, (sql, depths(db, sql))
        if expected and not error:
            check_counts(db, sql, kind)


with start_server({"max_parallel_workers_per_gather": 0, "random_page_cost": 1}) as server:
    db = server.connect()
    db.run(TABLES)
    db.run("CREATE INDEX ON big (k, v); CREATE INDEX ON big (s); CREATE UNIQUE INDEX ON big (id)")
    db.run("VACUUM ANALYZE")

    for settings, scan, more in ((INDEX, "Index Scan", 0), (BITMAP, "Bitmap Heap Scan", 1)):
        db.configure(settings)
        for value, depth in (
            ("(SELECT s FROM big b WHERE b.id = a.k * 9)", 1),
            (f"EXISTS (SELECT {MATCH} AND b.n > a.n)", 1),
            (f"ARRAY(SELECT n {MATCH})", 1),
            (f"a.n > ALL (SELECT n {MATCH})", 1),
            (f"(SELECT sum(n) + count(v) {MATCH} AND b.id > a.id)", 2),
            ("(SELECT n FROM big b WHERE b.s = a.s || '' OFFSET a.v LIMIT 1)", 2),
            (f"(SELECT id {MATCH} ORDER BY n DESC, s LIMIT 1)", 3),
        ):
            check_restart(db, value, [depth + more], scan)
        check_restart(db, f"(SELECT n {MATCH})", [1 + more], error="more than one row")
        failing = "(SELECT sum(n) FROM big b WHERE b.k = noisy(7 / (a.id - 9)))"
        check_restart(db, failing, [2 + more], scan, error="by zero")

    # Some passes need a bitmap, between others that do not.
    db.set("work_mem", "64kB")
    ranges = "(SELECT sum(n) FROM big b WHERE b.id BETWEEN a.id AND a.id + a.id % 9 / 8 * 4000)"
    check_restart(db, ranges, [3], "Bitmap", rows="small a WHERE id < 99")
    check_restart(db, f"(SELECT sum(n) {MATCH} OR b.id = a.id)", [2], "BitmapOr")

    # The table grows while it is looked up, and its new pages are counted as without us.
    def pages(settings):
        db.run("""
            CREATE TABLE grows AS SELECT k, repeat('x', 500) AS s FROM generate_series(1, 50) k;
            CREATE INDEX ON grows (k)""")
        count = "(SELECT count(s) FROM grows WHERE k = id % 50)"
        sql = f"INSERT INTO grows SELECT id % 50, repeat('y', 500) || {count} FROM small"
        plan = explain(db, sql, {**settings, "enable_seqscan": "off"}, "ANALYZE, BUFFERS")
        assert depths(db, f"SET enable_seqscan = off; {sql}") == [3]
        db.run("DROP TABLE grows")
        (scan,) = (node for node in nodes(plan) if node["Node Type"] == "Bitmap Heap Scan")
        return scan["Exact Heap Blocks"], scan["Shared Hit Blocks"], scan["Actual Rows"]

    assert pages(EAGER) == pages(INTERPRETED)

    db.configure(INDEX)
    check_restart(db, f"(SELECT max(v) {MATCH})", [3], "InitPlan")
    check_restart(db, "(SELECT min(name) FROM tiny WHERE id >= a.v)", [2], "Aggregate")
    joined = "(SELECT sum(c.n) FROM big b JOIN big c ON c.id = b.id + a.v WHERE b.k = a.k)"
    check_restart(db, joined, [1, 3], "Nested Loop")

    # A node that may not ask its input, or may keep its rows, is left to the server.
    noisy = "FROM big b WHERE b.k = noisy(a.k)"
    few = "small a WHERE id < 60"
    check_restart(db, f"(SELECT n {noisy} LIMIT a.id % 2)", [], "Limit", rows=few)
    check_restart(db, f"(SELECT sum(n) {noisy} AND a.v = 1)", [1], "One-Time", rows=few)
    check_restart(db, f"(SELECT (min(v), max(v)) {MATCH})", [], "InitPlan")
    kept = "(SELECT sum(n + a.n) FROM (SELECT n FROM big WHERE k = 2 ORDER BY n OFFSET 0) b)"
    check_restart(db, kept, [1], "Sort")

    # Parameters come from two levels, also for a subquery that is hashed or run once.
    check_restart(
        db,
        f"(SELECT sum((SELECT c.n FROM big c WHERE c.id = b.id + a.v)) {MATCH})",
        [1, 2],
    )
    hashed = "b.v NOT IN (SELECT id FROM tiny WHERE id > a.v)"
    check_restart(db, f"(SELECT sum(n) {MATCH} AND {hashed})", [2], "hashed")
    once = "b.v > (SELECT sum(id) / 3 FROM tiny WHERE id > a.v)"
    check_restart(db, f"(SELECT sum(n) {MATCH} AND {once})", [], "InitPlan")

    # A cursor goes backward over it, and an update assigns a row from it.
    cursor = f"DECLARE c SCROLL CURSOR FOR SELECT id, (SELECT sum(n) {MATCH}) FROM small a"
    scroll = f"{cursor}; MOVE 700 c; FETCH BACKWARD 300 c"
    compare(db, scroll)
    assert depths(db, scroll) == [2]
    compare(db, f"UPDATE small a SET (v, n) = (SELECT count(*), sum(n) {MATCH}) RETURNING *")
    with db.rolled_back(PARALLEL):
        compare(db, f"SELECT sum((SELECT sum(n) {MATCH})), count(*) FROM big a")
