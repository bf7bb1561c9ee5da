# The projections of INSERT, UPDATE and MERGE have kernels, and so have very wide ones.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason, kernels

OBJECTS = """
    CREATE FUNCTION seen(int) RETURNS int LANGUAGE plpgsql
        AS $$BEGIN RAISE NOTICE '%', $1; RETURN $1; END$$;
    CREATE TYPE pair AS (x int, y int[]);
    CREATE TABLE t (id int PRIMARY KEY, gone text, a int, s text, ints int[], p pair, b int);
    ALTER TABLE t DROP gone;
    INSERT INTO t SELECT i, i, 's' || i, ARRAY[i], (i, ARRAY[i])::pair, nullif(i % 3, 0)
        FROM generate_series(1, 200) AS i;
    CREATE TABLE source AS SELECT i AS id, i * 2 AS v FROM generate_series(150, 250) AS i;
    CREATE TABLE parts (id int PRIMARY KEY, a int, b int) PARTITION BY RANGE (id);
    CREATE TABLE part (b int, a int, id int NOT NULL);
    ALTER TABLE parts ATTACH PARTITION part DEFAULT;
    INSERT INTO parts SELECT id, a, b FROM t
"""
UPSERT = "INSERT INTO {} AS t (id, a) SELECT * FROM source ON CONFLICT (id) DO UPDATE SET "


def check_writing(db, statement, count, table="t"):
    """`count` is how many of the ModifyTable node's own projections must have had a kernel."""
    check(db, f"{statement}; SELECT * FROM {table} ORDER BY id", "project")
    with db.rolled_back({}):
        listed = kernels(db, statement, "project")
    writers = ("Insert", "Update", "Merge", "Delete", "ModifyTable")
    ran = [k for k in listed if str(k["node"]).startswith(writers) and k["reason"] is None]
    assert len(ran) >= count, f"{statement}\n{listed}"


with start_server() as server:
    db = server.connect()
    db.run(OBJECTS)
    check_writing(db, "UPDATE t SET a = a + 1, ints[b + 1] = seen(a) WHERE b > 0", 1)
    check_writing(db, "UPDATE t SET p.x = a * 2, p.y[2] = b, ints[1:2] = ARRAY[a, b]", 1)
    check_writing(db, UPSERT.format("t") + "b = seen(t.b) + 1, a = seen(excluded.a) + t.a", 1)
    check_writing(db, UPSERT.format("parts") + "b = seen(t.b) + 1, a = excluded.a", 1, "parts")
    check_writing(db, UPSERT.format("parts") + "b = seen(t.b) + 1, a = seen(t.a)", 0, "parts")
    check_writing(
        db,
        """MERGE INTO t USING source AS s ON t.id = s.id
            WHEN MATCHED AND v > 350 THEN UPDATE SET a = a + v, b = (SELECT seen(v))
            WHEN NOT MATCHED THEN INSERT (id, a, s) VALUES (s.id, v - 1, v::text)""",
        2,
    )
    check(db, "DELETE FROM t RETURNING a + 1, ctid, t", "project")
    check(db, "UPDATE t SET a = 1 / (a - 150) RETURNING seen(id) + 1", "project", error="by zero")
    if int(db.value("SHOW server_version_num")) >= 180000:
        returning = " RETURNING old.a, new.a - old.a, old.ctid, old, t.a + 1"
        check(db, UPSERT.format("t") + "a = t.a * 3" + returning, "project")

    # The values of an identity column, from a sequence that is rolled back too.
    numbered = """CREATE TABLE n (id int GENERATED ALWAYS AS IDENTITY, a int);
        INSERT INTO n (a) SELECT a + 1 FROM t; TABLE n"""
    check(db, numbered, "project")

    several = "UPDATE t SET (a, b) = (SELECT seen(a) + 1, b), s = s || 'x'"
    check(db, f"{several}; TABLE t", "project")
    with db.rolled_back({}):
        expect_reason(db, several, "project", "sets several columns")

    columns = ", ".join(f"i + {n} AS c{n}" for n in range(300))
    db.run(f"CREATE TABLE wide AS SELECT {columns} FROM generate_series(1, 50) AS i")
    check(db, "SELECT c1 + c299, * FROM wide", "project")
