# Hashing stands in for a Sort under a grouping node, but only where no result can tell.
# RUN: %python %s

from harness import GOVERNED, check, start_server
from plans import check_counts, expect_plan, expect_reason, explain, kernels, nodes, only

ROWS = 30_000
HASHED = "only the groups were sorted"

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE t AS
        SELECT i, nullif(i * 7 % 50, 3) AS k, 'key ' || i % 13 AS s, nullif(i % 211, 0) AS n,
               (i / 8.0)::numeric(10, 2) AS d, round(i % 4, i % 3) AS loose, sin(i) AS f,
               (i % 9 || repeat(' ', i % 2))::varchar(5) AS padded,
               timestamptz '2020-01-01' + i * interval '1 hour' AS at
        FROM generate_series(1, {ROWS}) AS i;
        ANALYZE t""")
    db.configure(only("sort"))

    for memory in ("64kB", "4MB"):
        db.set("work_mem", memory)
        for query in [
            "SELECT k, count(*), sum(n), avg(n), sum(d), stddev(d), max(at) FROM t GROUP BY k",
            "SELECT s, k, min(d), bit_or(n) FROM t WHERE i > 9 GROUP BY 1, 2 ORDER BY 1 DESC, 2",
            "SELECT date_trunc('month', at), count(DISTINCT n) FROM t GROUP BY 1 LIMIT 7",
            "SELECT k, count(DISTINCT i), count(*) FILTER (WHERE n > 9) FROM t GROUP BY 1",
            "SELECT s, percentile_cont(0.7) WITHIN GROUP (ORDER BY n) FROM t GROUP BY 1",
            "SELECT s, k, sum(d), count(n) FROM t GROUP BY ROLLUP (s, k)",
            "SELECT s, k, grouping(s, k), sum(d), max(s), avg(n) FROM t GROUP BY CUBE (s, k)",
            "SELECT s, k, count(DISTINCT n), var_pop(d) FROM t GROUP BY GROUPING SETS (s, k, ())",
            "SELECT x, (SELECT sum(c) FROM (SELECT count(*) c FROM t WHERE i > x"
            " GROUP BY GROUPING SETS (k, s) LIMIT 55) g) FROM generate_series(1, 20000, 9000) x",
            "SELECT DISTINCT s, k FROM t",
            "SELECT k FROM t GROUP BY k",
            "SELECT x, (SELECT max(c) FROM (SELECT count(*) c FROM t WHERE i > x GROUP BY k) g)"
            " FROM generate_series(1, 20000, 9000) AS x",
        ]:
            expect_plan(db, query, "Sort")
            expect_reason(db, query, "aggregate", HASHED)
            check(db, query, "aggregate")
            check(db, query, "aggregate", settings=GOVERNED)
            check_counts(db, query, "aggregate")

    # Each of the 50 keys had one row sorted. Like the section on JIT, this goes with the costs.
    def hashed_rows(options):
        plan = explain(db, "SELECT k, count(*) FROM t GROUP BY k", options=options)
        return sum(part.get("Rows Hashed Instead of Sorted", 0) for part in (plan, *nodes(plan)))

    assert hashed_rows("ANALYZE") == ROWS - 50
    assert hashed_rows("ANALYZE, COSTS OFF") == 0

    # It goes back to the sort when groups turn out many.
    query = "SELECT i, sum(d) FROM t GROUP BY i"
    check(db, query, "aggregate")
    (hashing,) = [row for row in kernels(db, query) if HASHED in str(row["reason"])]
    assert int(hashing["rows"]) < ROWS / 4

    # The aggregate's own sort is given more values than its set has room for.
    with db.rolled_back({"work_mem": "128kB", "hash_mem_multiplier": 100}):
        query = "SELECT count(DISTINCT i) FROM (SELECT i, n FROM t ORDER BY n) AS sorted"
        expect_reason(db, query, "aggregate", HASHED)
        check(db, query, "aggregate")

    for query, reason in [
        ("SELECT k, sum(f) FROM t GROUP BY k", "depends on the order"),
        ("SELECT k, max(loose) FROM t GROUP BY k", "depends on the order"),
        ("SELECT k, md5(string_agg(s, '')) FROM t GROUP BY k", "depends on the order"),
        ("SELECT loose, count(*) FROM t GROUP BY 1", "equal keys can look different"),
        ("SELECT padded::bpchar, count(*) FROM t GROUP BY 1", "equal keys can look different"),
        ("SELECT k, sum(DISTINCT loose) FROM t WHERE loose = 1 GROUP BY k", "depends on the order"),
        ("SELECT k, sum(1000 / (i + 1)) FROM t GROUP BY k", "could raise an error"),
    ]:
        expect_reason(db, query, "aggregate", reason)
        check(db, query, "aggregate")
