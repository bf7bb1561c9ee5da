# An aggregate has its kernel also when its input is another aggregate.
# RUN: %python %s

from harness import check, start_server

with start_server() as server:
    db = server.connect()
    db.run("CREATE TABLE t AS SELECT generate_series(0, 999) AS a")
    query = "SELECT sum(n) FROM (SELECT count(*) AS n FROM t GROUP BY a % 100) groups"
    checked = check(db, query, "aggregate")
    assert checked.result.rows == [("1000",)]
    assert checked.stats["aggregate"]["rows"] >= 1000 + 99, checked.stats
