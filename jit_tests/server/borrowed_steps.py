# What a kernel does not compute, it has the interpreter's own steps do: once, and in order.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from plans import check_counts, expect_plan, kernels
from sample import TOO_DEEP

OBJECTS = """
    CREATE FUNCTION seen(anyelement) RETURNS anyelement LANGUAGE plpgsql
        AS $$BEGIN RAISE NOTICE '%', $1; RETURN $1; END$$;
    CREATE FUNCTION near(int, int) RETURNS bool LANGUAGE plpgsql
        AS $$BEGIN RAISE NOTICE '% %', $1, $2; RETURN abs($1 - $2) < 2; END$$;
    CREATE OPERATOR ~= (FUNCTION = near, LEFTARG = int, RIGHTARG = int);
    CREATE TYPE pair AS (x int, y text);
    CREATE DOMAIN present AS int NOT NULL;
    CREATE DOMAIN small AS int CHECK (seen(VALUE) < 1000) CHECK (VALUE <> -7);
    CREATE DOMAIN tiny AS small NOT NULL CHECK (VALUE < 250);
    CREATE DOMAIN word AS text CHECK (VALUE::small > -5);
    CREATE TABLE t AS
        SELECT i AS a, nullif(i % 7, 3) AS b, i::text AS s, (i, 'p' || i)::pair AS p,
            CASE WHEN i % 5 > 0 THEN ARRAY[i, i % 7, NULL] END AS ints,
            jsonb_build_object('k', i) AS j, i * interval '1 hour' AS span, i / 4.0 AS n
        FROM generate_series(1, 300) AS i;
    CREATE TABLE u AS SELECT i AS k, nullif(i * 2, 8) AS v FROM generate_series(1, 9) AS i;
    CREATE TABLE parent (x int);
    CREATE TABLE child (y int, x int);
    ALTER TABLE child INHERIT parent;
    INSERT INTO child SELECT i, -i FROM generate_series(1, 300) AS i;
    ANALYZE
"""
MANY = ", ".join(f"{i}.5" for i in range(70))
GROUPS = [
    [
        "(SELECT seen(v) FROM u WHERE k = b + 0 AND a > 0)",
        "ARRAY(SELECT s || k FROM u WHERE k < b)",
        "EXISTS (SELECT FROM u WHERE v > a AND k > b)",
        "seen(a) + 1 IN (SELECT v FROM u)",
        "(a, b) NOT IN (SELECT k, v FROM u)",
        "seen(a) IN (SELECT v FROM u WHERE k < 0)",
        "seen(a) > ALL (SELECT v FROM u WHERE k < b)",
        "(a, b) < (SELECT k, v FROM u WHERE k = b)",
        "(SELECT k + (SELECT v FROM u WHERE k = b) FROM u WHERE k = b) + (SELECT seen(1))",
    ],
    [
        "(a * 2)::text",
        "p::text",
        "s::small + (a - 1)::small",
        "CASE WHEN b > 2 THEN a::small ELSE b::small END",
        "(a % 9)::tiny",
        "a::present",
        "s::word",
        "CASE (a + 1)::text WHEN s THEN 1 WHEN '7' THEN 2 END",
    ],
    [
        "ARRAY[a + 1, seen(b), 3]",
        "ARRAY[ints, ints]",
        "ints[seen(b)]",
        "ints[:a % 3] || ints[2:]",
        "j['k']",
        "ints::text[]",
        "ints::small[]",
        "a ~= ANY (ints)",
        "a < ALL (ARRAY[a / 2, seen(b)])",
        f"n IN ({MANY})",
        f"n > ANY (ARRAY[{MANY}])",
    ],
    [
        "ROW(a + 1, s)",
        "(seen(p)).y",
        "(p).x + 1",
        "(b, seen(a), s) > (2, 100, '5')",
        "seen(p) IS NULL",
        "seen(ROW(b, NULL)::pair) IS NOT NULL",
        "greatest(span, interval '3 days', NULL)",
        "p IS DISTINCT FROM (5, 'p5')::pair",
        "nullif(ints, ARRAY[1, 1, NULL])",
        "current_user",
        "current_schema || s",
        "localtime IS NULL",
    ],
    [
        "ctid",
        "xmin::text",
        "tableoid::int + 1",
        "t",
        "row_to_json(t)",
        "(SELECT t.ctid::text || s || k FROM u WHERE k = b)",
        "(b, ctid, s) > (2, '(1,1)', '')",
    ],
]
SINCE = {
    16: [
        "json_object('a': a + 1, s: b ABSENT ON NULL RETURNING text)",
        "json_array(a, 1, s FORMAT JSON RETURNING jsonb)",
        "s IS JSON OBJECT",
    ],
    17: [
        "json_value(j, '$.k' RETURNING tiny DEFAULT 7 ON ERROR)",
        "json_value(j, 'strict $.z' DEFAULT 'none' ON ERROR)",
        "json_query(j, '$.k ? (@ > $v)' PASSING seen(b) * 50 AS v EMPTY ARRAY ON EMPTY)",
        "json_exists(j, '$.k') AND b > 1",
        "json_serialize(json(s)) || json_scalar(a)::text",
    ],
}


def check_columns(db, columns):
    """One kernel must have them all, between two that it computes."""
    query = f"SELECT a + 1, {', '.join(columns)}, a * b FROM t"
    for settings in (EAGER, SWITCHING):
        check(db, query, "project", settings=settings)
    whole = [k for k in kernels(db, query, "project") if "(mul " in str(k["description"])]
    assert whole, f"{query}\n{kernels(db, query, 'project')}"


with start_server() as server:
    db = server.connect()
    db.run(OBJECTS)
    version = int(db.value("SHOW server_version_num")) // 10000
    for columns in GROUPS:
        check_columns(db, columns)
    if version >= 16:
        check_columns(db, [c for since, cs in SINCE.items() if version >= since for c in cs])
    if not db.attempt("SELECT xmlelement(NAME a)").error:
        check_columns(db, ["xmlelement(NAME e, xmlattributes(a + 1 AS n), s)", "xmlforest(b)"])
    check(db, "SELECT x + 1, parent FROM parent", "project")

    # The first error is the interpreter's, from the same row.
    for columns, error in (
        ("seen(a), 10 / (a - 250), a::tiny", "division by zero"),
        ("seen(a), a::tiny, 10 / (a - 250)", "tiny_check"),
        ("seen(a) + 1, b::present", "does not allow null"),
        ("seen(a) + 1, (SELECT k FROM u WHERE k * 100 < a)", "more than one row"),
        ("seen(a) + 1, s::varbit::text", "not a valid binary digit"),
    ):
        check(db, f"SELECT {columns} FROM t", "project", error=error)

    # A subplan runs as often as it did, and is listed as it was.
    hashed = "SELECT a FROM t WHERE b + 1 IN (SELECT v FROM u) OR a > 290"
    expect_plan(db, hashed, "hashed SubPlan")
    check_counts(db, hashed, "qual")
    check_counts(db, "SELECT a + (SELECT v FROM u WHERE k = b) FROM t", "project")
    check(db, "SELECT a FROM t JOIN u ON b = k AND a + 1 > (SELECT seen(v + a))", "qual")
    check(db, "SELECT b, sum(a + (SELECT v FROM u WHERE k = b)) FROM t GROUP BY b", "aggregate")
    check(db, "SELECT count(*) FILTER (WHERE ints[2] > 1), max(a::small) FROM t", "aggregate")

    # A subplan's own kernels read no tuple, since a kernel around them would have none to give.
    interpreted = f"SELECT * FROM t WHERE b + 1 IN (SELECT v FROM u) OR a > ({TOO_DEEP})"
    (left,) = [k for k in kernels(db, interpreted, "project") if "(add " in str(k["description"])]
    assert "(input scan values" in left["description"], left

    for query in (
        "SELECT a + rank() OVER (ORDER BY b), sum(n) OVER (ORDER BY a) * 2 FROM t",
        "SELECT grouping(a, b) + 1, b FROM t GROUP BY ROLLUP (b, a)",
        "SELECT count(*) + (SELECT v FROM u WHERE k = min(t.b)) FROM t GROUP BY a",
    ):
        check(db, query, "project")
        assert any("(add " in str(k["description"]) for k in kernels(db, query, "project")), query

    db.run("SET track_functions = 'all'")
    calls = "SELECT calls FROM pg_stat_xact_user_functions WHERE funcname = 'near'"
    with db.rolled_back(EAGER):
        db.run("SELECT near(a + 1, b) FROM t")
        assert db.value(calls) == "300"
    check(db, "SELECT near(a + 1, b) FROM t", "project")
    db.run("RESET track_functions")

    # Steps that exist already need neither the catalog nor a privilege.
    db.run("CREATE ROLE nobody; GRANT SELECT ON t, u TO nobody")
    for change in (
        "REVOKE EXECUTE ON FUNCTION near, seen FROM PUBLIC; SET LOCAL ROLE nobody",
        "ALTER DOMAIN small ADD CHECK (VALUE < 0)",
    ):
        script = f"""DECLARE c CURSOR FOR SELECT a + 1, a::small, a ~= ANY (ints) FROM t;
            FETCH 5 c; {change}; FETCH ALL c"""
        for settings in (EAGER, SWITCHING):
            check(db, script, "project", settings=settings)
