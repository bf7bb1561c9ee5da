# Aggregates that have no kernel stay the server's, with the right result and the reason shown.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason
from sample import create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    db.run("CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int)")
    for query, reason in [
        ("SELECT count(DISTINCT b), sum(a) FROM sample", "DISTINCT"),
        ("SELECT sum(a ORDER BY b) FROM sample", "an ordered aggregate"),
        ("SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY a) FROM sample", "ordered"),
        ("SELECT total(a) FROM sample", "user-defined aggregate total"),
        ("SELECT string_agg(c, '') FROM sample", "string_agg_transfn has no kernel"),
        ("SELECT b, sum(d) FROM sample GROUP BY ROLLUP (b)", "grouping sets"),
        ("SELECT sum(a + 0 * random()) FROM sample", "a function with effects"),
    ]:
        check(db, query.replace("sample", "sample WHERE a > 0"), "scan", absent=["aggregate"])
        expect_reason(db, query, "aggregate", reason)
    db.set("deformjit.aggregate", "off")
    expect_reason(db, "SELECT sum(a) FROM sample", "aggregate", "deformjit.aggregate is off")
