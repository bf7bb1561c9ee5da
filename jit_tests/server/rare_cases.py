# Toasted values, overflow, NaN and init plans stay in qual and project kernels, in stock order.
# RUN: %python %s

from harness import EAGER, check, start_server

ROWS = {**EAGER, "deformjit.scan": "off"}


def check_row_kernels(db, query, *kinds, error=None):
    checked = check(db, query, *kinds, error=error, settings=ROWS)
    assert not any(checked.stats[kind]["handed_back"] for kind in kinds), query
    return checked.result


with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE toasted (id int, packed text, outside text);
        ALTER TABLE toasted ALTER outside SET STORAGE EXTERNAL;
        INSERT INTO toasted SELECT i, repeat('ab', CASE WHEN i % 5 < 2 THEN 3000 ELSE 1 END) || i,
            repeat('c', 3000) || i FROM generate_series(1, 200) AS i;
        CREATE TABLE odd AS SELECT i AS a, nullif(i % 7, 3) AS b,
            CASE i % 5 WHEN 0 THEN 'NaN' WHEN 1 THEN 1e60 ELSE i / 8.0 END AS n
        FROM generate_series(1, 200) AS i;
        CREATE FUNCTION seen(n numeric) RETURNS numeric VOLATILE LANGUAGE plpgsql
            AS $$ BEGIN RAISE NOTICE 'seen %', n; RETURN n; END $$""")
    compressed = "SELECT count(pg_column_compression(packed)) FROM toasted"
    assert int(db.value(compressed)) == 80

    for column, fifth in (("packed", "ab" * 3000 + "5"), ("outside", "c" * 3000 + "5")):
        items = ", ".join(f"'{item}'" for item in (fifth, *"abcdefghi"))
        tests = f"""{column} = '{fifth}', {column} <> '', {column} LIKE '%15%', packed = outside,
            {column} COLLATE "C" < 'b', {column} IN ({items}), length({column} || 'x'),
            md5(coalesce(nullif(packed, 'ab2') || '!', {column}))"""
        query = f"SELECT {tests} FROM toasted WHERE {column} NOT LIKE '%7'"
        check_row_kernels(db, query, "qual", "project")

    for outputs in (
        "n * n + a, -n, floor(-n), CASE WHEN b IN (0, 1, 2, 7, 8, 9, 10, 11, 12) THEN n + 1 END",
        "CASE n + 1 WHEN n THEN 0 WHEN 1.25 THEN n * 2 END",
        "nullif(n + b, n), n + 1 IS DISTINCT FROM b",
        "n * 2 + seen(n), seen(n) * n + seen(n), (seen(a) + n) * (n - 1)",
        "CASE seen(n) WHEN n + 0 THEN 1 END",
        "n + (SELECT seen(1)), CASE WHEN a > 100 AND n + 1 > (SELECT seen(2)) THEN seen(n) END",
        "CASE WHEN a < 0 AND a = (SELECT seen(3)) THEN 1 END, seen(a)",
    ):
        check_row_kernels(db, f"SELECT {outputs} FROM odd WHERE n - 1 <> 0", "qual", "project")

    for output, error, notices in (
        ("a * 715827883 + seen(a)", "out of range", 2),
        ("seen(a) + a * 715827883", "out of range", 3),
        ("a * 715827883 + (SELECT seen(0)) / (a - 3)", "out of range", 1),
        ("1 / (a - 1) + (SELECT seen(0))", "division by zero", 0),
    ):
        result = check_row_kernels(db, f"SELECT {output} FROM odd", "project", error=error)
        assert len(result.notices) == notices, output

    db.run("CREATE TABLE nans AS SELECT 'NaN'::numeric AS n FROM generate_series(1, 3000)")
    check_row_kernels(db, "SELECT n + 1 FROM nans", "project")
