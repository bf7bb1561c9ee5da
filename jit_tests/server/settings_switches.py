# The server's JIT settings and our own each turn off what they say.
# RUN: %python %s

from harness import EAGER, check, start_server
from plans import PARALLEL
from sample import QUERY, TOO_DEEP, create_sample

SUM = "SELECT sum(a) FROM sample WHERE a < 20"
ROW = f"SELECT ROW({TOO_DEEP}, c, d) FROM sample"
ALL = ["deform", "qual", "project", "transition", "scan", "aggregate"]

with start_server() as server:
    db = server.connect()
    create_sample(db)
    check(db, SUM, "aggregate")
    check(db, ROW, "deform")

    for off in ({"jit": "off"}, {"jit_expressions": "off"}, {"jit_above_cost": 100000}):
        for query in (QUERY, SUM, ROW):
            check(db, query, absent=ALL, settings={**EAGER, **off})

    # Kernels then take the values that the server has deformed.
    settings = {**EAGER, "jit_tuple_deforming": "off"}
    check(db, QUERY, "qual", absent=["scan", "deform"], settings=settings)
    check(db, ROW, absent=ALL, settings=settings)

    check(db, QUERY, "qual", absent=["scan"], settings={**EAGER, "deformjit.scan": "off"})
    settings = {**EAGER, "deformjit.aggregate": "off"}
    check(db, SUM, "scan", "transition", absent=["aggregate"], settings=settings)

    # A plan that was cached with JIT obeys a later jit = off.
    db.run("SET jit = on; PREPARE p AS " + SUM)
    check(db, "EXECUTE p", "aggregate")
    check(db, "EXECUTE p", absent=ALL, settings={"jit": "off"})

    # Settings survive when a function's query loads the library during a parallel operation.
    db.run("""CREATE FUNCTION inner_query(int) RETURNS int8 STABLE PARALLEL SAFE LANGUAGE plpgsql
        SET jit_above_cost = 0 AS 'BEGIN RETURN (SELECT count(*) FROM sample WHERE a < $1); END'""")
    fresh = server.connect()
    fresh.configure({**PARALLEL, "jit": "on", "jit_above_cost": -1, "deformjit.scan": "off"})
    # Workers may take every row, but the last call is the leader's.
    query = "SELECT sum(inner_query(a)), inner_query(max(a)) FROM sample WHERE a < 5"
    assert not fresh.run(query).notices
    assert fresh.value("SELECT setting FROM pg_settings WHERE name = 'deformjit.scan'") == "off"
