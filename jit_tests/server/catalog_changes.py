# What is dropped or replaced under an open cursor, before its kernel starts, changes no answer.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server

OBJECTS = """
    CREATE TABLE t AS SELECT i AS a, i::text AS s FROM generate_series(1, 3000) AS i;
    CREATE FUNCTION f(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
    CREATE FUNCTION g(int) RETURNS int STABLE LANGUAGE sql SET search_path = public AS 'SELECT 1';
    CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE internal AS 'int4eq';
    CREATE OPERATOR = (FUNCTION = same, LEFTARG = int, RIGHTARG = int);
    CREATE DOMAIN d AS int;
    CREATE TYPE e AS ENUM ('x', 'y');
    CREATE COLLATION c FROM "C"
"""
REPLACE = """CREATE OR REPLACE FUNCTION g(int) RETURNS int STABLE LANGUAGE sql
    SET search_path = public AS 'SELECT 2'"""
NEVER = "CASE WHEN a < 0 THEN {} END"


def script(column, change, fetched_before):
    return f"""
        DECLARE c CURSOR FOR SELECT a + 1, {column} FROM t WHERE a > 0;
        FETCH {fetched_before} c; {change}; FETCH ALL c"""


with start_server() as server:
    db = server.connect()
    db.run(OBJECTS)
    db.run("SET search_path = public, pg_catalog")

    for column, change in (
        (NEVER.format("f(a)"), "DROP FUNCTION f"),
        (NEVER.format("a = ANY ('{1,2}')"), "DROP FUNCTION same CASCADE"),
        ("nullif(a, 5)", "DROP FUNCTION same CASCADE"),
        ("a::d + 1", "DROP DOMAIN d"),
        (NEVER.format("s::e IS NULL"), "DROP TYPE e"),
        (NEVER.format("coalesce(NULL::e, CASE WHEN a > 5 THEN 'x'::e END) IS NULL"), "DROP TYPE e"),
        (NEVER.format("s COLLATE c < 'x' OR s COLLATE c = 'y'"), "DROP COLLATION c"),
    ):
        for settings in (EAGER, SWITCHING):
            checked = check(db, script(column, change, 0), "scan", settings=settings)
            assert len(checked.result.rows) == 3000

    # Here 1.0 and 1.00 are one key, which only the dropped function can tell.
    db.run("""
        CREATE TYPE n;
        CREATE FUNCTION n_in(cstring, oid, int) RETURNS n LANGUAGE internal AS 'numeric_in';
        CREATE FUNCTION n_out(n) RETURNS cstring LANGUAGE internal AS 'numeric_out';
        CREATE TYPE n (INPUT = n_in, OUTPUT = n_out, LIKE = numeric);
        CREATE CAST (numeric AS n) WITHOUT FUNCTION;
        CREATE FUNCTION n_eq(n, n) RETURNS bool STRICT LANGUAGE internal AS 'numeric_eq';
        CREATE FUNCTION n_hash(n) RETURNS int STRICT LANGUAGE internal AS 'hash_numeric';
        CREATE OPERATOR = (FUNCTION = n_eq, LEFTARG = n, RIGHTARG = n, HASHES);
        CREATE OPERATOR CLASS n DEFAULT FOR TYPE n USING hash
            AS OPERATOR 1 =, FUNCTION 1 n_hash(n)""")
    groups = """
        DECLARE c CURSOR FOR SELECT round(a % 5, a % 3)::n, count(*) FROM t WHERE a > 0 GROUP BY 1;
        {} FETCH ALL c"""
    check(db, groups.format(""), "aggregate")
    check(db, groups.format("DROP FUNCTION n_eq CASCADE;"), "scan", absent=["aggregate"])

    # The first run leaves the kernel in the cache, and the second switches to it too late.
    for settings in (EAGER, SWITCHING):
        check(db, script("g(a)", REPLACE, 10), "project", settings=settings)
