# A hash join's keys may have any type, and are computed as often and as late as the server does.
# RUN: %python %s

from harness import check, compare, start_server
from joins import ALTERNATING, TABLES, check_everywhere, rows_in, staged_rows
from plans import expect_reason, only

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.configure(only("hashjoin"))

    for condition in (
        "a.k2 = b.k8",
        "a.k8 = b.k AND a.s = b.s",
        "a.n = b.n AND a.v = b.v AND a.k = b.k",
        "ARRAY[a.k, a.v] = ARRAY[b.k, b.v]",
        "a.k::float4 = b.k::float8",
    ):
        query = f"SELECT trail(a.id + b.id) FROM big a LEFT JOIN small b ON {condition}"
        check_everywhere(db, query)
        assert staged_rows(db, query)[0] > 5000, query

    # Each type's hash must be the server's, whether the kernel or the server has built the table.
    db.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad', 'calm');
        CREATE TABLE typed AS
        SELECT i, i::oid AS o, (enum_range(NULL::mood))[i % 3 + 1] AS e, md5(i::text)::uuid AS u,
               (i % 256 - 128)::"char" AS c, i % 2 = 0 AS b, date '2000-01-01' - i AS d,
               timestamp '2000-01-01' - i * interval '7 hours' AS ts,
               timestamptz '2000-01-01' + i * interval '7 hours' AS tz,
               time '0:00' + i * interval '1 minute' AS t, left(repeat('é' || i, 30), i % 41) AS s,
               rpad(i::text, i % 9)::bpchar AS p, int4send(i * 1000003) AS y, i::text::name AS m,
               CASE WHEN i % 50 = 0 THEN repeat('ab', 3000 + i) END AS long
        FROM generate_series(0, 300) i; ANALYZE typed""")
    for keys in ("o, e, u, c, b", "d, ts, tz, t", "s, p, y, m", "long"):
        query = f"SELECT count(*), count(b.i) FROM typed a LEFT JOIN typed b USING ({keys})"
        assert int(check(db, query, "join").result.rows[0][1]) >= 7
        assert sum(staged_rows(db, query)) + sum(rows_in(db, query, "Hash")) > 250, query
        compare(db, query, ALTERNATING)

    # An extension's hash function is called.
    if db.run("SELECT 1 FROM pg_available_extensions WHERE name = 'citext'").rows:
        db.run("CREATE EXTENSION citext")
        query = (
            "SELECT trail(b.id) FROM big a LEFT JOIN small b ON upper(a.s)::citext = b.s::citext"
        )
        check_everywhere(db, query)
        assert staged_rows(db, query)[0] > 5000

    # Keys after a NULL are not computed, and each is computed again for a partner.
    for kind in ("INNER", "FULL"):
        source = f"""(SELECT * FROM big WHERE id < 80) a
                     {kind} JOIN (SELECT * FROM small WHERE id < 30) b
                     ON a.v = b.v AND noisy(a.k) = noisy(b.k) AND noisy(a.id + b.id) > 9"""
        assert check(db, f"SELECT sum(noisy(a.id)) FROM {source}", "join").result.notices
        check(db, f"SELECT noisy(a.id) FROM {source} LIMIT 3", "join")

    # An error is raised by the row that reaches it, and by no later one.
    failing = "SELECT 100 / (a.id + b.id - 2124) FROM big a JOIN small b USING (k)"
    check(db, failing, "join", error="division by zero")
    check(db, f"{failing} LIMIT 1500", "join")
    check(db, f"SELECT sum(x) FROM ({failing}) j (x)", "join", error="division by zero")

    db.run("""
        CREATE FUNCTION last_digit(int) RETURNS int IMMUTABLE STRICT RETURN $1 % 10;
        CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql
        AS 'BEGIN RETURN $1 % 10 = $2 % 10; END';
        CREATE OPERATOR ===
            (function = same, leftarg = int, rightarg = int, commutator = ===, hashes);
        CREATE OPERATOR CLASS digit FOR TYPE int USING hash
        AS OPERATOR 1 ===, FUNCTION 1 last_digit(int)""")
    query = "SELECT count(*) FROM small a JOIN tiny b ON a.id === b.id"
    check(db, query, absent=["join"])
    expect_reason(db, query, "join", "a hash function that is not in C")

    # Under a cursor, the server keeps a replaced function: to the end, or until its next table.
    define = """CREATE OR REPLACE FUNCTION spread(int) RETURNS int IMMUTABLE STRICT
                LANGUAGE internal AS '{}'"""
    db.run(f"""
        {define.format("hashint4")};
        CREATE OPERATOR ==== (function = int4eq, leftarg = int, rightarg = int, commutator = ====,
                              restrict = eqsel, join = eqjoinsel, hashes);
        CREATE OPERATOR CLASS spread FOR TYPE int USING hash
        AS OPERATOR 1 ====, FUNCTION 1 spread(int)""")
    pairs = "FROM big a JOIN small b ON a.k ==== b.k"
    for query in (
        f"SELECT a.id, b.id {pairs}",
        f"SELECT (SELECT count(*) {pairs} AND b.v = x) FROM generate_series(1, 2) x",
    ):
        for moved in (0, 1):
            cursor = f"DECLARE c CURSOR FOR {query}; FETCH {moved} c"
            check(db, f"{cursor}; FETCH ALL c", "join")
            assert compare(db, f"{cursor}; {define.format('int4abs')}; FETCH ALL c").result.rows
