# A merge join gives the same rows in the same order, and reads as many, to a sink and any parent.
# RUN: %python %s

from harness import EAGER, SWITCHING, attempt_with, check, compare, start_server
from joins import ALTERNATING, TABLES, check_everywhere, rows_in, staged_rows
from plans import PARALLEL, expect_plan, expect_reason, only

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.configure(only("mergejoin"))
    version = int(db.run("SHOW server_version_num").rows[0][0]) // 10000

    def check_both(value: str, source: str, *plan: str, least: int = 800) -> None:
        total = f"SELECT count(*), trail({value}) FROM {source}"
        expect_plan(db, total, *plan)
        check_everywhere(db, total)
        assert staged_rows(db, total, "Merge Join")[0] > least, total
        check_rows(f"SELECT {value} FROM {source}", least=least)

    def check_rows(query: str, *plan: str, least: int = 800) -> None:
        expect_plan(db, query, *plan)
        check_everywhere(db, query)
        assert rows_in(db, query, "Merge Join")[0] > least, query

    on = "ON a.k = b.k AND a.v <> b.v"
    exists = "EXISTS (SELECT FROM small b WHERE a.k = b.k AND a.v <> b.v)"
    either = "coalesce(a.id, 0) * 1000 + coalesce(b.id, 0) || coalesce(a.s, b.s)"
    rest = "WHERE coalesce(a.n, 1) <> coalesce(b.n, 2)"
    check_both(either, f"big a JOIN small b {on}", "Merge Join")
    check_both(either, f"big a LEFT JOIN small b {on} {rest}", "Merge Left Join")
    check_both(either, f"big a FULL JOIN small b USING (k) {rest}", "Merge Full Join")
    check_both("a.id", f"big a WHERE {exists}", "Merge Semi Join")
    check_both("a.id", f"big a WHERE NOT {exists}", "Merge Anti Join")
    check_rows(f"SELECT {either} FROM big a LEFT JOIN small b USING (k)", "Merge Right Join")

    # A unique inner side needs no marks, and nor does a test for any partner.
    db.run("""CREATE TABLE once AS SELECT DISTINCT ON (k) * FROM small ORDER BY k, id;
              CREATE UNIQUE INDEX ON once (k); ANALYZE once""")
    check_rows("SELECT a.id, b.s FROM big a LEFT JOIN once b USING (k) ORDER BY a.k", "Merge Left")
    absent = "NOT EXISTS (SELECT FROM {} b WHERE a.k = b.k)"
    check_rows(f"SELECT id FROM big a WHERE {absent.format('small')} ORDER BY k", "Merge Anti")
    if version >= 16:
        check_rows(f"SELECT id FROM big a WHERE {absent.format('once')}", "Merge Right Anti")

    # Keys of several widths and types, in either direction, with NULLs at either end.
    for kind, keys, order, shown in (
        ("", "a.k2 = b.k8", "a.k2 DESC", "DESC"),
        ("", "a.k8 - 300 = b.k - 300 AND a.v = b.v", "a.k8 - 300, a.v DESC", "v DESC"),
        ("", "a.k = b.k AND a.v = b.v", "a.k DESC NULLS LAST, a.v NULLS FIRST", "NULLS LAST"),
        ("LEFT", "a.k = b.k", "a.k NULLS FIRST", "NULLS FIRST"),
        ("FULL", "a.s::varchar = b.s AND a.v = b.v", "1 + 0", "Full"),
        ("", "a.n = b.n AND a.k = b.k", "a.n DESC", "n DESC"),
    ):
        source = f"big a {kind} JOIN small b ON {keys} ORDER BY {order}"
        check_rows(f"SELECT a.id, b.id FROM {source}", "Merge", shown)

    # The inner side goes back to its mark in an index, a store or a file. Some rows are short.
    db.run("""ALTER TABLE small ADD later int DEFAULT 7; UPDATE small SET later = 8 WHERE v = 1;
              CREATE INDEX ON small (k); CREATE INDEX ON big (k, id); ANALYZE""")
    pairs = "SELECT a.id + b.later, b.s FROM big a JOIN small b USING (k)"
    with db.rolled_back({"enable_sort": False, "enable_material": False}):
        check_rows(pairs, "Index Scan")
    unions = "(TABLE small UNION ALL TABLE small)"
    with db.rolled_back({"enable_sort": False}):
        check_rows(f"SELECT a.id, b.s FROM big a LEFT JOIN {unions} b {on}", "Materialize")
    with db.rolled_back({**only("seqscan"), "work_mem": "64kB", "enable_material": False}):
        check_rows(f"SELECT a.id, b.s FROM small a LEFT JOIN big b {on}", "Merge Left Join")

    # Other joins follow it in one kernel, and a sorted aggregate takes its rows one by one.
    with db.rolled_back({"enable_hashjoin": True, "enable_sort": False, "enable_seqscan": False}):
        star = """SELECT t.name, trail(j.id) FROM
                  (SELECT a.id, b.v FROM big a JOIN small b USING (k) ORDER BY k OFFSET 0) j
                  LEFT JOIN tiny t ON t.id = j.v GROUP BY 1"""
        check_everywhere(db, star)
        assert min(staged_rows(db, star, "Merge Join") + staged_rows(db, star)) > 5000
    with db.rolled_back(only("sort")):
        check_rows("SELECT k, trail(a.id + b.id) FROM big a JOIN small b USING (k) GROUP BY k")

    # A join without a result still comes to its kernel, also one that arrives in mid-query.
    orphans = "SELECT id FROM big a WHERE NOT EXISTS (SELECT FROM big b WHERE b.k2 = a.k2)"
    for settings in (EAGER, SWITCHING):
        assert check(db, orphans, "join", settings=settings).stats["join"]["rows"] > 10000

    # A kernel has the join by the time that a Gather returns its first row.
    with db.rolled_back({**PARALLEL, "max_parallel_workers": 0}):
        late = "SELECT a.id, b.id FROM big a JOIN small b ON a.k = b.k AND a.k + b.k > 40"
        check_rows(late, "Gather", "Merge Join")

    # A side is empty, or has only NULL keys.
    for clause in ("id % 2 > 2", "coalesce(k, -1) < 0"):
        for a, b in (("big", "(TABLE small)"), ("small", "(TABLE big)")):
            hollow = f"{a} a FULL JOIN (SELECT * FROM {b} t WHERE {clause}) b USING (k)"
            check_rows(f"SELECT a.id, b.id FROM {hollow}", "Merge Full Join")

    # Rescans and cursors stop anywhere, and no later row's error or notice is seen.
    varying = "FROM big a LEFT JOIN small b ON a.k = b.k AND a.v + b.v > x WHERE a.id % 5 <> x"
    for inner in (f"(SELECT trail(b.id) {varying})", f"ARRAY(SELECT b.id {varying} LIMIT 70 + x)"):
        check_everywhere(db, f"SELECT {inner} FROM generate_series(0, 4) x")
    moves = "; FETCH 3 c; FETCH 500 c; FETCH BACKWARD 7 c; FETCH ALL c"
    check(db, f"DECLARE c SCROLL CURSOR FOR {pairs}{moves}", "join")
    compare(db, f"DECLARE c CURSOR FOR {pairs}; FETCH 333 c; FETCH 999 c", ALTERNATING)
    failing = (
        "SELECT noisy(100 / (a.k - 40)) FROM big a JOIN small b USING (k) WHERE noisy(a.id) > 0"
    )
    with db.rolled_back({"enable_sort": False}):
        check(db, f"{failing} LIMIT 200", "join")
        check(db, failing, "join", error="division by zero")
    check(db, f"{pairs} FOR UPDATE", "join")

    # A kernel that finds no result still hears of a cancel.
    endless = f"SELECT count(*) FROM {unions} c, LATERAL (SELECT FROM big a JOIN big b USING (v) "
    endless += "WHERE a.id + b.id < -c.id OFFSET 0) j"
    result = attempt_with(db, {**EAGER, "statement_timeout": "500ms"}, endless)
    assert "statement timeout" in str(result.error)

    # An operator class of a user's is asked as often, and may disagree with the input's order.
    db.run("""
        CREATE FUNCTION odd_order(a int, b int) RETURNS int LANGUAGE plpgsql AS $$BEGIN
            IF a < 9 THEN RAISE NOTICE '% %', a, b; END IF;
            RETURN CASE WHEN (a, b) = (200, 202) THEN 1 ELSE a - b END; END$$;
        CREATE OPERATOR <<< (function = int4lt, leftarg = int, rightarg = int);
        CREATE OPERATOR === (function = int4eq, leftarg = int, rightarg = int,
                             commutator = ===, merges);
        CREATE OPERATOR CLASS odd FOR TYPE int USING btree
        AS OPERATOR 1 <<<, OPERATOR 3 ===, FUNCTION 1 odd_order(int, int);
        CREATE TABLE evens AS SELECT 2 * i AS k FROM generate_series(0, 150) i; ANALYZE evens""")
    odd = "SELECT a.k, b.k FROM evens a JOIN evens b ON a.k === b.k"
    check(db, f"{odd} LIMIT 50", "join")
    check(db, odd, "join", error="out of order")

    db.run("CREATE INDEX ON big ((k + 1)); CREATE INDEX ON small ((k + 1))")
    with db.rolled_back({"enable_sort": False}):
        computed = "SELECT a.id FROM big a JOIN small b ON a.k + 1 = b.k + 1"
        expect_reason(db, computed, "join", "that its input has not computed")
    db.set("deformjit.join", "off")
    check(db, pairs, absent=["join"])
    expect_reason(db, pairs, "join", "deformjit.join is off")
