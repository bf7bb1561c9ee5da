# Our table keeps the server's order of many groups, and spills any kind of key and state.
# RUN: %python %s

from harness import EAGER, GOVERNED, SWITCHING, check, start_server
from plans import explain, kernels, nodes, only

# An xid cannot be sorted.
KEYS = ["k", "s", "loose", "k % 300, s, f", "ROLLUP (x, k, padded)"]
CALLS = "count(*), sum(d), avg(i), max(s), sum(f), array_agg(i % 9)"

with start_server() as server:
    db = server.connect()
    # A third of the rows have one key, and some have none. The planner expects few, and hashes.
    db.run("""
        CREATE TABLE t AS
        SELECT i, k, repeat('s', k % 30) || k AS s, round(k, i % 3) AS loose,
               (i / 4.0)::numeric(9, 2) AS d, k * (i % 2 - 0.5)::float8 * 0 AS f,
               (k % 3 || repeat(' ', i % 2))::bpchar AS padded, (i % 2)::text::xid AS x
        FROM generate_series(1, 30000) AS i,
             nullif(CASE WHEN i % 3 = 0 THEN 7 ELSE i * 7919 % 6007 END, 11) AS k;
        ALTER TABLE t ALTER k SET (n_distinct = 2);
        ANALYZE t""")
    db.configure(only("hashagg"))
    for key in KEYS:
        shown = key.removeprefix("ROLLUP ")
        query = f"SELECT {shown}, {CALLS} FROM t GROUP BY {key}"
        db.set("work_mem", "256MB")
        check(db, query, "aggregate")
        check(db, query, "aggregate", settings=GOVERNED)

        db.set("work_mem", "64kB")
        assert next(nodes(explain(db, query)))["HashAgg Batches"] > 4, key
        for settings in (EAGER, {**SWITCHING, "deformjit.lookup_rows": 1}):
            sorted_rows = f"SELECT g::text FROM ({query}) g ORDER BY 1"
            check(db, sorted_rows, "aggregate", settings=settings)

    # HAVING and the outputs have kernels of their own, which see each of our groups.
    db.set("work_mem", "256MB")
    query = "SELECT k, sum(d) * 2, avg(i) FROM t GROUP BY k HAVING sum(d) > 15000"
    checked = check(db, query, "aggregate", "qual", "project")
    assert checked.stats["qual"]["rows"] == 6007
    assert "(growing " in str(kernels(db, query, "aggregate")[0]["description"])

    # Narrow keys share words, or they would need far more memory than the server's groups.
    keys = ", ".join(f"(i * {n} % 30011 - 9)::int2" for n in range(1, 10))
    query = f"SELECT DISTINCT i % 2 = 0, nullif(k, 7), {keys} FROM t"
    db.configure({"work_mem": "64MB", "hash_mem_multiplier": 1})
    check(db, query, "aggregate", settings=EAGER)
    check(db, query, "aggregate", settings=GOVERNED)
    db.set("work_mem", "1MB")
    assert next(nodes(explain(db, query)))["Peak Memory Usage"] <= 1024 * 1.1

    # Rescans with and without new parameters, stopped early, in memory and spilled.
    for memory in ("64kB", "64MB"):
        db.set("work_mem", memory)
        groups = "SELECT k, sum(d) AS total FROM t WHERE i > {} GROUP BY k"
        for inner in (
            f"SELECT sum(total) FROM ({groups.format('y')}) g",
            f"SELECT sum(total + y) FROM ({groups.format(0)} OFFSET 0) g",
            f"SELECT count(*) FROM ({groups.format('y')} LIMIT 5) g",
        ):
            check(db, f"SELECT ({inner}) FROM generate_series(1, 30000, 9990) y", "aggregate")
