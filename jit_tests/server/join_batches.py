# Hash joins of several batches, and those that workers share, run in kernels too.
# RUN: %python %s

from harness import EAGER, check, compare, start_server
from joins import ALTERNATING, TABLES, check_everywhere, rows_in, staged_rows
from plans import PARALLEL, expect_plan, explain, nodes, only


def hash_node(db, query, settings):
    return next(n for n in nodes(explain(db, query, settings)) if n["Node Type"] == "Hash")


with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.run("""
        CREATE TABLE wide AS
        SELECT i AS id, i % 3000 AS k, repeat('x', i % 40) AS s, 0 AS unread
        FROM generate_series(1, 5000) i;
        CREATE TABLE skewed AS
        SELECT i AS id, CASE WHEN i % 3 = 0 THEN i % 7 ELSE i END AS k
        FROM generate_series(1, 20000) i;
        ANALYZE""")
    db.configure({**only("hashjoin"), "work_mem": "64kB", "hash_mem_multiplier": 1})

    total = "SELECT count(*), trail(a.id + length(b.s)) FROM {}"
    # The planner expects few rows of this, so batches are added while it is read.
    surprise = "(SELECT * FROM wide WHERE id % 1 = 0) b"
    for source, outer_rows in (
        ("big a FULL JOIN wide b ON a.id = b.k", 6000),
        (f"big a JOIN {surprise} ON a.id = b.k", 6000),
        (f"big a LEFT JOIN {surprise} ON a.id = b.k LEFT JOIN small c ON c.id = b.id", 6000),
        ("skewed a LEFT JOIN wide b ON a.k = b.k", 20000),
    ):
        query = total.format(source)
        check_everywhere(db, query)
        ours, theirs = (hash_node(db, query, mode) for mode in (EAGER, {"jit": "off"}))
        assert theirs["Hash Batches"] > 1
        for figure in ("Hash Batches", "Hash Buckets", "Peak Memory Usage"):
            assert ours[figure] == theirs[figure], (query, figure)
        # Most rows enter twice: when they are put off, and with their batch.
        assert max(staged_rows(db, query)) > outer_rows * 1.2, query
        rows = f"SELECT a.id, b.s FROM {source}"
        check_everywhere(db, rows)
        assert sum(rows_in(db, rows, "Hash Join")) > outer_rows * 1.2, rows
    assert rows_in(db, query, "Hash", "the table has buckets for the most common keys")

    # Rescans and cursors stop among the partners of a later batch's row.
    pairs = "a.id + length(b.s) FROM skewed a JOIN wide b ON a.id = b.k AND a.id <> b.id + 7"
    rescans = (
        f"SELECT ARRAY(SELECT {pairs} AND a.id <> x LIMIT 4000 + x) FROM generate_series(0, 2) x"
    )
    check_everywhere(db, rescans)
    assert min(rows_in(db, rescans, "Hash Join")) > 6000
    compare(db, f"DECLARE c CURSOR FOR SELECT {pairs}; FETCH 3333 c; FETCH ALL c", ALTERNATING)

    db.configure({**PARALLEL, "max_parallel_workers_per_gather": 1})
    sums = (
        "SELECT count(*), sum(a.id + b.id), sum(length(b.s)) FROM big a {} JOIN wide b ON a.k = b.k"
    )
    shares_full_joins = int(db.run("SHOW server_version_num").rows[0][0]) >= 160000
    for memory in ("64kB", "4MB"):
        db.set("work_mem", memory)
        for kind in ("INNER", "LEFT", "FULL")[: 3 if shares_full_joins else 2]:
            query = sums.format(kind)
            expect_plan(db, query, "Parallel Hash")
            compare(db, query)
            compare(db, query, ALTERNATING)
            # The leader's counters are the only ones at hand, so it must do all the work.
            with db.rolled_back({"max_parallel_workers": 0}):
                check_everywhere(db, query)
                assert check(db, query, "join").stats["join"]["rows"] > 10000

    rows = "SELECT a.id, b.id FROM big a JOIN wide b ON a.k = b.k"
    for memory in ("64kB", "4MB"):
        with db.rolled_back({"max_parallel_workers": 0, "work_mem": memory}):
            expect_plan(db, rows, "Parallel Hash")
            check_everywhere(db, rows)
            # Only the kernel that returns the 11,974 results has more rows than both tables.
            assert check(db, rows, "join").stats["join"]["rows"] > 5000 + 6000 + 4000

    # A cursor runs a parallel plan alone, with a table of its own.
    with db.rolled_back({}):
        db.run(f"""CREATE FUNCTION first_sum() RETURNS int8 LANGUAGE plpgsql AS $$
                   DECLARE n int8;
                   BEGIN SELECT * INTO n FROM ({sums.format("LEFT")}) s (a, b, c); RETURN n;
                   END$$""")
        check(db, "SELECT first_sum()", "join")
