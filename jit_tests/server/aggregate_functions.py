# Each aggregate with a kernel, over each type, gives the interpreter's digits and errors.
# RUN: %python %s

from edges import edge_values
from harness import check, compare, start_server
from plans import only

EXTREMES = ["count", "min", "max"]
# One of each family would do for the kernel, but the server finishes each from our state.
SPREADS = ["var_pop", "var_samp", "variance", "stddev_pop", "stddev_samp", "stddev"]
NUMBERS = [*EXTREMES, "sum", "avg", *SPREADS]
AGGREGATES = {
    **dict.fromkeys(["int2", "int4", "int8", "numeric", "float4", "float8"], NUMBERS),
    **dict.fromkeys(["oid", "money", "date", "time", "timestamp", "timestamptz"], EXTREMES),
    "bool": ["count", "bool_and", "bool_or", "every"],
    "text": ["count"],
}

with start_server() as server:
    db = server.connect()
    db.configure(only("hashagg"))
    db.run("CREATE TABLE t (k int)")
    for name in AGGREGATES:
        # Each group is a pair of edge values, twice over: the server takes a group's first row.
        # Sums of the largest floats fail, and are tested below.
        huge = "v::float8 BETWEEN 1e38 AND '1.7976931348623157e308'" if "float" in name else "false"
        db.run(f"""
            ALTER TABLE t ADD c_{name} {name};
            WITH edges AS (SELECT * FROM {edge_values(name)} WITH ORDINALITY AS e(v, n)
                           WHERE ({huge}) IS NOT TRUE)
            INSERT INTO t (k, c_{name}) SELECT a.n * 100 + b.n, unnest(ARRAY[a.v, b.v, a.v, b.v])
            FROM edges AS a, edges AS b""")

    for names in (list(AGGREGATES)[:4], list(AGGREGATES)[4:]):
        calls = ", ".join(
            f"{function}(c_{name})" for name in names for function in AGGREGATES[name]
        )
        counted = compare(db, f"SELECT k, count(*), {calls} FROM t GROUP BY k")
        assert not counted.result.error, counted.result.error
        assert counted.stats["aggregate"]["handed_back"] < counted.stats["aggregate"]["rows"] / 4

    filtered = """count(*) FILTER (WHERE k % 2 = 0), sum(c_int4) FILTER (WHERE c_int4 > 0),
        avg(c_int8) FILTER (WHERE k < 0), max(100 / c_int2) FILTER (WHERE c_int2 <> 0),
        sum(CASE WHEN c_bool THEN 1.5 ELSE 0 END), min(coalesce(c_date, '2001-01-01'))"""
    for limit in (9999, 0):
        check(db, f"SELECT {filtered} FROM t WHERE k < {limit}", "aggregate")

    # Floats are added in the order of the rows, and overflow where the server's do.
    db.run("""
        CREATE TABLE floats AS SELECT i, (sin(i) * 10 ^ (i % 19))::float4 AS f4,
            cos(i) * 10 ^ (i % 31) AS f8 FROM generate_series(1, 3000) AS i""")
    check(db, "SELECT sum(f4), sum(f8), avg(f4), stddev(f8) FROM floats", "aggregate")
    db.run("UPDATE floats SET f4 = 3e38, f8 = 1e200 * i WHERE i > 2990")
    for call in ("sum(f4)", "avg(f8)"):
        check(db, f"SELECT {call} FROM floats", "aggregate", error="overflow")
