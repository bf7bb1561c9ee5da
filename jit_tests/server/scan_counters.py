# EXPLAIN ANALYZE and pg_stat count under page scans and fused aggregates as they do without.
# RUN: %python %s

from harness import EAGER, INTERPRETED, SWITCHING, start_server
from plans import check_counts, only
from sample import create_sample

QUERIES = [
    ("SELECT * FROM sample WHERE b = 1", "scan"),
    ("SELECT * FROM sample WHERE b = 1 LIMIT 100", "scan"),
    ("SELECT * FROM sample WHERE a > 0 LIMIT 1000", "scan"),
    ("SELECT * FROM sample WHERE b < 2 AND c ~ '7'", "scan"),
    (
        "SELECT (SELECT a FROM sample WHERE a > n LIMIT 1) FROM generate_series(1, 900, 99) n",
        "scan",
    ),
    ("SELECT sum(d) FROM sample WHERE b = 1", "aggregate"),
    ("SELECT b, sum(d) FROM sample WHERE a > 9 GROUP BY b HAVING b <> count(*) % 7", "aggregate"),
    ("SELECT max(a) FROM (TABLE sample UNION ALL TABLE sample) AS s WHERE b = 1", "aggregate"),
    ("SELECT sum(x.d) FROM sample AS x JOIN sample AS y USING (a) WHERE y.b = 1", "aggregate"),
    ("SELECT b, sum(a) FROM (SELECT * FROM sample ORDER BY b) AS s GROUP BY b", "aggregate"),
    ("SELECT (SELECT sum(a) FROM sample WHERE b = n) FROM generate_series(5, 8) n", "aggregate"),
]
READS = """SELECT seq_scan, seq_tup_read, pg_stat_get_xact_blocks_fetched(relid)
           FROM pg_stat_xact_user_tables WHERE relname = 'sample'"""

with start_server() as server:
    db = server.connect()
    create_sample(db)
    # Dead rows, and some that kernels hand back.
    db.run("DELETE FROM sample WHERE a % 11 = 0; UPDATE sample SET d = 'NaN' WHERE a % 97 = 0")
    db.configure(only("hashjoin"))

    def reads(query, settings):
        with db.rolled_back(settings):
            (before,) = db.run(READS).rows
            db.run(query)
            (after,) = db.run(READS).rows
        return [int(new) - int(old) for old, new in zip(before, after, strict=True)]

    for query, kind in QUERIES:
        db.run(query)
        for settings in (EAGER, SWITCHING):
            check_counts(db, query, kind, settings)
            assert reads(query, settings) == reads(query, INTERPRETED), query
