# Kernels feed sorts and drop rows past a top-N bound, and the node works as it always did.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from plans import PARALLEL, check_counts, expect_plan, expect_reason, explain, kernels, nodes, only

TAKING_TURNS = {**SWITCHING, "deformjit.sample_rows": 40}


def digest(sql):
    return f"SELECT md5(array_agg(s)::text) FROM ({sql}) s"


def check_fed(db, sql, **options):
    """A kernel over pages feeds the sort, also when it takes turns with the interpreter."""
    for settings in (EAGER, TAKING_TURNS):
        counted = check(db, sql, "sort", settings=settings, **options).stats
        assert counted["sort"]["pages"], sql


def sort_figures(db, sql, settings):
    return [
        {name: value for name, value in node.items() if "sort" in name.lower()}
        for node in nodes(explain(db, sql, settings))
    ]


with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE t (id int, a int, b int8, f float8, n numeric(9, 2), s text COLLATE "C");
        INSERT INTO t SELECT i, nullif(r % 50, 7), r % 900, nullif(r % 300, 3) / 3.0,
            CASE WHEN r % 997 = 0 THEN 'NaN' ELSE r % 400 / 8.0 END,
            CASE WHEN i = 5000 THEN repeat('9', 5000) WHEN r % 40 > 0 THEN 'key ' || r % 700 END
        FROM generate_series(1, 9000) i, abs(hashint4(i)) r;
        -- The earlier rows are shorter than they would be if they were written now.
        ALTER TABLE t ADD c1 int, ADD c2 int, ADD c3 int, ADD c4 uuid;
        INSERT INTO t SELECT id + 9000, a, b, f, n, s, 1, 2, 3, md5(a::text)::uuid
        FROM t WHERE id < 999;
        CREATE TABLE p (LIKE t) PARTITION BY HASH (id);
        CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO p TABLE t;
        ANALYZE""")

    for sql in (
        "SELECT * FROM t WHERE b > 9 ORDER BY a",
        "SELECT id, s, n + 1 FROM p WHERE b > 9 ORDER BY a DESC, f",
        "SELECT f FROM t ORDER BY 1",
    ):
        for work_mem in ("4MB", "64kB"):
            with db.rolled_back({"work_mem": work_mem}):
                check_fed(db, sql)
                assert sort_figures(db, sql, EAGER) == sort_figures(db, sql, {"jit": "off"}), sql
        check_counts(db, sql, "sort")

    db.run("CREATE TABLE indexed AS SELECT b, a, s FROM t; CREATE INDEX ON indexed (b, a, s)")
    db.run("VACUUM ANALYZE indexed")
    for method in ("indexscan", "bitmapscan", "indexonlyscan"):
        scans = {**only(method), "enable_indexscan": method != "bitmapscan"}
        with db.rolled_back({**scans, "work_mem": "64kB"}):
            check_fed(db, "SELECT * FROM indexed WHERE b > 9 ORDER BY a")

    # Top-N: the bound falls on ties, NULLs and NaNs, and moves for every row of "id DESC".
    for order in (
        "a",
        "a DESC, b",
        "f NULLS FIRST, id DESC",
        "n DESC",
        "n * 2, s DESC NULLS LAST",
        "s DESC NULLS LAST, c4, a::text::bytea",
        "id DESC",
    ):
        for limit in (1, 37, 400, 7000):
            check_fed(db, digest(f"SELECT id FROM t ORDER BY {order} LIMIT {limit}"))
    for table in "tp":
        sql = f"SELECT * FROM {table} WHERE b > 9 ORDER BY a, b LIMIT 20 OFFSET 3"
        check_fed(db, sql)
        check_counts(db, sql, "sort")
    assert "(before (asc" in kernels(db, sql, "sort")[0]["description"]
    with db.rolled_back({"work_mem": "64kB"}):
        check_fed(db, "SELECT * FROM t ORDER BY a LIMIT 2000")
    # The planner may sort a column by the order of a type that it is only cast to.
    db.run("CREATE TABLE signs AS SELECT hashint4(id) AS i, hashint4(-id)::oid AS o FROM t")
    for order in ("i::oid", "o::int4 DESC"):
        for columns, kind in (("i, o", "sorter"), (order.split()[0], "sort")):
            check(db, f"SELECT {columns} FROM signs ORDER BY {order} LIMIT 9", kind)
    # A row that is dropped has its columns computed first.
    check(db, "SELECT id, 1 / (id - 8000) FROM t ORDER BY id LIMIT 2", "sort", error="22012")
    # Without a kernel, the server's comparator is asked.
    sql = "SELECT id FROM t ORDER BY b * interval '1 hour' LIMIT 30"
    assert check(db, sql, "sorter").stats["sorter"]["rows"] > 9000
    expect_reason(db, sql, "sort", "only the server can compare")

    # Rescans that change the rows, and whether there is a bound.
    check_fed(
        db,
        """SELECT (SELECT md5(array_agg(id)::text)
                   FROM (SELECT id FROM t WHERE b >= k ORDER BY a LIMIT nullif(k, 90)) s)
           FROM unnest('{50,0,3,90,1,899,90,7}'::int[]) k""",
    )
    for work_mem in ("4MB", "64kB"):
        with db.rolled_back({"work_mem": work_mem}):
            for move in ("30", "BACKWARD 9", "ALL", "BACKWARD 70", "ABSOLUTE 4"):
                moves = "MOVE 50 c; MOVE BACKWARD 3 c" + "; MOVE ALL c" * (move == "BACKWARD 70")
                cursor = "DECLARE c SCROLL CURSOR FOR SELECT id FROM t ORDER BY a"
                check(db, f"{cursor}; {moves}; FETCH {move} c", "sort")
            # A merge join marks and restores its inner side.
            with db.rolled_back({**only("mergejoin"), "enable_material": False}):
                sql = digest("SELECT x.id, y.id FROM t x JOIN t y USING (b) WHERE x.a = 3")
                expect_plan(db, sql, "Merge Join")
                check_fed(db, sql)

    # Under an aggregate, whether hashing is refused or gives up.
    with db.rolled_back(only("sort")):
        sql = digest("SELECT b, array_agg(id) FROM t GROUP BY b")
        check_fed(db, sql)
        check_counts(db, sql, "sort")
        expect_reason(db, sql, "aggregate", "sorted, not hashed")
        sql = digest("SELECT id * 7919 % 9973, count(*) FROM t GROUP BY 1")
        assert check(db, sql, "sorter", "aggregate").stats["sorter"]["rows"] > 9000

    for size, work_mem in ((5, "4MB"), (300, "4MB"), (4000, "64kB")):
        with db.rolled_back({"work_mem": work_mem, "enable_sort": False}):
            inner = f"SELECT id, id / {size} AS k, a, s FROM t ORDER BY 2 OFFSET 0"
            sql = f"SELECT * FROM ({inner}) q ORDER BY k, a DESC, s"
            expect_plan(db, sql, "Incremental Sort")
            # The last limit leaves a bounded heap to a large group.
            for cut, fewest in (("", 9000), (" LIMIT 4100", 4000), (f" LIMIT {size + 40}", size)):
                check_fed(db, sql + cut)
                assert sort_figures(db, sql + cut, EAGER) == sort_figures(
                    db, sql + cut, {"jit": "off"}
                ), (sql, cut)
                rows = {row["node"]: int(row["rows"]) for row in kernels(db, sql + cut, "sort")}
                assert rows["Incremental Sort"] > fewest, (cut, rows)
            check_counts(db, sql, "sort")
    # Groups of NULLs and of equal values with other bytes, and rescans that change the bound.
    inner = "SELECT id, round(nullif(b / 100, 3), id % 7 / 6) AS k, f FROM t ORDER BY 2 OFFSET 0"
    sql = f"SELECT * FROM ({inner}) q ORDER BY k, f DESC LIMIT cut"
    sql = f"SELECT ({digest(sql)}) FROM unnest('{{9,1200,NULL,40,9100,1}}'::int[]) cut"
    with db.rolled_back({"enable_sort": False}):
        expect_plan(db, sql, "Incremental Sort")
        check_fed(db, sql)

    with db.rolled_back(PARALLEL):
        sql = "SELECT id FROM t ORDER BY a, id"
        expect_plan(db, sql, "Gather Merge")
        check(db, sql, absent=["aggregate"])

    sql = "SELECT id FROM t WHERE b > 9 ORDER BY a LIMIT 5"
    check(db, sql, "scan", absent=["sort", "sorter"], settings={**EAGER, "deformjit.sort": "off"})
    db.run("SET deformjit.sort = off")
    expect_reason(db, sql, "sort", "deformjit.sort is off")
