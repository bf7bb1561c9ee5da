# Of equal values, min and max return the one that the interpreter does.
# RUN: %python %s

from harness import check, start_server
from plans import only

with start_server() as server:
    db = server.connect()
    # Each group has the same number five times, spelled as the bits of its key say.
    db.run("""
        CREATE TABLE t AS
        SELECT k, round(k % 3 - 1, (k >> i & 1) * i * 3) AS n, zero::float4 AS f4, zero AS f8
        FROM generate_series(0, 95) AS k, generate_series(0, 4) AS i,
             LATERAL (SELECT (ARRAY['0', '-0']::float8[])[1 + (k >> i & 1)]) AS z(zero)""")
    extremes = "min(n), max(n), min(f4), max(f4), min(f8), max(f8), sum(f8)"
    for method in ("hashagg", "sort"):
        with db.rolled_back(only(method)):
            rows = check(db, f"SELECT {extremes} FROM t GROUP BY k", "aggregate").result.rows
            assert len({row[0] for row in rows}) >= 6 and {row[4] for row in rows} == {"0", "-0"}
    for last in (10, 31, 95):
        check(db, f"SELECT {extremes} FROM t WHERE k <= {last}", "aggregate")
