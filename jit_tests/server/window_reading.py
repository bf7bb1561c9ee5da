# A window reads its input just as far as the node would, before and after its store spills.
# RUN: %python %s

from harness import INTERPRETED, check, compare, start_server
from plans import check_counts, expect_plan, explain, nodes

WITHOUT_KERNELS = {"jit": "on", "deformjit.compile_rows": 2**31 - 1}
# How many rows the input has made since this one.
AHEAD = "currval('made') - made"
CALLS = (
    ["row_number()"],
    [f"lag({AHEAD}, 300, {AHEAD})", "rank()"],
    ["dense_rank()", f"lead({AHEAD}, 300)"],
    [f"lag({AHEAD}, 2100)"],
    [f"sum({AHEAD})"],
    [f"lag({AHEAD}, 40)", f"sum({AHEAD})", "rank()"],
)
WINDOWS = ("PARTITION BY p ORDER BY o", "PARTITION BY p ORDER BY o ROWS UNBOUNDED PRECEDING", "")


def over(calls, window, table, more=""):
    named = ", ".join(f"{call} OVER w AS c{number}" for number, call in enumerate(calls))
    rows = f"SELECT p, o, s || '' AS s, nextval('made') AS made FROM {table} ORDER BY p, o"
    return (
        f"SELECT {AHEAD} AS ahead, length(s), {named}{more} FROM ({rows}) r WINDOW w AS ({window})"
    )


def storage(db, sql, settings):
    """Servers show it from 18."""
    plan = explain(db, sql, settings, "ANALYZE, TIMING OFF")
    return [(node.get("Storage"), node.get("Maximum Storage")) for node in nodes(plan)]


def check_reading(db, sql):
    # No Sort runs, so the rows that count are a window's.
    checked = check(db, sql, "sorter", settings=WITHOUT_KERNELS)
    ours, theirs = (storage(db, sql, settings) for settings in (WITHOUT_KERNELS, INTERPRETED))
    assert ours == theirs, (sql, ours, theirs)
    return checked.result.rows


with start_server() as server:
    db = server.connect()
    # Peers grow in number. Narrow rows fill the store's array, and others its memory.
    db.run("""
        CREATE SEQUENCE made;
        CREATE TABLE narrow AS
        SELECT (i > 9)::int + (i > 5000)::int AS p, floor(ln(i))::int AS o, '' AS s
        FROM generate_series(1, 7500) i;
        CREATE TABLE wide AS
        SELECT i / 400 AS p, floor(sqrt(i % 400) / (1 + i / 400))::int AS o,
               repeat('x', CASE WHEN i IN (400, 700, 1203) THEN 70000 ELSE i * 7 % 900 END) AS s
        FROM generate_series(1, 1600) i;
        CREATE INDEX ON narrow (p, o);
        CREATE INDEX ON wide (p, o);
        ANALYZE;
        SET enable_sort = off""")

    for table, work_mem in (("narrow", 64), ("narrow", 180), ("wide", 64), ("wide", 200)):
        with db.rolled_back({"work_mem": work_mem}):
            for window in WINDOWS:
                for calls in CALLS:
                    check_reading(db, over(calls, window, table))

    # A spill is in fact seen, and one byte decides it.
    seen = set()
    for width in range(32640, 32800, 8):
        rows = f"SELECT repeat('x', {width} - 8192 + i % 1) AS s, nextval('made') AS made"
        sql = f"SELECT {AHEAD}, length(lag(s) OVER ()) FROM ({rows} FROM generate_series(1, 9) i) r"
        with db.rolled_back({"work_mem": 88}):
            seen.add(max(int(ahead) for ahead, _ in check_reading(db, sql)) > 0)
    assert seen == {False, True}, seen

    db.run("SET work_mem = 64")
    for calls in CALLS:
        sql = over(calls, WINDOWS[0], "wide")
        for limit in (3, 420):
            check_counts(db, f"{sql} LIMIT {limit}", "sorter", WITHOUT_KERNELS)

    # Past a condition, rows that were read are still projected, or passed to the window above.
    for table in ("narrow", "wide"):
        for more in ("", f", sum({AHEAD}) OVER (ORDER BY p) AS above"):
            inner = over(["rank()", f"lead({AHEAD}, 200)"], WINDOWS[0], table, more)
            inner = inner.replace(AHEAD, "nextval('made') - made", 1)
            sql = f"SELECT * FROM ({inner}) s WHERE c0 <= 30"
            expect_plan(db, sql, "Run Condition")
            check_reading(db, sql)
            check_counts(db, sql, "sorter", WITHOUT_KERNELS)

    # A rescan leaves a file behind, and from 18 a store whose array has stopped growing.
    inner = over(CALLS[5], WINDOWS[0], "narrow WHERE o >= k")
    sql = f"SELECT * FROM unnest('{{0,8,9,3}}'::int[]) k, LATERAL ({inner} LIMIT 3100) s"
    for work_mem in (64, 180):
        with db.rolled_back({"work_mem": work_mem}):
            check_reading(db, sql)

    # Older minor releases project those rows with the last values, and newer ones with NULLs.
    sql = """SELECT * FROM (SELECT p, count(*) OVER w AS c, 1 / coalesce(count(*) OVER w, 0)
        FROM wide WINDOW w AS (PARTITION BY p ORDER BY o)) s WHERE c <= 2"""
    expect_plan(db, sql, "Run Condition")
    compare(db, sql, WITHOUT_KERNELS)
