# A scan that a kernel starts has a stock one's rows and predicate locks, and goes on in either
# direction. It reads the same pages, except where keys are near. Other scans stay stock.
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

import json
from collections import Counter

from btrees import READ, VERIFY, start_btree_server
from harness import EAGER, INTERPRETED, attempt_with, check, stats, stats_since
from plans import explain

SCHEMA = """
CREATE TABLE t AS SELECT nullif(g / 700, 3) AS a, nullif(g % 700 / 2, 5) AS b, g AS c, 'x' || g AS d
    FROM generate_series(1, 9000) g UNION ALL SELECT 20, 1, 0, '' FROM generate_series(1, 4000);
CREATE INDEX t_key ON t (a, b);
CREATE TABLE down AS TABLE t;
CREATE INDEX ON down (a DESC, b NULLS FIRST) INCLUDE (d);
CREATE UNLOGGED TABLE unlogged AS TABLE t;
CREATE INDEX ON unlogged (a, b);
CREATE TEMPORARY TABLE temporary AS TABLE t;
CREATE INDEX ON temporary (a, b);
CREATE TABLE p AS SELECT nullif(g % 23, 22) - 1 AS x, g * 47 % 360 AS y
    FROM generate_series(1, 46) g;
"""
SERVED = [
    "a = x",
    "a = x AND b = y",
    "a = x AND b IS NULL",
    "a IS NULL AND b = y",
    "a = x AND b IS NOT NULL",
    "a = x AND b > y",
    "a = x AND b < y",
    "a = x AND b >= y AND b <= y + 3",
    "a = x AND b > y AND b < 100 AND b IS NOT NULL",
    "a >= x AND a < x + 2",
    "a > x AND a <= 5000000000",
]
DECLINED = {
    "a = ANY (ARRAY[x, 2])": "array key",
    "(a, b) > (x, y) AND a < 2": "row comparison",
    "b = y": "not equalities on leading columns",
    "a >= x AND b = y": "not equalities on leading columns",
    "a > x AND a > y": "not equalities on leading columns",
    "a < x": "starts at the beginning",
}


def probe(table, columns, where):
    return f"SELECT hash_array(ARRAY(SELECT ({columns}) FROM {table} WHERE {where})) FROM p"


def test_keys(db):
    for where in SERVED:
        check(db, probe("t", "c", where), "btree", settings=READ)
        check(db, probe("t", "a, b", where), "btree", settings=VERIFY)
        check(db, probe("down", "a, b, d", where), "btree", settings=VERIFY)
    for table in ("unlogged", "temporary"):
        check(db, probe(table, "c", "a = x AND b = y"), "btree", settings=READ)
    check(db, "SELECT min(b) FROM t WHERE a = 2", "btree", settings=READ)

    for where, reason in DECLINED.items():
        sql = probe("t", "c", where) + " LIMIT 20"
        check(db, sql, absent=["btree"], settings=READ)
        explained = attempt_with(db, READ, f"SELECT * FROM deformjit_explain($${sql}$$)")
        assert reason in str(explained.rows), (where, explained)
    check(db, "SELECT c FROM t WHERE a = 2 ORDER BY b DESC", absent=["btree"], settings=READ)
    check(db, "SELECT oid FROM pg_class WHERE relname = 't'", absent=["btree"], settings=READ)


def test_same_work(db):
    def work(settings, sql):
        with db.rolled_back({**settings, "transaction_isolation": "serializable"}):
            counters = "pg_stat_get_xact_numscans(i), pg_stat_get_xact_tuples_returned(i)"
            counters = f"SELECT {counters} FROM CAST('t_key' AS regclass) i"
            before = db.run(counters).rows[0]
            plan = json.loads(db.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {sql}"))
            scan = plan[0]["Plan"]["Plans"][0]
            locks = "SELECT locktype, relation, page, tuple FROM pg_locks WHERE mode = 'SIReadLock'"
            return (
                [int(n) - int(m) for n, m in zip(db.run(counters).rows[0], before, strict=True)],
                scan.get("Index Searches"),
                sorted(db.run(f"{locks} AND relation = 't_key'::regclass").rows, key=str),
                scan["Shared Hit Blocks"],
            )

    for where in SERVED:
        sql = probe("t", "c", where) + " LIMIT 8"
        # The first run also reads catalogs.
        work(READ, sql)
        before = stats(db)
        ours = work(READ, sql)
        assert stats_since(db, before)["btree"]["rows"] and ours[2]
        theirs = work(INTERPRETED, sql)
        assert ours[:3] == theirs[:3], (where, ours, theirs)
        assert theirs[3] - 8 <= ours[3] <= theirs[3], (where, ours, theirs)

    # Near keys go straight to the last leaf, whichever way they move and wherever it ends.
    for keys in ("0, 350", "350, 0, -1"):
        for where in ("b = y", "b > y AND b < y + 2", "b >= y AND b < y + 2"):
            for table in ("down", "t"):
                sql = probe(table, "c", f"a = 4 AND {where}")
                sql = sql.replace("FROM p", f"FROM generate_series({keys}) y")
                check(db, sql, "btree", settings=VERIFY)
            sql = f"SELECT count(c) FROM ({sql.replace('hash_array', '')} OFFSET 0) s (c)"
            pages = [
                explain(db, sql, settings, "ANALYZE, BUFFERS")["Plan"]["Shared Hit Blocks"]
                for settings in (READ, INTERPRETED)
            ]
            assert pages[0] < pages[1] - 300, pages


def test_continuing(db):
    cursor = "DECLARE c SCROLL CURSOR FOR SELECT a, b, c FROM t WHERE a = 4 AND b > 100 ORDER BY b"
    for moves in (["3"], ["450"], ["ALL"], ["9", "BACKWARD ALL", "400"]):
        moved = "".join(f"MOVE {move} c; " for move in moves)
        check(db, f"{cursor}; {moved}FETCH BACKWARD ALL c", "btree", settings=READ)

    merging = {**READ, "enable_mergejoin": "on", "enable_nestloop": "off", "enable_material": "off"}
    join = "SELECT l.c, r.c FROM t l JOIN t r USING (b) WHERE l.a = 1 AND r.a = 2 ORDER BY 1, 2"
    assert "Merge Join" in str(attempt_with(db, merging, f"EXPLAIN {join}").rows)
    check(db, join, "btree", settings=merging)

    # A scan that fails or is left open does not disturb the next.
    check(db, "SELECT 1 / (c - 1500) FROM t WHERE a = 2", "btree", error="by zero", settings=READ)
    check(db, f"{cursor}; FETCH c; SELECT c FROM t WHERE a = 4", "btree", settings=READ)


def test_dead_items(db):
    for table in ("t", "unlogged"):
        db.run(f"DELETE FROM {table} WHERE a = 7 AND b < 10")
        sql = f"SELECT c FROM {table} WHERE a = 7 AND b < 12"
        index = db.value(
            f"SELECT indexrelid::regclass FROM pg_index WHERE indrelid = '{table}'::regclass"
        )
        dead = f"""SELECT count(*)
                   FROM generate_series(1, pg_relation_size('{index}') / 8192 - 1) n,
                   bt_page_items('{index}', n::int) WHERE dead"""
        assert db.value(dead) == "0"
        assert len(attempt_with(db, READ, sql).rows) == 4
        assert db.value(dead) != "0"
        check(db, sql, "btree", settings=READ)


def test_handing_back(db):
    db.run("CREATE TABLE empty (a int PRIMARY KEY)")
    check(db, "SELECT * FROM empty WHERE a = 1", "btree", hands_back=True, settings=READ)
    # A compressed item is no reason to.
    db.run("""CREATE TABLE long AS SELECT repeat(g::text, 3000) AS s FROM generate_series(1, 9) g;
              CREATE INDEX ON long (s)""")
    check(db, "SELECT length(s) FROM long WHERE s = repeat('5', 3000)", "btree", settings=VERIFY)


def test_shortcuts(db):
    def comparisons():
        (record,) = db.run("SELECT * FROM deformjit_btree_comparisons()").records()
        return Counter({name: int(n) for name, n in record.items()})

    before = comparisons()
    far = "a = y % 2 * 4 + 1 AND b = y"
    attempt_with(db, VERIFY, f"SELECT (SELECT count(*) FROM t WHERE {far}) FROM p")
    made = comparisons() - before
    # Two levels, and no leaf is the last: each descent skips one high key.
    assert made["descents"] == made["separator_tuples_saved"] == 46, made
    assert made["prefix_columns_saved"] > 46 and made["columns"] < 2 * made["tuples"], made


def test_setting(db):
    sql = "SELECT c FROM t WHERE a = 2 AND b = 2"
    assert db.value("SHOW deformjit.btree") == "off"
    check(db, sql, absent=["btree"], settings=EAGER)
    check(db, "INSERT INTO t TABLE down", absent=["btree"], settings=READ)
    # The index outlives its cache entry's reload, and its rebuilding.
    for change in ("ALTER INDEX t_key SET (fillfactor = 50)", "REINDEX INDEX t_key"):
        db.run(change)
        check(db, sql, "btree", settings=READ)


with start_btree_server() as server:
    db = server.connect()
    db.run(SCHEMA)
    db.run("VACUUM ANALYZE t, down, p")
    test_keys(db)
    test_same_work(db)
    test_continuing(db)
    test_dead_items(db)
    test_handing_back(db)
    test_shortcuts(db)
    test_setting(db)
