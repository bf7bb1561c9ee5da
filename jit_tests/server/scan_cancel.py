# A scan that returns no row, and an aggregate that swallows them all, can be cancelled.
# RUN: %python %s

from harness import EAGER, start_server, stats, stats_since
from sample import ROWS

with start_server() as server:
    db = server.connect()
    db.run(f"CREATE TABLE t AS SELECT a, a % 3 AS b FROM generate_series(1, {20 * ROWS}) AS a")
    db.configure(EAGER)
    # The backend cancels itself, in an init plan that the kernel needs first. A signal is handled
    # at the next check for interrupts, so the rows that were read show how soon that came.
    cancel = "(SELECT pg_cancel_backend(pg_backend_pid())::int - 1)"
    for query, kind in [("SELECT * FROM t", "scan"), ("SELECT sum(a) FROM t", "aggregate")]:
        before = stats(db)
        error = db.attempt(f"{query} WHERE a > {ROWS} AND a < {cancel}").error
        assert error and error.sqlstate == "57014", error
        assert 0 < stats_since(db, before)[kind]["rows"] < 2 * ROWS

        # Unless it is cancelled, this reads ten billion rows.
        rescans = f"SELECT ({query.replace('*', 'a')} WHERE b < x.a - x.a) FROM t AS x"
        db.send(f"SET LOCAL statement_timeout = '200ms'; {rescans}")
        assert "statement timeout" in str(db.wait(60).error)
