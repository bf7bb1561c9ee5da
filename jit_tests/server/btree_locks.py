# With deformjit.btree = write, a statement takes the locks of the stock code, and no sooner.
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

from btrees import WRITE, start_btree_server
from harness import check, compare

LOCKS = """SELECT relation::regclass::text, mode FROM pg_locks
           WHERE pid = pg_backend_pid() AND relation::regclass::text LIKE 't%' ORDER BY 1, 2"""
NO_ROWS = "INSERT INTO t SELECT a FROM generate_series(1, 9) a WHERE a < 0"

with start_btree_server() as server:
    db, other = server.connect(), server.connect()
    db.run("""
        CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t VALUES (0);
        CREATE USER visitor; CREATE SCHEMA closed; CREATE TABLE closed.t (a int);
        CREATE USER reader IN ROLE pg_read_server_files""")
    db.run(f"COPY (SELECT generate_series(1, 9)) TO '{server.directory}/rows'")
    copy = f"COPY t FROM '{server.directory}/rows'"
    check(db, f"{NO_ROWS}; {LOCKS}", absent=["btree"], settings=WRITE)
    check(db, f"INSERT INTO t VALUES (-1); {LOCKS}", "btree", settings=WRITE)
    check(db, f"{copy}; {LOCKS}", "btree", settings=WRITE)

    other.run("BEGIN; ALTER INDEX t_pkey SET TABLESPACE pg_default")
    impatient = {**WRITE, "lock_timeout": "2s"}
    check(db, NO_ROWS, absent=["btree"], settings=impatient)
    # A COPY that is refused has not waited for anything, and names the first cause.
    for user, statement in [
        ("visitor", copy),
        ("visitor", copy.replace(" t ", " closed.t ")),
        ("reader", copy),
    ]:
        refused = compare(db, f"SET LOCAL ROLE {user}; {statement}", impatient)
        assert refused.result.error.sqlstate == "42501", refused
    other.run("ROLLBACK")
