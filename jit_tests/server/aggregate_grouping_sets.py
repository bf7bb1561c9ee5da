# Grouping sets that the plan sorts have kernels too, where their rows cannot be hashed.
# RUN: %python %s

from harness import EAGER, GOVERNED, check, start_server
from plans import check_counts, expect_plan, only

# A sum of floats sees the order of its input. The extremes are pointers into each set's memory.
CALLS = (
    "sum(f), sum(d), stddev(d), avg(i), max(s), min(d), avg(i * interval '1 s'),"
    " count(DISTINCT i % 5), md5(string_agg(s, '' ORDER BY i DESC) FILTER (WHERE i % 9 = 0))"
)

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE t AS
        SELECT i, nullif(i % 7, 3) AS a, round(i * 7 % 50, i % 3) AS b, sin(i) AS f,
               repeat('s', i % 40) || i % 13 AS s, (i / 8.0)::numeric(10, 2) AS d,
               (i % 11)::text::xid AS x
        FROM generate_series(1, 9000) AS i;
        CREATE INDEX ON t (a, b);
        ANALYZE t""")

    db.configure(only("sort"))
    for scan in ("seqscan", "indexscan"):
        db.configure(only(scan))
        rollup = f"SELECT a, b, {CALLS} FROM t WHERE i > {{}} GROUP BY ROLLUP (a, b)"
        for query in [
            rollup.format(0),
            f"SELECT (SELECT max(g::text) FROM ({rollup.format('y')} LIMIT 70) g)"
            " FROM generate_series(0, 9000, 4500) y",
        ]:
            for settings in (EAGER, GOVERNED):
                check(db, query, "aggregate", settings=settings)
            check_counts(db, query, "aggregate")

    # The node finds the groups of several passes, or of hashed and sorted sets, by itself.
    db.configure(only("seqscan"))
    query = f"SELECT a, b, {CALLS} FROM t GROUP BY CUBE (a, b)"
    assert check(db, query, "transition").stats["transition"]["rows"] == 2 * 9000
    check(db, query, "transition", settings=GOVERNED)

    db.configure({"enable_hashagg": True, "work_mem": "64kB"})
    query = "SELECT a, i / 2, x, sum(f), sum(d), max(s) FROM t GROUP BY GROUPING SETS ({})"
    for sets in ("(a, 2), a, x", "a, 2, x"):
        expect_plan(db, query.format(sets), "MixedAggregate", "Sort")
        check(db, query.format(sets), "transition")
