# Our deformers continue where the server's stopped, and the server's where ours did.
# RUN: %python %s

from harness import check, start_server
from plans import only
from sample import TOO_DEEP

MINIMAL = "(SELECT * FROM t ORDER BY k OFFSET 0) AS minimal_tuples"

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE t AS
        SELECT i::int2 AS a, nullif(i % 5, 0)::int8 AS b, repeat('x', nullif(i % 150, 7)) AS c,
               i % 2 = 0 AS d, nullif(i % 11, 0)::float8 AS e, md5(i::text)::uuid AS f,
               (i / 7.0)::numeric(9, 3) AS g, nullif(i % 3, 0) AS h, i::text AS j, -i::int8 AS k
        FROM generate_series(1, 600) AS i;
        ALTER TABLE t ADD l int DEFAULT 42, ADD m text;
        INSERT INTO t SELECT * FROM t WHERE a % 4 = 0""")
    stock = db.run("TABLE t").rows
    db.configure(only("hashagg"))

    # These are interpreted behind a deformer.
    for source in ("t", MINIMAL):
        # Sending the row to the client deforms the rest.
        for column in "bcdgl":
            check(
                db,
                f"SELECT * FROM {source} WHERE ROW({TOO_DEEP}, {column})::text <> '(1,)'",
                "deform",
            )
        where = f"ROW({TOO_DEEP}, c)::text <> '(1,)'"
        check(db, f"SELECT ROW({TOO_DEEP}, h, k, m) FROM {source} WHERE {where}", "deform")

    # Hashing has deformed up to the key. A scan that has defaults to supply would project instead.
    db.run("CREATE TABLE without_defaults AS TABLE t")
    rows = f"max(ROW({TOO_DEEP}, a, b, c, d, e, f, g, h, j, k, l, m)::text)"
    for source in ("without_defaults", MINIMAL):
        for column in "abcdfgl":
            check(db, f"SELECT {column}, {rows} FROM {source} GROUP BY 1", "deform")

    # Resuming in the wrong state would have left wrong offsets in the table's descriptor.
    assert db.run("TABLE t").rows == stock
