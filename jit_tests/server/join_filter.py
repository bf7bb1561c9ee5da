# A scan under a hash join rejects only rows that the join would have dropped.
# RUN: %python %s

from harness import SWITCHING, check, compare, start_server
from joins import staged_rows
from plans import PARALLEL, check_counts, expect_plan, kernels, only


def filters(db, query):
    found = kernels(db, query, "scan")
    return [kernel for kernel in found if kernel["node"] == "Hash Join with Seq Scan on big"]


def check_filtered(db, query, **options):
    check(db, query, "scan", **options)
    assert any(int(kernel["rows"]) for kernel in filters(db, query)), query


with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE big AS
        SELECT nullif(i, i / 50 * 50) AS i4, i::int2 AS i2, i + (i % 2) * 4294967296 AS i8,
               i % 3 AS b, i::text AS s FROM generate_series(-4000, 4000) AS i;
        CREATE TABLE small AS SELECT * FROM big WHERE i2 % 37 = 0;
        INSERT INTO small VALUES (9999), (37), (NULL); ANALYZE""")
    db.configure(only("hashjoin"))

    for condition in (
        "big.i4 = small.i4",
        "big.i2 = small.i8",
        "big.i8 = small.i4",
        "big.i8 = small.i8 AND big.b = small.b AND big.i2 > 0",
        "big.i4 + 1 = small.i4",
        "big.s = small.s",
    ):
        check_filtered(db, f"SELECT big.s, small.s FROM big JOIN small ON {condition}")
    join = "SELECT big.s, small.s FROM big {} JOIN small USING (i4)"
    check(db, join.format(""), "scan", settings=SWITCHING)
    check_filtered(db, join.format("RIGHT"))
    check_filtered(db, "SELECT s FROM big WHERE i4 IN (SELECT i4 FROM small)")

    # In a kernel that probes too, most rows do not reach that stage.
    total = "SELECT sum(big.i8) FROM big JOIN small USING (i4)"
    check(db, total, "aggregate", "join")
    assert 200 < staged_rows(db, total)[0] < 1500
    check_counts(db, join.format("") + " WHERE big.b < 2", "scan")

    # These need the rows that have no partner, or have a key that the filter cannot hash.
    for query in (
        join.format("LEFT"),
        join.format("FULL"),
        "SELECT s FROM big WHERE NOT EXISTS (SELECT FROM small WHERE small.i4 = big.i4)",
        "SELECT big.i4 FROM big JOIN small ON big.i4::float8 = small.i4::float8",
    ):
        check(db, query, "join", absent=["scan"])
        assert not any(int(kernel["rows"]) for kernel in filters(db, query)), query

    # A row without a partner still raises its errors.
    for condition in (
        "100 / (big.i2 - 3000) = small.i4",
        "big.i4 = small.i4 AND 1 / (big.i2 - 3000) < 5",
    ):
        check(db, f"SELECT 1 FROM big JOIN small ON {condition}", "scan", error="division by zero")

    # Each rescan has another table, or another qual; some stop early.
    for varying, limit in [("small.b = n", "ALL"), ("small.b = n", 30), ("big.b = n", "ALL")]:
        inner = f"{join.format('')} WHERE {varying} LIMIT {limit} OFFSET 0"
        check_filtered(db, f"SELECT ARRAY(SELECT j FROM ({inner}) j) FROM generate_series(0, 4) n")

    # A query that began without JIT ends without page kernels.
    cursor = f"DECLARE c CURSOR FOR {join.format('')}"
    late = f"{cursor}; SET jit = off; FETCH 1 c; SET jit = on; FETCH ALL c"
    assert check(db, late, absent=["scan"]).result.rows

    with db.rolled_back({"work_mem": "64kB", "hash_mem_multiplier": 1}):
        query = "SELECT big.s, other.s FROM big JOIN (TABLE big LIMIT 4000) AS other USING (i4)"
        check(db, query, "join")
        assert "several batches" in filters(db, query)[0]["reason"]

    db.configure(PARALLEL)
    for shared in ("on", "off"):
        db.set("enable_parallel_hash", shared)
        query = "SELECT count(*), sum(big.i8) FROM big JOIN small USING (i4)"
        expect_plan(db, query, "Parallel Seq Scan on big")
        assert not compare(db, query).result.error
