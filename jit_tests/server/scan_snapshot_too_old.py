# A cursor that is paused in mid-page raises "snapshot too old" where the server does.
# REQUIRES: pg15 || pg16
# RUN: %python %s

from harness import EAGER, INTERPRETED, start_server, stats

with start_server({"old_snapshot_threshold": 0}) as server:
    interpreted, jitted, writer = (server.connect() for _ in range(3))
    writer.run("CREATE TABLE t AS SELECT generate_series(1, 100) AS a")
    for db, settings in ((interpreted, INTERPRETED), (jitted, EAGER)):
        db.configure(settings)
        db.run("BEGIN; DECLARE c CURSOR FOR SELECT a FROM t WHERE a > 0; FETCH 1 c")
    # With a threshold of 0, the server still lets a snapshot live for five seconds.
    writer.run("UPDATE t SET a = a WHERE a = 1; SELECT pg_sleep(6)")
    writer.run("VACUUM t")
    for db in (interpreted, jitted):
        error = db.attempt("FETCH 1 c").error
        assert error and error.text == "snapshot too old", error
        db.run("ROLLBACK")
    assert stats(jitted)["qual"]["rows"]
