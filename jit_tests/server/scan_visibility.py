# Our own page loops see the rows that the server's do, and leave the same hints and pruning.
# REQUIRES: extension-pageinspect
# RUN: %python %s

from harness import EAGER, INTERPRETED, attempt_with, start_server
from scans import SCANS, check_scans, own_reads

ROWS = "SELECT ctid, id, n FROM t WHERE id > 0 AND n <> 7"
TOTAL = "SELECT count(*), sum(n), sum(id::float8 / 3) FROM t WHERE id > 0"
CREATE = """DROP TABLE IF EXISTS {0};
            CREATE TABLE {0} (id int, n int, pad char(30)) WITH (fillfactor = 85);
            CREATE INDEX ON {0} (id);
            INSERT INTO {0} SELECT i, i % 100, '' FROM generate_series(1, 2000) i"""
# Each is a transaction, and leaves rows in another state.
HISTORY = [
    "DELETE FROM {} WHERE id % 17 = 0 OR id BETWEEN 600 AND 900",
    "UPDATE {} SET n = n + 1 WHERE id % 13 = 0",
    "UPDATE {} SET n = n + 1 WHERE id % 26 = 0",
    "BEGIN; UPDATE {} SET n = -1 WHERE id % 5 = 0; ROLLBACK",
    "VACUUM {}",
    "SELECT FROM {} WHERE id % 3 = 0 FOR SHARE",
    "UPDATE {} SET id = id + 3000 WHERE id < 400",
    "VACUUM (FREEZE) {}",
    "INSERT INTO {} SELECT i, 1, '' FROM generate_series(5000, 5600) i",
]
HINTS = """SELECT block, lp, lp_flags, lp_off, t_infomask, t_infomask2
           FROM generate_series(0, pg_relation_size('{0}') / 8192 - 1) block,
                heap_page_items(get_raw_page('{0}', block::int))"""


def check_all(db):
    check_scans(db, ROWS, "scan")
    return check_scans(db, TOTAL, "aggregate")[0].result


with start_server() as server:
    db, other, third, old = (server.connect() for _ in range(4))
    db.run("CREATE EXTENSION pageinspect")

    # One of two equal tables is only ever read by us.
    for scan in SCANS.values():
        for table in ("t", "twin"):
            db.run(CREATE.format(table))
        for step in ["SELECT", *HISTORY]:
            for table in ("t", "twin"):
                db.run(step.format(table))
            for _ in range(2):
                ours = attempt_with(db, {**EAGER, **scan}, ROWS)
                theirs = attempt_with(db, {**INTERPRETED, **scan}, ROWS.replace(" t ", " twin "))
                assert ours == theirs, step
                assert db.run(HINTS.format("t")) == db.run(HINTS.format("twin")), step
    check_all(db)

    # An old snapshot sees none of the history, though other sessions leave hints about it.
    db.run(CREATE.format("t"))
    old.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    seen = check_all(old)
    for step in HISTORY:
        db.run(step.format("t"))
        db.run(TOTAL)
        assert check_all(old) == seen, step
    old.run("COMMIT")

    # Whole pages that were in progress at the snapshot, and have been hinted since.
    other.run("BEGIN; INSERT INTO t SELECT i, 2, '' FROM generate_series(7000, 7900) i")
    other.run("DELETE FROM t WHERE id BETWEEN 1000 AND 1300")
    db.run("INSERT INTO t SELECT i, 3, '' FROM generate_series(8000, 8900) i")
    old.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    seen = check_all(old)
    other.run("COMMIT")
    assert check_all(db) != seen
    assert check_all(old) == seen
    old.run("COMMIT")

    # Several lockers of a row, one of which updates it.
    other.run("BEGIN; SELECT FROM t WHERE id % 2 = 0 FOR KEY SHARE")
    third.run("BEGIN; UPDATE t SET n = n + 5 WHERE id % 4 = 0")
    seen = check_all(db)
    third.run("COMMIT")
    assert check_all(db) != seen
    other.run("COMMIT")

    # Neighbours that differ only in the command that wrote or deleted them.
    for scan in SCANS.values():
        results = []
        for settings in (EAGER, INTERPRETED):
            with db.rolled_back({**settings, **scan}):
                db.run(CREATE.format("t"))
                for n in range(4):
                    db.run(f"INSERT INTO t SELECT 9006, {n}, '' FROM generate_series(1, 9)")
                    db.run(f"DELETE FROM t WHERE id % 8 = {n}; DECLARE c{n} CURSOR FOR {ROWS}")
                    db.run("SAVEPOINT s; DELETE FROM t WHERE id % 8 = 5")
                    db.run("ROLLBACK TO s; RELEASE s")
                results.append([db.run(f"FETCH ALL c{n}").rows for n in range(4)])
        assert results[0] == results[1]

    db.run("CREATE TEMP TABLE t AS TABLE public.t; CREATE INDEX ON t (id)")
    check_all(db)

    db.run("SET default_transaction_isolation = serializable")
    for scan in SCANS.values():
        assert own_reads(db, TOTAL, {**EAGER, **scan}) == (0, 0)
