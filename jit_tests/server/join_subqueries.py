# IN and NOT IN over a hashed subquery are decided in the page's kernel.
# RUN: %python %s

from computed import rare_cases
from harness import SWITCHING, check, compare, start_server
from joins import TABLES
from plans import check_counts, expect_plan

with start_server() as server:
    db = server.connect()
    db.run(TABLES)

    # A scan's kernel makes no calls, so it has the answers from the set.
    for test in (
        "k {} (SELECT k FROM small WHERE k > 0)",
        "k {} (SELECT k FROM small)",
        "k {} (SELECT k FROM small WHERE k IS NULL)",
        "k {} (SELECT k FROM small WHERE id % 2 = 2)",
        "k2 {} (SELECT k8 - 20 FROM small)",
        "k8 {} (SELECT (-k)::int2 + 700::int2 FROM small WHERE k > 0)",
        "s {} (SELECT s FROM small)",
    ):
        absent, present = test.format("NOT IN"), test.format("IN")
        for clause in (absent, f"({present}) IS NULL", f"v = 1 OR {present}"):
            query = f"SELECT id FROM big WHERE {clause}"
            before = rare_cases(db)
            check(db, query, "scan", absent=["qual"])
            assert rare_cases(db) - before == 1, query
        expect_plan(db, query, "hashed SubPlan")
        compare(db, query, SWITCHING)
    check_counts(db, query, "scan")

    db.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad', 'calm');
        CREATE TABLE typed AS
        SELECT i, (enum_range(NULL::mood))[i % 3 + 1] AS e, md5((i % 9)::text)::uuid AS u,
               (4294967295 - i % 9)::oid AS o, date '2000-01-03' - i % 9 AS d,
               timestamp '2000-01-02' - i % 9 * interval '9 hours' AS t
        FROM generate_series(1, 300) i""")
    for column in "euodt":
        query = (
            f"SELECT i FROM typed WHERE {column} NOT IN (SELECT {column} FROM typed WHERE i < 3)"
        )
        assert 0 < len(check(db, query, "scan", absent=["qual"]).result.rows) < 300

    # The subquery runs when a row first needs it, or never.
    noisy = "k NOT IN (SELECT noisy(id) / (id - {}) FROM tiny)"
    assert not check(
        db, f"SELECT id FROM big WHERE id < 0 AND {noisy.format(2)}", "scan"
    ).result.notices
    late = f"SELECT noisy(id) FROM big WHERE id < 9 OR {noisy.format(2)}"
    check(db, f"{late} LIMIT 8", "scan")
    check(db, f"{late} LIMIT 9", "scan", error="division by zero")
    check(db, f"SELECT count(*) FROM big WHERE {noisy.format(9)}", "aggregate")

    # Each execution has a set of its own. So would each rescan, which is left to the server.
    prepared = "PREPARE p AS SELECT count(*) FROM big WHERE k NOT IN (SELECT id FROM tiny)"
    again = "EXECUTE p; DELETE FROM tiny WHERE id = 2; EXECUTE p"
    check(db, f"DEALLOCATE ALL; {prepared}; {again}", "aggregate")
    inner = "SELECT count(*) FROM big WHERE k NOT IN (SELECT k FROM small WHERE v = t.id AND k > 0)"
    check(db, f"SELECT ({inner}) FROM tiny t", "aggregate")

    db.run("""CREATE TABLE long AS SELECT repeat(i::text, 3000 * (i % 2) + 1) AS s
              FROM generate_series(1, 40) i""")
    check(db, "SELECT md5(s) FROM long WHERE s NOT IN (SELECT s FROM long WHERE s < '3')", "scan")

    # The planner expects 30 values. Their set is made only within the limit of a hash table.
    query = "SELECT count(*) FROM small WHERE id NOT IN (SELECT 2 * id FROM big WHERE id + 0 = id)"
    db.set("hash_mem_multiplier", 1)
    for memory, asked in (("128kB", 1), ("64kB", 900)):
        db.set("work_mem", memory)
        before = rare_cases(db)
        check(db, query, "aggregate")
        assert rare_cases(db) - before == asked, memory
