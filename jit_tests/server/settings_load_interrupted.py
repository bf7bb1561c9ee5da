# A cancel request that arrives as the library loads, and warns of a setting, leaves it working.
# RUN: %python %s

from harness import check, start_server
from sample import QUERY, create_sample

with start_server({"jit_above_cost": -1}) as server:
    create_sample(server.connect())
    for mistake in ("deformjit.mistyped = 1", "deformjit.lookup_rows = many"):
        db = server.connect()
        db.run(f"SET {mistake}; SET jit = on")
        loading = "SELECT pg_cancel_backend(pg_backend_pid()), pg_jit_available(), pg_sleep(60)"
        assert db.attempt(loading).error.sqlstate == "57014"
        assert db.value("SELECT pg_jit_available()") == "t"
        db.run("SET jit = off; SET jit_above_cost = 0")
        check(db, QUERY, "scan")
