# Stock llvmjit, behind our deformers or alone, survives errors, aborts and the end of a backend.
# REQUIRES: llvmjit
# RUN: %python %s

from harness import EAGER, check, start_server, wait_until
from plans import PARALLEL, expect_reason, explain
from processes import await_exit, mappings
from sample import QUERY, TOO_DEEP, create_sample

UNCOVERED = f"SELECT ROW({TOO_DEEP}, a, d) FROM sample"
FAILING = f"SELECT ROW({TOO_DEEP}, d, 1 / (a - 4000)) FROM sample"
CAUGHT = f"""DO $$ BEGIN FOR i IN 1..3 LOOP
    BEGIN EXECUTE '{FAILING}'; EXCEPTION WHEN division_by_zero THEN RAISE NOTICE 'caught'; END;
    END LOOP; END $$"""


def has_llvm(db):
    return any("llvmjit" in line[-1] for line in mappings(db.pid))


with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    hybrid = {**EAGER, "deformjit.engine": "hybrid"}
    check(admin, QUERY, "scan", settings=hybrid)
    assert not has_llvm(admin)
    with admin.rolled_back(hybrid):
        expect_reason(admin, UNCOVERED, "project", "compiled by llvmjit: expressions nested")
    late = {**hybrid, "deformjit.compile": "background", "deformjit.compile_rows": 1234}
    check(admin, UNCOVERED, "deform", settings=late)
    expected = admin.run(UNCOVERED).rows

    for engine, ours in [("hybrid", ["deform"]), ("llvmjit", [])]:
        settings = {**EAGER, "deformjit.engine": engine}
        options = {"absent": [] if ours else ["deform", "scan", "project"], "settings": settings}
        db = server.connect()
        check(db, UNCOVERED, *ours, **options)
        assert has_llvm(db) and explain(db, UNCOVERED, settings)["JIT"]["Functions"] > 0
        check(db, FAILING, *ours, error="division by zero", **options)
        check(db, CAUGHT, *ours, **options)

        # A cursor outlives a failed subtransaction and a change of engine; another fails in one.
        db.configure(settings)
        db.run(f"BEGIN; DECLARE c CURSOR FOR {UNCOVERED}; DECLARE f CURSOR FOR {FAILING}")
        db.run("SAVEPOINT s")
        rows = db.run("FETCH 10 c").rows
        assert db.attempt("FETCH ALL f").error
        db.run("ROLLBACK TO s; SET LOCAL deformjit.engine = native")
        assert rows + db.run("FETCH ALL c").rows == expected
        db.run("COMMIT")
        db.run(f"BEGIN; DECLARE h CURSOR WITH HOLD FOR {UNCOVERED}; FETCH 1 h; COMMIT")
        with db.rolled_back(PARALLEL):
            assert sorted(db.run(UNCOVERED).rows) == sorted(expected)
            assert db.attempt(FAILING).error.sqlstate == "22012"

        # A context that is still held when the backend exits would be a PANIC.
        db.run(f"BEGIN; DECLARE c CURSOR FOR {UNCOVERED}; FETCH 1 c")
        db.close()
        await_exit(db.pid)
        db = server.connect()
        db.configure(settings)
        db.send(f"SELECT ROW({TOO_DEEP}, d, pg_sleep(600 * (a / 9))) FROM sample")
        sleeping = f"SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid = {db.pid}"
        wait_until(lambda query=sleeping: admin.run(query).rows, "the query sleeps")
        admin.run(f"SELECT pg_terminate_backend({db.pid})")
        await_exit(db.pid)
    admin.run("SELECT 1")
