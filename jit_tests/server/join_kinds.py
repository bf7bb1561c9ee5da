# Every kind of hash join gives the same rows in the same order, as a stage and to any parent.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from joins import TABLES, check_everywhere, rows_in, staged_rows
from plans import expect_plan, only

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.configure(only("hashjoin"))
    version = int(db.run("SHOW server_version_num").rows[0][0]) // 10000

    on = "ON a.k = b.k AND a.v <> b.v"
    exists = "EXISTS (SELECT FROM {} b WHERE a.k = b.k AND a.v <> b.v)"
    both, either = "a.id * 1000 + b.id", "coalesce(a.id, 0) * 1000 + coalesce(b.id, 0)"
    rest = "WHERE coalesce(a.n, 1) <> coalesce(b.n, 2)"
    joins = [
        ("Hash Join", both, f"big a JOIN small b {on}"),
        ("Hash Left Join", either, f"big a LEFT JOIN small b {on} {rest}"),
        ("Hash Right Join", either, f"big a RIGHT JOIN small b {on} {rest}"),
        ("Hash Full Join", either, f"big a FULL JOIN small b {on} {rest}"),
        ("Hash Semi Join", "a.id", f"big a WHERE {exists.format('small')}"),
        ("Hash Anti Join", "a.id", f"big a WHERE NOT {exists.format('small')}"),
        ("Hash Left Join", "a.id + length(b.name)", "big a LEFT JOIN tiny b ON a.v = b.id"),
    ]
    in_big = "EXISTS (SELECT FROM big b WHERE a.id = b.k AND a.v <> b.v)"
    if version >= 16:
        joins.append(("Hash Right Anti Join", "a.id", f"small a WHERE a.id < 99 AND NOT {in_big}"))
    if version >= 18:
        joins.append(("Hash Right Semi Join", "a.id", f"small a WHERE a.id < 99 AND {in_big}"))

    for name, value, source in joins:
        total = f"SELECT count(*), trail({value}) FROM {source}"
        expect_plan(db, total, name)
        check_everywhere(db, total)
        assert staged_rows(db, total)[0] > (500 if in_big in source else 5000), total

        # A right anti join returns nothing until it has read all rows.
        if "Right Anti" not in name:
            rows = f"SELECT {value}, a.s, a.n FROM {source}"
            check_everywhere(db, rows)
            assert rows_in(db, rows, "Hash Join")[0] > (500 if in_big in source else 2500), rows

    # A join without a result still comes to its kernel, also one that arrives in mid-query.
    orphans = "SELECT id FROM big a WHERE NOT EXISTS (SELECT FROM tiny b WHERE b.id = a.id % 3 + 1)"
    for settings in (EAGER, {**SWITCHING, "deformjit.sample_rows": 0}):
        assert check(db, orphans, "join", settings=settings).stats["join"]["rows"] > 5000
    check_everywhere(db, orphans)

    # Several probes, a projection between them, and a build that probes too.
    star = """SELECT t.name, trail(a.id + c.id), sum(a.n * c.n) FROM big a
              JOIN (SELECT b.*, u.name FROM small b JOIN tiny u ON u.id = b.v OFFSET 0) c
              ON a.k = c.k
              LEFT JOIN tiny t ON t.id = a.v + c.v GROUP BY 1"""
    check_everywhere(db, star)
    assert len(staged_rows(db, star)) == 3
    assert max(rows_in(db, star, "Hash")) > 500

    # A part that is computed once for a row is computed again for each partner.
    part = "lower(a.s || coalesce(b.s, '') || b.id)"
    source = f"big a LEFT JOIN small b ON a.k = b.k AND {part} > 'key 2' AND {part} < 'key 6'"
    check(db, f"SELECT max({part}), min({part}), count({part}) FROM {source}", "join")

    # The outer side may be any node, or several tables.
    for outer in ("generate_series(1, 3000) a (k)", "(TABLE big UNION ALL TABLE big) a"):
        query = f"SELECT trail(a.k + b.id) FROM {outer} LEFT JOIN small b USING (k)"
        check_everywhere(db, query)
        assert staged_rows(db, query)[0] > 2000

    # Tables this large are prefetched from, on both sides. Some keys are NULL, and one fails.
    db.run("""CREATE TABLE huge AS SELECT i, nullif(i / 2, 9) AS k, 0 AS unread
              FROM generate_series(1, 20000) i; ANALYZE huge""")
    large = "SELECT sum(a.i - b.i) FROM huge a LEFT JOIN huge b ON {} WHERE a.i % 9 > 0"
    check_everywhere(db, large.format("a.k = b.k AND b.i > 5"))
    check(db, large.format("a.k * 300000 = b.k"), "join", error="out of range")
    check(db, large.format("a.k = b.k * 300000"), "join", error="out of range")

    # An empty side ends the join early, or leaves only unmatched rows.
    for kind in ("LEFT", "FULL"):
        source = f"big a {kind} JOIN (SELECT * FROM small WHERE id % 2 = 5) b USING (k)"
        check_everywhere(db, f"SELECT count(*), count(b.id) FROM {source}")

    db.set("deformjit.join", "off")
    check(db, star, "aggregate", absent=["join"])
    assert rows_in(db, star, "Hash Join", "deformjit.join is off") == [0, 0, 0]
