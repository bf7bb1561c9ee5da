# A nested loop over a Materialize node runs in kernels, once the server has stored the inner rows.
# RUN: %python %s

from harness import EAGER, SWITCHING, attempt_with, check, compare, start_server
from joins import ALTERNATING, TABLES, check_everywhere, rows_in, staged_rows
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
        check_everywhere(db, f"SELECT {value} FROM {source}")
        assert rows_in(db, f"SELECT {value} FROM {source}", "Nested Loop")[0] > 850, source

    # The copy serves each rescan, unless the inner rows have changed or gone.
    for clause in ("a.v = t.id", "b.v + t.id <> 3", "(b.id * 0 + t.id) % 2 = 1"):
        varying = f"FROM small a LEFT JOIN few b ON {on} AND {clause}"
        total = f"SELECT (SELECT trail(a.id + b.id) {varying}) FROM tiny t"
        check_everywhere(db, total)
        assert staged_rows(db, total, "Nested Loop")[0] > 2600, total
        rows = f"SELECT ARRAY(SELECT a.id + b.id {varying} LIMIT 200 + t.id) FROM tiny t"
        check_everywhere(db, rows)
        assert rows_in(db, rows, "Nested Loop")[0] > 500, rows

    # Cursors stop among a row's partners, and no later pair's error or notice is seen.
    pairs = "SELECT a.id, b.name FROM small a, tiny b"
    moves = "; FETCH 5 c; FETCH 500 c; FETCH BACKWARD 7 c; FETCH ALL c"
    check(db, f"DECLARE c SCROLL CURSOR FOR {pairs}{moves}", "join")
    compare(db, f"DECLARE c CURSOR FOR {pairs}; FETCH 334 c; FETCH 999 c", ALTERNATING)
    check(db, f"{pairs} FOR UPDATE", "join")
    late = "SELECT noisy(100 / (a.id * 3 + b.id - 62)) FROM small a, tiny b"
    check(db, f"{late} LIMIT 58", "join")
    check(db, f"{late} LIMIT 59", "join", error="division by zero")

    # A loop without a result still comes to its kernel, and hears of a cancel there.
    barren = "SELECT a.id FROM {0} a, {1} b WHERE a.id + b.id < 0"
    for settings in (EAGER, SWITCHING):
        checked = check(db, barren.format("small", "few"), "join", settings=settings)
        assert checked.stats["join"]["rows"] > 400
    endless = barren.format("(SELECT generate_series(1, 100000000) AS id)", "small")
    result = attempt_with(db, {**EAGER, "statement_timeout": "300ms"}, endless)
    assert "statement timeout" in str(result.error)

    failing = "SELECT sum(noisy(100 / (a.id - 406))) FROM small a, few b WHERE a.k = b.k + 0 * a.v"
    check(db, failing, "join", error="division by zero")

    db.set("work_mem", "64kB")
    query = "SELECT max(b.s) FROM (SELECT * FROM big LIMIT 1000) a LEFT JOIN small b ON a.k = b.k"
    check(db, query, "aggregate", absent=["join"])
    expect_reason(db, query, "aggregate", "over half of work_mem")
