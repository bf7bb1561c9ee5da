# An unknown call in a qual, a key or an argument leaves the aggregate's kernel on the pages.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from plans import check_counts, expect_plan, only

OBJECTS = """
    CREATE FUNCTION seen(anyelement) RETURNS anyelement LANGUAGE plpgsql
        AS $$BEGIN RAISE NOTICE '%', $1; RETURN $1; END$$;
    CREATE DOMAIN small AS int CHECK (seen(VALUE) < 550);
    CREATE TABLE t AS
        SELECT i AS a, nullif(i % 7, 3) AS b, 'row ' || i % 4 AS s, (i / 8.0)::numeric(9, 2) AS n
        FROM generate_series(1, 600) AS i;
    CREATE TABLE u AS SELECT i AS k, 'name ' || i % 3 AS name FROM generate_series(1, 5) AS i;
    CREATE TABLE parts (n numeric(9, 2), s text, b int, a int) PARTITION BY RANGE (a);
    CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (300);
    CREATE TABLE high (LIKE t);
    ALTER TABLE parts ATTACH PARTITION high DEFAULT;
    INSERT INTO parts SELECT n, s, b, a FROM t;
    ANALYZE
"""
# Each is an integer of a few values.
CALLS = [
    "seen(b)",
    "(random() * 3)::int",
    "(SELECT seen(k) FROM u WHERE k = b AND a > 0)",
    "(seen(b) IN (SELECT k FROM u))::int",
    "(b + 1)::small",
    "(ARRAY[b, a % 2])[seen(a) % 3]",
]
PLACES = [
    "SELECT count(*), sum(n * 2) FROM {table} WHERE a > 10 AND {call} > 0 AND seen(a) < 590",
    "SELECT {call}, count(*), sum(n * 2) FROM {table} WHERE a > 10 GROUP BY 1",
    "SELECT s, sum(n + {call}), max(seen(a)) FROM {table} WHERE a > 10 GROUP BY 1",
    "SELECT s, avg(n) FILTER (WHERE {call} > 0) FROM {table} GROUP BY 1",
]


def check_on_pages(db, query):
    for settings in (EAGER, SWITCHING):
        counted = check(db, f"SELECT setseed(0); {query}", "aggregate", settings=settings).stats
        assert counted["aggregate"]["pages"], (query, counted)


with start_server() as server:
    db = server.connect()
    db.run(OBJECTS)
    db.configure(only("hashagg"))
    for call in CALLS:
        for place in PLACES:
            check_on_pages(db, place.format(table="t", call=call))
    for place in PLACES:
        check_on_pages(db, place.format(table="parts", call=CALLS[2]))

    # A subquery's next run frees the text that it gave.
    name = "(SELECT name FROM u WHERE k = b)"
    check_on_pages(db, f"SELECT {name}, min({name}), sum(a) FROM t GROUP BY 1")

    hashed = "SELECT s, sum(n) FROM t WHERE b NOT IN (SELECT k FROM u) GROUP BY 1"
    expect_plan(db, hashed, "hashed SubPlan")
    check_counts(db, hashed, "aggregate")
    check_counts(db, PLACES[2].format(table="t", call=CALLS[2]), "aggregate")
    check(db, "SELECT sum(n), sum(a::small) FROM t", "aggregate", error="small_check")

    # Only the scan has these, so the aggregate's kernel takes the rows that it returns.
    for query in (
        "SELECT sum(n) FROM t WHERE a > 10 AND (ctid::text::point)[1] > 3",
        "SELECT tableoid, sum(n) FROM parts GROUP BY 1",
        "SELECT sum(length(t::text)) FROM t WHERE t IS NOT NULL",
    ):
        assert not check(db, query, "aggregate").stats["aggregate"]["pages"], query

    # Above a sort, calls are made in the sorted order.
    for methods in (only("sort"), only("hashagg")):
        db.configure(methods)
        for call in CALLS[2:]:
            for place in PLACES[1:3]:
                check(db, place.format(table="t", call=call), "aggregate")
            check(db, f"SELECT s, count(DISTINCT {call}), sum(a) FROM t GROUP BY 1", "aggregate")
    check(db, f"SELECT s, b, sum({CALLS[2]}) FROM t GROUP BY GROUPING SETS (s, b)", "aggregate")

    # A join's keys, quals and columns may read both sides.
    db.configure(only("hashjoin"))
    both = "(SELECT seen(v.k + a + u.k) FROM u AS v WHERE v.k = b)"
    for kind in ("INNER", "LEFT"):
        join = f"t {kind} JOIN u ON (b + 1)::small % 2 = k % 2 AND {both} > 9"
        check_on_pages(db, f"SELECT name, sum({both}), max(md5(s || name)) FROM {join} GROUP BY 1")
