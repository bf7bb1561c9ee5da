# A nested loop over a Materialize node is a stage, once the server has stored the inner rows.
# RUN: %python %s

from harness import check, start_server
from joins import TABLES, check_everywhere, staged_rows
from plans import expect_plan, expect_reason, only

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.run("CREATE TABLE few AS SELECT * FROM small WHERE id % 14 = 0; ANALYZE few")
    db.configure(only("nestloop"))

    on = "a.k < b.k AND a.k + 9 > b.k AND a.v <> b.v"
    rest = "WHERE coalesce(a.n, 1) <> coalesce(b.n, 2)"
    for name, value, source in (
        ("Nested Loop", "a.id * b.n", f"small a JOIN few b ON {on}"),
        ("Nested Loop", "a.s || b.name", "small a, tiny b"),
        ("Left Join", "a.s || coalesce(b.s, '')", f"small a LEFT JOIN few b ON {on} {rest}"),
        ("Semi Join", "a.id", f"small a WHERE EXISTS (SELECT FROM few b WHERE {on})"),
        ("Anti Join", "a.id", f"small a WHERE NOT EXISTS (SELECT FROM few b WHERE {on})"),
        ("Left Join", "b.id", "small a LEFT JOIN few b ON a.k < b.k AND b.id % 2 > 2 - b.id * 0"),
    ):
        query = f"SELECT count(*), trail({value}) FROM {source}"
        expect_plan(db, query, name, "Materialize")
        check_everywhere(db, query)
        assert staged_rows(db, query, "Nested Loop")[0] > 850, query

    # The copy serves each rescan, unless the inner rows could change.
    rescans = "SELECT (SELECT trail(a.id + b.id) FROM small a, few b WHERE {} AND {}) FROM tiny t"
    check_everywhere(db, rescans.format(on, "a.v = t.id"))
    check(db, rescans.format(on, "b.v = t.id AND b.id % 1 = 0 IS TRUE"), "aggregate")

    failing = "SELECT sum(noisy(100 / (a.id - 406))) FROM small a, few b WHERE a.k = b.k + 0 * a.v"
    check(db, failing, "join", error="division by zero")

    db.set("work_mem", "64kB")
    query = "SELECT max(b.s) FROM (SELECT * FROM big LIMIT 1000) a LEFT JOIN small b ON a.k = b.k"
    check(db, query, "aggregate", absent=["join"])
    expect_reason(db, query, "aggregate", "over half of work_mem")
