# Bitmap, index and index-only scans feed page kernels, and do the same work as the server's.
# RUN: %python %s

from btrees import VERIFY
from harness import EAGER, INTERPRETED, SWITCHING, attempt_with, check, start_server
from plans import PARALLEL, check_counts, expect_plan, explain, nodes, only
from scans import counting_reads

SCHEMA = """
CREATE TABLE t AS
    SELECT i AS id, i * 7919 % 5003 AS far, nullif(i % 11, 3) AS n, 'v' || i % 97 AS s,
           point(i % 100, i / 100) AS at, ARRAY[i % 5, i % 7] AS tags, ('n' || i % 9)::name AS label
    FROM generate_series(1, 12000) i;
CREATE INDEX ON t (id) INCLUDE (n, s);
CREATE INDEX ON t (far, n);
CREATE INDEX ON t (label, n);
CREATE INDEX ON t USING hash (s);
CREATE INDEX ON t USING gist (circle(at, 1));
CREATE INDEX ON t USING gin (tags);
CREATE TABLE wide (id int, pad char(1900));
ALTER TABLE wide ALTER pad SET STORAGE PLAIN;
INSERT INTO wide SELECT i * 7 % 5000, i FROM generate_series(1, 5000) i;
CREATE INDEX ON wide (id);
CREATE TABLE ranges AS SELECT id, n FROM t;
CREATE INDEX ON ranges USING brin (id) WITH (pages_per_range = 2);
CREATE TABLE probes AS SELECT i * 131 % 5100 AS k FROM generate_series(1, 60) i;
"""
BITMAP = {**only("bitmapscan", "nestloop"), "enable_memoize": "off"}
INDEX = {**only("indexscan", "nestloop"), "enable_memoize": "off"}
INDEX_ONLY = {**INDEX, "enable_indexonlyscan": "on"}
LOSSY = {**BITMAP, "work_mem": "64kB"}
MERGE = {"enable_mergejoin": "on", "enable_nestloop": "off", "enable_material": "off"}

# The last has a row that fails, which LIMIT must never reach.
COMMON = [
    ("SELECT id, s FROM t WHERE id > 100 AND n > 7", "scan"),
    ("SELECT far, n FROM t WHERE far < 900 AND n % 2 = 0 LIMIT 150", "scan"),
    ("SELECT id FROM t WHERE id < 9000 AND n <> 2 ORDER BY id DESC LIMIT 700", "scan"),
    ("SELECT id FROM t WHERE id = ANY ('{5,6,7,8,300,301,9000}') AND n <> 6", "scan"),
    ("SELECT count(*), sum(n), sum(id / 3::float8), max(s) FROM t WHERE id > 50", "aggregate"),
    ("SELECT n, sum(far) FROM t WHERE far BETWEEN 9 AND 3000 GROUP BY n", "aggregate"),
    ("SELECT (SELECT sum(n) FROM t WHERE id BETWEEN k AND k + 70) FROM probes", "aggregate"),
    ("SELECT (SELECT id FROM t WHERE id > k AND n * 2 = k % 22 LIMIT 1) FROM probes", "scan"),
    ("SELECT k, n FROM probes LEFT JOIN t ON far = k AND n + 0 > k % 9", "scan"),
    ("SELECT id FROM t WHERE id > 0 AND 5000 / (id - 500) < 0 LIMIT 400", "scan"),
]
RECHECKED = [
    (INDEX, "SELECT sum(id) FROM t WHERE s = 'v5' AND n > 1", "aggregate"),
    (INDEX, "SELECT id FROM t WHERE circle(at, 1) && '<(9,9),6>' AND n > 1", "scan"),
    (BITMAP, "SELECT sum(id) FROM t WHERE circle(at, 1) && '<(9,9),6>' AND n > 1", "aggregate"),
    (BITMAP, "SELECT sum(id) FROM t WHERE tags <@ '{1,2,3}'", "aggregate"),
    (BITMAP, "SELECT sum(n) FROM t WHERE (id < 900 OR far < 70) AND n > 1", "aggregate"),
    (BITMAP, "SELECT id FROM ranges WHERE id BETWEEN 700 AND 3000", "scan"),
    (BITMAP, "SELECT id FROM ranges WHERE id BETWEEN 700 AND 3000 AND n > 5 LIMIT 900", "scan"),
    (BITMAP, "SELECT n, count(*) FROM ranges WHERE id > 9999 AND n > 5 GROUP BY n", "aggregate"),
    (LOSSY, "SELECT id FROM wide WHERE id < 4800", "scan"),
    (LOSSY, "SELECT sum(id / 3::float8) FROM wide WHERE id < 4800 AND id % 3 = 0", "aggregate"),
]


def work(db, sql, settings):
    with counting_reads(db, settings) as added:
        plan = list(nodes(explain(db, sql, settings)))
    pages = [{k: v for k, v in node.items() if "Heap" in k or "Searches" in k} for node in plan]
    return pages, added


def check_query(db, plan, node, sql, kind):
    with db.rolled_back(plan):
        expect_plan(db, sql, node)
        # Marks the index's dead items.
        db.run(sql)
        assert check(db, sql, kind).stats[kind]["pages"], sql
        check_counts(db, sql, kind)
        expected = work(db, sql, INTERPRETED)
        for settings in (EAGER, {**SWITCHING, "deformjit.sample_rows": 20}):
            assert attempt_with(db, settings, sql) == db.run(sql), sql
            assert work(db, sql, settings) == expected, (sql, work(db, sql, settings), expected)


def check_moves(db):
    moves = ["3", "BACKWARD 2", "200", "BACKWARD 150", "1", "ALL", "BACKWARD 9", "ABSOLUTE 5", "90"]
    for order in ("ASC", "DESC"):
        query = f"SELECT id, s FROM t WHERE id < 2000 AND n > 2 ORDER BY id {order}"
        results = []
        for settings in (EAGER, INTERPRETED):
            with db.rolled_back(settings):
                db.run(f"DECLARE c SCROLL CURSOR FOR {query}")
                results.append([db.run(f"FETCH {move} c").rows for move in moves])
                db.run("UPDATE t SET n = -1 WHERE CURRENT OF c")
                results[-1].append(db.run("SELECT id FROM t WHERE n = -1").rows)
        assert results[0] == results[1]

    # The inner scan goes back to its mark in the middle of a run.
    join = """SELECT a.far, a.n, b.n FROM t a JOIN t b USING (far)
              WHERE a.n % 3 > 0 AND b.n % 4 > 0 AND far < 300"""
    with db.rolled_back({**MERGE, "enable_sort": "off"}):
        expect_plan(db, join, "Merge Join")
        check(db, join, "scan")
        check_counts(db, join, "scan")

        # Each key of an array reads the leaf anew, so the mark is at the same place on it.
        keys = ", ".join(map(str, range(90)))
        join = f"""SELECT a.n, b.n FROM t a LEFT JOIN t b ON a.far = b.far AND a.n <> b.n
                   AND b.far IN ({keys}) AND b.n % 4 > 0 WHERE a.far < 99"""
        expect_plan(db, join, "Merge Left Join", "Index Cond: (far = ANY")
        check(db, join, "scan")


with start_server({"max_parallel_workers_per_gather": 0, "deformjit.sort": "off"}) as server:
    db = server.connect()
    db.run(SCHEMA)
    db.run("VACUUM ANALYZE")
    db.run("DELETE FROM t WHERE id BETWEEN 3000 AND 3300 OR id % 1013 = 0")
    db.run("UPDATE t SET at = at WHERE id BETWEEN 5000 AND 5100")

    for plan, node in ((BITMAP, "Bitmap Heap"), (INDEX, "Index Scan"), (INDEX_ONLY, "Only Scan")):
        for sql, kind in COMMON:
            check_query(db, plan, node, sql, kind)
    for plan, sql, kind in RECHECKED:
        check_query(db, plan, "Index Scan", sql, kind)
    lossy = explain(db, RECHECKED[-1][1], {**EAGER, **LOSSY})
    assert any(n.get("Lossy Heap Blocks") and n["Exact Heap Blocks"] for n in nodes(lossy))

    # A lossy page may have no condition to meet again, and then needs no kernel.
    with db.rolled_back({**LOSSY, "enable_indexonlyscan": "on"}):
        sql = "SELECT FROM wide"
        assert not any(check(db, sql, absent=["scan"]).stats["scan"].values())
        assert any(n.get("Lossy Heap Blocks") for n in nodes(explain(db, sql)))

    # A list of matches outgrows its estimate, and becomes the bitmap that it stood for.
    guessed = "SELECT id FROM {} WHERE id BETWEEN (SELECT 5) AND (SELECT {}) AND id % 3 > 0"
    for table, plan in (("t", BITMAP), ("wide", BITMAP), ("wide", LOSSY)):
        for last in (90, 1100, 4800):
            check_query(db, plan, "Bitmap Index", guessed.format(table, last), "scan")
    with db.rolled_back(BITMAP):
        check(db, COMMON[6][0], "btree", settings=VERIFY)
        # A new session does not know where pages are, and reads ahead.
        fresh = server.connect()
        sql = guessed.format("wide", 700)
        assert attempt_with(fresh, {**EAGER, **BITMAP}, sql) == db.run(sql)

    for plan in (INDEX, INDEX_ONLY):
        with db.rolled_back(plan):
            check_moves(db)

    # The index stores a name as a C string.
    with db.rolled_back(INDEX_ONLY):
        sql = "SELECT label, sum(n) FROM t WHERE label > 'n3' GROUP BY label"
        expect_plan(db, sql, "Only Scan")
        assert not check(db, sql, "aggregate").stats["aggregate"]["pages"]

    for plan in (BITMAP, INDEX, INDEX_ONLY):
        with db.rolled_back({**plan, **PARALLEL, "min_parallel_index_scan_size": 0}):
            sql = "SELECT count(*), sum(id) FROM t WHERE id > 9 AND n <> 5"
            expect_plan(db, sql, "Parallel")
            check(db, sql, "aggregate")
            db.set("max_parallel_workers", 0)
            assert check(db, sql, "aggregate").stats["aggregate"]["pages"]

    # A scan marks the index's items whose rows are dead, so that the next one skips them.
    db.run("DELETE FROM t WHERE id BETWEEN 7000 AND 7400")
    sql = "SELECT sum(n) FROM t WHERE id BETWEEN 6900 AND 7500"
    first, second = (work(db, sql, {**EAGER, **INDEX})[1] for _ in range(2))
    assert [1, 600, 200] in first and [1, 200, 200] in second, (first, second)
