# With the least memory in which the interpreter does not spill, the groups still have its order.
# RUN: %python %s

from bisect import bisect_left
from functools import partial

from harness import INTERPRETED, SWITCHING, check, compare, start_server
from plans import explain, nodes, only

HASHING = {**only("hashagg"), "hash_mem_multiplier": 1}
PIVOT = ", ".join(f"sum(d) FILTER (WHERE k % 9 = {n})" for n in range(9))
QUERIES = [
    "SELECT k, count(*) FROM t GROUP BY k",
    "SELECT k::text::name, count(*) FROM t GROUP BY 1",
    "SELECT repeat('k', 90) || k, count(*) FROM t GROUP BY 1",
    "SELECT k, u, u::text::uuid, u::text::name FROM t GROUP BY 1, 2, 3, 4",
    "SELECT round(k, i % 3), sum(d) FROM t GROUP BY 1",
    f"SELECT k, {PIVOT} FROM t GROUP BY k",
    "SELECT k, length(string_agg(repeat('s', 300), '')) FROM t GROUP BY k",
    # These states grow past the limit, but only after the last group has been made.
    "SELECT k % 40, length(string_agg(repeat('s', 300), '')) FROM t GROUP BY 1",
    # A long value gives way to a short one, and its memory to the next group.
    "SELECT i / 2, min(repeat('s', 1 + (1 - i % 2) * 900) COLLATE \"C\") FROM t GROUP BY 1",
    # The total's state is not counted.
    "SELECT k, length(string_agg(repeat('s', 900), '') FILTER (WHERE k % 50 = 9 AND i > 1))"
    " FROM t GROUP BY ROLLUP (k)",
]

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE t AS
        SELECT i, i * 7 % 1500 AS k, (i / 4.0)::numeric(9, 2) AS d, NULL::uuid AS u
        FROM generate_series(1, 3000) AS i;
        ANALYZE t""")
    db.configure(HASHING)

    def fits(query, memory):
        db.set("work_mem", memory)
        return next(nodes(explain(db, query, INTERPRETED))).get("HashAgg Batches") == 1

    for query in QUERIES:
        least = 64 + bisect_left(range(64, 16384), True, key=partial(fits, query))
        assert fits(query, least), query
        check(db, query, "aggregate")
        # The kernel takes over some of the server's groups, and leaves them once they are most.
        late = 30 if "k % 40" in query else 300
        check(db, query, "aggregate", settings={**SWITCHING, "deformjit.lookup_rows": late})
        with server.connect() as other:
            other.configure({**HASHING, "work_mem": least})
            compare(other, query, {**SWITCHING, "deformjit.lookup_rows": 1000})
