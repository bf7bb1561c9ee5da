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
    db.set("deformjit.aggregate", "off")
    expect_reason(db, "SELECT sum(a) FROM sample", "aggregate", "deformjit.aggregate is off")
