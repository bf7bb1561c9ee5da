# Aggregates are fused over partitions, joins and indexes, in workers, and through rescans.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, compare, start_server
from plans import PARALLEL, expect_plan, explain, only

SUMS = "count(*), sum(t.d), avg(t.a), max(t.d), stddev(t.a)"

with start_server() as server:
    db = server.connect()
    # The partitions have three layouts, and one is empty.
    db.run("""
        CREATE TABLE t (a int, k int, d numeric(9, 2)) PARTITION BY RANGE (a);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (2000);
        CREATE TABLE t2 (gone text, d numeric(9, 2), k int, a int);
        ALTER TABLE t2 DROP gone;
        ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (2000) TO (4000);
        CREATE TABLE t3 PARTITION OF t FOR VALUES FROM (4000) TO (4000000);
        CREATE TABLE t4 PARTITION OF t DEFAULT;
        INSERT INTO t SELECT a, nullif(a % 9, 4), a / 8.0 FROM generate_series(1, 6000) AS a;
        CREATE TABLE keys AS SELECT k, 'key ' || k % 3 AS name FROM generate_series(0, 11) AS k;
        CREATE INDEX ON t (k, a); ANALYZE""")

    left_join = f"SELECT name, {SUMS} FROM keys LEFT JOIN t USING (k) GROUP BY name"
    rescanned = f"SELECT * FROM keys, LATERAL (SELECT {SUMS} FROM t WHERE t.k >= keys.k {{}}) AS s"
    for settings, query, node in [
        (only("seqscan"), f"SELECT {SUMS} FROM t WHERE k > 1", "Append"),
        (only("seqscan", "hashagg"), f"SELECT k, {SUMS} FROM t GROUP BY k", "Append"),
        (only("indexscan", "sort"), f"SELECT k, {SUMS} FROM t GROUP BY k LIMIT 5", "Index Scan"),
        (only("bitmapscan"), f"SELECT {SUMS} FROM t WHERE k = 2", "Bitmap Heap Scan"),
        (only("hashjoin", "hashagg"), left_join, "Hash"),
        (only("mergejoin", "sort"), left_join, "Merge"),
        # As a stage, the loop would leave an eager run no rows for the kernel that switching needs.
        ({**only("nestloop"), "deformjit.join": "off"}, left_join, "Nested Loop"),
        (only("seqscan"), rescanned.format(""), "Nested Loop"),
        (only("seqscan", "hashagg"), rescanned.format("GROUP BY t.k LIMIT 2"), "HashAggregate"),
        (only("indexscan", "sort"), rescanned.format("GROUP BY t.k LIMIT 2"), "GroupAggregate"),
        ({}, f"SELECT {SUMS} FROM t WHERE a > (SELECT 3000)", "InitPlan"),
        ({"enable_partitionwise_aggregate": "on"}, f"SELECT {SUMS} FROM t", "Partial Aggregate"),
    ]:
        with db.rolled_back(settings):
            expect_plan(db, query, node)
            for mode in (EAGER, SWITCHING):
                checked = compare(db, query, mode)
                assert not checked.result.error and checked.stats["aggregate"]["rows"], query

    # Scales differ between the branches, so their kernels have unlike states.
    branches = "SELECT k, a, d FROM t1 UNION ALL SELECT k, a, d * 0.001 FROM t2"
    check(db, f"SELECT k, {SUMS} FROM ({branches}) AS t GROUP BY k", "aggregate")

    db.configure(PARALLEL)
    for query in (f"SELECT {SUMS} FROM t", f"{left_join} ORDER BY name"):
        for leader in ("on", "off"):
            db.set("parallel_leader_participation", leader)
            expect_plan(db, query, "Partial", "Parallel Seq Scan")
            assert not compare(db, query).result.error
        # With the leader idle, these kernels are the workers'.
        assert explain(db, query)["JIT"]["Functions"] > 1
