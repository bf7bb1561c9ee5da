# A costly, immutable part that occurs twice in a row's work is computed once. No other is.
# RUN: %python %s

from harness import SWITCHING, check, start_server
from plans import kernels

OBJECTS = """
    CREATE FUNCTION seen(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
        AS $$BEGIN RAISE NOTICE '%', $1; RETURN $1; END$$;
    CREATE FUNCTION travel(int) RETURNS int LANGUAGE sql
        AS $$SELECT length(set_config('timezone', 'AAA' || $1 % 9, true))$$;
    CREATE FUNCTION travel(int, int) RETURNS int LANGUAGE sql AS $$SELECT travel($2)$$;
    CREATE AGGREGATE journey(int) (SFUNC = travel, STYPE = int);
    CREATE TABLE t AS
        SELECT i AS a, nullif(i % 7, 3) AS b, nullif('Row ' || i % 11, 'Row 5') AS s,
            CASE WHEN i % 50 = 0 THEN 'NaN' ELSE i / 8.0 END AS n, 'the' AS word,
            timestamptz '2024-01-01' + i * interval '7 hours' AS z
        FROM generate_series(1, 300) AS i;
    ANALYZE
"""
HOUR = "extract(hour FROM z)"


def check_shared(db, query, kind, uses, **options):
    """`uses` is how many places of the kernel's description share something."""
    check(db, query, kind, **options)
    check(db, query, kind, settings=SWITCHING, **options)
    if "error" not in options:
        with db.rolled_back({}):
            text = "".join(kernel["description"] or "" for kernel in kernels(db, query, kind))
        assert text.count("(common ") == uses, f"{query}\n{text}"


with start_server() as server:
    db = server.connect()
    db.run(OBJECTS)

    # Of each form that a value takes in a kernel, wherever it is first computed.
    for part in ("md5(s)", "a % (b + 1)", "n / 3", "s || word", "z - interval '1 month'", HOUR):
        check_shared(db, f"SELECT {part}, a + 1, {part} IS NULL, {part} FROM t", "project", 3)
        branches = f"CASE WHEN b > 2 THEN {part} END, CASE WHEN b < 5 THEN {part} END"
        check_shared(db, f"SELECT {branches}, a + 1 FROM t", "project", 2)
    check_shared(db, "SELECT z::date - a, n::text, n::text, a::text FROM t", "project", 2)
    check_shared(db, "SELECT n / 3 + 1, n / 3 * n, length(md5(s)) / 2, md5(s) FROM t", "project", 4)
    check_shared(db, f"SELECT a FROM t WHERE {HOUR} BETWEEN 9 AND 17", "scan", 2)
    days = ", ".join(f"count(*) FILTER (WHERE extract(dow FROM z) = {n})" for n in range(7))
    check_shared(db, f"SELECT {days} FROM t", "aggregate", 7)

    # The scan and the aggregate have different numbers for a column.
    columns = "md5(s), max(md5(word)), min(md5(word) || 'x')"
    check_shared(db, f"SELECT {columns} FROM t WHERE md5(word) > '' GROUP BY 1", "aggregate", 3)

    # A row that does not reach the first use meets the error at the second.
    guarded = "CASE WHEN a <> 250 THEN a / (a - 250) END, seen(a), a / (a - 250)"
    check_shared(db, f"SELECT {guarded} FROM t", "project", 2, error="division by zero")

    for unshared in (
        "a % 7, a % 5, b % 7",
        "s::text::varchar(3), md5(s), md5(word)",
        "seen(a) / 2, seen(a) / 2",
        "a + (random() > 2)::int, a + (random() > 2)::int",
        "plainto_tsquery('english', word), plainto_tsquery('english', word)",
        "(ARRAY[a, b])[1], (ARRAY[a, b])[2]",
        f"{HOUR}, travel(a), {HOUR}",
        f"{HOUR}, (SELECT travel(5)), {HOUR}",
    ):
        check_shared(db, f"SELECT {unshared}, a + 1 FROM t", "project", 0)
    check_shared(db, f"SELECT sum({HOUR}), journey(a), max({HOUR}) FROM t", "aggregate", 0)

    # Marks that would pass the limit on nesting are left out, and the kernel stays.
    deep = "a % 7" + " | 1" * 195
    check_shared(db, f"SELECT {deep}, a % 7 FROM t", "project", 2)
    check_shared(db, f"SELECT {deep} | 1, a % 7 FROM t", "project", 0)
