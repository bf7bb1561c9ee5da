# The rows that a CTE has stored are scanned a page at a time, and its query runs no further ahead.
# RUN: %python %s

from harness import check, compare, start_server
from joins import ALTERNATING, TABLES
from plans import check_counts, expect_plan, only

WITH = "WITH c AS MATERIALIZED ({}) "
STORED = "(SELECT count(*) FROM c) > 0"

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    # A kernel that has pages can then only be a CTE scan's.
    db.run("""
        CREATE FUNCTION rows() RETURNS SETOF big STABLE ROWS 6000 LANGUAGE plpgsql
        SET jit = off AS 'BEGIN RETURN QUERY TABLE big; END'""")

    def check_pages(query: str, kind: str, cte: str = "SELECT *, 1 AS one FROM rows()") -> None:
        query = WITH.format(cte) + query
        assert check(db, query, kind).stats[kind]["pages"], f"{query}\nhad single rows only"
        compare(db, query, ALTERNATING)
        check_counts(db, query, kind)

    each = "FROM generate_series(1, 5) o"
    for memory in ("4MB", "256kB", "64kB"):
        db.set("work_mem", memory)
        check_pages(f"SELECT id, s FROM c WHERE v = 2 AND {STORED}", "scan")
        check_pages(f"SELECT trail(s), sum(n) FROM c WHERE v > 1 AND {STORED}", "aggregate")
        check_pages(f"SELECT * FROM c WHERE {STORED} ORDER BY k LIMIT 50", "sort")

        # Rescans that use their pages again, stop early, and go beyond what is stored.
        check_pages(f"SELECT (SELECT trail(id) FROM c WHERE v = o) {each}", "aggregate")
        for stop in ("o * 900", "5000 - o * 900", "o % 2 * 4000 + o * 50"):
            check_pages(f"SELECT (SELECT s FROM c WHERE id > {stop} LIMIT 1) {each}", "scan")

        # Each scan overtakes the other.
        later = "(SELECT id FROM c WHERE id > x.id + x.id % 3 * 400 - 100 LIMIT 1)"
        check_pages(f"SELECT {later} FROM c x WHERE id % 500 = 0", "scan")

    db.run("RESET work_mem")
    with db.rolled_back(only("hashjoin")):
        check_pages(f"SELECT trail(x.id + y.id) FROM c x JOIN c y USING (k) WHERE {STORED}", "join")

    wide = "SELECT id, repeat(s, id % 7 * 2000) AS s FROM rows() WHERE id < 200"
    check_pages(f"SELECT sum(length(s)) FROM c WHERE {STORED}", "aggregate", wide)
    check_pages(f"SELECT count(*) FROM c WHERE {STORED}", "aggregate", "SELECT FROM rows()")

    # The CTE's rows change with a parameter, so no page may be kept.
    inner = WITH.format("SELECT id * o AS id FROM rows() WHERE v <> o")
    inner += "SELECT sum((SELECT sum(id) FROM c WHERE id % 3 = i)) FROM generate_series(0, 2) i"
    assert check(db, f"SELECT ({inner}) {each}", "aggregate").stats["aggregate"]["pages"]

    # No row is made before its turn.
    noisy = "SELECT noisy(id) AS id, 1 / (id - 300) FROM rows()"
    check_pages(f"SELECT (SELECT id FROM c WHERE id > o * 55 LIMIT 1) {each}", "scan", noisy)
    query = WITH.format(noisy) + f"SELECT (SELECT id FROM c WHERE id > o * 70 LIMIT 1) {each}"
    check(db, query, "scan", error="division by zero")

    query = WITH.format("TABLE small") + f"SELECT id FROM c WHERE v = 1 AND {STORED}"
    cursor = f"DECLARE x SCROLL CURSOR FOR {query}; MOVE 100 IN x; FETCH BACKWARD 30 FROM x"
    check(db, cursor, "qual")

    # Rows with long headers would be shorter if formed anew, and the table would split elsewhere.
    db.run("""
        CREATE TABLE plain (k int, s text);
        ALTER TABLE plain ALTER s SET STORAGE PLAIN;
        INSERT INTO plain SELECT id, s FROM big;
        ANALYZE plain""")
    db.configure({**only("hashjoin"), "work_mem": "64kB", "enable_sort": "off"})
    query = WITH.format("TABLE plain")
    query += "SELECT trail(c.s) FROM generate_series(1, 90000) g LEFT JOIN c ON c.k = g"
    query += f" WHERE {STORED}"
    expect_plan(db, query, "Hash Left Join")
    check(db, query, "join")
