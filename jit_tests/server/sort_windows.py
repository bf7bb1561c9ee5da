# Ranks, lag, lead and running aggregates give the node's values, calls and row counts.
# RUN: %python %s

from harness import check, start_server
from plans import check_counts, expect_plan, expect_reason, explain, kernels, nodes, only

# Windows need no kernel, and one for each projection here would take long to compile.
WITHOUT_KERNELS = {"jit": "on", "deformjit.compile_rows": 2**31 - 1}
FUNCTIONS = (
    "row_number()",
    "rank()",
    "dense_rank()",
    "lag(s)",
    "lag(n * 2, 17, -n)",
    "lead(s || '!', 3, s)",
    "lead(id, -2)",
    "lag(id, 0)",
)
FAR = ("lag(s, 700)", "lead(s, 900000)", "lag(id, -2147483648)")
AGGREGATES = (
    "count(*)",
    "sum(n)",
    "avg(f) FILTER (WHERE id % 3 > 0)",
    "max(s)",
    "min(nullif(id % 9, 1))",
    "latest(id)",
)
WINDOWS = (
    "PARTITION BY p ORDER BY o",
    "PARTITION BY s ORDER BY n DESC, o",
    "PARTITION BY id / 2, u ORDER BY f",
    "ORDER BY p",
    "PARTITION BY p",
    "PARTITION BY p ORDER BY o ROWS UNBOUNDED PRECEDING",
    "ORDER BY o ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    "ORDER BY id",
    "",
)


def over(calls, window):
    named = ", ".join(f"{call} OVER w AS c{number}" for number, call in enumerate(calls))
    return f"SELECT id, {named} FROM t WINDOW w AS ({window})"


def check_window(db, sql, **options):
    check(db, sql, "sorter", settings=WITHOUT_KERNELS, **options)
    if not options:
        with db.rolled_back(WITHOUT_KERNELS):
            rows = kernels(db, sql, "sort")
        assert any(row["node"] == "WindowAgg" and int(row["rows"]) for row in rows), (sql, rows)


def expect_input(db, sql, node_type):
    top, below, *_ = nodes(explain(db, sql, options="COSTS OFF"))
    assert (top["Node Type"], below["Node Type"]) == ("WindowAgg", node_type), top
    check(db, sql, "sorter", settings=WITHOUT_KERNELS)
    check_counts(db, sql + " LIMIT 50", "sorter", WITHOUT_KERNELS)
    with db.rolled_back(WITHOUT_KERNELS):
        rows = [int(row["rows"]) for row in kernels(db, sql, "sort") if row["node"] == "WindowAgg"]
    assert rows and all(rows), (sql, rows)


with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE t AS
        SELECT id, nullif(r % 3, 1) AS p, nullif(r / 3 % 40, 0) AS o, md5((r % 2)::text)::uuid AS u,
               round(r % 7 / 2.0, 1 + id % 2) AS n, nullif(r % 11, 0) / 3.0::float8 AS f,
               CASE WHEN id % 500 = 0 THEN repeat('ab', 2000) ELSE 'v' || nullif(r % 90, 5) END AS s
        FROM generate_series(1, 2500) id, abs(hashint4(id)) r;
        CREATE INDEX ON t (id);
        ANALYZE t;
        CREATE FUNCTION keep(state int[], x int) RETURNS int[] LANGUAGE plpgsql
            AS $$BEGIN state[x % 3 + 1] := x; RETURN state; END$$;
        CREATE AGGREGATE latest(int) (SFUNC = keep, STYPE = int[], INITCOND = '{0,0,0}');
        CREATE FUNCTION noisy(x int) RETURNS int LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', x; RETURN x; END$$;
        CREATE AGGREGATE noisy_sum(int) (SFUNC = int4pl, STYPE = int, FINALFUNC = noisy)""")

    # In 64kB the sort is on disk, and so are the peers of a row.
    for work_mem in ("4MB", "64kB"):
        with db.rolled_back({"work_mem": work_mem}):
            for window in WINDOWS:
                for calls in (FUNCTIONS, AGGREGATES + FUNCTIONS[1::4]):
                    check_window(db, over(calls, window))
            check_window(db, over(FAR, WINDOWS[0]))
    expect_plan(db, over(FUNCTIONS, "ORDER BY id"), "Index Scan")

    # The input is read as far as the node would read it.
    for window in (WINDOWS[0], WINDOWS[4], WINDOWS[5], "ORDER BY id"):
        for call in ("lag(id)", "lead(id, 4)", "sum(id)"):
            check_counts(db, over([call], window) + " LIMIT 30", "sorter", WITHOUT_KERNELS)

    # Operands, final functions and outputs are evaluated in the node's order.
    loud = ["noisy_sum(noisy(id))", "lead(noisy(-id), 2, noisy(0))"]
    check_window(db, over(loud, WINDOWS[0]) + " LIMIT 90")
    check_window(db, over(["lead(1 / (id - 40), 5)"], "ORDER BY id") + " LIMIT 34")
    check_window(db, over(["lead(1 / (id - 40), 5)"], "ORDER BY id") + " LIMIT 35", error="22012")

    # A condition ends each partition early, or the whole scan.
    for window in (WINDOWS[0], WINDOWS[3], WINDOWS[5], "PARTITION BY o ORDER BY p"):
        for counter in ("row_number()", "rank()", "count(*)"):
            inner = over([counter, "lead(id, 2)", "sum(n)"], window)
            sql = f"SELECT * FROM ({inner}) s WHERE c0 <= 900 / 30 AND c1 > 99"
            expect_plan(db, sql, "Run Condition")
            for work_mem in ("4MB", "64kB"):
                with db.rolled_back({"work_mem": work_mem}):
                    check_window(db, sql)
            check_counts(db, sql, "sorter", WITHOUT_KERNELS)

    # Rescans, in the middle of a partition and of rows that were set aside.
    inner = "SELECT id, sum(n) OVER w, lag(s) OVER w FROM t WHERE id > k WINDOW w AS (ORDER BY p)"
    sql = f"SELECT * FROM unnest('{{7,2500,900,2490}}'::int[]) k, LATERAL ({inner} LIMIT 600) s"
    for work_mem in ("4MB", "64kB"):
        with db.rolled_back({"work_mem": work_mem}):
            check_window(db, sql)

    # Over a join, an aggregate and another window.
    joined = "SELECT a.id, sum(b.n) OVER (ORDER BY a.id) FROM t a JOIN t b USING (id)"
    with db.rolled_back(only("mergejoin")):
        expect_input(db, joined, "Merge Join")
    grouped = "SELECT p, o, avg(sum(n)) OVER (PARTITION BY p) FROM t GROUP BY p, o"
    with db.rolled_back(only("sort")):
        expect_input(db, grouped, "Aggregate")
    stacked = f"SELECT rank() OVER ({WINDOWS[0]}), sum(n) OVER (PARTITION BY p) FROM t"
    expect_input(db, stacked, "WindowAgg")

    # With kernels for the scan, the operands and an aggregate above.
    sql = f"SELECT sum(c0), max(c1) FROM ({over(['sum(o + 1)', 'lag(n * 2)'], WINDOWS[0])}) s"
    assert check(db, sql, "sort", "aggregate").stats["sorter"]["rows"] >= 2 * 2500

    for sql, reason in (
        (over(["ntile(3)"], "ORDER BY o"), "other than the ranks"),
        (over(["lag(id, p)"], "ORDER BY o"), "an offset that may vary"),
        (over(["sum(id)"], "ORDER BY o ROWS 2 PRECEDING"), "a frame that moves"),
        (over(["rank()"], "ORDER BY ARRAY[o]"), "a type that may hold one"),
    ):
        check(db, sql, absent=["aggregate"], settings=WITHOUT_KERNELS)
        expect_reason(db, sql, "sort", reason)
