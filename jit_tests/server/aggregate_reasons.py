# Aggregates that have no kernel stay the server's, with the right result and the reason shown.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason, only
from sample import create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    db.configure(only("sort"))
    for query, reason in [
        (
            "SELECT b, sum(d::float8) FROM sample GROUP BY GROUPING SETS (b, a)",
            "the node sorts its input again",
        ),
        ("SELECT DISTINCT ON (b) b, a FROM sample", "whichever row the sort puts first"),
    ]:
        check(db, query.replace("sample", "sample WHERE a > 0"), "sort", absent=["aggregate"])
        expect_reason(db, query, "aggregate", reason)
    twice = "SELECT array_agg(r ORDER BY r USING <, r USING *<) FROM pairs WHERE a > 0"
    db.run("CREATE TYPE pair AS (a int, f float8)")
    db.run(
        "CREATE TABLE pairs AS SELECT a, (a % 3, (a % 2 - 1) * 0::float8)::pair AS r FROM sample"
    )
    if server.installation.major >= 16:
        db.set("enable_presorted_aggregate", "off")
    check(db, twice, "scan", absent=["aggregate", "transition"])
    expect_reason(db, twice, "aggregate", "sorts one value twice")
    db.set("deformjit.aggregate", "off")
    expect_reason(db, "SELECT sum(a) FROM sample", "aggregate", "deformjit.aggregate is off")
