# An operator or function that a user has defined under a built-in name is called, not inlined.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason
from sample import create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    stock = check(db, "SELECT a FROM sample WHERE a < 4998", "scan").result.rows
    db.run("""
        CREATE FUNCTION public.int4lt(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE internal
            AS 'int4gt';
        CREATE OPERATOR public.< (FUNCTION = public.int4lt, LEFTARG = int, RIGHTARG = int);
        CREATE OPERATOR public.= (FUNCTION = pg_catalog.int4ne, LEFTARG = int, RIGHTARG = int);
        CREATE OPERATOR public.+ (FUNCTION = pg_catalog.int4mi, LEFTARG = int, RIGHTARG = int);
        CREATE AGGREGATE public.sum(int) (SFUNC = int4larger, STYPE = int);
        SET search_path = public, pg_catalog""")

    query = "SELECT a FROM sample WHERE a < 4998"
    assert check(db, query, "qual").result.rows == [("4999",), ("5000",)] != stock
    expect_reason(db, query, "scan", "a call of int4lt")
    forms = "a + b, b IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10), nullif(a, b), CASE b WHEN 1 THEN 2 END"
    check(db, f"SELECT {forms} FROM sample", "project")
    check(db, "SELECT a FROM sample WHERE b IS DISTINCT FROM 3", "qual", absent=["scan"])
    total = check(db, "SELECT sum(a) FROM sample", "aggregate")
    assert total.result.rows == [("5000",)]
