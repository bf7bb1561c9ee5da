# A scan uses its selection, and keeps it when the aggregate above it has no kernel for pages.
# RUN: %python %s

from harness import SWITCHING, check, start_server

with start_server() as server:
    db = server.connect()
    db.run("CREATE TABLE t AS SELECT generate_series(1, 1000) AS a")
    query = "SELECT count(*), sum(a + 0 * tableoid::int) FROM t WHERE a > 10"
    assert check(db, query, "scan", absent=["qual"]).result.rows == [("990", "500445")]
    check(db, query, "scan", settings=SWITCHING)
