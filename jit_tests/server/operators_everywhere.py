# Expressions compile, and fail as in the interpreter, wherever a plan can hold them.
# RUN: %python %s

from edges import edge_values
from harness import check, start_server
from plans import expect_plan, only

# One operator of each family, and each form of expression.
TRUTH = """(CASE x.id % 9
    WHEN 0 THEN x.i / 3 + y.i % 7 > x.s
    WHEN 1 THEN x.f <= y.f OR x.f::float8 * 2 = y.s
    WHEN 2 THEN x.n < y.n AND NOT x.b
    WHEN 3 THEN x.t = y.t OR x.t LIKE 'a%'
    WHEN 4 THEN x.d >= y.d
    WHEN 5 THEN coalesce(x.s, y.i, 1) IN (1, -7, NULL)
    WHEN 6 THEN nullif(x.i, y.i) IS DISTINCT FROM x.s
    WHEN 7 THEN (x.b AND y.b) IS NOT FALSE AND (x.b OR y.b) IS NOT UNKNOWN
    ELSE x.m = 'sad' OR x.m <> y.m OR y.t IS NULL END)"""
OF_ONE_ROW = TRUTH.replace("y.", "x.")
COLUMNS = {"s": "int2", "i": "int4", "f": "float4", "n": "numeric", "t": "text", "d": "date"}

with start_server() as server:
    db = server.connect()
    picks = ", ".join(
        f"(SELECT v FROM {edge_values(kind)} AS v ORDER BY md5(concat(id, v)) LIMIT 1) AS {name}"
        for name, kind in {**COLUMNS, "b": "bool"}.items()
    )
    db.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'""")
    db.run(f"""
        CREATE TABLE t AS
        SELECT id, id % 60 AS k, {picks}, (enum_range(NULL::mood))[id % 4] AS m
        FROM generate_series(1, 600) AS id;
        CREATE INDEX ON t (id); ANALYZE t""")

    for method, node in [("indexscan", "Index Scan"), ("bitmapscan", "Bitmap Heap Scan")]:
        with db.rolled_back(only(method)):
            query = f"SELECT * FROM t AS x WHERE id > 5 AND {OF_ONE_ROW}"
            expect_plan(db, query, node)
            for switch, kind in (("on", "scan"), ("off", "qual")):
                db.set("deformjit.scan", switch)
                check(db, query, kind)
                check(db, "SELECT * FROM t WHERE id > 5 AND i + 1 > 0", kind, error="out of range")
    check(db, f"SELECT * FROM t AS x WHERE {OF_ONE_ROW}", "scan", absent=["qual"])

    for method, node in [
        ("nestloop", "Nested"),
        ("hashjoin", "Hash Cond"),
        ("mergejoin", "Merge Cond"),
    ]:
        with db.rolled_back({**only(method), "deformjit.join": "off"}):
            for join in ("JOIN", "FULL JOIN" if method == "hashjoin" else "LEFT JOIN"):
                query = f"SELECT x.id + y.id FROM t AS x {join} t AS y ON x.k = y.k AND {TRUTH}"
                expect_plan(db, query, node)
                check(db, query, "qual", "project")
            query = "SELECT 1 FROM t AS x JOIN t AS y ON x.k = y.k AND x.s * y.s > 0"
            check(db, query, "qual", error="smallint out of range")

    # The order of the output depends on the hashes.
    with db.rolled_back({**only("hashjoin"), "work_mem": "64kB", "deformjit.join": "off"}):
        for keys in ("x.i::int8 - 1 = y.s", "x.k + 1 = y.id AND x.s = y.i", "x.k / 2 = y.s"):
            check(db, f"SELECT x.id, y.id FROM t AS x RIGHT JOIN t AS y ON {keys}", "project")
        query = "SELECT 1 FROM t AS x JOIN t AS y ON x.id / x.s = y.id"
        check(db, query, "project", error="division by zero")

    with db.rolled_back({"deformjit.aggregate": "off"}):
        states = f"count({OF_ONE_ROW}), sum(i), avg(s), min(f), max(d), bool_and(b), sum(s / 2)"
        check(db, f"SELECT k, {states} FROM t AS x GROUP BY k", "transition")
        check(db, "SELECT sum(abs(i)) FROM t", "transition", error="out of range")
    check(db, "SELECT k, sum(s) * 2 FROM t GROUP BY k HAVING count(i) + 1 > 10", "qual", "project")
