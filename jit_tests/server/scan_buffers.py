# Our own page loops treat shared buffers as the server's do, in tables of any size.
# REQUIRES: extension-pg_buffercache
# RUN: %python %s

from harness import EAGER, INTERPRETED, attempt_with, check, start_server
from plans import PARALLEL, expect_plan
from scans import SCANS, check_scans, own_reads

CREATE = """CREATE TABLE {0} AS SELECT i * 7 % {1} AS id, repeat('x', 900)::char(900) AS pad
            FROM generate_series(1, {1}) i;
            CREATE INDEX ON {0} (id)"""
TOTAL = "SELECT count(pad), sum(id::float8 / 3) FROM {} WHERE id >= 0"
USES = """SELECT usagecount, count(*) FROM pg_buffercache
          WHERE relfilenode = pg_relation_filenode('{}') AND relforknumber = 0
          GROUP BY 1 ORDER BY 1"""
READS = """SELECT pg_stat_get_xact_blocks_fetched(oid), pg_stat_get_xact_blocks_hit(oid)
           FROM pg_class WHERE relname = '{}'"""


def footprint(server, table, settings):
    """What three scans leave behind in a server that has just started."""
    server.restart()
    db = server.connect()
    db.run("BEGIN")
    results = []
    for _ in range(3):
        attempt_with(db, settings, TOTAL.format(table))
        results.append((db.run(USES.format(table)).rows, db.run(READS.format(table)).rows))
    return results


with start_server({"shared_buffers": "8MB", "max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    db.run("CREATE EXTENSION pg_buffercache")
    db.run(CREATE.format("small", 1200))
    db.run(CREATE.format("large", 12000))
    db.run("VACUUM ANALYZE")

    # Most guesses about the large table are out of date by their next use.
    db.set("synchronize_seqscans", "off")
    for table in ("small", "large", "small"):
        check_scans(db, TOTAL.format(table), "aggregate")
    for name, scan in SCANS.items():
        pages, guessed = own_reads(db, TOTAL.format("small"), {**EAGER, **scan})
        has_stream = server.installation.major >= {"Seq Scan": 17}.get(name, 99)
        assert guessed == 0 if has_stream else guessed > pages * 0.9, (name, pages, guessed)

    # The same buffers now hold other files, and the same table has another file.
    db.run("DROP TABLE small;" + CREATE.format("small", 1100))
    check_scans(db, TOTAL.format("small"), "aggregate")
    db.run("CLUSTER small USING small_id_idx; ANALYZE small")
    check_scans(db, TOTAL.format("small"), "aggregate")

    with db.rolled_back({**PARALLEL, **SCANS["Seq Scan"]}):
        query = "SELECT count(pad), sum(id) FROM large WHERE id >= 0"
        expect_plan(db, query, "Parallel Seq Scan")
        check(db, query, "aggregate")

    # A scan reports where it is. The next one starts there, and goes round.
    db.set("synchronize_seqscans", "on")
    starts = []
    for settings in (EAGER, INTERPRETED):
        with db.rolled_back({**SCANS["Seq Scan"], **settings}):
            db.run("SELECT FROM large WHERE pad <> '' OFFSET 5000 LIMIT 1")
            rows = db.run("SELECT ctid FROM large WHERE pad <> ''").rows
            assert len(set(rows)) == len(rows) == 12000
            assert rows[0] != ("(0,1)",)
            starts.append(rows[0])
        server.restart()
        db = server.connect()
    assert starts[0] == starts[1], starts

    for scan in SCANS.values():
        ours = footprint(server, "small", {**EAGER, **scan})
        assert ours == footprint(server, "small", {**INTERPRETED, **scan}), ours

    # A large table stays within its ring.
    for uses, _ in footprint(server, "large", {**EAGER, **SCANS["Seq Scan"]}):
        assert {count for count, _ in uses} == {"1"}, uses
        assert int(uses[0][1]) < 600, uses

    # Two tables were read side by side, and a new session finds its way between them.
    server.restart()
    server.connect().run("""
        SELECT (SELECT id FROM small WHERE ctid = t), (SELECT id FROM large WHERE ctid = t)
        FROM generate_series(0, 137) i, CAST('(' || i || ',1)' AS tid) t""")
    settings = {**EAGER, **SCANS["Seq Scan"]}
    pages, guessed = own_reads(server.connect(), TOTAL.format("small"), settings)
    assert guessed > pages * 0.9 or server.installation.major >= 17, (pages, guessed)
