# Groups of sorted input are started and ended in the node's place, with kernels for every row.
# RUN: %python %s

from harness import EAGER, GOVERNED, SWITCHING, attempt_with, check, compare, start_server
from joins import TABLES
from plans import PARALLEL, check_counts, expect_plan, only

ROWS = 3000
# A sum of floats depends on order, so that nothing is hashed in front of a Sort.
SUMS = "count(*), sum(d), avg(d), avg(id), stddev(d), min(s), max(d), sum(f), trail(id)"


def check_sorted(db, sql, **options):
    expect_plan(db, sql, "GroupAggregate")
    checked = check(db, sql, "aggregate", **options)
    for mode in (SWITCHING, GOVERNED):
        compare(db, sql, mode)
    if not checked.result.error:
        check_counts(db, sql, "aggregate")
    return checked.stats["aggregate"]["rows"]


with start_server() as server:
    db = server.connect()
    db.run(f"""{TABLES};
        CREATE TABLE t AS
        SELECT i AS id, nullif(i / 3, 5) - 400 AS k, (i / 3 - 400)::int2 AS k2,
               (i / 3 + 4294966000)::oid AS o, 'key ' || i / 3 AS s, md5((i / 3)::text)::uuid AS u,
               round(i / 3, i % 2) AS spelled, (i / 3 * (i % 2 * 2 - 1) * (i % 7 / 6))::float8 AS z,
               CASE WHEN i % 50 = 0 THEN 'NaN' WHEN i % 11 > 3 THEN i / 8.0 END::numeric(9, 2) AS d,
               i / 7.0::float8 AS f
        FROM generate_series(1, {ROWS}) AS i;
        ALTER TABLE t ADD PRIMARY KEY (id); CREATE INDEX ON t (k); ANALYZE t""")
    db.configure(only("sort"))

    # Each row goes to the kernel once, the first of its group too.
    for keys in ("id", "k", "k2, k", "o", "s", "u", "k, s"):
        for method in ("seqscan", "indexscan"):
            with db.rolled_back(only(method)):
                assert check_sorted(db, f"SELECT {keys}, {SUMS} FROM t GROUP BY {keys}") == ROWS
    # Equal keys in other bytes stay in their group, which shows the first.
    for key in ("spelled", "z"):
        check_sorted(db, f"SELECT {key}, {SUMS} FROM t GROUP BY 1")

    db.configure(only("indexscan"))
    for sql in (
        "SELECT id, k, z, sum(d) FROM t GROUP BY id HAVING k2 % 3 = 0",
        "SELECT id, s, t, sum(d) FROM t GROUP BY id",
        "SELECT k FROM t GROUP BY k HAVING sum(d) > 700",
        "SELECT k, array_agg(s), jsonb_agg(d), string_agg(s, ',') FROM t GROUP BY k",
        # No row is read before its time.
        "SELECT noisy(k), sum(noisy(id)) FROM t WHERE noisy(id) > 0 GROUP BY k LIMIT 70",
        "SELECT noisy(k), sum(d) FROM t GROUP BY k HAVING noisy(count(*)::int) > 2 LIMIT 70",
        # A pass is left with the next group's row in hand, or has no rows.
        """SELECT * FROM tiny, LATERAL (
           SELECT k, sum(d), avg(id) FROM t WHERE k > 300 * tiny.id - 300 GROUP BY k LIMIT 90) s""",
        # The node's copy of a first row packs its strings, and its other rows are not packed.
        """SELECT pg_column_size(x), array_agg(pg_column_size(y))
           FROM (SELECT k, k::text AS x, s || 'y' AS y FROM t ORDER BY x OFFSET 0) s GROUP BY x""",
        """SELECT k, array_agg(pg_column_size(y))
           FROM (SELECT k, s || 'y' AS y FROM t ORDER BY k OFFSET 0) s GROUP BY k""",
    ):
        check_sorted(db, sql)
    # A group fails before the first row of the next one does.
    sql = "SELECT k, sum(sqrt(1202 - id)) FROM t GROUP BY k HAVING 1 / (k * count(*)) > -2"
    check_sorted(db, sql, error="division by zero")

    with db.rolled_back(EAGER):
        db.run("DECLARE groups CURSOR FOR SELECT k, s, sum(d), avg(id) FROM t GROUP BY k, s")
        fetched = [row for _ in range(400) for row in db.run("FETCH 3 groups").rows]
    assert fetched == db.run("SELECT k, s, sum(d), avg(id) FROM t GROUP BY k, s").rows

    # Aggregates with sorts of their own leave each first row to the node.
    sql = "SELECT id, array_agg(s ORDER BY f), array_agg(s ORDER BY d) FROM t GROUP BY id"
    assert compare(db, sql).stats["aggregate"]["rows"] == 0

    # Without aggregates the keys are compared by their bytes, if equal ones are the same bytes.
    db.run("""CREATE TABLE long AS
              SELECT i AS id, nullif(repeat(chr(65 + i / 4), 3000), repeat('C', 3000)) AS s
              FROM generate_series(1, 20) AS i;
              ALTER TABLE long ALTER s SET STORAGE PLAIN;
              INSERT INTO long SELECT -id, s || '' FROM long""")
    for sql, node, by_bytes in (
        ("SELECT DISTINCT k FROM t", "Unique", True),
        ("SELECT DISTINCT ON (o, u, s) noisy(id) FROM t ORDER BY o, u, s, f DESC", "Unique", True),
        ("SELECT DISTINCT ON (s) id FROM long ORDER BY s, id", "Unique", True),
        (
            "SELECT k2, s || 'x' FROM t GROUP BY s, k2 HAVING noisy(k2) > 0 OR random() > 2",
            "Group",
            True,
        ),
        (
            "SELECT * FROM tiny, LATERAL (SELECT DISTINCT k FROM t WHERE k > tiny.id LIMIT 9) s",
            "Unique",
            True,
        ),
        (
            "SELECT * FROM tiny, LATERAL (SELECT k FROM t WHERE k > 300 * tiny.id GROUP BY k) s",
            "Group",
            True,
        ),
        ("SELECT DISTINCT spelled FROM t", "Unique", False),
        ("SELECT z FROM t GROUP BY z", "Group", False),
    ):
        expect_plan(db, sql, node)
        compare(db, sql)
        notices = attempt_with(db, {**EAGER, "client_min_messages": "debug2"}, sql).notices
        assert ("by their bytes" in str(notices)) == by_bytes, sql

    db.configure({**PARALLEL, **only("seqscan")})
    sql = "SELECT v, count(*), sum(n), avg(id), stddev(k8), sum(10 / id) FROM big GROUP BY 1"
    expect_plan(db, sql, "Partial GroupAggregate", "Finalize GroupAggregate")
    check(db, sql, "aggregate")
