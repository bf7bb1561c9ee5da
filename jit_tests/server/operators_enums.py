# Enums are ordered in the kernel by their labels' places, whatever their OIDs.
# RUN: %python %s

from harness import EAGER, check, start_server, stats, stats_since
from plans import expect_reason

OPERATORS = ("<", "<=", ">=", ">")

with start_server() as server:
    db = server.connect()
    db.run("CREATE TYPE size AS ENUM ('s', 'l')")
    # So many in one gap have the server renumber them all.
    for label in ("'xs' BEFORE 's'", "'xl'", *(f"'m{n}' BEFORE 'l'" for n in range(30))):
        db.run(f"ALTER TYPE size ADD VALUE {label}")
    db.run("""
        CREATE TABLE t AS SELECT a, b, 1 AS n
            FROM unnest(enum_range(NULL::size) || NULL::size) AS a,
                unnest(enum_range(NULL::size) || NULL::size) AS b""")
    assert int(db.value("SELECT count(*) FROM pg_enum WHERE oid::int % 2 = 1")) > 0

    # A page scan makes no calls.
    for operator in OPERATORS:
        for sides in ("a {} b", "a {} 'm7'", "'l' {} coalesce(a, b)"):
            check(db, f"SELECT * FROM t WHERE {sides.format(operator)}", "scan", absent=["qual"])
    columns = ", ".join(
        f"a {operator} b, a {operator} (SELECT 's'::size)" for operator in OPERATORS
    )
    check(db, f"SELECT {columns} FROM t", "project")
    check(db, "SELECT a < b AND n / (n - 1) > 0 FROM t", "project", error="division by zero")

    # A plan outlives its list of labels.
    with db.rolled_back(EAGER):
        db.run("PREPARE p AS SELECT count(*) FROM t WHERE a < b")
        before = int(db.value("EXECUTE p"))
    db.run("ALTER TYPE size ADD VALUE 'xxs' BEFORE 'xs'")
    db.run("INSERT INTO t VALUES ('xxs', 'xs'), ('xxs', 'l'), ('xs', 'xxs'), ('xxs', 'xxs')")
    with db.rolled_back(EAGER):
        counted = stats(db)
        assert int(db.value("EXECUTE p")) == before + 2
        assert stats_since(db, counted)["aggregate"]["rows"]

    # Without a table of places, an odd OID is a rare case, or as a constant makes a call.
    for count in (5, 400):
        labels = ", ".join(f"'{n}'" for n in range(count))
        db.run(f"CREATE TYPE e{count} AS ENUM ({labels})")
        db.run(f"CREATE TABLE t{count} AS SELECT unnest(enum_range(NULL::e{count})) AS a")
        db.run(f"INSERT INTO t{count} VALUES (NULL)")
        for operator in OPERATORS:
            check(db, f"SELECT * FROM t{count} WHERE a {operator} '3'", "scan", absent=["qual"])
    db.run("ALTER TYPE e400 ADD VALUE 'odd' BEFORE '2'")
    db.run("INSERT INTO t400 VALUES ('odd')")
    assert ("odd",) in check(db, "SELECT * FROM t400 WHERE a < '3'", "scan").result.rows
    check(db, "SELECT coalesce(a, b) < coalesce(b, a) FROM t", "project")
    check(db, "SELECT * FROM t400 WHERE a < 'odd' OR a IS NULL", "qual")
    expect_reason(db, "SELECT * FROM t400 WHERE a < 'odd'", "scan", "a call of enum_lt")
