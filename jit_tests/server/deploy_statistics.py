# pg_stat_statements and auto_explain see jitted queries, whichever library is loaded first.
# REQUIRES: extension-pg_stat_statements
# RUN: %python %s

from harness import EAGER, check, start_server
from sample import QUERY, create_sample

SETTINGS = {"auto_explain.log_min_duration": 0, "auto_explain.log_analyze": "on"}
OTHERS = "pg_stat_statements, auto_explain"

with start_server(SETTINGS) as server:
    db = server.connect()
    create_sample(db)
    db.run("CREATE EXTENSION pg_stat_statements")
    for libraries in (OTHERS, f"deformjit, {OTHERS}", f"{OTHERS}, deformjit"):
        server.settings["shared_preload_libraries"] = libraries
        server.restart()
        db = server.connect()
        db.run("SELECT pg_stat_statements_reset()")
        check(db, QUERY, "scan")
        figures = "SELECT calls, rows, jit_functions FROM pg_stat_statements"
        assert db.run(f"{figures} WHERE query LIKE '%WHERE a < $1'").rows == [("2", "38", "1")]

        start = len(server.log())
        with db.rolled_back(EAGER):
            db.run("SELECT sum(d) FROM sample WHERE b = 1")
        logged = server.log()[start:]
        assert "Rows Removed by Filter: 4285" in logged and "Functions: 1" in logged, logged
